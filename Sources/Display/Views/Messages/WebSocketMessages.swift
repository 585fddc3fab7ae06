import Model
import Screen

/// Both directions of a WebSocket, with its control frames.
struct WebSocketMessages: MessageSource {
    /// RFC 6455, 7.4.1, and the IANA registry.
    private static let closeCodes = [
        1000: "normal", 1001: "going away", 1002: "protocol error", 1003: "unsupported data", 1007: "invalid payload",
        1008: "policy violation", 1009: "too big", 1010: "extension missing", 1011: "internal error",
        1012: "service restart", 1013: "try again later", 1014: "bad gateway",
    ]

    /// The latest state of the exchange, which all places in its messages share.
    final class Stream {
        var exchange: Exchange

        init(_ exchange: Exchange) { self.exchange = exchange }
    }

    private let stream: Stream
    private var index = 0

    init(_ stream: Stream) { self.stream = stream }

    private var messageCount: Int { stream.exchange.messages.count }

    mutating func skip() -> Bool {
        guard index < messageCount else { return false }
        index += 1
        return true
    }

    mutating func next() -> TimedEntry? {
        guard index < messageCount else { return nil }
        let exchange = stream.exchange
        let message = exchange.messages[index]
        index += 1
        var title = Line(message.sender.name, message.sender == .client ? .method : .key)
            .adding("  \(message.kind)", message.kind.isControl ? .dim : .text)
        var payload = exchange.markedPayload(of: message)
        if message.kind == .close, payload.count >= 2 {
            let code = payload.bytes().withView { $0.u16(0) }
            title.append(" \(code)" + (Self.closeCodes[code].map { " (\($0))" } ?? ""), code <= 1001 ? .dim : .warning)
            payload = payload.slice(2..<payload.count)
        } else {
            title.append("  " + Quantity.size(message.size), .dim)
        }
        if !message.isComplete { title.append("  [incomplete]", .warning) }
        return TimedEntry(time: message.time - exchange.started, title: title, payload: payload)
    }
}
