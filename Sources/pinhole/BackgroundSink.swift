import Model

/// Passes rows to another sink in batches, on a second thread: printing costs as much as decoding does.
final class BackgroundSink: ExchangeSink {
    /// Copying a value retains each of its many arrays, and slowly when two threads share them. A box is retained once.
    private final class Box<Value> {
        let value: Value

        init(_ value: Value) { self.value = value }
    }

    /// No exchange stands for the close of the connection.
    private typealias Row = (exchange: Box<Exchange>?, connection: Box<Connection>)

    private static var batchSize: Int { 128 }

    private let target: any ExchangeSink
    private let worker = Worker()
    private var batch: [Row] = []
    /// Kept until the worker is done with them: freeing is far cheaper on the thread that allocated.
    private var sent = Queue<[Row]>()
    private var recentConnections = [Box<Connection>?](repeating: nil, count: 256)

    init(_ target: any ExchangeSink) { self.target = target }
    deinit { worker.stop() }

    func record(_ exchange: Exchange, on connection: Connection) { add(Box(exchange), connection) }
    func close(_ connection: Connection) { add(nil, connection) }

    /// Returns once the target has everything. The caller may then use it until the next row.
    func drain() {
        if !batch.isEmpty { submit() }
        worker.wait()
    }

    private func add(_ exchange: Box<Exchange>?, _ connection: Connection) {
        let slot = connection.id % recentConnections.count
        let recent = recentConnections[slot].flatMap {
            $0.value.id == connection.id && $0.value.revision == connection.revision ? $0 : nil
        }
        let box = recent ?? Box(connection)
        if recent == nil { recentConnections[slot] = box }
        batch.append((exchange, box))
        if batch.count == Self.batchSize { submit() }
    }

    private func submit() {
        worker.submit { [batch, target] in
            for (exchange, connection) in batch {
                if let exchange {
                    target.record(exchange.value, on: connection.value)
                } else {
                    target.close(connection.value)
                }
            }
        }
        sent.append(batch)
        if sent.count > 3 { sent.popFirst() }
        batch = []
        batch.reserveCapacity(Self.batchSize)
    }
}
