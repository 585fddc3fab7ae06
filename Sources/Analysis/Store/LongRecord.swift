import Model

/// The latest long record that went to the spool or came from it. Each frame of a live source asks for the selected
/// row again, and unpacking a million messages takes several frames' time.
struct LongRecord: Sendable {
    private static var shortest: Int { 256 << 10 }

    private let latest = Lock<(place: Range<Int>, exchange: Exchange)?>(nil)

    func note(_ exchange: Exchange, at place: Range<Int>) {
        guard place.count >= Self.shortest else { return }
        latest.withLock { $0 = (place, exchange) }
    }

    /// The exchange at a place in the spool.
    func read(_ place: Range<Int>, from spool: Spool, if isStillThere: () -> Bool) -> Exchange? {
        if place.count >= Self.shortest, let known = latest.withLock({ $0 }), known.place == place {
            return isStillThere() ? known.exchange : nil
        }
        let exchange: Exchange? = Archive.read(place, from: spool, if: isStillThere)
        if let exchange { note(exchange, at: place) }
        return exchange
    }
}
