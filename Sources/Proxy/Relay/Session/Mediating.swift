// A session on the message path: how it gets there, what the path asks of it, and how it leaves.

import Crypto
import Model
import Rules

extension Session {
    // MARK: Entering

    /// In a tunnel or in front of one server. So many requests have been relayed already.
    func beginHTTP1Path(afterRequests count: Int) {
        guard let target else { return }
        let route = route(tunnelTo: target.origin)
        let forwarder = Forwarder(context, for: client.peer.address, on: route, afterRequests: count)
        beginPath(HTTP1Client(client, requests: forwarder.requests), forwarder: forwarder, hasServed: count > 0)
    }

    /// For a client that sends its requests to the proxy.
    func beginPath(for forwarder: Forwarder) {
        server.close()
        beginPath(HTTP1Client(client, requests: forwarder.requests), forwarder: forwarder, hasServed: false)
    }

    func beginHTTP2Path() {
        guard let target else { return }
        beginPath(HTTP2Client(client, for: target.origin), forwarder: nil, hasServed: false)
    }

    private func beginPath(_ end: any ClientEnd, forwarder: Forwarder?, hasServed: Bool) {
        var connection = Connection(id: 0, client: tap.ends.client, server: local, opened: tap.now)
        connection.process = tap.process
        let isTunnel = context.settings.reverse == nil && steered == nil
        connection.tunnelTarget = isTunnel ? target?.origin.description : nil
        connection.upstream = target == nil ? nil : upstream
        if let tls = client.tls {
            connection.tls = TLSSession(started: tap.now)
            connection.tls?.sni = target?.sni
            connection.tls?.alpn = tls.alpn
        }
        let pool = pool ?? ServerPool()
        self.pool = pool
        pool.isForHTTP2Client = end.speaksHTTP2
        if let target, !server.isClosed { pool.adopt(from: self, target: target, hasServed: hasServed) }
        state = .mediating(MessagePath(client: end, forwarder: forwarder, pool: pool, on: connection))
        allow(.idle)
    }

    // MARK: Carrying

    func mediate(_ path: MessagePath) -> Bool {
        var outcome = path.advance(in: self)
        // An HTTP/2 client that sends no more cannot open its windows either, so it has left.
        let hasLeft = client.isLost || (path.speaksHTTP2 && client.ending != nil)
        if hasLeft, outcome == nil, !path.isAbandoned, let ending = client.ending {
            noteClientsTLSFailure()
            closeClient(isReset: client.isLost)
            path.abandon(after: ending)
            outcome = path.advance(in: self)
        }
        if let outcome {
            leave(path, with: outcome)
        } else if path.isAbandoned, !path.owesServers {
            close()
        } else {
            let limit: TimeLimit? = path.isKeptWaiting ? nil : .idle
            if limit != timeLimit { allow(limit) }
            alarm = path.alarm
            return false
        }
        return true
    }

    /// A rule's destination is the user's own choice, so a client on another machine may be taken there.
    func route(to origin: Origin, isClientsChoice: Bool) -> Route {
        let address = client.peer.address
        guard isClientsChoice, target != nil else {
            var route = context.route(forRequestsTo: origin, for: address)
            if !isClientsChoice { route.limits = route.limits?.againstLoopsOnly }
            return route
        }
        return route(tunnelTo: origin)
    }

    func submit(_ wait: Wait) -> Int {
        let ticket = context.settings.desk.submit(wait)
        ask(.expectDecision(ticket))
        return ticket
    }

    func withdraw(_ ticket: Int) {
        context.settings.desk.withdraw(ticket)
        ask(.forgetDecision(ticket))
    }

    // MARK: Leaving

    private func leave(_ path: MessagePath, with outcome: MessagePath.Outcome) {
        switch outcome {
        case .close(let isClean):
            client.finishSending(isClean: isClean)
            finish(toward: .client)
        case .reset:
            finish(toward: .client, thenReset: true)
        case .leave:
            path.end(in: self)
            guard let forwarder = path.forwarder else { return finish(toward: .client) }
            state = .forwarding(forwarder)
            allow(.idle)
        case .upgrade(let transfer):
            guard let line = path.pool.removeLine(switchedBy: transfer) else { return finish(toward: .client) }
            path.end(in: self)
            takeServer(from: line)
            beginRewriting(after: transfer)
        }
    }

    // MARK: After a switch to WebSocket

    private func beginRewriting(after transfer: Transfer) {
        let rewriters = Sides(client: transfer.rewriter(for: .client), server: transfer.rewriter(for: .server))
        beginRecordingRawInput()
        allow(.idle)
        state = .rewriting(rewriters, exchange: transfer.number)
    }

    /// Without a rewriter for either side, or once either has ended, the byte relay takes over.
    func rewrite(with rewriters: Sides<WebSocketRewriter?>, exchange: Int) -> Bool {
        let isLost = client.isLost || server.isLost
        var isNeeded = false
        for side in Side.allCases {
            guard let rewriter = rewriters[side] else {
                self[side].emptyInbox(into: self[side.peer])
                continue
            }
            rewriter.rewrite(self[side].inbox.view, into: &context.scratch)
            self[side].inbox.release()
            if self[side].ending != nil { rewriter.finish(into: &context.scratch) } else { isNeeded = true }
            let facts = rewriter.takeFacts()
            if !facts.isEmpty { tap.record(ChangeNote(exchange: exchange, facts: facts)) }
            _ = context.sendScratch(over: self[side.peer])
        }
        guard isNeeded, !isLost else {
            state = .relaying
            return true
        }
        return relay()
    }
}
