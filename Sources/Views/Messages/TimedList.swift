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
}

extension MessageSource {
    /// Each message on a line with its time. A short text follows on that line, and anything else below it.
    func document(mode: BodyMode = .pretty) -> any Document {
        ScannedDocument(TimedListScanner(source: self, mode: mode))
    }
}

private struct TimedListScanner<Source: MessageSource>: LineScanner {
    var source: Source
    let mode: BodyMode
    private var open: (document: any Document, index: Int)?

    init(source: Source, mode: BodyMode) {
        self.source = source
        self.mode = mode
    }

    mutating func next(isShown: Bool) -> Line? {
        if let (document, index) = open, let inner = document.line(at: index) {
            open = (document, index + 1)
            return inner.indented(by: 4)
        }
        open = nil
        guard let entry = source.next() else { return nil }
        var line = Line(Self.clock(entry.time), .dim).hanging(4)
        line.runs += entry.title.runs
        guard !entry.payload.isEmpty else { return line }
        if mode != .hex, entry.payload.count <= 100,
            let text = String(validating: entry.payload.bytes(), as: UTF8.self),
            text == text.escapingControls
        {
            return line.adding("  " + text, .string)
        }
        let body = Body(LazyBytes(entry.payload), fields: Fields(entry.mediaType.map { [("content-type", $0)] } ?? []))
        open = (mode.viewer(for: body).render(body), 0)
        return line
    }

    private static func clock(_ nanoseconds: Int?) -> String {
        guard let milliseconds = nanoseconds.map({ max($0, 0) / 1_000_000 }) else { return "" }
        let text = "+\(milliseconds / 1000).\((milliseconds % 1000).padded(to: 3)) s  "
        return String(repeating: " ", count: max(11 - text.count, 0)) + text
    }
}
