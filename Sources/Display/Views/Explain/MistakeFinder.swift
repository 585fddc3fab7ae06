import HTTP
import Model

/// Holds what one side of a row sent against the rules for writing and framing a message.
struct MistakeFinder {
    /// After so many nanoseconds of silence, a sender is taken to have finished.
    private static var silence: Int { 1_000_000_000 }

    private let side: Side
    private let exchange: Exchange
    /// Without it, nothing is said that rests on how the connection ended.
    private let connection: Connection?
    private let pieces: [WirePiece]

    init(_ side: Side, of exchange: Exchange, on connection: Connection?) {
        self.side = side
        self.exchange = exchange
        self.connection = connection
        pieces = exchange.wire?.filter { $0.sender == side } ?? []
    }

    var mistakes: [WireMistake] {
        // HAR records neither lines nor framing.
        guard exchange.framing != nil || connection?.client != nil else { return [] }
        guard let message = exchange[side] else { return inStrayBytes }
        let head = message.head
        let hasHost = side == .client && head.version.isHTTP1 && exchange.hasWholeHead(from: side)
        let framing = WireMistake.inFraming(of: head, from: side)
        return inStrayBytes + inLines(of: head) + (hasHost ? WireMistake.inHost(of: head) : [])
            + (framing.isEmpty ? inLength(of: message) : framing)
    }

    private func has(_ kind: WirePiece.Kind) -> Bool { pieces.contains { $0.kind == kind } }

    private var inStrayBytes: [WireMistake] {
        if has(.leftOver) { return [.leftOver(from: side)] }
        guard side == .client, let stray = pieces.first(where: { $0.kind == .stray }) else { return [] }
        return stray.bytes.withView { bytes in
            guard let end = bytes.find(.lineFeed) else {
                return WireMistake.inMethod(startingAt: bytes).map { [$0] } ?? []
            }
            return WireMistake.inRequestLine(bytes.upTo(end + 1))
        }
    }

    /// Only a row that has its wire has its head as it was sent.
    private func inLines(of head: Head) -> [WireMistake] {
        guard exchange.framing != nil, head.version.isHTTP1 else { return [] }
        var mistakes = head.fields.bytes.withView { WireMistake.inLines(ofHead: $0, from: side) }
        for piece in pieces {
            switch piece.kind {
            case .chunkSize: mistakes += piece.bytes.withView(WireMistake.inChunkLine)
            case .chunkEnd: mistakes += piece.bytes.withView(WireMistake.inLineEnd)
            case .trailers: mistakes += piece.bytes.withView(WireMistake.inFieldLines)
            default: break
            }
        }
        return mistakes.onceEach
    }

    private func inLength(of message: Message) -> [WireMistake] {
        let head = message.head
        let declared = head.fields.list("content-length").first.flatMap { Int($0) }
        if has(.overrun) { return [.overrun(ofLength: declared, from: side)] }
        guard let length = declared else { return [] }
        func wrong(_ text: String, _ reference: String) -> [WireMistake] {
            [WireMistake(text, reference, about: "Content-Length")]
        }
        if head.status == 204 {
            return length == 0 ? [] : wrong("a 204 has no body, yet Content-Length is \(length)", "RFC 9110, 8.6")
        }
        guard isLengthComparable(in: head), length != message.wireSize else { return [] }
        guard head.version.isHTTP1 else {
            let text = "Content-Length is \(length), but the body has \(Quantity.count(message.wireSize, "byte"))"
            let reference = head.version == .http2 ? "RFC 9113, 8.1.1" : "RFC 9114, 4.1.2"
            return message.isComplete ? wrong(text, reference) : []
        }
        guard !message.isComplete, let closure = connection?.closure, !closure.isReset,
            closure.side == side || hadStopped(sending: message, before: closure)
        else { return [] }
        return [.shortfall(size: message.wireSize, ofLength: length, closedBy: closure.side)]
    }

    /// Tells a length that is too large from a transfer that the other side broke off.
    private func hadStopped(sending message: Message, before closure: Connection.Closure) -> Bool {
        // A client that asked first may keep its body.
        if message.wireSize == 0, message.head.fields["expect"] != nil { return false }
        if side == .client, let answered = exchange.response?.started, message.ended <= answered { return true }
        return closure.time - message.ended >= Self.silence
    }

    /// A body was due, and the capture lost none of it.
    private func isLengthComparable(in head: Head) -> Bool {
        guard let request = exchange.request?.head, !request.method.isEmpty else { return false }
        // The answer to HEAD, and a 304, give the length of a body that is not sent.
        let isBodyLeftOut = side == .server && (request.hasMethod("HEAD") || head.status == 304)
        if isBodyLeftOut || request.hasMethod("CONNECT") || exchange.isOpen { return false }
        return exchange.problems.allSatisfy { [.reset, .malformed, .noResponse].contains($0.code) }
    }
}

extension Exchange {
    /// Of a captured message: no header of it can have been lost.
    func hasWholeHead(from side: Side) -> Bool {
        guard let message = self[side] else { return false }
        return message.isComplete || message.wireSize > 0 || problems.isEmpty
    }
}
