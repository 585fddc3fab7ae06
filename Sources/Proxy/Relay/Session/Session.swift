import Crypto
import Model
import Rules

/// One client's connection and the servers' behind it, as a state machine without sockets or a clock.
///
/// After each `handle`, take `nextAction` until there is none. The outcome is the same at every split of the input:
/// an input only changes the legs, and each state then acts on what they hold.
///
/// The byte relay has one server at a time, and the message path may have several, so each is known by a number.
///
/// The record has the client's bytes as they are received, and ours only once they are reported as sent.
package final class Session {
    /// Here, in `Action` and in `State`, large payloads are indirect, since these values are copied at every read.
    package enum Input {
        case client(SocketEvent)
        case server(Int, SocketEvent)
        case connected(Int, Leg)
        indirect case dialFailed(Int, DialFailure)
        case timeUp
        /// The alarm has rung, or the rules have changed.
        case wake
        indirect case decided(ticket: Int, Decision)
    }

    package enum Action {
        case client(SocketAction)
        case server(Int, SocketAction)
        /// The dial keeps `TimeLimit.server` itself, since only it knows which of its steps is slow.
        indirect case dial(Int, Route)
        case cancelDial(Int)
        /// Replaces the earlier setting.
        case setTimer(TimeLimit?)
        /// Asks for `wake` at this time, in place of any earlier wish.
        case setAlarm(Timestamp)
        case expectDecision(Int)
        case forgetDecision(Int)
        case logSecret(String)
        case finish
    }

    /// A side is read only while the other is less than this far behind.
    static var window: Int { 32 << 10 }

    let context: RelayContext
    let client: Leg
    /// Set if the client speaks TLS to the proxy itself.
    var outer: OuterTLS?
    let tap: Tap
    /// The address at which the client reached the proxy.
    let local: Endpoint
    /// The byte relay's.
    var server: Leg
    private(set) var serverNumber = 0
    /// The message path's servers.
    var pool: ServerPool?
    /// Nil while the client sends its requests to the proxy itself.
    var target: Target?
    /// Set if `run --transparent` has led the client here, in the place of its server.
    var steered: SteeredClient?
    var state = State.greeting
    /// Set if an audit has given this connection a trial.
    var trial: TrialConnection?
    /// What the record says of the server.
    var upstream: Upstream?
    /// Set once a request that named the reverse proxy has gone on with this Host.
    var hostField: String?
    /// The Host of the latest request to a reverse proxy, which the next one nearly always repeats.
    var askedHost = (authority: [UInt8](), namesProxy: false)
    /// The client's bytes are recorded as they come. Until then, they may hold the proxy's password.
    var recordsRawInput = false
    /// The start of our output that the record leaves out.
    var unrecordedOutput = 0
    /// A comment that goes into the record only if the client gets the bytes that it explains.
    var heldComment: String?
    /// Why pinhole ends the connection, for the record at the moment that it does.
    var closingComment: String?
    private(set) var timeLimit: TimeLimit?
    private var isTimerDue = false
    /// When the present state next has something to do by itself. It says so anew after each input.
    var alarm: Timestamp?
    private var alarmSet: Timestamp?
    private var lastServerNumber = 0
    private var actions = Queue<Action>()

    package init(client peer: Endpoint, local: Endpoint, context: RelayContext, at time: Timestamp) {
        self.context = context
        self.local = local
        client = Leg(peer: peer)
        server = .closed(peer: local)
        tap = Tap(Sides(client: peer, server: local), outlet: context.outlet, opened: time)
        allow(.client)
        if let origin = context.settings.reverse {
            recordsRawInput = context.audit == nil
            target = Target(origin)
            target?.expectedHost = nil
            state = .opening(since: time)
        }
    }

    // MARK: Input

    package func handle(_ input: Input, at time: Timestamp) {
        if case .closed = state { return }
        tap.now = time
        let isIdle = changesNothing(input)
        switch input {
        case .client(let event): handleClientsSocket(event)
        case .server(serverNumber, let event): handleServer(event)
        case .server(let number, let event): handleLine(number, event)
        case .connected(serverNumber, let leg): handleConnection(leg)
        case .connected(let number, let leg): pool?.handleConnection(leg, of: number, in: self)
        case .dialFailed(serverNumber, let failure): handleDialFailure(failure)
        case .dialFailed(let number, let failure): pool?.handleDialFailure(failure, of: number)
        case .timeUp: handleTimeUp()
        case .wake: alarmSet = nil
        case .decided(let ticket, let decision): state.path?.resume(ticket, with: decision, in: self)
        }
        if isIdle { return }
        alarm = nil
        while advance() {}
        recordEnds()
    }

    private func changesNothing(_ input: Input) -> Bool {
        guard case .mediating(let path) = state, outer == nil else { return false }
        switch input {
        case .client(.sent(_, isLast: false)), .server(_, .sent(_, isLast: false)): return !path.awaitsRoom(in: self)
        default: return false
        }
    }

    private func handleClientsSocket(_ event: SocketEvent) {
        guard let outer else { return handleClient(event) }
        outer.handle(event, passingTo: handleClient)
        takeSecrets(of: outer.leg)
    }

    private func handleClient(_ event: SocketEvent) {
        if case .sent(let count, _) = event, count > 0, !client.isClosed { recordOutput(client.unsent.upTo(count)) }
        client.handle(event, passingTo: isRelaying ? server : nil)
        noteMovement(event)
        guard case .received(let bytes) = event else { return }
        takeSecrets(of: client)
        if recordsRawInput { tap.record(bytes, from: .client) }
    }

    private func handleServer(_ event: SocketEvent) {
        server.handle(event, passingTo: isRelaying ? client : nil)
        noteMovement(event)
        if case .received = event { takeNews(ofServer: server) }
    }

    private func handleLine(_ number: Int, _ event: SocketEvent) {
        guard let leg = pool?[number]?.leg else { return }
        leg.handle(event)
        noteMovement(event)
        if case .received = event { takeNews(ofServer: leg) }
    }

    private var isRelaying: Bool {
        if case .relaying = state { return true }
        return false
    }

    /// Lets the present state act on what the legs hold. Returns whether it is worth looking again.
    private func advance() -> Bool {
        if isRelaying { return relay() }
        if case .mediating(let path) = state { return mediate(path) }
        state.forwarder?.requests.read(from: client, recordingIn: tap)
        switch state {
        case .greeting: return greet()
        case .socks(let stage): return negotiateSOCKS(stage)
        case .forwarding(let forwarder): return forward(forwarder)
        case .dialling(_, let purpose): return awaitServer(for: purpose)
        case .opening(let start): return readOpening(since: start)
        case .securingServer(let purpose): return awaitServersHandshake(for: purpose)
        case .securingClient(let refusal): return awaitClientsHandshake(then: refusal)
        case .refusing(let refusal, let scanner): return awaitRequest(toAnswerWith: refusal, scanner)
        case .choosing(let start, let hasSpoken): return chooseCarriage(since: start, hasSpoken: hasSpoken)
        case .following(let follower): return follow(follower)
        case .followingFrames(let follower): return follow(follower)
        case .rewriting(let rewriters, let exchange): return rewrite(with: rewriters, exchange: exchange)
        case .auditing(let trial): return advance(trial)
        case .starting(let passed): return start(after: passed)
        case .flushing(let side, let thenReset, let forwarder): return flush(side, thenReset: thenReset, forwarder)
        case .lingering(let side, _): return linger(side)
        case .relaying, .mediating, .closed: return false
        }
    }

    // MARK: Actions

    package func nextAction() -> Action? {
        if let action = nextClientOutputAction() { return .client(action) }
        if let action = server.nextOutputAction() { return .server(serverNumber, action) }
        if let action = pool?.nextOutputAction() { return action }
        if let action = actions.popFirst() { return action }
        if let action = nextClientInputAction(wantsInput: wantsClientsInput) { return .client(action) }
        if let action = server.nextInputAction(wantsInput: wantsServersInput) { return .server(serverNumber, action) }
        if let action = pool?.nextInputAction(isClientReady: isClientReady) { return action }
        if let alarm, alarm != alarmSet {
            alarmSet = alarm
            return .setAlarm(alarm)
        }
        guard isTimerDue else { return nil }
        isTimerDue = false
        return .setTimer(timeLimit)
    }

    func ask(_ action: Action) { actions.append(action) }

    /// The client is read while it waits, too, so that its giving up is seen when it happens.
    private var wantsClientsInput: Bool {
        guard server.isClosed || server.backlog < Self.window else { return false }
        if isRelaying { return true }
        if let forwarder = state.forwarder { return forwarder.requests.hasRoom(besides: client.inbox.count) }
        switch state {
        case .mediating: return true
        case .opening, .refusing, .choosing, .following: return client.inbox.count <= Limits.headerSection
        default: return client.inbox.count < Self.window
        }
    }

    private var wantsServersInput: Bool { isClientReady && server.inbox.count < Self.window }
    private var isClientReady: Bool { client.isClosed || client.backlog < Self.window }

    /// Bytes of the client's are still on their way to a server.
    var holdsBytesForServer: Bool {
        switch state {
        case .dialling(_, .request), .dialling(_, .reverse), .securingServer(.request), .securingServer(.reverse): true
        case .mediating(let path): path.owesServers
        default: !server.isClosed && server.backlog > 0
        }
    }

    subscript(side: Side) -> Leg { side == .client ? client : server }

    // MARK: Servers changing hands

    func nextServerNumber() -> Int {
        lastServerNumber += 1
        return lastServerNumber
    }

    /// Its number goes with it.
    func giveUpServer() -> Leg {
        defer {
            server = .closed(peer: local)
            serverNumber = nextServerNumber()
        }
        return server
    }

    func takeServer(from line: ServerLine) {
        server = line.leg
        serverNumber = line.number
    }

    // MARK: Time

    func allow(_ limit: TimeLimit?) {
        timeLimit = limit
        isTimerDue = true
    }

    private func noteMovement(_ event: SocketEvent) {
        guard timeLimit == .idle else { return }
        switch event {
        case .received: isTimerDue = true
        case .sent(let count, _) where count > 0: isTimerDue = true
        default: break
        }
    }

    // MARK: The record

    func takeSecrets(of leg: Leg) {
        guard let tls = leg.tls, !tls.secrets.isEmpty else { return }
        for line in tls.secrets {
            if leg === client { tap.record(secret: line) }
            ask(.logSecret(line))
        }
        tls.secrets = []
    }

    /// A server may ask for a client certificate long after the handshake.
    private func takeNews(ofServer leg: Leg) {
        takeSecrets(of: leg)
        guard let name = leg.tls?.sentIdentity, upstream?.clientCertificate == nil else { return }
        guard upstream?.version != nil, upstream?.address == leg.peer else { return }
        upstream?.clientCertificate = name
        recordUpstream()
    }

    /// Records what the client has sent that no state has used, and all that it sends from now on.
    func beginRecordingRawInput() {
        guard !recordsRawInput else { return }
        tap.record(client.inbox.view, from: .client)
        recordsRawInput = true
    }

    /// Records what is known of the server by now.
    func recordUpstream() {
        var known = upstream
        known?.hostField = hostField
        known?.isAuthorityGiven = context.settings.servesCommand && upstream?.isPassedThrough == false
        tap.record(comment: ProxyNote(known, failure: target?.causeOfPassing).comment)
    }

    private func recordOutput(_ bytes: ByteView) {
        if let comment = heldComment.take() { tap.record(comment: comment) }
        tap.record(bytes.from(unrecordedOutput), from: .server)
        unrecordedOutput = max(unrecordedOutput - bytes.count, 0)
    }

    private func recordEnds() {
        // The FIN goes behind all that the client sent, some of which may wait for a later state.
        if client.hasReceivedFIN, recordsRawInput || client.inbox.isEmpty { tap.close(by: .client) }
        if client.hasSentFIN { tap.close(by: .server) }
    }
}
