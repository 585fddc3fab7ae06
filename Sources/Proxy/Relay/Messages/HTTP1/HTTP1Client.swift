import HTTP
import Model

/// Faces a client that speaks HTTP/1. Its requests are served one at a time, however far ahead it sends them.
final class HTTP1Client: ClientEnd {
    private(set) var outcome: MessagePath.Outcome?
    private let leg: Leg
    private let requests: RequestReader
    private var transfer: Transfer?
    private var body = HTTP1Body()
    private var output = HTTP1Output()
    private var lastOrigin: Origin?

    init(_ leg: Leg, requests: RequestReader) {
        self.leg = leg
        self.requests = requests
    }

    var speaksHTTP2: Bool { false }

    // MARK: Reading

    func read(in session: Session, adding transfers: inout [Transfer]) {
        if transfer?.isOver == true { transfer = nil }
        if transfer == nil { _ = requests.resumeAfterRefusedUpgrade() }
        requests.read(from: leg, recordingIn: session.tap)
        while let step = requests.next, take(step, in: session, adding: &transfers) { requests.removeNext() }
        guard let ending = leg.ending, outcome == nil else { return }
        transfer?.noteClientsEnd(ending, isLast: !requests.hasNext, in: session)
        let isDone = transfer == nil && !requests.hasNext && session.pool?.isFlushed != false
        if isDone || transfer?.isCancelled == true { outcome = .close(isClean: true) }
    }

    /// Returns whether it could be taken now.
    private func take(_ step: RequestReader.Step, in session: Session, adding transfers: inout [Transfer]) -> Bool {
        // Whatever is recorded about the next exchange comes after the last response.
        let isQuiet = transfer == nil && leg.isFlushed
        switch step {
        case .request(let request):
            guard isQuiet else { return false }
            transfers.append(begin(request, in: session))
        case .body(let bytes, _):
            guard let flow = transfer?.request else { return true }
            guard flow.hasRoom else { return false }
            _ = bytes.withView { body.read($0, into: flow) }
            if body.framer == .broken { breakOff(in: session) }
        case .brokenBody:
            breakOff(in: session)
        case .tunnel, .answer, .refusal:
            if isQuiet { outcome = .leave }
            return false
        }
        return outcome == nil
    }

    private func begin(_ request: RequestRouter.Request, in session: Session) -> Transfer {
        let origin = request.route.origin
        if session.target == nil, origin != lastOrigin {
            lastOrigin = origin
            session.pool?.forgetRecordedServer()
            session.upstream = Upstream(host: origin.host)
            session.recordUpstream()
        }
        body = HTTP1Body(request.body)
        output = HTTP1Output()
        let head = Self.normalised(request.head, isForProxy: session.target == nil, usesTLS: leg.tls != nil)
        let transfer = Transfer(number: request.number, head, framing: body.framing, for: origin)
        transfer.request.hasHeadAsSent =
            session.target != nil && head.fields.entries.count == request.head.fields.entries.count
        self.transfer = transfer
        return transfer
    }

    /// With its scheme and authority, and without what only this hop is meant to read.
    private static func normalised(_ sent: Head, isForProxy: Bool, usesTLS: Bool) -> Head {
        var head = sent
        // A switch to cleartext HTTP/2 would take the connection out of the rules' sight, and it may be declined.
        if head.asksForUpgrade, head.fields.list("upgrade") == ["h2c"] {
            head.dropFields(["upgrade", "http2-settings"])
        }
        guard isForProxy else {
            head.scheme = head.fields.store(ByteView(usesTLS ? "https" : "http"))
            return head
        }
        head.dropFields(["proxy-authorization", "proxy-connection"])
        sent.fields.bytes.withView { bytes in
            let target = bytes[sent.target]
            let url = URLParts(target)
            head.scheme = head.fields.store(target[url.scheme ?? 0..<0])
            head.authority = head.fields.store(target[url.hostAndPort ?? 0..<0])
            let path = target[url.rest]
            head.target = head.fields.store(path.hasPrefix("/") ? .empty : ByteView("/"))
            head.target.count += head.fields.store(path).count
        }
        return head
    }

    private func breakOff(in session: Session) {
        session.closingComment = ProxyEnding.brokenChunks.comment
        outcome = .reset
    }

    // MARK: Writing

    func write(in session: Session) -> Bool {
        guard let transfer, let request = transfer.request.head, outcome == nil else { return false }
        guard !transfer.isCancelled else {
            outcome = .close(isClean: true)
            return true
        }
        let flow = transfer.response
        guard !flow.isWritten else { return transfer.isOver }
        guard leg.backlog < Session.window else { return false }
        let context = session.context
        while let head = flow.interim.popFirst() {
            if request.version == .http11 { HTTP1Output.write(responseHead: head, to: &context.scratch) }
        }
        if output.framing == nil, let head = flow.outgoingHead {
            output.write(response: head, of: flow, to: request, to: &context.scratch)
        }
        var end = flow.outcome
        if output.framing != nil { end = output.writeBody(of: flow, atMost: 2 * Session.window, to: &context.scratch) }
        let hasSent = context.sendScratch(over: leg)
        guard let end else { return hasSent }
        flow.isWritten = true
        flow.discard()
        outcome = outcome(after: end, of: transfer, to: request)
        return true
    }

    /// The client sees the same kind of end as the server gave.
    private func outcome(after end: MessageFlow.End, of transfer: Transfer, to request: Head) -> MessagePath.Outcome? {
        switch end {
        case .complete:
            guard let response = transfer.response.outgoingHead else { return .reset }
            if response.switchesProtocols(after: request) { return .upgrade(transfer) }
            let closes = output.framing == .close || request.endsConnection || response.endsConnection
            return closes ? .close(isClean: true) : nil
        case .connectionEnded(.closed(let isClean)):
            // Only a reset tells that a body without a length is not whole.
            let wouldSeemWhole = output.framing == .close && transfer.response.framing != .close
            return wouldSeemWhole ? .reset : .close(isClean: isClean)
        case .connectionEnded:
            return .reset
        case .streamReset(let code):
            let detail = "the server reset the stream: \(FrameHeader.errorName(Int(code)))"
            transfer.facts.append(.problem(Problem(.reset, detail)))
            return .reset
        case .cut(let reason):
            transfer.facts.append(.brokeOff(reason))
            return output.framing == .close ? .reset : .close(isClean: true)
        case .reset(let reason):
            transfer.facts.append(.brokeOff(reason))
            return .reset
        }
    }
}
