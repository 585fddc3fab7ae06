import Formats
import Model

/// The JSON among a stream's messages as one series of values, for queries.
final class MessageValues {
    private var source: any MessageSource
    private var piece = ByteBuffer()
    /// How many bytes have been given.
    private var size = 0
    private var beforeLatest: (source: any MessageSource, size: Int)

    init(_ source: any MessageSource) {
        self.source = source
        beforeLatest = (source, 0)
    }

    /// Takes back the latest message, which may have been unfinished. Returns how many of the bytes given still hold.
    func rewind() -> Int {
        source = beforeLatest.source
        size = beforeLatest.size
        return size
    }

    /// Valid until the next call; nil at the end.
    func next() -> ByteView? {
        let before = source
        guard let entry = source.next() else { return nil }
        beforeLatest = (before, size)
        piece.removeAll()
        entry.payload.bytes().withView { if $0.isJSON { piece.append($0) } }
        // Every message gives some bytes, so that a slice of the series is a bounded number of messages.
        piece.append("               \n")
        size += piece.count
        return piece.view
    }
}
