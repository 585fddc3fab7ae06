import Model
import Packets

/// Carries made-up packets and secrets, in order, from the thread that relays to the one that decodes.
///
/// Decoding in batches keeps its code in the cache and off the relay's path. If it falls far behind, the relay waits.
package final class PacketOutlet: Sendable {
    /// Each record is its time, the sizes of its comment and bytes, and then those. Secrets have no time.
    private struct Batch: ~Copyable, @unchecked Sendable {
        var records = ByteBuffer()
    }

    private static var limit: Int { 3 << 20 }
    private let filling = Lock(Batch())
    private let draining = Lock(Batch())
    /// Signalled when there is something to drain.
    package let wakeup = Wakeup()

    package init() {}

    func add(_ segment: Segment, comment: ByteView) {
        add(time: segment.time.nanoseconds, comment: comment) { $0.append(packetOf: segment) }
    }

    func add(secrets: String) { add(time: 0, comment: .empty) { $0.append(text: secrets) } }

    /// Hands over all that has been added, and returns how many bytes that was. Only if it was none is `wakeup` sure to
    /// be cleared, which spares both threads their system calls while traffic flows.
    @discardableResult package func drain(into receive: (CaptureRecord) -> Void) -> Int {
        if filling.withLock({ $0.records.isEmpty }) { wakeup.clear() }
        return draining.withLock { batch in
            filling.withLock { swap(&$0.records, &batch.records) }
            defer { batch.records.removeAll() }
            var rest = batch.records.view
            while !rest.isEmpty {
                let time: Int = rest.load(0)
                let commentSize: Int = rest.load(8)
                let size: Int = rest.load(16)
                let bytes = rest.slice(24 + commentSize, size)
                var packet = Packet(
                    time: Timestamp(nanoseconds: time), linkType: LinkType.raw, bytes: bytes, originalLength: size)
                packet.comment = rest.slice(24, commentSize)
                receive(time == 0 ? .secrets(bytes) : .packet(packet))
                rest = rest.from(24 + commentSize + size)
            }
            return batch.records.count
        }
    }

    private func add(time: Int, comment: ByteView, bytes: (inout ByteBuffer) -> Void) {
        var size = filling.withLock { batch in
            for field in [time, comment.count, 0] { batch.records.append(integer: field) }
            batch.records.append(comment)
            let start = batch.records.count
            bytes(&batch.records)
            batch.records.replace(at: start - comment.count - 8, with: batch.records.count - start)
            return batch.records.count
        }
        wakeup.signal()
        while size > Self.limit {
            usleep(1000)
            size = filling.withLock { $0.records.count }
        }
    }
}
