import Export
import Model

/// Printing frees a row's bodies, so rows that only wait for it must not take the spool that the next one needs.
final class RoomKeeper: ExchangeSink {
    private let background: BackgroundSink
    private let printer: DumpSink
    private let allowance: SpoolAllowance
    /// What unfinished rows took of it when all the others had been printed.
    private var usedByOpenRows = 0

    /// `background` leads to `printer`.
    init(before background: BackgroundSink, printer: DumpSink, allowance: SpoolAllowance) {
        self.background = background
        self.printer = printer
        self.allowance = allowance
    }

    func record(_ exchange: Exchange, on connection: Connection) {
        background.record(exchange, on: connection)
        let used = allowance.used
        usedByOpenRows = min(usedByOpenRows, used)
        guard used - usedByOpenRows > allowance.limit / 16 else { return }
        background.drain()
        printer.flush()
        usedByOpenRows = allowance.used
    }

    func close(_ connection: Connection) { background.close(connection) }
}
