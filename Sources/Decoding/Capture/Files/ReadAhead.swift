import Model

/// Reads a source on a thread of its own, a few blocks ahead. The blocks change hands without being copied.
final class ReadAhead {
    /// It belongs to the worker from its `submit` until its turn to be taken.
    private final class Block: @unchecked Sendable {
        private static var size: Int { 1 << 20 }
        /// For the start of a record that the block before has cut. It is no multiple of a page: AMD's processors
        /// copy a fifth as fast to an address that is up to 31 bytes further into its page than the source.
        private static var headroom: Int { 67 << 10 }

        var bytes = ByteBuffer()
        private(set) var failure: Failure?
        private let source: any ByteSource

        init(of source: any ByteSource) { self.source = source }

        func fill() {
            bytes.removeAll()
            let start = bytes.reserve(Self.headroom + Self.size)
            do {
                bytes.commit(try Self.headroom + source.read(into: start + Self.headroom, count: Self.size))
            } catch {
                failure = error
            }
            bytes.consume(Self.headroom)
        }
    }

    private static let depth = 3

    private let worker = Worker<Never>(depth: depth)
    /// The worker's, and the one that was taken last.
    private let blocks: [Block]
    private var submitted = 0

    /// Nobody else may read `source` from now on.
    init(_ source: any ByteSource) {
        blocks = (0...Self.depth).map { _ in Block(of: source) }
        for _ in 0..<Self.depth { submit() }
    }

    deinit { worker.wait() }

    /// Adds the next block to the end of `buffer`. False at the end of the source.
    func extend(_ buffer: inout ByteBuffer) throws(Failure) -> Bool {
        // This waits for the oldest.
        submit()
        let block = blocks[submitted % blocks.count]
        if let failure = block.failure { throw failure }
        guard !block.bytes.isEmpty else { return false }
        if block.bytes.prepend(buffer.view) {
            swap(&buffer, &block.bytes)
            block.bytes.release(ifLargerThan: 4 << 20)
        } else {
            buffer.append(block.bytes.view)
        }
        return true
    }

    private func submit() {
        worker.submit { [block = blocks[submitted % blocks.count]] _ in
            block.fill()
            return nil
        }
        submitted += 1
    }
}
