import Model

/// How much of each body `dump` prints.
package enum BodyDetail: String, CaseIterable, Sendable {
    case none, sha256, full
}

/// Buffered output. The first failure to write is kept, and later bytes are dropped.
package final class Output {
    package var buffer = ByteBuffer()
    package private(set) var failure: Failure?
    private let file: (any ByteSink)?

    /// Without a file, everything stays in the buffer.
    package init(_ file: (any ByteSink)?) { self.file = file }

    package func flushIfFull() {
        if buffer.count >= 128 << 10 { flush() }
    }

    package func flush() {
        guard let file else { return }
        do { if failure == nil { try file.write(buffer.view) } } catch { failure = error }
        buffer.removeAll()
    }
}

/// Sees each finished row that `dump` reads, printed or not.
package protocol RowCheck: AnyObject {
    /// `shown` is the row without its secrets, if those are being masked.
    func check(_ exchange: Exchange, shownAs shown: Exchange, on connection: Connection)
}

/// Writes finished exchanges in one of `dump`'s formats.
package protocol RowFormat: AnyObject {
    func write(_ exchange: Exchange, on connection: Connection, to output: Output)
    /// Writes whatever was held back or closes the document.
    func finish(to output: Output)
    /// Tells of the rows that the format had to leave out.
    var notice: String? { get }
}

extension RowFormat {
    package var notice: String? { nil }
}
