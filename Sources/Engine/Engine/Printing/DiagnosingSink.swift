import Export
import Model
import Trust

/// Gives failed connections their diagnosis on the way to the output.
///
/// A later connection may show that an earlier one was a spare, or that its client trusts the proxy's CA. So a row
/// that could change waits a while. Those of a stored capture keep their order, and wait behind it.
final class DiagnosingSink: ExchangeSink {
    private struct Waiting {
        var exchange: Exchange
        var connection: Connection
        var since = ContinuousClock.now
    }

    private static var waitingLimit: Int { 1024 }
    private static var weightLimit: Int { 16 << 20 }
    private static var livePatience: Duration { .seconds(1) }
    /// The index starts afresh after so many connections, so that an endless source needs no more memory.
    private static var connectionLimit: Int { 1 << 17 }

    private let target: DumpSink
    private let diagnoser: Diagnoser
    private let keepsOrder: Bool
    private var index = HandshakeIndex()
    private var firstConnection = 0
    private var waiting = Queue<Waiting>()
    private var waitingWeight = 0
    /// The chains of failed connections, for those that resume them.
    private var chains: [Int: [[UInt8]]] = [:]
    private var chainsWeight = 0

    init(_ target: DumpSink, judge: ChainJudge, keepsOrder: Bool) {
        self.keepsOrder = keepsOrder
        self.target = target
        diagnoser = Diagnoser(judge: judge)
    }

    func record(_ exchange: Exchange, on connection: Connection) {
        if connection.isTLS { note(exchange, on: connection) }
        let mayChange = exchange.request == nil && index.mayChange(connection.id)
        guard mayChange || (keepsOrder && !waiting.isEmpty) else { return pass(exchange, on: connection) }
        waiting.append(Waiting(exchange: exchange, connection: connection))
        waitingWeight += exchange.weight
        while waiting.count > Self.waitingLimit || waitingWeight > Self.weightLimit { releaseFirst() }
        while let first = waiting.first, !index.mayChange(first.connection.id) { releaseFirst() }
    }

    private func note(_ exchange: Exchange, on connection: Connection) {
        if connection.id - firstConnection > Self.connectionLimit {
            releaseAll()
            index = HandshakeIndex()
            firstConnection = connection.id
        }
        index.note(exchange, on: connection)
        guard Diagnoser.applies(to: exchange) else { return }
        if chains.count >= Self.waitingLimit || chainsWeight > Self.weightLimit {
            chains = [:]
            chainsWeight = 0
        }
        let key = index[connection: connection.id].chain
        if chains.updateValue(connection.serverChain, forKey: key) == nil { chainsWeight += exchange.weight }
    }

    func close(_ connection: Connection) {
        if connection.isTLS { index.noteClose(of: connection) }
        target.close(connection)
    }

    /// For a live source, whose rows are wanted soon.
    func releaseOverdue() {
        while let first = waiting.first, first.since.duration(to: .now) > Self.livePatience { releaseFirst() }
    }

    func releaseAll() {
        while !waiting.isEmpty { releaseFirst() }
    }

    private func releaseFirst() {
        guard let row = waiting.popFirst() else { return }
        waitingWeight -= row.exchange.weight
        pass(row.exchange, on: row.connection)
    }

    private func pass(_ exchange: Exchange, on connection: Connection) {
        guard Diagnoser.applies(to: exchange) else { return target.record(exchange, on: connection) }
        let own = connection.serverChain
        let resumed = index.chainSource(of: connection.id).flatMap { chains[$0.chain] }
        let history = index.history(of: connection)
        var row = exchange
        row.diagnosis =
            diagnoser.diagnosis(
                of: exchange, on: connection, serverChain: own.isEmpty ? resumed ?? [] : own, history: history)?.brief
        target.record(row, on: connection)
    }
}
