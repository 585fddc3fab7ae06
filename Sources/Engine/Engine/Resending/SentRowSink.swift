import Model
import Store

/// Stores the rows of one connection that pinhole has made itself, and ties each to the row that it was made from.
final class SentRowSink: ExchangeSink {
    var original: Int?
    /// Each is told of a new row once: before the store has it, and after.
    var willAdd: ((Int) -> Void)?
    var didAdd: ((Int) -> Void)?
    /// Zero until there is a row.
    private(set) var highest = 0
    /// Some exchange has nothing more to wait for.
    private(set) var isOver = false
    private(set) var hasResponse = false
    private let store: Store

    init(store: Store) { self.store = store }

    func record(_ exchange: Exchange, on connection: Connection) {
        let isNew = exchange.id > highest
        if isNew {
            highest = exchange.id
            willAdd?(exchange.id)
            if let original { store.noteResend(exchange.id, of: original) }
        }
        store.record(exchange, on: connection)
        if isNew { didAdd?(exchange.id) }
        // An upgrade, or an answer that refuses the rest of the body, leaves the exchange open.
        if !exchange.isOpen || exchange.response?.isComplete == true { isOver = true }
        if exchange.response != nil { hasResponse = true }
    }

    func close(_ connection: Connection) { store.close(connection) }
}
