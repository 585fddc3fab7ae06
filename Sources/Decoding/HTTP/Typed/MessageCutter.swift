import Model

/// Cuts all that one side of a connection sent into the parts of HTTP/1 messages. Unlike the decoder, which looks for
/// exchanges, it passes over nothing: bytes that fit nowhere are a part too.
package struct MessageCutter {
    package enum Part {
        /// It is whole if its empty line has come.
        case head(Head, isWhole: Bool)
        case body, chunkData
        /// One line of a chunked body.
        case framing(WirePiece.Kind)
        /// Line ends between messages, which a server passes over (RFC 9112, 2.2).
        case blank
        /// Bytes that belong to no message.
        case other
    }

    /// The place in the latest body.
    package private(set) var framer = BodyFramer.finished
    /// The messages that have ended, without interim responses.
    package private(set) var messageCount = 0
    /// What the latest response answers.
    package private(set) var request: Head?
    /// The server has left HTTP/1, or never spoke it.
    package private(set) var hasLeftHTTP = false
    private let side: Side
    private var unanswered: ArraySlice<Head>
    private var scanner = HeadScanner()
    private var hasSeenHead = false

    /// A response's framing depends on its request, so the server's side needs `requests`.
    package init(from side: Side, answering requests: [Head] = []) {
        self.side = side
        unanswered = requests[...]
    }

    /// Visits the parts that `bytes` hold whole and returns their length. The rest must be given again, with what
    /// follows it. With `isLast` there is no rest.
    @discardableResult package mutating func cut(
        _ bytes: ByteView, isLast: Bool, _ visit: (Part, Range<Int>, MessageCutter) -> Void
    ) -> Int {
        var offset = 0
        while offset < bytes.count, let (part, count) = next(in: bytes.from(offset), isLast: isLast) {
            visit(part, offset..<offset + count, self)
            offset += count
        }
        return offset
    }

    private mutating func next(in bytes: ByteView, isLast: Bool) -> (Part, Int)? {
        guard !hasLeftHTTP else { return (.other, bytes.count) }
        let part: Part
        switch framer {
        case .finished, .broken:
            return side == .client ? startRequest(in: bytes, isLast: isLast) : startResponse(in: bytes, isLast: isLast)
        case .fixed, .untilClose: part = .body
        case .chunkData: part = .chunkData
        case .chunkSize: part = .framing(.chunkSize)
        case .chunkEnd: part = .framing(.chunkEnd)
        case .trailers: part = .framing(.trailers)
        }
        var piece = bytes.upTo(framer.contentAhead)
        if case .framing = part {
            piece = bytes.firstLine
            guard piece.last == .lineFeed || isLast || piece.count > Limits.headerSection else { return nil }
        }
        _ = framer.consume(piece)
        if framer == .finished { messageCount += 1 }
        guard framer == .broken else { return (part, piece.count) }
        hasLeftHTTP = side == .server
        return (.other, piece.count)
    }

    /// Whatever comes first is taken for a head. Later, only a request line starts one.
    private mutating func startRequest(in bytes: ByteView, isLast: Bool) -> (Part, Int)? {
        if bytes[0].isLineBreak { return (.blank, bytes.end(from: 0, while: \.isLineBreak)) }
        var strayCount = 0
        while hasSeenHead, strayCount < bytes.count, !RequestLineWords.isMeant(by: bytes.from(strayCount).firstLine) {
            strayCount += bytes.from(strayCount).firstLine.count
        }
        if strayCount > 0 { return (.other, strayCount) }

        let length = scanner.length(in: bytes)
        guard length != nil || isLast else { return nil }
        let parsed = ParsedHead(bytes.upTo(length ?? bytes.count), from: .client)
        let isWhole = length != nil || (parsed.head.isSimpleRequest && bytes.firstLine.count == bytes.count)
        hasSeenHead = true
        if isWhole { beginBody(BodyFramer(parsed, from: .client)) }
        return (.head(parsed.head, isWhole: isWhole), length ?? bytes.count)
    }

    private mutating func startResponse(in bytes: ByteView, isLast: Bool) -> (Part, Int)? {
        let match = StartLine.match(bytes, from: .server)
        if match == .no, unanswered.first?.isSimpleRequest == true {
            request = unanswered.popFirst()
            framer = .untilClose
            return (.body, bytes.count)
        }
        if bytes[0].isLineBreak { return (.blank, bytes.end(from: 0, while: \.isLineBreak)) }
        guard match == .yes, let length = scanner.length(in: bytes) else {
            guard match == .no || isLast || bytes.count > Limits.headerSection else { return nil }
            hasLeftHTTP = true
            return (match == .yes ? .head(ParsedHead(bytes, from: .server).head, isWhole: false) : .other, bytes.count)
        }
        let parsed = ParsedHead(bytes.upTo(length), from: .server)
        let status = parsed.head.status
        if !parsed.head.isInterim {
            request = unanswered.popFirst()
            hasLeftHTTP = status == 101 || (request?.hasMethod("CONNECT") == true && (200..<300).contains(status))
            let isBodiless = hasLeftHTTP || status == 204 || status == 304 || request?.hasMethod("HEAD") == true
            beginBody(isBodiless ? .finished : BodyFramer(parsed, from: .server))
        }
        return (.head(parsed.head, isWhole: true), length)
    }

    private mutating func beginBody(_ body: BodyFramer) {
        framer = body
        if body == .finished { messageCount += 1 }
    }
}

extension Head {
    /// A final response is still to come.
    package var isInterim: Bool { (100..<200).contains(status) && status != 101 }

    /// A request of HTTP/0.9, as opposed to a line whose version cannot be read.
    fileprivate var isSimpleRequest: Bool {
        fields.bytes.withView { bytes in
            StartLine.match(bytes, from: .client, allowsSimple: true) == .yes && RequestLineWords(bytes).version.isEmpty
        }
    }
}

extension ByteView {
    /// With its line feed, if it has one.
    package var firstLine: ByteView { upTo((find(.lineFeed) ?? count) + 1) }
}
