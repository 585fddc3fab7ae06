import HTTP
import Model
import Packets
import Relay

/// Typed requests and their replies on one connection. Its owner drives it, on a thread that may wait.
final class Dialogue {
    /// A response that passes this is taken to be endless.
    private static let sizeLimit = 64 << 20

    let origin: Origin
    private(set) var reply = Reply()
    private let connection: KeptConnection
    private let outlet: PacketOutlet
    private let patience: Patience
    private let record: (CaptureRecord) -> Void
    private var request = TypedRequest([])
    private var responses = MessageCutter(from: .server)
    private let uncut = Remainder()
    private var asksToClose = false
    private var lastActive = ContinuousClock.now
    private var isClosed = false

    /// Connects, and shakes hands if need be. `record` gets the packets. Nil if `isCancelled` says so first.
    init?(
        with origin: Origin, by sender: Sender, settings: ResendSettings, record: @escaping (CaptureRecord) -> Void,
        isCancelled: () -> Bool
    ) throws(Failure) {
        defer { sender.outlet.drain(into: record) }
        let opened = try sender.open(origin, seconds: settings.patience.usual, offersInsecure: settings.offersInsecure)
        {
            sender.outlet.drain(into: record)
            return isCancelled()
        }
        guard let opened else { return nil }
        self.origin = origin
        self.record = record
        connection = opened
        outlet = sender.outlet
        patience = settings.patience
    }

    /// More bytes may yet come.
    var isOpen: Bool { !isClosed }

    /// Both sides are between messages, so that another request would be read as one.
    var isReusable: Bool { reply.stage == .answered && reply.ending == nil }

    func send(_ request: TypedRequest) {
        self.request = request
        let turn = reply.turn + 1
        reply = Reply()
        reply.turn = turn
        reply.stage = .waiting
        responses = MessageCutter(from: .server, answering: request.heads)
        _ = uncut.take()
        lastActive = .now
        connection.send(request.bytes)
    }

    /// Returns within a tenth of a second or so. Bytes that come close together are taken in as one.
    func advance() {
        let deadline = ContinuousClock.now + .milliseconds(100)
        while exchange(waitingAtMost: 50), reply.isAwaited, ContinuousClock.now < deadline {}
    }

    /// Returns whether anything happened.
    @discardableResult func exchange(waitingAtMost milliseconds: Int) -> Bool {
        guard !isClosed else { return false }
        let wasActive = connection.exchange(waitingAtMost: milliseconds, receive: receive)
        if wasActive { lastActive = .now }
        outlet.drain(into: record)
        reply.stage = stage
        reply.ending = ending
        if connection.ending != nil || reply.count > Self.sizeLimit { close() }
        return wasActive
    }

    func close() {
        guard !isClosed else { return }
        isClosed = true
        connection.close()
        outlet.drain(into: record)
    }

    private func receive(_ bytes: ByteView) {
        reply.count += bytes.count
        reply.bytes.append(view: bytes.upTo(Reply.shownLimit - reply.bytes.count))
        uncut.feed(bytes) { bytes in
            responses.cut(bytes, isLast: false) { part, _, _ in
                guard case .head(let head, _) = part else { return }
                if head.fields.list("connection").contains("close") { asksToClose = true }
            }
        }
    }

    // MARK: Judging

    private var answerCount: Int {
        responses.messageCount + (responses.framer == .untilClose && connection.wasClosedInOrder ? 1 : 0)
    }

    private var isAnswered: Bool { answerCount >= max(request.heads.count, 1) }

    private var stage: Reply.Stage {
        if reply.count > Self.sizeLimit {
            return .unanswered("the response passed \(Self.sizeLimit >> 20) MiB, so it was broken off")
        }
        if let ending = connection.ending { return isAnswered ? .answered : .unanswered(shortcoming(ending)) }
        // Stray bytes may get an answer of their own, and another protocol may have more to say.
        let mayGoOn = request.surplus != nil || responses.hasLeftHTTP
        if isAnswered, reply.stage == .answered || (connection.isFlushed && !mayGoOn) { return .answered }
        let isStuck = request.shortfall != nil && responses.framer == .finished
        let seconds = isAnswered || isStuck || responses.hasLeftHTTP ? patience.brief : patience.usual
        guard lastActive.duration(to: .now) >= .seconds(seconds) else { return .waiting }
        if isAnswered { return .answered }
        if isStuck, !responses.hasLeftHTTP, let shortfall = request.shortfall {
            return .unanswered(shortfall + ", so the server is waiting")
        }
        return .unanswered(shortcoming("the server was silent for \(seconds) s"))
    }

    /// `event` is what ended the wait.
    private func shortcoming(_ event: String) -> String {
        if reply.count == 0 { return "no response: " + event }
        if responses.hasLeftHTTP, responses.request == nil { return "the answer is not HTTP/1" }
        guard responses.framer == .finished, uncut.isEmpty else { return "the response is not whole: " + event }
        guard answerCount > 0 else { return "no final response: " + event }
        return "\(answerCount) of \(request.heads.count) requests answered: " + event
    }

    private var ending: String? {
        if let ending = connection.ending { return ending }
        if reply.count > Self.sizeLimit { return "the connection was broken off" }
        guard !reply.isAwaited else { return nil }
        if asksToClose { return "the server is closing the connection" }
        if responses.hasLeftHTTP { return "the server has left HTTP/1" }
        let isClean = request.shortfall == nil && request.surplus == nil && connection.isFlushed
        let isBetweenMessages = isClean && reply.stage == .answered && responses.framer == .finished && uncut.isEmpty
        return isBetweenMessages ? nil : "the connection is stuck in a message"
    }
}
