import Export
import Model
import Screen

/// `dump --format wire`: the lines of the Wire tab.
package final class WireRows: RowFormat {
    private let bodies: BodyDetail

    package init(bodies: BodyDetail) { self.bodies = bodies }

    package func write(_ exchange: Exchange, on connection: Connection, to output: Output) {
        let sheet = WireSheet(exchange, on: connection, contentLimit: bodies == .full ? 1 << 20 : 1024)
        let title = "# \(exchange.id) \(exchange.url(on: connection) ?? connection.serverName ?? "")"
        for text in [title] + sheet.lines.map(\.text) + [""] {
            output.buffer.append(text: text.escapingControls + "\n")
        }
    }

    package func finish(to output: Output) {}
}
