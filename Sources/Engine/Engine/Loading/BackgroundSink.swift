import Model
import Packets
import Pipeline

/// Passes rows to another sink in batches, on a second thread: printing or storing costs nearly as much as decoding.
///
/// Plain rows travel as bytes. Sharing their arrays costs more, since every retain, release and free then waits for a
/// cache line that the other core holds.
final class BackgroundSink: ExchangeSink {
    /// It belongs to the worker from its `submit` until its turn to be filled comes again.
    private final class Batch: @unchecked Sendable {
        enum Call: UInt8, BitwiseCopyable {
            case recordPacked, recordWhole, close
        }

        /// For each call: its kind, its place in `connections`, and its exchange if that is packed.
        var calls = ByteBuffer()
        var connections: [Connection] = []
        var wholeExchanges: [Exchange] = []
        var count = 0
        /// Of its finished rows.
        var weight = 0
        /// By the low byte of an id: where that connection may be already.
        private var places = [Int](repeating: 0, count: 256)
        private let target: any ExchangeSink

        init(for target: any ExchangeSink) { self.target = target }

        var isFull: Bool { count == 512 || max(calls.count, weight) > 1 << 20 }

        func add(_ call: Call, on connection: Connection) {
            let slot = connection.id & 255
            let place = places[slot]
            let isKnown =
                place < connections.count && connections[place].id == connection.id
                && connections[place].revision == connection.revision
            if !isKnown {
                places[slot] = connections.count
                connections.append(connection)
            }
            calls.append(raw: call)
            calls.append(raw: places[slot])
            count += 1
        }

        func pass() {
            var rest = calls.view
            var wholeExchanges = wholeExchanges.makeIterator()
            var exchange = Exchange(id: 0, started: Timestamp(nanoseconds: 0))
            var call = Call.close
            var place = 0
            while !rest.isEmpty {
                rest.takeRaw(into: &call)
                rest.takeRaw(into: &place)
                switch call {
                case .recordPacked:
                    exchange.unpack(from: &rest)
                    record(&exchange, on: &connections[place])
                case .recordWhole:
                    if let whole = wholeExchanges.next() { target.record(whole, on: connections[place]) }
                case .close:
                    target.close(connections[place])
                }
            }
        }

        /// `inout` only so that the compiler lends the values instead of copying them.
        @inline(never) private func record(_ exchange: inout Exchange, on connection: inout Connection) {
            target.record(exchange, on: connection)
        }

        func empty() {
            calls.removeAll()
            calls.release(ifLargerThan: 4 << 20)
            connections.removeAll(keepingCapacity: true)
            wholeExchanges.removeAll(keepingCapacity: true)
            count = 0
            weight = 0
        }
    }

    /// How many batches the worker may have. They keep one thread busy while drawing takes the other's core.
    private static let depth = 6

    private let worker = Worker<Never>(depth: depth)
    /// The worker's, and the one being filled.
    private let batches: [Batch]
    private var submitted = 0
    /// Of the packets since the latest row. Nil while the target has every row.
    private var quietBytes: Int?
    private var batch: Batch

    init(_ target: any ExchangeSink) {
        batches = (0...Self.depth).map { _ in Batch(for: target) }
        batch = batches[0]
    }

    deinit { worker.wait() }

    func record(_ exchange: Exchange, on connection: Connection) {
        let batch = batch
        if exchange.isPlain {
            batch.add(.recordPacked, on: connection)
            exchange.pack(into: &batch.calls)
        } else {
            batch.add(.recordWhole, on: connection)
            batch.wholeExchanges.append(exchange)
        }
        batch.weight += exchange.weight
        quietBytes = 0
        if batch.isFull { submit() }
    }

    func close(_ connection: Connection) {
        batch.add(.close, on: connection)
        quietBytes = 0
        if batch.isFull { submit() }
    }

    /// Returns once the target has everything. The caller may then use it until the next row.
    func drain() {
        if batch.count > 0 { submit() }
        worker.wait()
        quietBytes = nil
    }

    private func submit() {
        worker.submit { [batch] _ in
            batch.pass()
            return nil
        }
        submitted += 1
        batch = batches[submitted % batches.count]
        batch.empty()
    }
}

/// For a target that keeps rows in the spool: they go there ahead of a later, large body, which may fill it.
extension BackgroundSink: LoadObserver {
    func start(_ pipeline: Pipeline) {}

    func observe(_ record: CaptureRecord) {
        guard case .packet(let packet) = record else { return }
        quietBytes? += packet.bytes.count
        if quietBytes ?? 0 >= 64 << 10 { drain() }
    }
}
