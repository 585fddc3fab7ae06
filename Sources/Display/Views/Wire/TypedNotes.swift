import HTTP
import Model
import Screen

/// The notes on typed requests: those that their rows would get, and those on where they end.
package enum TypedNotes {
    package static func lines(on request: TypedRequest, to origin: Origin) -> [Line] {
        // A line that is still being typed has broken no rule yet.
        let heads = request.heads.prefix(8).filter { $0.fields.bytes.contains(.lineFeed) }
        var notes: [RuleNotes.Note] = []
        for head in heads where head.fields.bytes.count <= Limits.headerSection {
            var exchange = Exchange(id: 0, started: .now)
            exchange.request = Message(head: head, started: exchange.started)
            exchange.wire = []
            notes += RuleNotes.notes(on: .client, exchange, connection(to: origin)).filter { !notes.contains($0) }
        }
        let bareLine = request.hasBareChunkLine ? "a line of the chunked body ends in LF, where it needs CR LF" : nil
        let hasHugeHead = heads.contains { $0.fields.bytes.count > Limits.headerSection }
        let unchecked = hasHugeHead ? "a head is over \(Limits.headerSection >> 20) MiB, so it is not checked" : nil
        return notes.map(\.line) + [unchecked, request.surplus, bareLine].compactMap { $0.map(line) }
    }

    package static func line(_ text: String) -> Line { Line("note: ", .warning).adding(text).hanging(2) }

    /// Stands in for the one that will be made.
    private static func connection(to origin: Origin) -> Connection {
        let unknown = IPAddress(high: 0, low: 0)
        var connection = Connection(
            id: 0, client: Endpoint(unknown, port: 0),
            server: Endpoint(IPAddress(origin.host) ?? unknown, port: origin.port),
            opened: .now)
        if origin.usesTLS { connection.tls = TLSSession(started: connection.opened) }
        return connection
    }
}
