import Formats
import Model
import Screen

/// One entry of a stream of messages.
struct TimedEntry {
    /// Nanoseconds since the exchange started.
    var time: Int?
    var title: Line
    var payload = Blob()
    var mediaType: String?
}

/// A place in a stream of messages. A copy resumes from the same place.
protocol MessageSource {
    mutating func next() -> TimedEntry?
    /// Passes a message without making its entry. False at the end.
    mutating func skip() -> Bool
}

extension MessageSource {
    /// Each message on a line with its time. A short text follows on that line, and anything else below it.
    func document(mode: BodyMode = .pretty) -> any Document {
        let sections = Section.document(TimedSections(source: self, mode: mode))
        return mode == .pretty ? queryable(showing: sections) : sections
    }

    /// One line for each message, which opens on demand.
    func list(answer: AnswerLines? = nil) -> any Document { queryable(showing: MessageList(self, answer: answer)) }

    mutating func skip() -> Bool { next() != nil }

    private func queryable(showing overview: any Document) -> any Document {
        JSONDocument(MessageValues(self), overview: overview)
    }
}

private struct TimedSections<Source: MessageSource>: IteratorProtocol {
    var source: Source
    let mode: BodyMode

    mutating func next() -> Section? {
        guard let entry = source.next() else { return nil }
        var line = entry.heading
        guard !entry.payload.isEmpty else { return Section(heading: [line]) }
        if mode != .hex, entry.payload.count <= 100,
            let text = String(validating: entry.payload.bytes(), as: UTF8.self),
            text == text.escapingControls
        {
            line.append("  " + text, .string)
            line.value = text
            return Section(heading: [line])
        }
        return Section(heading: [line], document: entry.body.document(mode), indent: 4)
    }
}

extension TimedEntry {
    var heading: Line {
        var line = Line(Self.clock(time), .dim).hanging(4)
        line.runs += title.runs
        return line
    }

    var body: Body { Body(LazyBytes(payload), fields: Fields(mediaType.map { [("content-type", $0)] } ?? [])) }

    private static func clock(_ nanoseconds: Int?) -> String {
        guard let milliseconds = nanoseconds.map({ max($0, 0) / 1_000_000 }) else { return "" }
        return "+\(milliseconds / 1000).\((milliseconds % 1000).padded(to: 3)) s  ".rightAligned(in: 11)
    }
}
