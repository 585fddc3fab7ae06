import Model

/// Tells when the bytes of a message's decoded content came. It traces compressed content only when it is first asked.
package final class ArrivalClock {
    /// Only a longer form of the same message may take its place.
    package var message: Message
    private lazy var reader = Content(of: message).reader()
    /// The first of the message's arrivals, with sizes that count decoded bytes.
    private var traced: [Arrival] = []

    package init(_ message: Message) { self.message = message }

    /// When the first `size` bytes had all come. Nil if that was not recorded or cannot be traced.
    package func time(ofFirst size: Int) -> Timestamp? {
        guard !message.arrivals.isEmpty else { return nil }
        guard reader.removedCodings > 0 else { return message.arrivals.time(ofFirst: size) }
        guard reader.removedCodings == 1, let decompressor = reader.innermost.decompressor else { return nil }
        trace(through: decompressor)
        return traced.time(ofFirst: size)
    }

    private func trace(through decompressor: Decompressor) {
        let arrivals = message.arrivals
        var read = traced.isEmpty ? 0 : arrivals[traced.count - 1].size
        var decoded = traced.last?.size ?? 0
        for arrival in arrivals.dropFirst(traced.count) {
            message.body.forEachPiece(in: read..<arrival.size) { piece in
                decompressor.decompress(piece) {
                    decoded += $0.count
                    return decoded < Limits.decodedBody
                }
            }
            read = arrival.size
            traced.append(Arrival(size: decoded, time: arrival.time))
        }
    }
}

extension RandomAccessCollection<Arrival> where Index == Int {
    fileprivate func time(ofFirst size: Int) -> Timestamp? {
        self[partitionPoint { $0.size >= size }...].first?.time
    }
}
