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
        let isPlain = message.body.isEmpty || message.isDecoded
        let named = isPlain ? [] : fields.list("content-encoding") + fields.list("transfer-encoding")
        codings = named.filter { $0 != "identity" && $0 != "chunked" }
    }

    /// Hands the content to `output` until that returns false, and returns what was wrong with it.
    @discardableResult package func read(_ output: (ByteView) -> Bool) -> Problem? {
        if codings.isEmpty {
            message.body.forEachPiece(output)
            return spoolProblem
        }
        let reader = reader()
        while let piece = reader.next(), output(piece) {}
        return reader.problem
    }

    /// For a caller that wants the content at its own pace.
    package func reader() -> ContentReader {
        let plan = plan()
        return ContentReader(
            message.body, formats: plan.formats, isCutOff: isCutOff, problem: plan.problem ?? spoolProblem)
    }

    /// Lets a reader that was made when less of the body had come go on to its present end.
    package func extend(_ reader: ContentReader) { reader.extend(to: message.body, isCutOff: isCutOff) }

    /// The SHA-256 of the dictionary that the body was compressed with.
    var dictionaryHash: [UInt8]? { plan().dictionaryHash }

    /// The codings that can be removed, the last one applied first, and why the next cannot.
    private struct Plan {
        var formats: [ContentFormat] = []
        var problem: Problem?
        var dictionaryHash: [UInt8]?
    }

    private func plan() -> Plan {
        var plan = Plan()
        guard codings.count <= Limits.layerNesting else {
            let limit = Limits.layerNesting
            return Plan(problem: Problem(.limit, "more than \(limit) content codings; the body is shown as sent"))
        }
        guard !isPartOfCodedContent else { return plan }
        for name in codings.reversed() where plan.problem == nil {
            // A response has one dictionary at most.
            if let coding = DictionaryCoding(rawValue: name), plan.dictionaryHash == nil,
                let hash = dictionaryHash(of: coding, after: plan.formats)
            {
                plan.dictionaryHash = hash
                plan.problem = obstacle(to: coding, hash: hash)
                guard plan.problem == nil, let dictionary = message.dictionary else { break }
                plan.formats.append(.withDictionary(coding, dictionary))
            } else if let format = format(of: name, after: plan.formats) {
                plan.formats.append(.plain(format))
            } else {
                plan.problem = Problem(.badEncoding, "the body is not readable as \(name); it is shown undecoded")
            }
        }
        return plan
    }

    /// Nil unless the data starts with the coding's header.
    private func dictionaryHash(of coding: DictionaryCoding, after outer: [ContentFormat]) -> [UInt8]? {
        let reader = ContentReader(message.body, formats: outer, isCutOff: isCutOff, problem: nil)
        var header: [UInt8] = []
        while header.count < coding.headerSize, let piece = reader.next() {
            header.append(view: piece.upTo(coding.headerSize - header.count))
        }
        guard header.count == coding.headerSize, header.starts(with: coding.magic) else { return nil }
        return Array(header[coding.magic.count...])
    }

    private func obstacle(to coding: DictionaryCoding, hash: [UInt8]) -> Problem? {
        var lacks: [String] = []
        if message.dictionary == nil {
            lacks.append("its dictionary (SHA-256 \(hash.hex())), which no earlier response in the capture supplied")
        }
        if coding == .dcb, !Decompressor.brotliTakesDictionaries {
            lacks.append("version 1.1 of the brotli library, and this system's is older")
        }
        guard !lacks.isEmpty else { return nil }
        let needs = lacks.joined(separator: ", and ")
        return Problem(.noDictionary, "the \(coding.rawValue) body needs \(needs); it is shown undecoded")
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
    private func format(of coding: String, after outer: [ContentFormat]) -> Decompressor.Format? {
        let candidates: [Decompressor.Format] =
            switch coding {
            case "gzip", "x-gzip": [.gzip]
            case "deflate": [.zlib, .rawDeflate]
            case "br": [.brotli]
            case "zstd": [.zstd]
            default: []
            }
        return candidates.first { format in
            let trial = ContentReader(message.body, formats: outer + [.plain(format)], isCutOff: isCutOff, problem: nil)
            // These two have no magic number: plain text can pass for a stored block, or for a whole empty stream.
            let isUnmarked = format == .rawDeflate || format == .brotli
            guard let decompressor = trial.innermost.decompressor else { return false }
            var produced = 0
            while let piece = trial.next() {
                produced += piece.count
                let hasExpanded = produced > trial.innermost.consumed + 64
                let hasHeldUp = !decompressor.hasFailed || decompressor.finishedFrames > 0 || produced >= 16 << 10
                if !isUnmarked || (hasExpanded && hasHeldUp) || produced >= 1 << 20 { return true }
            }
            if isUnmarked, produced == 0, decompressor.finishedFrames > 1 { return false }
            let isSound = !decompressor.hasFailed && (isCutOff || (decompressor.isFlushed && produced > 0))
            return decompressor.isAtFrameEnd || isSound
        }
    }

    private var isCutOff: Bool { !message.isComplete || message.body.isCut || message.head.status == 206 }

    private var spoolProblem: Problem? {
        guard message.body.isCut else { return nil }
        let cause = message.body.spool?.causeOfLoss?.description ?? "the spool is full"
        return Problem(.limit, "only the start of the body was kept: \(cause)")
    }
}
