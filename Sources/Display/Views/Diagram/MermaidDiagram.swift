import Export
import Model

/// `--format mermaid`: the rows as one sequence diagram, in the order of time.
///
/// Exchanges overlap, so nothing can be written before the last one. It holds only what Mermaid can draw: once a row
/// does not fit, that row and all later ones are only counted.
package final class MermaidDiagram: RowFormat {
    /// Mermaid's `maxTextSize`, past which it draws only an error. It counts UTF-16 units, which are never more.
    package static let mostBytes = 50_000
    /// For the first line, and the note on what is left out.
    private static let reserve = 200

    private struct Statement {
        var time: Timestamp
        var row: Int
        var text: String
    }

    private let showsHandshakes: Bool
    private var participants: [Participant] = []
    private var statements: [Statement] = []
    private var connections: Set<Int> = []
    private var size = 0
    private var leftOut = 0

    package init(showsHandshakes: Bool) { self.showsHandshakes = showsHandshakes }

    package var notice: String? {
        leftOut == 0 ? nil : "\(Quantity.count(leftOut, "row")) left out: too much for Mermaid; choose with a filter"
    }

    package func write(_ exchange: Exchange, on connection: Connection, to output: Output) {
        if leftOut == 0, add(exchange, on: connection) { return }
        leftOut += 1
    }

    package func finish(to output: Output) {
        var text = "sequenceDiagram\n"
        let order = participants.indices.sorted { (participants[$0].role, $0) < (participants[$1].role, $1) }
        for index in order { text += declaration(of: index) }
        // The sort is stable, so that what one packet carried stays in its order.
        for statement in statements.sorted(by: { ($0.time, $0.row) < ($1.time, $1.row) }) { text += statement.text }
        if let first = order.first {
            if let notice { text += Self.note(notice, beside: name(of: first)) }
        } else {
            text += "    participant P as pinhole\n" + Self.note(notice ?? "no rows", beside: "P")
        }
        output.buffer.append(text: text)
    }

    /// Adds all of the row, or nothing if it does not fit.
    private func add(_ exchange: Exchange, on connection: Connection) -> Bool {
        let isFirst = connections.insert(connection.id).inserted
        let story = RowStory(exchange, on: connection, tellsHandshake: showsHandshakes && isFirst)
        let known = participants.count
        let fresh = story.events.map { Statement(time: $0.time, row: exchange.id, text: text(of: $0)) }
        let texts = fresh.map(\.text) + participants.indices.dropFirst(known).map(declaration)
        size += texts.reduce(0) { $0 + $1.utf8.count }
        guard size <= Self.mostBytes - Self.reserve else {
            participants.removeSubrange(known...)
            return false
        }
        statements += fresh
        return true
    }

    private func text(of event: RowStory.Event) -> String {
        let from = name(of: enrol(event.from))
        let to = name(of: enrol(event.to))
        let arrow: String
        switch event.kind {
        case .note: return Self.note(event.text, beside: from)
        case .request: arrow = "->>"
        case .response: arrow = "-->>"
        case .brokenResponse: arrow = "--x"
        case .refusal: arrow = "-x"
        case .message: arrow = "-)"
        }
        return "    \(from)\(arrow)\(to): \(event.text.mermaidLabel)\n"
    }

    /// Mermaid makes room for the text of a note only if that stands at one participant.
    private static func note(_ text: String, beside name: String) -> String {
        "    Note right of \(name): \(text.mermaidLabel)\n"
    }

    private func enrol(_ participant: Participant) -> Int {
        if let index = participants.firstIndex(of: participant) { return index }
        participants.append(participant)
        return participants.count - 1
    }

    /// Captured text is only ever a label, so that no host can be taken for a keyword.
    private func name(of index: Int) -> String { "P\(index + 1)" }

    private func declaration(of index: Int) -> String {
        "    participant \(name(of: index)) as \(participants[index].name.shortened(to: 80).mermaidLabel)\n"
    }
}
