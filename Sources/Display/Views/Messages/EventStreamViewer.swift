import Formats
import Model
import Screen

/// Server-sent events (HTML standard, 9.2), each with the time at which it was complete.
struct EventStreamViewer: Viewer, MessageSource {
    private let body: Body
    private var events: EventReader

    static var readsAhead: Bool { true }
    static var canGrow: Bool { true }

    static func fit(_ body: Body) -> Fit? { body.isEventStream ? .mediaType : nil }

    static func render(_ body: Body) -> any Document {
        EventStreamViewer(body: body, events: EventReader(body.text)).list(answer: AnswerLines(body: body))
    }

    mutating func skip() -> Bool { events.next() != nil }

    mutating func next() -> TimedEntry? {
        guard let event = events.next() else { return nil }
        guard !event.isFiller else { return TimedEntry(title: .note("empty lines", .dim)) }
        var title = Line(event.name ?? (event.data == nil ? "" : "message"), .key)
        for remark in event.remarks { title.append((title.runs.isEmpty ? "" : "  ") + remark, .dim) }
        if !event.isFinished { title.append("  [unfinished]", .warning) }
        return TimedEntry(time: body.arrival(events.offset), title: title, payload: Blob(event.data ?? []))
    }
}
