import Export
import Model
import Rules
import Store

/// Masks a store's rows away from the interface's thread.
///
/// A row may hold, under no name, a secret that an earlier row named. So the rows are read in order, and nothing of
/// one is given out before all that came before it have been read.
final class MaskedRows: Sendable {
    typealias Masked = (exchange: Exchange, connection: Connection)

    /// Tells one state of a row from the next.
    private struct Version: Equatable {
        var id: Int
        var isOpen: Bool
        var ended: Timestamp
        var sizes: [Int?]

        init(_ exchange: Exchange) {
            id = exchange.id
            isOpen = exchange.isOpen
            ended = exchange.ended
            sizes = [
                exchange.request?.wireSize, exchange.response?.wireSize, exchange.messages.count,
                exchange.problems.count, exchange.changes?.rules.count, exchange.changes?.pause?.ticket,
                exchange.changes?.upstream.client?.wireSize, exchange.changes?.upstream.server?.wireSize,
            ]
        }
    }

    /// How far the rows have been read. Its lock is held for long, and never by the interface's thread.
    private struct Reading {
        var lastID = 0
        var count = 0
        /// Rows that were in progress, with when they were read.
        var open: [Int: (version: Version, time: ContinuousClock.Instant)] = [:]
    }

    private struct Shared {
        var lastReadID = 0
        var readCount = 0
        /// Earlier ids whose rows have not come yet.
        var missing: Set<Int> = []
        var selectedID: Int?
        var selected: (version: Version, row: Masked)?
        /// Each round of work answers all the requests before it.
        var requests = 0
        var answered = 0
    }

    /// A stream that never ends is read again no more often than this.
    private static let rereadPause = Duration.seconds(1)
    /// How long the reading of rows may keep the selected one waiting.
    private static let turn = Duration.milliseconds(20)

    let masker = Masker()
    private let store: Store
    private let desk: Desk?
    private let worker: Worker<Void>
    private let reading = Lock(Reading())
    private let shared = Lock(Shared())

    init(_ store: Store, desk: Desk?) {
        self.store = store
        self.desk = desk
        worker = Worker(waking: store.wakeup)
    }

    // MARK: For the interface's thread

    var isWorking: Bool { worker.isBusy }

    func stop() { worker.cancel() }

    func hasRead(_ id: Int) -> Bool { shared.withLock { id <= $0.lastReadID && !$0.missing.contains(id) } }

    /// Asks that all rows be read as they are now. `hasAnswered` tells when they have been.
    @discardableResult func request() -> Int {
        let request = shared.withLock { shared in
            shared.requests += 1
            return shared.requests
        }
        worker.submitUnlessOneWaits { _ in .some(self.work()) }
        return request
    }

    func hasAnswered(_ request: Int) -> Bool { shared.withLock { $0.answered >= request } }

    /// Reads the rows that are new.
    func catchUp(rowCount: Int) {
        guard shared.withLock({ $0.readCount < rowCount }) else { return }
        request()
        // Most work ends at once, and then no placeholder flashes by.
        worker.wait(atMost: .slice)
    }

    /// The latest masked state of the selected row; nil until there is one.
    func selected(_ id: Int) -> Masked? {
        guard let (exchange, connection) = store.detail(id, withMessageAt: desk) else { return nil }
        let version = Version(exchange)
        let isNewSelection = shared.withLock { shared in
            defer { shared.selectedID = id }
            return shared.selectedID != id
        }
        if shared.withLock({ $0.selected?.version != version }) {
            request()
            if isNewSelection { worker.wait(atMost: .slice) }
        }
        guard let latest = shared.withLock({ $0.selected }), latest.version.id == id else { return nil }
        return (latest.row.exchange, connection)
    }

    // MARK: For other threads

    /// Waits for the rows before it.
    func row(_ id: Int) -> Masked? {
        while !hasRead(id), !readOn() {}
        return store.detail(id).map { (masker.masked($0.exchange), $0.connection) }
    }

    /// Reads turn by turn to the last row. Each turn may have something new for the screen.
    private func work() {
        while !worker.isCancelled {
            let request = shared.withLock { $0.requests }
            let isThrough = readOn()
            maskSelected()
            if isThrough { return shared.withLock { $0.answered = request } }
            worker.post(())
        }
    }

    private func maskSelected() {
        guard let id = shared.withLock({ $0.selectedID }), hasRead(id),
            let (exchange, connection) = store.detail(id, withMessageAt: desk)
        else { return }
        let version = Version(exchange)
        guard shared.withLock({ $0.selected?.version != version }) else { return }
        let masked = masker.masked(exchange.withLatestMessages)
        shared.withLock { $0.selected = (version, (masked, connection)) }
    }

    /// Reads for one turn, and tells whether it came to the end.
    private func readOn() -> Bool {
        reading.withLock { reading in
            // Counted first, so that whatever led to these rows has happened when the earlier ones are looked at.
            let rowCount = store.status.rows
            for id in reading.open.keys.sorted() { reread(id, &reading) }
            for id in shared.withLock({ $0.missing }).sorted() { read(id, &reading) }
            let deadline = ContinuousClock.now + Self.turn
            while reading.count < rowCount {
                reading.lastID += 1
                read(reading.lastID, &reading)
                if .now >= deadline { break }
            }
            return reading.count >= rowCount
        }
    }

    private func read(_ id: Int, _ reading: inout Reading) {
        let exchange = store.detail(id)?.exchange
        if let exchange {
            learn(from: exchange, &reading)
            reading.count += 1
        }
        let lastID = reading.lastID
        let count = reading.count
        shared.withLock { shared in
            if exchange == nil {
                shared.missing.insert(id)
            } else {
                shared.missing.remove(id)
            }
            shared.lastReadID = lastID
            shared.readCount = count
        }
    }

    private func reread(_ id: Int, _ reading: inout Reading) {
        guard let earlier = reading.open[id], let exchange = store.detail(id)?.exchange,
            Version(exchange) != earlier.version
        else { return }
        let size = (exchange.request?.body.count ?? 0) + (exchange.response?.body.count ?? 0) + exchange.payloads.count
        let isLongStream = exchange.isOpen && size >= 64 << 10
        if isLongStream, .now < earlier.time + Self.rereadPause { return }
        learn(from: exchange, &reading)
    }

    private func learn(from exchange: Exchange, _ reading: inout Reading) {
        masker.learn(from: exchange)
        reading.open[exchange.id] = exchange.isOpen ? (Version(exchange), .now) : nil
    }
}

extension Exchange {
    /// With as many WebSocket messages as can be masked again whenever another comes.
    fileprivate var withLatestMessages: Exchange {
        var room = Limits.maskedBody
        var kept = 0
        for message in messages.suffix(10_000).reversed() where room > 0 {
            kept += 1
            room -= message.size
        }
        guard kept < messages.count else { return self }
        var copy = self
        copy.messages = ChunkedArray(messages.suffix(kept))
        copy.problems.append(Problem(.limit, "while masked, only the last \(Quantity.count(kept, "message")) show"))
        return copy
    }
}
