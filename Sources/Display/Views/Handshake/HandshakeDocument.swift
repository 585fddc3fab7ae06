import Model
import Screen
import Trust

/// The Handshake tab: the ladder, the keys and the chain's check. No secret is in its lines until it is asked for.
package final class HandshakeDocument: Document {
    /// What a line opens or closes.
    package enum Target: Hashable {
        case step(Int)
        case secrets
    }

    private let connection: Connection
    private let width: Int
    private let openKey: String
    private let chainLines: [Line]
    private var rows: [(line: Line, target: Target?)] = []
    package private(set) var opened: Set<Target>

    /// What is open in `earlier` stays open. `openKey` names the key that calls `toggle`.
    package init(
        _ connection: Connection, judge: ChainJudge, openKey: String, width: Int = 80,
        after earlier: (any Document)? = nil
    ) {
        self.connection = connection
        self.width = width
        self.openKey = openKey
        opened = (earlier as? HandshakeDocument)?.opened ?? []
        chainLines = ChainCheck.lines(connection, judge: judge)
        build()
    }

    package func line(at index: Int) -> Line? { rows.indices.contains(index) ? rows[index].line : nil }
    package func lineCount() -> Int { rows.count }
    package func target(at index: Int) -> Target? { rows.indices.contains(index) ? rows[index].target : nil }

    /// Opens or closes a message, or shows or masks the secrets. Returns the first line of `target`.
    @discardableResult package func toggle(_ target: Target) -> Int? {
        opened.formSymmetricDifference([target])
        build()
        return rows.firstIndex { $0.target == target }
    }

    private var causeOfAbsence: String {
        if connection.tls != nil { return "the capture holds none of its messages" }
        return connection.client == nil ? "a HAR file holds none" : "the client did not use TLS"
    }

    private func build() {
        guard let tls = connection.tls, !tls.trace.steps.isEmpty else {
            rows = [(Line("No handshake", .heading).adding("  " + causeOfAbsence).explained(by: "TLS"), nil)]
            return
        }
        let ladder = Ladder(tls, isQUIC: connection.isQUIC, width: width)
        let rungs = ladder.rows(of: connection, openKey: openKey) { opened.contains(.step($0)) }
        rows = rungs.map { ($0.line, $0.step.map(Target.step)) }
        let story = KeyStory(tls, isQUIC: connection.isQUIC, showsSecrets: opened.contains(.secrets), openKey: openKey)
        rows += story.rows.map { ($0.line, $0.isSecret ? .secrets : nil) } + chainLines.map { ($0, nil) }
    }
}

extension [UInt8] {
    /// Hex that fits on a line: whole up to 16 bytes, else its start and the size.
    var abridgedHex: String { count <= 16 ? hex() : "\(Array(prefix(12)).hex())… (\(count) bytes)" }
}
