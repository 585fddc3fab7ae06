/// The requests that change how their response is framed.
@usableFromInline package enum RequestKind: UInt8 {
    case head, connect, simple, other
}

/// An exchange being decoded, whatever its HTTP version. It is recorded for good once both sides have ended.
package final class OpenExchange: Unfinished {
    package internal(set) var exchange: Exchange
    package let conversation: Conversation
    package private(set) var hasEnded = Sides(false)
    package private(set) var requestKind = RequestKind.other
    private var hasBegun = Sides(false)
    private var bodySize = Sides(0)
    private var wireSize = 0
    private var pieceCount = 0
    private var fieldsSize = 0
    private let keepsWire: Bool
    private let reportsProgress: Bool
    private var hasLostBytes = Sides(false)
    private var keepsBody: Sides<Bool>
    private var timesBody = Sides(false)
    private var callWatch = CallWatch()
    private var holdCount = 0
    /// Among the rows that the recorder will report at its next flush.
    private var reportPlace: Int?
    /// What the proxy's notes call it, or zero.
    var number = 0
    var interference = Interference()

    init(id: Int, started: Timestamp, in conversation: Conversation) {
        let recorder = conversation.recorder
        exchange = Exchange(id: id, started: started)
        exchange.openedConnection = !conversation.hasExchanges
        keepsBody = Sides(client: recorder.options.keepsBodies, server: recorder.options.keepsBodies)
        keepsWire = recorder.options.keepsWire
        reportsProgress = recorder.options.reportsProgress
        recorder.backlog.exchangeCount += 1
        self.conversation = conversation
        if keepsWire { exchange.framing = Framing() }
    }

    deinit {
        let recorder = conversation.recorder
        recorder.backlog.exchangeCount -= 1
        exchange.request?.give(to: recorder.spares)
        exchange.response?.give(to: recorder.spares)
    }

    // Asking `exchange` itself would copy a whole message, which costs more than parsing it did.
    package func has(_ side: Side) -> Bool { hasBegun[side] }
    package func hasBody(_ side: Side) -> Bool { bodySize[side] > 0 }

    package func begin(_ head: Head, from side: Side, started: Timestamp, at time: Timestamp) {
        if exchange.isOpen, side == .client { exchange.request = Message(head: head, started: started) }
        if exchange.isOpen, side == .server { exchange.response = Message(head: head, started: started) }
        if side == .client {
            callWatch.read(request: head)
        } else if !hasBegun.client {
            callWatch.read(loneResponse: head)
        }
        exchange.callKind = callWatch.kind
        hasBegun[side] = true
        if side == .client {
            if conversation.awaitsInnerName { conversation.inferInnerName(from: head) }
            if head.version == .http09 {
                requestKind = .simple
            } else if head.hasMethod("HEAD") {
                requestKind = .head
            } else {
                requestKind = head.hasMethod("CONNECT") ? .connect : .other
            }
        }
        if keepsBody[side], let type = head.fields.extent(of: "content-type") {
            timesBody[side] = head.fields.bytes.withView {
                $0[type].upTo(17).matches("text/event-stream") || CallFraming(mediaType: $0[type]) != nil
            }
        }
        if side == .server, callWatch.needsBody(of: head) { keepsBody.server = true }
        touch(side, at: time)
        hold(size: head.fields.weight)
    }

    package func addInterim(_ head: Head) {
        guard exchange.isOpen else { return }
        guard exchange.interim.count < 100 else { return note(Problem(.limit, "more than 100 interim responses")) }
        exchange.interim.append(head)
        noteChange()
        hold(head.fields)
    }

    package func appendBody(_ bytes: ByteView, from side: Side, at time: Timestamp) {
        exchange.change(side) { $0?.wireSize += bytes.count }
        bodySize[side] = bodySize[side] + bytes.count
        if callWatch.readsBody, side == .client {
            callWatch.read(body: bytes)
            exchange.callKind = callWatch.kind
        }
        if keepsBody[side] {
            let recorder = conversation.recorder
            if bodySize[side] == bytes.count { exchange.change(side) { recorder.spares.lendBody(to: &$0) } }
            exchange.change(side) { $0?.body.append(bytes, spillingTo: recorder.options.spool) }
            if bodySize[side] - bytes.count < Blob.tailLimit { exchange.weight += bytes.count }
        }
        if timesBody[side], let size = exchange[side]?.wireSize {
            exchange[side]?.arrivals.append(Arrival(size: size, time: time))
            exchange.weight += MemoryLayout<Arrival>.stride
            timesBody[side] = exchange[side]?.arrivals.count != Limits.streamMessages
        }
        touch(side, at: time)
        if side == .server, timesBody.server, conversation.recorder.options.reportsReflection, exchange.isOpen,
            exchange.request?.head.asksForReflection == true
        {
            conversation.record(&exchange)
        }
    }

    package func copyBody(of request: Message) {
        exchange.request?.body = request.body
        exchange.request?.wireSize = request.wireSize
    }

    /// Keeps framing bytes, if they are wanted.
    package func keep(_ kind: WirePiece.Kind, _ bytes: ByteView, from side: Side) {
        guard keepsWire, pieceCount < Limits.wirePieces, wireSize < Limits.heldPerDirection else { return }
        pieceCount += 1
        wireSize += bytes.count
        exchange.framing?.append(kind, bytes, from: side, bodyOffset: bodySize[side])
    }

    package func setStream(_ id: Int) { exchange.stream = id }

    package func setTrailers(_ trailers: Fields, from side: Side) {
        exchange[side]?.trailers = trailers
        hold(trailers)
    }

    package func note(_ problem: Problem) {
        exchange.problems.note(problem)
        noteChange()
    }

    /// Part of the message was not captured.
    package func noteGap(_ count: Int?, from side: Side) {
        hasLostBytes[side] = true
        keep(.gap, .empty, from: side)
        noteHole(count, from: side)
        let amount = count.map { Quantity.count($0, "byte") } ?? "bytes"
        let place = exchange[side].map { "after \(Quantity.count($0.wireSize, "byte")) of the \(side.message) body" }
        note(Problem(.gap, "the capture lacks \(amount) \(place ?? "where the \(side.message) should be")"))
    }

    private func noteHole(_ count: Int?, from side: Side) {
        guard let holeCount = exchange[side]?.holes.count else { return }
        // What follows a hole in compressed data would decode to nonsense.
        if holeCount == 0, exchange[side]?.head.namesCoding == true { keepsBody[side] = false }
        guard holeCount < Limits.holes else {
            keepsBody[side] = false
            return note(Problem(.limit, "the \(side.message) body is not kept past \(Limits.holes) gaps"))
        }
        let hole = Hole(offset: bodySize[side], count: count)
        exchange[side]?.holes.note(hole)
        exchange.weight += MemoryLayout<Hole>.stride
    }

    /// `side` has sent all of its message.
    package func complete(_ side: Side, at time: Timestamp) {
        guard !hasEnded[side] else { return }
        exchange.change(side) { [isWhole = !hasLostBytes[side]] in $0?.isComplete = isWhole }
        touch(side, at: time)
        if side == .server, conversation.closures.client != nil { conversation.holdLateAnswer(self, at: time) }
        end(side)
    }

    /// Nothing more of this side's message will be seen.
    package func end(_ side: Side, problem: Problem? = nil) {
        guard !hasEnded[side] else { return }
        if let problem { note(problem) }
        hasEnded[side] = true
        recordIfFinished()
    }

    /// Keeps the exchange open after its messages have ended, until `release`.
    package func holdOpen() { holdCount += 1 }

    package func append(_ message: StreamMessage, payload: Blob) {
        guard exchange.messages.count < Limits.streamMessages else {
            return note(Problem(.limit, "messages after the first \(Limits.streamMessages) are left out"))
        }
        exchange.append(message, payload: payload, spillingTo: conversation.recorder.options.spool)
        exchange.weight += MemoryLayout<StreamMessage>.stride
        noteChange()
    }

    package func release() {
        holdCount = max(holdCount - 1, 0)
        recordIfFinished()
    }

    private func hold(_ fields: Fields) { hold(size: fields.weight) }

    /// Counts memory against the limit for all unfinished exchanges.
    func hold(size: Int) {
        guard exchange.isOpen else { return }
        fieldsSize += size
        conversation.recorder.hold(size, for: self)
    }

    /// Records it as it stands and frees its memory. Its decoder may go on with it, to no effect.
    func giveUp(_ problem: Problem) {
        note(problem)
        hasEnded = Sides(true)
        holdCount = 0
        recordIfFinished()
        exchange = Exchange(id: exchange.id, started: exchange.started)
        exchange.isOpen = false
    }

    private func recordIfFinished() {
        guard hasEnded.client, hasEnded.server, holdCount == 0, exchange.isOpen else { return }
        exchange.isOpen = false
        conversation.recorder.backlog.release(fieldsSize, of: exchange.id)
        exchange.weight += fieldsSize + wireSize
        if let refusal = conversation.refusal.take() {
            exchange.problems = [refusal] + exchange.problems.filter { $0.code != refusal.code }
        }
        if number != 0 { finishChanges() }
        conversation.record(&exchange)
        if let place = reportPlace.take() { conversation.recorder.forgetChange(at: place) }
    }

    /// Ends the request of an exchange that was first seen by its response.
    package func endWithoutRequest() {
        end(.client, problem: conversation.unreadable.client ?? Problem(.gap, "the request is not in the capture"))
    }

    /// Lets the exchange last until `time`, though no byte of it came then.
    func extend(to time: Timestamp) {
        if time > exchange.ended { exchange.ended = time }
    }

    private func touch(_ side: Side, at time: Timestamp) {
        exchange.change(side) { $0?.ended = time }
        if time > exchange.ended { exchange.ended = time }
        noteChange()
    }

    /// Has the row reported again at the next flush, if progress is reported at all.
    package func noteChange() {
        guard reportsProgress, reportPlace == nil, exchange.isOpen else { return }
        reportPlace = conversation.recorder.noteChange(of: self)
    }

    func reportProgress() {
        reportPlace = nil
        if exchange.isChanged { exchange.shareBodiesUpstream() }
        guard var provisional = withClientsLeaving else { return conversation.record(&exchange) }
        conversation.record(&provisional)
    }
}

extension Side {
    /// What this side's messages are called.
    package var message: String { self == .client ? "request" : "response" }
}
