import Model
import Packets
import Pipeline

/// Passes rows to another sink in batches, on a second thread: printing or storing costs nearly as much as decoding.
///
/// Heads travel as copies in one buffer. Sharing their arrays costs more, since every retain, release and free then
/// waits for a cache line that the other core holds.
final class BackgroundSink: ExchangeSink {
    /// Its methods are mutating, and never inlined, so that the compiler lends it instead of copying it.
    private struct Row {
        /// Without the fields of its heads. Nil stands for the close of the connection.
        var exchange: Exchange?
        var connection: Connection

        @inline(never) mutating func moveHeads(to heads: inout ByteBuffer) {
            exchange?.request?.head.fields.move(to: &heads)
            exchange?.response?.head.fields.move(to: &heads)
        }

        @inline(never) mutating func pass(to target: any ExchangeSink, heads: inout ByteView, room: inout Sides<Fields>)
        {
            guard exchange != nil else { return target.close(connection) }
            if exchange?.request != nil { room.client.refill(from: &heads) }
            if exchange?.response != nil { room.server.refill(from: &heads) }
            swapHeads(with: &room)
            switch exchange {
            case .some(let exchange): target.record(exchange, on: connection)
            case .none: break
            }
            swapHeads(with: &room)
        }

        @inline(__always) private mutating func swapHeads(with room: inout Sides<Fields>) {
            exchange?.request?.head.fields.swap(with: &room.client)
            exchange?.response?.head.fields.swap(with: &room.server)
        }
    }

    /// It belongs to the worker from its `submit` until its turn to be filled comes again.
    private final class Batch: @unchecked Sendable {
        static var capacity: Int { 256 }

        var rows: [Row] = []
        var heads = ByteBuffer()
        var weight = 0
        private let target: any ExchangeSink

        init(for target: any ExchangeSink) { self.target = target }

        func pass() {
            var heads = heads.view
            var room = Sides(Fields())
            for index in rows.indices { rows[index].pass(to: target, heads: &heads, room: &room) }
        }
    }

    /// How many batches the worker may have, which bounds the memory.
    private static let depth = 3

    private let worker = Worker<Never>(depth: depth)
    /// The worker's, and the one being filled.
    private let batches: [Batch]
    private var submitted = 0
    /// Of the packets since the latest row.
    private var quietBytes = 0
    private var batch: Batch

    init(_ target: any ExchangeSink) {
        batches = (0...Self.depth).map { _ in Batch(for: target) }
        batch = batches[0]
    }

    deinit { worker.wait() }

    func record(_ exchange: Exchange, on connection: Connection) {
        add(Row(exchange: exchange, connection: connection), weight: exchange.weight)
    }

    func close(_ connection: Connection) { add(Row(connection: connection), weight: 0) }

    /// Returns once the target has everything. The caller may then use it until the next row.
    func drain() {
        if !batch.rows.isEmpty { submit() }
        worker.wait()
    }

    @inline(__always) private func add(_ row: consuming Row, weight: Int) {
        let batch = batch
        row.moveHeads(to: &batch.heads)
        batch.rows.append(row)
        batch.weight += weight
        quietBytes = 0
        if batch.rows.count == Batch.capacity || batch.weight > 4 << 20 { submit() }
    }

    private func submit() {
        worker.submit { [batch] _ in
            batch.pass()
            return nil
        }
        submitted += 1
        batch = batches[submitted % batches.count]
        batch.rows.removeAll(keepingCapacity: true)
        batch.heads.removeAll()
        batch.weight = 0
    }
}

/// For a target that keeps rows in the spool: they go there ahead of a later, large body, which may fill it.
extension BackgroundSink: LoadObserver {
    func start(_ pipeline: Pipeline) {}

    func observe(_ record: CaptureRecord) {
        guard case .packet(let packet) = record else { return }
        quietBytes += packet.bytes.count
        if quietBytes >= 64 << 10, !batch.rows.isEmpty { drain() }
    }
}

extension Fields {
    fileprivate mutating func move(to buffer: inout ByteBuffer) {
        buffer.append(counted: bytes)
        buffer.append(counted: entries)
        self = Fields()
    }

    /// Allocates only if the target has kept the last row's arrays, or these are larger.
    fileprivate mutating func refill(from packed: inout ByteView) {
        packed.takeCounted(into: &bytes)
        packed.takeCounted(into: &entries)
    }

    fileprivate mutating func swap(with other: inout Fields) { Swift.swap(&self, &other) }
}
