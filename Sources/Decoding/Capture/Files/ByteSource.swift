import Model

package protocol ByteSource: AnyObject {
    /// Returns how many bytes were read: zero at the end.
    func read(into buffer: UnsafeMutablePointer<UInt8>, count: Int) throws(Failure) -> Int
}

extension File: ByteSource {}

package final class MemorySource: ByteSource {
    private let bytes: [UInt8]
    private var position = 0

    package init(_ bytes: [UInt8]) { self.bytes = bytes }

    package func read(into buffer: UnsafeMutablePointer<UInt8>, count: Int) -> Int {
        bytes.withView { bytes in
            let piece = bytes.slice(position, count)
            buffer.update(from: piece.base, count: piece.count)
            position += piece.count
            return piece.count
        }
    }
}

/// A window on a source, refilled in large reads.
package final class BufferedInput {
    private let source: any ByteSource
    private var buffer = ByteBuffer()
    private var ahead: ReadAhead?
    /// How many bytes have been consumed.
    package private(set) var position = 0

    package init(_ source: any ByteSource) { self.source = source }

    /// At least `count` bytes, or fewer at the end of the source. They stay valid until the next call.
    package func peek(_ count: Int) throws(Failure) -> ByteView {
        while buffer.count < count, try refill() {}
        return buffer.view
    }

    /// False at the end of the source.
    private func refill() throws(Failure) -> Bool {
        if let ahead { return try ahead.extend(&buffer) }
        // Small enough to stay in the processor's cache; memory grows only as bytes really arrive.
        let received = try source.read(into: buffer.reserve(256 << 10), count: 256 << 10)
        buffer.commit(received)
        return received > 0
    }

    /// Has another thread do the reading during `body`. What that has read and `body` has not is lost.
    func readingAhead(_ body: () throws(Failure) -> Void) throws(Failure) {
        ahead = ReadAhead(source)
        defer { ahead = nil }
        try body()
    }

    package func consume(_ count: Int) {
        buffer.consume(count)
        position += count
        // The other core has the bytes, so those that have just come within 4 KiB are asked for now.
        if ahead != nil { buffer.view.upTo(4096).from(4096 - count).prefetch() }
    }

    /// This input, or its decompressed bytes if it starts as gzip or zstd does.
    package func decompressed(name: String) throws(Failure) -> BufferedInput {
        let magic = try peek(4).u32(0)
        let isZstd = magic == 0x28B5_2FFD || magic & 0xF0FF_FFFF == 0x502A_4D18
        guard magic >> 8 == 0x1F8B08 || isZstd else { return self }
        return BufferedInput(DecompressingSource(self, format: isZstd ? .zstd : .gzip, name: name))
    }
}

private final class DecompressingSource: ByteSource {
    private let input: BufferedInput
    private let decompressor: Decompressor
    private let name: String

    init(_ input: BufferedInput, format: Decompressor.Format, name: String) {
        self.input = input
        self.name = name
        decompressor = Decompressor(format)
    }

    func read(into buffer: UnsafeMutablePointer<UInt8>, count: Int) throws(Failure) -> Int {
        while !decompressor.hasFailed {
            let available = try input.peek(1)
            var rest = available
            let produced = decompressor.step(&rest, into: buffer, capacity: count)
            input.consume(available.count - rest.count)
            if produced > 0 { return produced }
            guard available.isEmpty else { continue }
            if decompressor.isAtFrameEnd { return 0 }
            throw Failure("\(name): the compressed data is cut short")
        }
        throw Failure("\(name): the compressed data is damaged near byte \(input.position)")
    }
}
