import HTTP
import Model

/// Reads and records a client's requests as they come, and queues what is to be done about them.
final class RequestReader {
    enum Step {
        indirect case request(RequestRouter.Request)
        case body([UInt8], isLast: Bool)
        case brokenBody
        indirect case tunnel(Origin)
        indirect case answer(Answer, isHEAD: Bool)
        indirect case refusal(Refusal, isHEAD: Bool)

        fileprivate var size: Int {
            switch self {
            case .request(let request): request.head.fields.bytes.count
            case .body(let bytes, _): bytes.count
            default: 0
            }
        }
    }

    private enum Stage: Equatable {
        case head
        case body(thenUpgrade: Bool)
        /// The response will tell what the next bytes are.
        case upgrade
        /// The next bytes are a tunnel's.
        case tunnel
        /// Nothing tells where the next request would begin, so the rest is dropped.
        case lost
    }

    private let router: RequestRouter
    private var stage = Stage.head
    private var scanner = HeadScanner()
    private var body = BodyFramer.finished
    private var steps = Queue<Step>()
    private var queuedBytes = 0
    private var isQueueing = true
    private var requestCount: Int

    init(_ router: RequestRouter, afterRequests count: Int = 0) {
        self.router = router
        requestCount = count
    }

    /// The bytes of a client that speaks to a server are recorded already, as they came.
    private var records: Bool { router.fixedRoute == nil }

    var next: Step? { steps.first }
    var hasNext: Bool { !steps.isEmpty }

    var isNextHEAD: Bool {
        if case .request(let request) = next { return request.head.hasMethod("HEAD") }
        return false
    }

    func removeNext() { queuedBytes -= steps.popFirst()?.size ?? 0 }

    /// Whether the client may be read, with `unread` bytes in its inbox.
    func hasRoom(besides unread: Int) -> Bool {
        queuedBytes < Session.window && (stage == .head || unread < Session.window)
    }

    /// No more will be served, but what the client still sends goes into the record.
    func stopQueueing() {
        isQueueing = false
        steps = Queue()
        queuedBytes = 0
        if stage == .tunnel { stage = .lost }
        if stage == .upgrade { stage = .head }
    }

    /// Call it when every request has been answered. Returns whether it was waiting for that.
    func resumeAfterRefusedUpgrade() -> Bool {
        guard stage == .upgrade, steps.isEmpty else { return false }
        stage = .head
        return true
    }

    func read(from client: Leg, recordingIn tap: Tap) {
        while !client.inbox.isEmpty, let used = read(client.inbox.view, recordingIn: tap) {
            client.inbox.consume(used)
        }
        if client.ending != nil { recordUnfinishedHead(of: client, in: tap) }
        client.inbox.releaseIfIdle()
    }

    /// Records the whole lines of a head that will never be finished.
    func recordUnfinishedHead(of client: Leg, in tap: Tap) {
        guard stage == .head, !client.inbox.isEmpty else { return }
        record(head: client.inbox.view, in: tap)
        client.inbox.release()
        stage = .lost
    }

    /// Returns how many bytes it used, or nil if it has to wait.
    private func read(_ bytes: ByteView, recordingIn tap: Tap) -> Int? {
        switch stage {
        case .head: readHead(bytes, recordingIn: tap)
        case .body(let thenUpgrade): readBody(bytes, thenUpgrade: thenUpgrade, recordingIn: tap)
        case .upgrade, .tunnel: nil
        case .lost: bytes.count
        }
    }

    private func readHead(_ bytes: ByteView, recordingIn tap: Tap) -> Int? {
        // Empty lines may come before a request (RFC 9112, 2.2).
        if bytes[0].isWhitespace { return 1 }
        guard let length = scanner.length(in: bytes.upTo(Limits.headerSection)) else {
            guard bytes.count > Limits.headerSection else { return nil }
            record(head: bytes.upTo(Limits.headerSection), in: tap)
            return giveUp(on: bytes, Refusal(request: "the head passes 1 MiB", status: 431))
        }
        let head = bytes.upTo(length)
        record(head: head, in: tap)
        guard StartLine.match(head, from: .client) == .yes else {
            return giveUp(on: bytes, Refusal(request: "that is not an HTTP/1 request"))
        }
        let parsed = ParsedHead(head, from: .client)
        body = BodyFramer(parsed, from: .client)
        requestCount += 1
        let step = router.step(for: parsed.head, number: requestCount, sentAs: head, body: body)
        enqueue(step)
        let isCONNECT = parsed.head.hasMethod("CONNECT")
        if isCONNECT, router.fixedRoute == nil {
            stage = isQueueing ? .tunnel : .lost
        } else {
            stage = stageAfterBodyPiece(thenUpgrade: isCONNECT || parsed.head.asksForUpgrade)
        }
        return length
    }

    private func readBody(_ bytes: ByteView, thenUpgrade: Bool, recordingIn tap: Tap) -> Int {
        let piece = bytes.upTo(body.consume(bytes))
        if records { tap.record(piece, from: .client) }
        enqueue(body == .broken ? .brokenBody : .body(piece.array, isLast: body == .finished))
        stage = stageAfterBodyPiece(thenUpgrade: thenUpgrade)
        return piece.count
    }

    private func stageAfterBodyPiece(thenUpgrade: Bool) -> Stage {
        if body == .broken { return .lost }
        guard body == .finished else { return .body(thenUpgrade: thenUpgrade) }
        return thenUpgrade && isQueueing ? .upgrade : .head
    }

    private func giveUp(on bytes: ByteView, _ refusal: Refusal) -> Int {
        enqueue(.refusal(refusal, isHEAD: bytes.hasPrefix("HEAD ")))
        stage = .lost
        return bytes.count
    }

    private func record(head: ByteView, in tap: Tap) {
        guard records else { return }
        tap.record(RequestRouter.lines(of: head, without: ["proxy-authorization"]), from: .client)
    }

    private func enqueue(_ step: Step) {
        guard isQueueing else { return }
        steps.append(step)
        queuedBytes += step.size
        switch step {
        case .request, .body, .tunnel: break
        case .brokenBody, .answer, .refusal: isQueueing = false
        }
    }
}
