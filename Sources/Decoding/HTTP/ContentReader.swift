import Model

/// Pulls a body through its decompressors a piece at a time, in constant memory. `Content.reader()` makes one.
package final class ContentReader {
    /// The stored body, or a decompressor that reads from the stage before it.
    final class Stage {
        let decompressor: Decompressor?
        /// Bytes taken from the stage before, and bytes handed on.
        var consumed = 0
        var produced = 0
        fileprivate var output = ByteBuffer()

        init(_ decompressor: Decompressor?) { self.decompressor = decompressor }
    }

    private static let pieceSize = 64 << 10
    private var body: Blob
    private var isCutOff: Bool
    private let stages: [Stage]
    private var isOverLimit = false
    /// What is wrong with the content, as far as it has been read.
    package private(set) var problem: Problem?

    init(_ body: Blob, formats: [ContentFormat], isCutOff: Bool, problem: Problem?) {
        self.body = body
        self.isCutOff = isCutOff
        self.problem = problem
        stages = [Stage(nil)] + formats.map { Stage($0.makeDecompressor()) }
    }

    /// How many of the codings, counted from the last one applied, are being removed.
    package var removedCodings: Int { stages.count - 1 }
    var innermost: Stage { stages[removedCodings] }

    /// The next piece, valid until the next call; nil at the end.
    package func next() -> ByteView? {
        if refill(removedCodings) { return innermost.output.view }
        problem = fault ?? problem
        return nil
    }

    /// Lets `next` go on into a longer form of the same body.
    func extend(to longer: Blob, isCutOff: Bool) {
        body = longer
        self.isCutOff = isCutOff
    }

    /// Replaces a stage's output. Returns false if there is no more.
    private func refill(_ index: Int) -> Bool {
        let stage = stages[index]
        stage.output.removeAll()
        if let decompressor = stage.decompressor {
            let source = stages[index - 1]
            // A decompressor may hold output back, so it is asked before more input is fetched.
            while true {
                var input = source.output.view
                let room = stage.output.reserve(Self.pieceSize)
                let count = decompressor.step(&input, into: room, capacity: Self.pieceSize)
                stage.consumed += source.output.count - input.count
                source.output.consume(source.output.count - input.count)
                stage.output.commit(min(count, Limits.decodedBody - stage.produced))
                if stage.output.count < count { isOverLimit = true }
                guard stage.output.isEmpty, !decompressor.hasFailed, !isOverLimit else { break }
                guard !source.output.isEmpty || refill(index - 1) else { break }
            }
        } else {
            body.forEachPiece(in: stage.produced..<stage.produced + Self.pieceSize) {
                stage.output.append($0)
                return true
            }
        }
        stage.produced += stage.output.count
        return !stage.output.isEmpty
    }

    private var fault: Problem? {
        if isOverLimit { return Problem(.limit, "the body decompresses to more than 1 GiB; the rest is left out") }
        let decompressors = stages.compactMap(\.decompressor)
        guard !isCutOff,
            let broken = decompressors.first(where: \.hasFailed) ?? decompressors.first(where: { !$0.isAtFrameEnd })
        else { return nil }
        var fault = "ends early"
        if broken.hasFailed { fault = broken.finishedFrames > 0 ? "is followed by other bytes" : "is damaged" }
        return Problem(.badEncoding, "the compressed data \(fault) after \(innermost.produced) decoded bytes")
    }
}
