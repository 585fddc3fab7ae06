import HTTP
import Model

/// Reads the requests of one connection strictly, and stops at the first that breaks a rule or passes a limit.
struct PracticeReader {
    struct Step {
        var used: Int
        /// The client waits for a 100 (RFC 9110, 10.1.1).
        var invitesBody = false
        /// It is whole now.
        var request: PracticeRequest?
    }

    struct Refusal: Error {
        var mistakes: [WireMistake]

        /// A broken rule counts before something that is only not supported.
        var status: Int { mistakes.map(\.status).min() ?? 400 }
    }

    private enum Place {
        case requestLine, fields, body
    }

    private enum Limit {
        /// A request line, or the first line of a chunk.
        static let line = 8 << 10
        /// A head, or a trailer section.
        static let section = 64 << 10
        static let body = 1 << 20
    }

    private var place = Place.requestLine
    private var scanner = HeadScanner()
    private var framer = BodyFramer.finished
    private var request: PracticeRequest?
    /// How the request before this one was framed, if there was one.
    private var previousFraming: BodyFramer?

    /// As much as is known of the head of the request that is being read.
    var head: Head? { request?.head }

    /// Nil if it needs more bytes.
    mutating func read(_ bytes: ByteView) throws(Refusal) -> Step? {
        guard !bytes.isEmpty else { return nil }
        switch place {
        case .requestLine: return try readRequestLine(bytes)
        case .fields: return try readHead(bytes)
        case .body: return try readBody(bytes).map { step(used: $0) }
        }
    }

    /// Nil if the client closed between requests.
    func refusalAtEnd(unread: ByteView) -> Refusal? {
        func cutShort(_ part: String, about subject: String) -> WireMistake {
            WireMistake("the client closed before \(part)", "RFC 9112, 8", about: subject)
        }
        switch (place, framer) {
        case (.requestLine, _):
            guard !unread.isEmpty else { return nil }
            return refusal(ofStart: unread, for: [cutShort("the end of the request line", about: "request line")])
        case (.fields, _):
            return Refusal(mistakes: [cutShort("the empty line that ends the headers", about: "empty line")])
        case (.body, .fixed(let remaining)):
            let size = request?.body.count ?? 0
            return Refusal(mistakes: [.shortfall(size: size, ofLength: size + remaining, closedBy: .client)])
        case (.body, _):
            return Refusal(mistakes: [cutShort("the chunk of size 0 and its empty line", about: "last chunk")])
        }
    }

    // MARK: The head

    /// The line is judged at once, because a client of HTTP/0.9 sends no more. It is used up with the head.
    private mutating func readRequestLine(_ bytes: ByteView) throws(Refusal) -> Step? {
        // Empty lines may come before a request (RFC 9112, 2.2).
        if bytes[0].isLineBreak { return Step(used: 1) }
        let allowed = bytes.upTo(Limit.line)
        if let mistake = WireMistake.inMethod(startingAt: allowed) {
            throw refusal(ofStart: allowed.upTo(allowed.end(from: 0, while: \.isToken) + 1), for: [mistake])
        }
        guard let end = allowed.find(.lineFeed) else {
            guard bytes.count >= Limit.line else { return nil }
            throw tooLong("a request line", over: Limit.line, status: 414, "RFC 9112, 3")
        }
        let line = bytes.upTo(end + 1)
        request = PracticeRequest(head: ParsedHead(line, from: .client).head)
        let mistakes = WireMistake.inRequestLine(line)
        // The rest of a body can run into the next request, and pass for a part of its method.
        if case .fixed? = previousFraming, StartLine.seemsLikeContent(line) {
            throw refusal(ofStart: line, for: mistakes)
        }
        guard mistakes.isEmpty else { throw refusal(ofStart: line, for: mistakes) }
        place = .fields
        return Step(used: 0)
    }

    private func refusal(ofStart bytes: ByteView, for mistakes: [WireMistake]) -> Refusal {
        switch previousFraming {
        case .fixed? where StartLine.seemsLikeContent(bytes), .finished? where StartLine.seemsLikeContent(bytes):
            Refusal(mistakes: [.leftOver(from: .client)])
        default: Refusal(mistakes: mistakes)
        }
    }

    private mutating func readHead(_ bytes: ByteView) throws(Refusal) -> Step? {
        guard let section = try section(in: bytes, called: "a head") else { return nil }
        let parsed = ParsedHead(section, from: .client)
        let head = parsed.head
        request = PracticeRequest(head: head)
        // What the fields mean is in doubt while their lines are wrong.
        try refuse(WireMistake.inLines(ofHead: section, from: .client))
        try refuse(WireMistake.inHost(of: head) + WireMistake.inFraming(of: head, from: .client))
        try refuse(Self.unsupported(in: head))
        framer = BodyFramer(parsed, from: .client)
        // Only a length with too many digits can have left it broken.
        if framer == .broken || framer.contentAhead > Limit.body { throw bodyTooLong }
        previousFraming = framer
        place = .body
        var step = step(used: section.count)
        step.invitesBody = step.request == nil && head.version == .http11 && !head.fields.list("expect").isEmpty
        return step
    }

    private static func unsupported(in head: Head) -> [WireMistake] {
        if head.fields.list("transfer-encoding").contains(where: { $0 != "chunked" }) {
            let text = "this server knows no transfer coding but chunked"
            return [WireMistake(text, "RFC 9112, 6.1", about: "Transfer-Encoding", status: 501)]
        }
        guard head.fields.list("expect").contains(where: { $0 != "100-continue" }) else { return [] }
        let text = "the only expectation that HTTP defines is 100-continue"
        return [WireMistake(text, "RFC 9110, 10.1.1", about: "Expect", status: 417)]
    }

    // MARK: The body

    /// Returns how many bytes it used, or nil if it needs more. The framer is given whole lines.
    private mutating func readBody(_ bytes: ByteView) throws(Refusal) -> Int? {
        switch framer {
        case .chunkSize:
            guard let end = bytes.upTo(Limit.line).find(.lineFeed) else {
                guard bytes.count >= Limit.line else { return nil }
                throw tooLong("the first line of a chunk", over: Limit.line, status: 413, "RFC 9112, 7.1.1")
            }
            let line = bytes.upTo(end + 1)
            try refuse(WireMistake.inChunkLine(line))
            let used = framer.consume(line)
            if framer.contentAhead > Limit.body - (request?.body.count ?? 0) { throw bodyTooLong }
            return used
        case .chunkEnd:
            if bytes.equals("\r") { return nil }
            if bytes[0] == .lineFeed { try refuse(WireMistake.inLineEnd(of: bytes.upTo(1))) }
            guard bytes.hasPrefix("\r\n") else { throw Refusal(mistakes: [.chunkOverrun]) }
            return framer.consume(bytes.upTo(2))
        case .trailers:
            guard let section = try section(in: bytes, called: "a trailer section") else { return nil }
            try refuse(WireMistake.inFieldLines(section))
            _ = request?.trailers.parse(section)
            return framer.consume(section)
        default:
            let content = bytes.upTo(framer.contentAhead)
            request?.body.append(view: content)
            return framer.consume(content)
        }
    }

    /// Hands the request over if that was its last byte.
    private mutating func step(used: Int) -> Step {
        guard framer == .finished else { return Step(used: used) }
        place = .requestLine
        return Step(used: used, request: request.take())
    }

    // MARK: Rules and limits

    private mutating func section(in bytes: ByteView, called name: String) throws(Refusal) -> ByteView? {
        if let length = scanner.length(in: bytes.upTo(Limit.section)) { return bytes.upTo(length) }
        guard bytes.count >= Limit.section else { return nil }
        throw tooLong(name, over: Limit.section, status: 431, "RFC 9110, 5.4")
    }

    private func refuse(_ mistakes: [WireMistake]) throws(Refusal) {
        if !mistakes.isEmpty { throw Refusal(mistakes: mistakes) }
    }

    private var bodyTooLong: Refusal { tooLong("a body", over: Limit.body, status: 413, "RFC 9110, 15.5.14") }

    private func tooLong(_ part: String, over limit: Int, status: Int, _ reference: String) -> Refusal {
        let text = "this server takes \(part) of at most \(limit) bytes"
        return Refusal(mistakes: [WireMistake(text, reference, about: String(status), status: status)])
    }
}
