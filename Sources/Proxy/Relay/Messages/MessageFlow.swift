import Model
import Rules

/// One message on its way through the proxy. Its sender's end puts it in, and its receiver's end takes it out once it
/// has been released.
final class MessageFlow {
    /// How the sender marks the end of the body.
    enum Framing {
        case none, length, chunks, close, stream
    }

    enum End: Equatable {
        case complete
        /// The sender's connection ended first.
        case connectionEnded(Leg.Ending)
        /// With an error code of HTTP/2's.
        case streamReset(UInt32)
        /// pinhole stops it, for this reason. What was taken is still to reach the receiver.
        case cut(String)
        /// The same, as abruptly as the protocol allows.
        case reset(String)
    }

    /// A class, so that asking whether there is one copies nothing.
    private final class OwnBody {
        let payload: Payload
        let trailers: Fields

        init(_ payload: Payload, trailers: Fields) {
            self.payload = payload
            self.trailers = trailers
        }
    }

    /// A client may throw away the content that it finds together with a reset.
    private static var pauseBeforeCut: Int { 100_000_000 }

    /// The 1xx responses that have yet to go on.
    var interim = Queue<Head>()
    private(set) var head: Head?
    /// The head's bytes begin with its HTTP/1 text, and nothing has been taken out of it for this hop.
    var hasHeadAsSent = false
    private(set) var framing = Framing.none
    private(set) var content = ByteBuffer()
    private(set) var end: End?
    private(set) var trailers = Fields()
    /// The whole body is wanted, so the sender need not wait for room.
    var isHeld = false
    private(set) var isDiscarded = false
    private var received = 0
    private var credited = 0

    private(set) var isReleased = false
    /// Nil until it is released, and for one that broke off before its head.
    private(set) var outgoingHead: Head?
    private(set) var isChanged = false
    /// What goes on in the place of the sender's body.
    private var ownBody: OwnBody?
    private var pacer: Pacer?
    private var cutSize: Int?
    /// When a body that has reached its cut is broken off.
    private var cutTime: Timestamp?
    private var ownEnd: End?
    private(set) var taken = 0
    /// The receiver's end has all of it, or has broken it off.
    var isWritten = false

    // MARK: Coming in

    var hasBody: Bool { framing != .none }
    var hasRoom: Bool { isHeld || content.count < Session.window }

    func begin(_ head: Head, framing: Framing) {
        self.head = head
        self.framing = framing
        if framing == .none { end = .complete }
    }

    func append(_ bytes: ByteView) {
        received += bytes.count
        if !isDiscarded { content.append(bytes) }
    }

    func complete(trailers: Fields = Fields()) {
        guard end == nil else { return }
        self.trailers = trailers
        end = .complete
    }

    func breakOff(_ cause: End) { end = end ?? cause }

    /// Nobody will take the sender's content, neither what has come nor what is to come.
    func discard() {
        isDiscarded = true
        content.release()
    }

    /// How many more of the sender's bytes have stopped taking up its window.
    func takeCredit() -> Int {
        let credit = max(received - (isHeld ? 0 : content.count) - credited, 0)
        credited += credit
        return credit
    }

    // MARK: Going out

    var hasOwnBody: Bool { ownBody != nil }
    var outgoingFraming: Framing { hasOwnBody ? .length : framing }
    var outgoingTrailers: Fields { ownBody?.trailers ?? trailers }

    /// How it ends, once nothing is left to take.
    var outcome: End? {
        guard isReleased else { return nil }
        if let ownEnd { return ownEnd }
        guard available == 0 else { return nil }
        return hasOwnBody ? .complete : end
    }

    /// There is content to take now, or it has ended.
    var isReady: Bool { outcome != nil || takeable > 0 }

    /// When a throttled body has more to give, or a cut is due.
    var alarm: Timestamp? {
        guard ownEnd == nil, available > 0 else { return nil }
        return cutTime ?? pacer?.time(toAllow: available)
    }

    var isThrottled: Bool { pacer != nil }

    private var available: Int { hasOwnBody ? (ownBody?.payload.count ?? 0) - taken : content.count }
    private var takeable: Int { min(pacer?.allowance(for: available) ?? available, (cutSize ?? .max) - taken) }

    /// Without a passage, it goes on as it came.
    func release(_ passage: Passage?, _ impairment: Impairment = Impairment(), at time: Timestamp) {
        outgoingHead = passage?.head ?? head
        if let passage, let payload = passage.body { ownBody = OwnBody(payload, trailers: passage.trailers) }
        isChanged = passage?.isChanged == true || hasOwnBody
        isReleased = true
        isHeld = false
        pacer = impairment.rate.map { Pacer(rate: $0, start: time) }
        cutSize = impairment.cut
        if hasOwnBody { discard() }
    }

    func pass(time: Timestamp) {
        pacer?.refill(at: time)
        guard let cutSize, taken == cutSize, available > 0 else { return }
        let due = cutTime ?? Timestamp(nanoseconds: time.nanoseconds + Self.pauseBeforeCut)
        cutTime = due
        if time >= due { ownEnd = .cut("a rule cut the body after \(Quantity.size(cutSize))") }
    }

    /// Lends the next content that may go now, and returns how much that was.
    @discardableResult func take(atMost limit: Int, _ use: (ByteView) -> Void) -> Int {
        guard isReleased, ownEnd == nil else { return 0 }
        var count = min(takeable, limit)
        guard count > 0 else { return 0 }
        if let body = ownBody?.payload {
            let bytes = body.read(taken..<taken + count)
            if bytes.count < count { ownEnd = .cut("the file shrank while it was being served") }
            count = bytes.count
            bytes.withView(use)
        } else {
            use(content.view.upTo(count))
            content.consume(count)
            content.releaseIfIdle()
        }
        taken += count
        pacer?.spend(count)
        return count
    }

    /// Makes it ready for another receiver, if that can still be given all of it.
    func rewind() -> Bool {
        guard taken == 0 || hasOwnBody, !isDiscarded || hasOwnBody else { return false }
        taken = 0
        isWritten = false
        return true
    }
}
