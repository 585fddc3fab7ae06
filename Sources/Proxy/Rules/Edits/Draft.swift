import Formats
import HTTP
import Model

/// One message while rules work on it: as it came, and as it is now. Its head is always true of its body.
final class Draft {
    /// The body that came.
    enum Body {
        case absent
        /// Nothing has asked for it.
        case flowing
        case held(Payload)
        case unavailable(Obstacle)
    }

    private static let digests: [StaticString] = ["content-md5", "digest", "content-digest", "repr-digest"]

    let sender: Side
    let original: Head
    var head: Head
    /// Where a request goes.
    var origin: Origin?
    private(set) var body: Body
    private(set) var originalTrailers = Fields()
    private(set) var trailers = Fields()
    /// What goes on in the place of the body that came.
    private(set) var replacement: Payload?
    /// It comes from pinhole, so there is no sender whose body could flow on.
    let isMade: Bool
    /// The type of its protobuf messages, where a schema has the method that was called.
    var protoType: ProtoType?

    init(_ head: Head, from sender: Side, hasBody: Bool) {
        self.sender = sender
        original = head
        self.head = head
        body = hasBody ? .flowing : .absent
        isMade = false
    }

    /// A response. Without a payload it is one to HEAD, and keeps the length that it states.
    init(made head: Head, payload: Payload?, trailers: Fields = Fields()) {
        var head = head
        if let payload, Head.allowsBody(status: head.status) { head.setLength(payload.count) }
        sender = .server
        original = head
        self.head = head
        self.trailers = trailers
        body = payload.map(Body.held) ?? .absent
        isMade = true
    }

    // MARK: The body that came

    var hasBody: Bool { if case .absent = body { false } else { true } }
    var heldBody: Payload? { if case .held(let payload) = body { payload } else { nil } }

    /// Whether the relay has to collect the body first. Where it cannot be had, that is settled now.
    func mustHoldBody(isKnownToEnd: Bool = false) -> Bool {
        guard case .flowing = body else { return false }
        let isOneMessage = protoType?.isStreamed == false && original.mediaType?.hasPrefix("application/grpc") == true
        if original.startsStream, !isKnownToEnd, !isOneMessage {
            body = .unavailable(.stream(from: sender))
        } else if original.declaredLength ?? 0 > Treatment.bodyLimit {
            body = .unavailable(.tooLarge(from: sender))
        } else {
            return true
        }
        return false
    }

    func hold(_ bytes: [UInt8], trailers: Fields) {
        body = .held(Payload(bytes))
        originalTrailers = trailers
        self.trailers = trailers
    }

    func giveUpBody(because obstacle: Obstacle) { body = .unavailable(obstacle) }

    func originalContent() throws(Obstacle) -> [UInt8] { try decoded(originalPayload(), under: original) }

    private func originalPayload() throws(Obstacle) -> Payload {
        switch body {
        case .absent: return Payload([])
        case .held(let payload): return payload
        case .flowing: throw .stream(from: sender)
        case .unavailable(let obstacle): throw obstacle
        }
    }

    // MARK: The body as it is now

    /// Still in its content codings, and no larger than the limit.
    func payload() throws(Obstacle) -> Payload {
        let payload = if let replacement { replacement } else { try originalPayload() }
        guard payload.count <= Treatment.bodyLimit else { throw .tooLarge(from: sender) }
        return payload
    }

    func content() throws(Obstacle) -> [UInt8] { try decoded(payload(), under: head) }

    /// Content that is the same as before leaves the message as it is, in its codings.
    func setContent(_ content: Payload) throws(Obstacle) {
        guard sender == .client || Head.allowsBody(status: head.status) else { return }
        _ = try originalPayload()
        if let old = try? self.content(), old.count == content.count, old == content.bytes { return }
        try replaceContent(with: content)
    }

    func replaceContent(with content: Payload) throws(Obstacle) {
        if head.status == 206 {
            guard !head.namesCoding, try content.count == payload().count else {
                throw Obstacle(.limit, "the response is a range, whose length is fixed")
            }
        } else if head.status != original.status {
            head.fields.remove(["content-range"])
        }
        replacement = content
        head.fields.remove(["content-encoding"] + Self.digests)
        trailers.remove(Self.digests)
        head.setLength(content.count)
    }

    func setTrailers(_ fields: Fields) throws(Obstacle) {
        guard !fields.isSame(as: trailers) else { return }
        let payload = try payload()
        guard head.fields.list("transfer-encoding").allSatisfy({ $0 == "chunked" }) else {
            throw Obstacle(.badEncoding, "the body has a transfer coding")
        }
        replacement = payload
        trailers = fields
        head.setLength(payload.count)
    }

    private func decoded(_ payload: Payload, under head: Head) throws(Obstacle) -> [UInt8] {
        guard payload.count <= Treatment.bodyLimit else { throw .tooLarge(from: sender) }
        guard payload.count > 0, head.namesCoding else { return payload.bytes }
        guard head.status != 206 else { throw Obstacle(.badEncoding, "the response is a range of compressed content") }
        var message = Message(head: head, started: Timestamp(nanoseconds: 0))
        message.body = Blob(payload.bytes)
        message.isComplete = true
        let content = Content(of: message)
        let (bytes, problem) = content.bytes(limit: Treatment.bodyLimit + 1)
        guard bytes.count <= Treatment.bodyLimit else { throw .tooLarge(from: sender) }
        guard problem == nil else {
            let codings = content.codings.joined(separator: ", ").forMistake
            throw Obstacle(.badEncoding, "the \(sender.message)'s body is not readable as \(codings)")
        }
        return bytes
    }

    // MARK: Handing it on

    /// Gives a response the body that its status and the client's method call for (RFC 9112, 6.3). Rules may have
    /// changed either.
    func fitBody(clientAskedForHead: Bool, serverWasAskedForHead: Bool) {
        let hasNewStatus = head.status != original.status
        if !Head.allowsBody(status: head.status) {
            guard hasNewStatus || isMade else { return }
            head.fields.remove(["content-length", "transfer-encoding", "content-encoding"] + Self.digests)
            dropBody()
        } else if clientAskedForHead {
            guard hasBody || replacement != nil || isMade else { return }
            head.fields.remove(["transfer-encoding"])
            dropBody()
        } else if !hasBody, replacement == nil, serverWasAskedForHead || !Head.allowsBody(status: original.status) {
            head.fields.remove(["content-encoding"] + Self.digests)
            head.setLength(0)
            dropBody()
        }
        if original.status == 101, hasNewStatus { head.fields.remove(["upgrade", "connection"]) }
    }

    private func dropBody() {
        replacement = Payload([])
        trailers = Fields()
    }

    var passage: Passage {
        var payload = replacement
        if isMade, payload == nil { payload = heldBody ?? Payload([]) }
        let isChanged = isMade || !head.isSame(as: original)
        var passage = Passage(head: isChanged ? head : original, body: payload, isChanged: isChanged)
        if payload != nil { passage.trailers = trailers }
        return passage
    }

    /// As a hook or the user sees it. It is complete if it has its body.
    func message(started: Timestamp, ended: Timestamp) -> Message {
        var message = Message(head: head, started: started)
        message.ended = ended
        guard let payload = try? payload() else { return message }
        message.body = Blob(payload.bytes)
        message.wireSize = payload.count
        message.trailers = trailers
        message.isComplete = true
        return message
    }
}

extension Head {
    /// Its body may never end, and each piece is wanted as soon as it is there.
    fileprivate var startsStream: Bool {
        let type = mediaType ?? ""
        return type == "text/event-stream" || type == "multipart/x-mixed-replace" || type.hasPrefix("application/grpc")
            || hasMethod("CONNECT")
    }
}
