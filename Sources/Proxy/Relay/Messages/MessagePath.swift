import Model
import Rules

/// The end of the message path that faces the client, in either protocol.
protocol ClientEnd: AnyObject {
    var speaksHTTP2: Bool { get }
    /// Set when the connection is to leave the message path.
    var outcome: MessagePath.Outcome? { get }
    /// Takes what the client has sent, and appends the exchanges that it has begun.
    func read(in session: Session, adding transfers: inout [Transfer])
    /// Returns whether anything has moved.
    func write(in session: Session) -> Bool
}

/// Carries a client's exchanges as messages, so that rules can change them.
///
///     client ─► ClientEnd ─► Transfer, one for each exchange ─► ServerPool ─► ServerEnd ─► servers
///
/// Each end reads only as fast as the other takes, for each exchange on its own.
final class MessagePath {
    enum Outcome {
        /// The client gets what it is owed, and then a FIN.
        case close(isClean: Bool)
        case reset
        /// The client's next request is for the proxy itself.
        case leave
        /// The server has agreed to another protocol.
        case upgrade(Transfer)
    }

    let pool: ServerPool
    /// What reads an HTTP/1 client's requests.
    let forwarder: Forwarder?
    private let client: any ClientEnd
    /// As filters and hooks see it.
    private let connection: Connection
    private var transfers: [Transfer] = []
    /// The client is gone. What it had sent still goes on.
    private(set) var isAbandoned = false

    init(client: any ClientEnd, forwarder: Forwarder?, pool: ServerPool, on connection: Connection) {
        self.client = client
        self.forwarder = forwarder
        self.connection = connection
        self.pool = pool
    }

    var speaksHTTP2: Bool { client.speaksHTTP2 }
    var isKeptWaiting: Bool { transfers.contains(where: \.isKeptWaiting) }
    var owesServers: Bool { transfers.contains(where: \.owesServer) || !pool.isFlushed }

    /// Something may move on once output has left. Otherwise that need not be looked at, which saves half the passes.
    func awaitsRoom(in session: Session) -> Bool {
        let client = session.client
        return client.backlog >= Session.window || client.ending != nil || forwarder?.requests.hasNext == true
            || pool.awaitsRoom
    }

    var alarm: Timestamp? {
        var earliest = pool.alarm
        for transfer in transfers {
            if let time = transfer.alarm { earliest = min(time, earliest ?? time) }
        }
        return earliest
    }

    /// Moves all that can move.
    func advance(in session: Session) -> Outcome? {
        var hasMoved = true
        while hasMoved, isAbandoned || client.outcome == nil {
            if !isAbandoned { client.read(in: session, adding: &transfers) }
            hasMoved = pool.read(in: session, for: transfers)
            for transfer in transfers {
                while transfer.advance(in: session, on: connection) { hasMoved = true }
                if transfer.destination != nil { pool.place(transfer, in: session) }
            }
            if pool.write(in: session) { hasMoved = true }
            if !isAbandoned, client.write(in: session) { hasMoved = true }
            tidy(in: session)
        }
        return isAbandoned ? nil : client.outcome
    }

    func resume(_ ticket: Int, with decision: Decision, in session: Session) {
        _ = transfers.first { $0.resume(ticket, with: decision, in: session) }
    }

    func abandon(after ending: Leg.Ending) {
        isAbandoned = true
        for transfer in transfers { transfer.request.breakOff(.connectionEnded(ending)) }
    }

    /// Lets go of the servers, and of whatever waits at the desk.
    func end(in session: Session) {
        for transfer in transfers { transfer.cancel(in: session) }
        transfers = []
        pool.closeAll(in: session)
    }

    /// Output is recorded only when it has been sent, so these notes come ahead of the bytes that they explain.
    private func tidy(in session: Session) {
        var hasFinished = false
        for transfer in transfers {
            if !transfer.facts.isEmpty {
                session.tap.record(ChangeNote(exchange: transfer.number, facts: transfer.facts))
                transfer.facts = []
            }
            if isAbandoned, !transfer.owesServer { transfer.cancel(in: session) }
            guard transfer.isOver else { continue }
            transfer.response.discard()
            hasFinished = true
        }
        if hasFinished { transfers.removeAll(where: \.isOver) }
    }
}
