/// A WebSocket message, joined and inflated, or a control frame.
package struct StreamMessage: Sendable {
    /// The opcodes of RFC 6455, 5.2.
    package enum Kind: UInt8, Sendable, CaseIterable {
        case text = 1
        case binary = 2
        case close = 8
        case ping = 9
        case pong = 10

        package var isControl: Bool { rawValue >= 8 }
    }

    package var sender: Side
    package var kind: Kind
    /// When its last byte was captured.
    package var time: Timestamp
    package var size = 0
    /// Where it is in `Exchange.payloads`.
    package var offset = 0
    package var isComplete = true
    /// Where its content lacks bytes, in order.
    package var holes: [Hole] = []

    package init(sender: Side, kind: Kind, time: Timestamp) {
        self.sender = sender
        self.kind = kind
        self.time = time
    }
}

extension Exchange {
    package func payload(of message: StreamMessage) -> Blob {
        payloads.slice(message.offset..<message.offset + message.size)
    }

    /// The same with a mark in each hole.
    package func markedPayload(of message: StreamMessage) -> Blob {
        message.holes.isEmpty ? payload(of: message) : payload(of: message).marking(message.holes)
    }

    /// Adds a message whose content, if it is being kept, is `payload`.
    package mutating func append(_ message: StreamMessage, payload: Blob, spillingTo spool: Spool?) {
        var message = message
        message.offset = payloads.count
        payloads.append(contentsOf: payload, spillingTo: spool)
        messages.append(message)
        if message.time > ended { ended = message.time }
    }
}

/// The moment by which the first `size` bytes of a body had been captured.
package struct Arrival: Sendable {
    package var size: Int
    package var time: Timestamp

    package init(size: Int, time: Timestamp) {
        self.size = size
        self.time = time
    }
}
