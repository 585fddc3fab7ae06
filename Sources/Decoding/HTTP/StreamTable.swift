import Model

/// The exchanges of a connection's open streams, in order of id. They are few and open in that order, so a bisection
/// costs less than hashing.
struct StreamTable: Sequence {
    typealias Element = (id: Int, exchange: OpenExchange)

    private var ids: [Int] = []
    private var exchanges: [OpenExchange] = []

    var count: Int { ids.count }

    func makeIterator() -> some IteratorProtocol<Element> {
        zip(ids, exchanges).lazy.map { (id: $0, exchange: $1) }.makeIterator()
    }

    subscript(id: Int) -> OpenExchange? { place(of: id).map { exchanges[$0] } }

    /// The stream must not be open.
    mutating func insert(_ exchange: OpenExchange, on id: Int) {
        guard let last = ids.last, last > id else {
            ids.append(id)
            exchanges.append(exchange)
            return
        }
        let place = ids.partitionPoint { $0 > id }
        ids.insert(id, at: place)
        exchanges.insert(exchange, at: place)
    }

    mutating func remove(_ id: Int) -> OpenExchange? {
        guard let place = place(of: id) else { return nil }
        ids.remove(at: place)
        return exchanges.remove(at: place)
    }

    private func place(of id: Int) -> Int? {
        let place = ids.partitionPoint { $0 >= id }
        return place < ids.count && ids[place] == id ? place : nil
    }
}
