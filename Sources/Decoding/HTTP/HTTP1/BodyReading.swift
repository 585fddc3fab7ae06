// Reads the body of an HTTP/1 message into its exchange. Nothing here depends on the other direction's state.

import Model

extension MessageReader {
    /// Starts on what follows a head that may have a body.
    func beginBody(after parsed: ParsedHead) {
        if parsed.hasBadLength, !parsed.hasTransferEncoding {
            exchange?.note(Problem(.malformed, "the \(side.message)'s Content-Length is not one valid number"))
        }
        framer = BodyFramer(parsed, from: side)
        switch framer {
        case .finished:
            // What follows a line without a version is more likely its headers than a body.
            if parsed.head.version != .http09 {
                boundary = parsed.contentLength == nil ? .lackOfLength : .contentLength
            }
            completeMessage()
        case .fixed:
            boundary = .contentLength
            state = .body
        case .broken:
            abandonMessage(problem: Problem(.malformed, "the request's last transfer coding is not chunked"))
        default:
            state = .body
        }
    }

    /// Returns how many bytes it used, or nil if it needs more.
    func readBody(_ bytes: ByteView) -> Int? {
        switch framer {
        case .fixed:
            return isBodyWithheld(bytes) ? 0 : readContent(bytes)
        case .chunkSize:
            if isBodyWithheld(bytes) { return 0 }
            guard let length = lineLength(in: bytes) else { return refuseIfEndless(bytes) }
            return readFraming(.chunkSize, bytes.upTo(length))
        case .chunkEnd:
            let length = bytes[0] == .carriageReturn ? 2 : 1
            return bytes.count < length ? nil : readFraming(.chunkEnd, bytes.upTo(length))
        case .trailers:
            guard let length = sectionLength(in: bytes) else { return refuseIfEndless(bytes) }
            if length > 2 {
                var trailers = Fields()
                if let problem = trailers.parse(bytes.upTo(length)) { exchange?.note(problem) }
                exchange?.setTrailers(trailers, from: side)
            }
            return readFraming(.trailers, bytes.upTo(length))
        case .chunkData, .untilClose:
            return readContent(bytes)
        case .finished, .broken:
            abandonMessage(problem: nil)
            return 0
        }
    }

    private func readContent(_ bytes: ByteView) -> Int {
        let content = bytes.upTo(framer.contentAhead)
        exchange?.appendBody(content, from: side, at: latest)
        framer.passContent(content.count)
        if case .finished = framer { completeMessage() }
        return content.count
    }

    /// The framer is given whole lines, so that each can be kept for the Wire tab or quoted in a problem.
    private func readFraming(_ kind: WirePiece.Kind, _ lines: ByteView) -> Int {
        let used = framer.consume(lines)
        if case .broken = framer {
            if kind == .chunkSize { exchange?.keep(kind, lines, from: side) }
            guard kind == .chunkEnd else { return reject(lines, as: "not a chunk size") }
            abandonMessage(problem: Problem(.malformed, "a chunk outruns its size"))
            return 0
        }
        exchange?.keep(kind, lines, from: side)
        if case .finished = framer { completeMessage() }
        return used
    }

    /// An announced body may never come: the client was refused before it sent any, or an unseen request was HEAD.
    private func isBodyWithheld(_ bytes: ByteView) -> Bool {
        guard let exchange, !exchange.hasBody(side) else { return false }
        let mayBeWithheld = side == .client ? exchange.has(.server) : !exchange.has(.client)
        guard mayBeWithheld, StartLine.match(bytes, from: side) == .yes else { return false }
        if side == .server { completeMessage() } else { abandonMessage(problem: nil) }
        state = .head
        return true
    }
}
