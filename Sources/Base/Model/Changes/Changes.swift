/// What the proxy's rules did to an exchange. The exchange's own messages are what the client sent and got.
package struct Changes: Sendable {
    /// The text of each rule that applied, in order.
    package var rules: [String] = []
    /// The request that the server got and the response that it sent, where they differ from the client's.
    package var upstream = Sides<Message?>(nil)
    /// Only the head differs: the body and trailers of `upstream` are those of the client's version, not copies.
    package var sharesBody = Sides(false)
    /// The WebSocket messages that the server got or sent, where they differ from the client's.
    package var upstreamMessages = ChunkedArray<UpstreamMessage>()
    /// The content of all `upstreamMessages`.
    package var payloads = Blob()
    /// pinhole answered, and no server was asked.
    package var isMocked = false
    /// Set while a message waits for the user.
    package var pause: Pause?

    package init() {}

    var isEmpty: Bool {
        rules.isEmpty && !isMocked && pause == nil && upstreamMessages.isEmpty && upstream.client == nil
            && upstream.server == nil
    }

    package func payload(of message: StreamMessage) -> Blob {
        payloads.slice(message.offset..<message.offset + message.size)
    }

    /// Adds a message whose content, if it is being kept, is `payload`.
    package mutating func append(_ changed: UpstreamMessage, payload: Blob, spillingTo spool: Spool?) {
        var changed = changed
        changed.message.offset = payloads.count
        payloads.append(contentsOf: payload, spillingTo: spool)
        upstreamMessages.append(changed)
    }

    /// For each of the upstream messages, where the client's version is among `messages`, if it is there.
    package func places(among messages: some Sequence<StreamMessage>) -> [Int?] {
        guard !upstreamMessages.isEmpty else { return [] }
        var places = Sides<[Int]>([])
        for (place, message) in messages.enumerated() where !message.kind.isControl {
            places[message.sender].append(place)
        }
        return upstreamMessages.map { places[$0.message.sender].dropFirst(max($0.number - 1, 0)).first }
    }
}

/// The server's version of a WebSocket message.
package struct UpstreamMessage: Sendable {
    /// Counts its sender's data messages from 1.
    package var number: Int
    /// Its `offset` is in `Changes.payloads`.
    package var message: StreamMessage

    package init(number: Int, message: StreamMessage) {
        self.number = number
        self.message = message
    }
}

extension Exchange {
    /// For each of the upstream messages, where the client's version is in `messages`, if it is there.
    package var placesOfUpstreamMessages: [Int?] { changes?.places(among: messages) ?? [] }

    /// Gives the server's versions that have no body of their own the client's.
    package mutating func shareBodiesUpstream() {
        for side in Side.allCases where changes?.sharesBody[side] == true {
            guard var shared = self[side], let own = changes?.upstream[side] else { continue }
            shared.head = own.head
            shared.started = own.started
            shared.ended = max(shared.ended, own.started)
            changes?.upstream[side] = shared
        }
    }
}

/// A message that the proxy holds for the user.
package struct Pause: Equatable, Sendable {
    /// What the running proxy knows it by.
    package var ticket: Int
    package var sender: Side

    package init(ticket: Int, sender: Side) {
        self.ticket = ticket
        self.sender = sender
    }
}
