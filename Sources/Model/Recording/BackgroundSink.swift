/// Passes rows to another sink in batches, on a second thread: printing costs as much as decoding does.
package final class BackgroundSink: ExchangeSink {
    private static var batchSize: Int { 128 }

    private let target: any ExchangeSink
    private let worker = Worker()
    /// No exchange stands for the close of the connection.
    private var batch: [(exchange: Exchange?, connection: Connection)] = []

    package init(_ target: any ExchangeSink) { self.target = target }
    deinit { worker.stop() }

    package func record(_ exchange: Exchange, on connection: Connection) { add(exchange, connection) }
    package func close(_ connection: Connection) { add(nil, connection) }

    /// Returns once the target has everything. The caller may then use it until the next row.
    package func drain() {
        if !batch.isEmpty { submit() }
        worker.wait()
    }

    private func add(_ exchange: consuming Exchange?, _ connection: consuming Connection) {
        batch.append((exchange, connection))
        if batch.count == Self.batchSize { submit() }
    }

    private func submit() {
        worker.submit { [batch, target] in
            for (exchange, connection) in batch {
                if let exchange { target.record(exchange, on: connection) } else { target.close(connection) }
            }
        }
        batch = []
        batch.reserveCapacity(Self.batchSize)
    }
}
