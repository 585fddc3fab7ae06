import Compression
import Model

/// A message's content with its codings removed (RFC 9110, 8.4), produced on demand and in pieces.
///
/// A body that was cut off gives its readable part. One that is not what its header claims gives its own bytes.
package struct Content {
    private let message: Message
    /// In the order that the sender applied them.
    package let codings: [String]

    package init(of message: Message) {
        self.message = message
        let fields = message.head.fields
        let named = message.body.isEmpty ? [] : fields.list("content-encoding") + fields.list("transfer-encoding")
        codings = named.filter { $0 != "identity" && $0 != "chunked" }
    }

    /// Hands the content to `output` until that returns false, and returns what was wrong with it.
    @discardableResult package func read(_ output: (ByteView) -> Bool) -> Problem? {
        var problem: Problem?
        if message.body.isCut { problem = Problem(.limit, "the spool is full: only the start of the body was kept") }
        var formats: [Decompressor.Format] = []
        if codings.count > Limits.layerNesting {
            problem = Problem(.limit, "more than \(Limits.layerNesting) content codings; the body is shown as sent")
        } else if isPartOfCodedContent {
            problem = nil
        } else {
            for coding in codings.reversed() {
                guard let format = format(of: coding, after: formats) else {
                    problem = Problem(.badEncoding, "the body is not readable as \(coding); it is shown undecoded")
                    break
                }
                formats.append(format)
            }
        }
        return run(formats, output: output) ?? problem
    }

    /// The first `limit` bytes of the content.
    package func bytes(limit: Int = .max) -> (bytes: [UInt8], problem: Problem?) {
        var bytes: [UInt8] = []
        let problem = read { piece in
            bytes.append(view: piece.upTo(limit - bytes.count))
            return bytes.count < limit
        }
        return (bytes, problem)
    }

    /// A range counts bytes of the coded content, so one from its middle cannot be decoded (RFC 9110, 14.1.2).
    private var isPartOfCodedContent: Bool {
        message.head.status == 206 && message.head.fields["content-range"]?.lowercased().hasPrefix("bytes 0-") != true
    }

    /// Tries the coding on the start of the data. "deflate" is meant to be zlib, but some servers send it raw.
    private func format(of coding: String, after outer: [Decompressor.Format]) -> Decompressor.Format? {
        let candidates: [Decompressor.Format] =
            switch coding {
            case "gzip", "x-gzip": [.gzip]
            case "deflate": [.zlib, .rawDeflate]
            case "br": [.brotli]
            case "zstd": [.zstd]
            default: []
            }
        return candidates.first { format in
            let trial = Decompressor(format)
            var produced = 0
            _ = run(outer) { piece in
                trial.decompress(piece) {
                    produced += $0.count
                    return produced < 4096
                }
            }
            if trial.finishedFrames > 0 || produced >= 4096 { return true }
            // These two have no magic number, so plain text can pass for the start of either.
            let isUnmarked = format == .rawDeflate || format == .brotli
            if trial.hasFailed { return produced > 0 && !isUnmarked }
            return isCutOff || (produced > 0 && !isUnmarked)
        }
    }

    private var isCutOff: Bool { !message.isComplete || message.body.isCut || message.head.status == 206 }

    private func run(_ formats: [Decompressor.Format], output: (ByteView) -> Bool) -> Problem? {
        let stages = formats.map(Decompressor.init)
        var sizes = [Int](repeating: 0, count: stages.count)
        var isStopped = false
        var isOverLimit = false
        func feed(_ piece: ByteView, to index: Int) -> Bool {
            guard index < stages.count else {
                isStopped = !output(piece)
                return !isStopped
            }
            return stages[index].decompress(piece) { decoded in
                let allowed = decoded.upTo(Limits.decodedBody - sizes[index])
                sizes[index] += allowed.count
                if allowed.count < decoded.count { isOverLimit = true }
                return feed(allowed, to: index + 1) && !isOverLimit
            }
        }
        message.body.forEachPiece { feed($0, to: 0) }

        if isOverLimit { return Problem(.limit, "the body decompresses to more than 1 GiB; the rest is left out") }
        guard !isStopped, !isCutOff, let broken = stages.first(where: { !$0.isAtFrameEnd }) else { return nil }
        let fault =
            !broken.hasFailed ? "ends early" : broken.finishedFrames > 0 ? "is followed by other bytes" : "is damaged"
        return Problem(.badEncoding, "the compressed data \(fault) after \(sizes.last ?? 0) decoded bytes")
    }
}
