import HTTP
import Model

/// Faces a server that speaks HTTP/1, and so carries one exchange at a time.
final class HTTP1Server: ServerEnd {
    private enum Stage {
        case head, body, done
        /// What follows is another protocol.
        case switched
    }

    private(set) var isSpent = false
    private let leg: Leg
    private let route: Route
    private let name: String
    private var transfer: Transfer?
    private var stage = Stage.head
    private var scanner = HeadScanner()
    private var body = HTTP1Body()
    private var output = HTTP1Output()
    private var isReusable = true
    private var hasServed: Bool
    private var hasBegunToAnswer = false

    init(_ leg: Leg, on route: Route, named name: String, hasServed: Bool) {
        self.leg = leg
        self.route = route
        self.name = name
        self.hasServed = hasServed
    }

    var isIdle: Bool { transfer == nil }

    var hasRoom: Bool {
        guard let transfer, stage == .body else { return leg.inbox.count <= Limits.headerSection }
        return transfer.response.hasRoom
    }

    func accepts(_ transfer: Transfer) -> Bool { isIdle && !isSpent }

    func attach(_ transfer: Transfer) {
        self.transfer = transfer
        stage = .head
        output = HTTP1Output()
        hasBegunToAnswer = false
    }

    func hasSwitched(for transfer: Transfer) -> Bool { stage == .switched && self.transfer === transfer }

    // MARK: Reading

    func read(in session: Session) -> Bool {
        guard !isSpent, !leg.inbox.isEmpty || leg.ending != nil else { return false }
        guard let transfer, let request = transfer.request.outgoingHead else {
            // An idle server that speaks, as with a 408, is about to close.
            isSpent = true
            return true
        }
        guard stage != .switched, output.framing != nil else { return false }
        let before = leg.inbox.count
        if before > 0 { hasBegunToAnswer = true }
        while stage == .head, readHead(of: transfer, to: request, in: session) {}
        if stage == .body { readBody(of: transfer) }
        leg.inbox.releaseIfIdle()
        if let ending = leg.ending, stage != .switched, !isSpent { conclude(transfer, after: ending, in: session) }
        return isSpent || leg.inbox.count < before
    }

    /// Returns whether there was a whole one.
    private func readHead(of transfer: Transfer, to request: Head, in session: Session) -> Bool {
        let bytes = leg.inbox.view
        guard StartLine.match(bytes, from: .server) != .no else {
            return fail(transfer, "the answer of \(name) is not HTTP/1", in: session)
        }
        guard let length = scanner.length(in: bytes.upTo(Limits.headerSection)) else {
            guard bytes.count > Limits.headerSection else { return false }
            return fail(transfer, "the head of the answer of \(name) passes 1 MiB", in: session)
        }
        let parsed = ParsedHead(bytes.upTo(length), from: .server)
        leg.inbox.consume(length)
        var head = parsed.head
        if head.switchesProtocols(after: request) {
            guard request.version.isHTTP1 else {
                return fail(transfer, "\(name) switched protocols unasked", in: session)
            }
            stage = .switched
            transfer.response.begin(head, framing: .none)
            transfer.response.hasHeadAsSent = true
        } else if head.status < 200 {
            transfer.receive(interim: head)
        } else {
            body = HTTP1Body(head.mayHaveBody(after: request) ? BodyFramer(parsed, from: .server) : .finished)
            isReusable = body.framing != .close && !head.endsConnection && !request.endsConnection
            if transfer.isMadeHEAD { head.dropLength() }
            stage = .body
            transfer.response.begin(head, framing: body.framing)
            transfer.response.hasHeadAsSent = !transfer.isMadeHEAD
        }
        return true
    }

    private func readBody(of transfer: Transfer) {
        leg.inbox.consume(body.read(leg.inbox.view, into: transfer.response))
        if body.framer == .finished {
            stage = .done
        } else if body.framer == .broken {
            transfer.loseServer(.reset("it cannot tell where the chunks from \(name) end"))
            isSpent = true
        }
    }

    private func fail(_ transfer: Transfer, _ detail: String, in session: Session) -> Bool {
        transfer.refuse(Refusal(server: detail), in: session)
        isSpent = true
        return false
    }

    private func conclude(_ transfer: Transfer, after ending: Leg.Ending, in session: Session) {
        isSpent = true
        if case .tlsFailed(let failure) = ending {
            // In TLS 1.3 a server may refuse the handshake after we have finished it.
            guard stage != .head else {
                return transfer.refuse(Refusal(tlsWith: name, ending), in: session)
            }
            return transfer.loseServer(.reset("its TLS with \(name) failed: \(failure)"))
        }
        // The server may have closed an idle connection just as the request left (RFC 9112, 9.3.1).
        let mayRepeat = hasServed && !hasBegunToAnswer && transfer.request.outgoingHead?.isSafe == true
        if mayRepeat, !transfer.isClientsLast, transfer.retry(at: route.origin) { return }
        if stage == .body, body.framer == .untilClose, case .closed = ending { transfer.response.complete() }
        transfer.loseServer(.connectionEnded(ending))
    }

    // MARK: Writing

    func write(in session: Session) -> Bool {
        guard !isSpent, let transfer else { return false }
        let hasMoved = writeRequest(of: transfer, in: session)
        if stage == .done, transfer.request.isWritten {
            self.transfer = nil
            hasServed = true
            isSpent = !isReusable
            return true
        }
        // Nobody takes the rest of the response, and the connection is of no use with that unread.
        let isUnwanted = stage != .done && stage != .switched && transfer.response.isDiscarded
        guard transfer.isCancelled || isUnwanted || (transfer.isOver && stage == .switched) else { return hasMoved }
        transfer.request.discard()
        isSpent = true
        return true
    }

    private func writeRequest(of transfer: Transfer, in session: Session) -> Bool {
        let flow = transfer.request
        var hasMoved = false
        if !flow.isWritten, !transfer.isCancelled, leg.backlog < Session.window, let head = flow.outgoingHead {
            let context = session.context
            if output.framing == nil { output.write(request: head, of: flow, on: route, to: &context.scratch) }
            let end = output.writeBody(of: flow, atMost: 2 * Session.window, to: &context.scratch)
            flow.isWritten = end != nil
            hasMoved = context.sendScratch(over: leg) || flow.isWritten
        }
        if flow.isWritten, transfer.isClientsLast {
            // The server learns of the half-close, as it would without a proxy.
            leg.finishSending()
            isReusable = false
        }
        return hasMoved
    }
}
