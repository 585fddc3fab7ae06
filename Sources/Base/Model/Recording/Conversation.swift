/// A connection being decoded: it starts exchanges, and is a row itself if it should show but yields none.
package final class Conversation: Unfinished {
    package let recorder: Recorder
    private var current: Connection
    /// The capture holds the first bytes of both directions, so nothing absent can be blamed on a late start.
    package var isFromStart: Bool
    /// Why a direction cannot be read, when the layer below knows.
    package var unreadable = Sides<Problem?>(nil)
    /// The layer below broke the connection off.
    package var fault: Problem?
    /// Why the proxy did not serve the client. The next exchange to end takes this problem.
    var refusal: Problem?
    /// The server accepted an inner ClientHello whose name cannot be read.
    package var awaitsInnerName = false
    package private(set) var hasExchanges = false
    /// The connection's own row, whose number passes to its first exchange.
    private var ownRow: Exchange?
    private var isChanged = false
    /// The conversation that this one is tunnelled in.
    private var outer: Conversation?
    private weak var inner: Conversation?
    private var ownUnseenSide: Side?
    /// How each side ended its part. A reset replaces an earlier close.
    private(set) var closures = Sides<Connection.Closure?>(nil)
    private var lateAnswers: LateAnswers?
    /// Only in a conversation that the proxy recorded.
    private var numbered: NumberedExchanges?

    package init(recorder: Recorder, client: Endpoint?, server: Endpoint?, opened: Timestamp, isFromStart: Bool) {
        self.recorder = recorder
        self.isFromStart = isFromStart
        current = Connection(id: recorder.nextConnectionID(), client: client, server: server, opened: opened)
        guard let client, !recorder.proxied.isEmpty, let outer = recorder.proxied[client] else { return }
        // A tunnel in one stream does not take the comments that are about the others.
        guard outer?.numbered?.areStreams != true else { return }
        recorder.proxied[client] = self
        numbered = NumberedExchanges()
    }

    var id: Int { current.id }

    /// Changed in place: with `didSet`, other targets would copy it for each change.
    package var connection: Connection {
        _read { yield current }
        _modify {
            yield &current
            current.revision += 1
        }
    }

    /// A conversation that runs inside this one, between the same endpoints.
    package func tunnel(to target: String?, openedBy row: Int? = nil, at time: Timestamp) -> Conversation {
        let inner = Conversation(
            recorder: recorder, client: connection.client, server: connection.server, opened: time, isFromStart: true)
        inner.outer = self
        self.inner = inner
        inner.connection.tunnelTarget = target
        inner.connection.tunnelRow = row ?? connection.tunnelRow
        inner.connection.upstream = connection.upstream
        if let process = connection.process { inner.connection.process = process }
        return inner
    }

    /// It holds for the latest tunnel too, and for those to come.
    package func attribute(to process: ClientProcess) {
        connection.process = process
        inner?.attribute(to: process)
    }

    /// The side whose packets the capture lacks altogether. Known only when the connection ends.
    package var unseenSide: Side? {
        get { ownUnseenSide ?? outer?.unseenSide }
        set { ownUnseenSide = newValue }
    }

    /// How many unfinished exchanges it may have at the moment.
    package var openExchangeLimit: Int { recorder.backlog.openExchanges }

    package func beginExchange(at time: Timestamp) -> OpenExchange {
        defer { hasExchanges = true }
        let ownID = hasExchanges ? nil : ownRow.take()?.id
        return OpenExchange(id: ownID ?? recorder.nextExchangeID(), started: time, in: self)
    }

    /// The proxy's notes know `exchange` as the next request of HTTP/1.
    package func numberRequest(_ exchange: OpenExchange) {
        guard let numbered else { return }
        number(exchange, as: numbered.latest + 1)
    }

    /// The proxy's notes know `exchange` by the stream that the client opened for it.
    package func numberStream(_ exchange: OpenExchange, _ stream: Int) {
        guard let numbered else { return }
        numbered.areStreams = true
        number(exchange, as: stream)
    }

    private func number(_ exchange: OpenExchange, as number: Int) {
        numbered?.add(exchange, as: number)
        for fact in recorder.earlyFacts.take(on: id, upTo: number) { apply(fact) }
    }

    func forget(_ exchange: OpenExchange) { numbered?.remove(exchange) }

    func apply(_ noted: NotedFact) {
        guard let numbered else { return }
        if let exchange = numbered[noted.exchange] {
            exchange.apply(noted)
        } else if noted.exchange > numbered.latest {
            recorder.earlyFacts.keep(noted, on: id)
        } else {
            noted.discardBody()
        }
    }

    /// In HTTP/1, breaking one exchange off takes the connection, and with it the requests that were pipelined.
    func noteBreakOffByProxy() {
        guard numbered?.areStreams == false, fault == nil else { return }
        fault = Problem(.proxyEnded, "pinhole ended the connection: it broke an earlier exchange off")
    }

    /// Makes the connection a row, with these problems, until it yields an exchange.
    package func showAsRow(at time: Timestamp, problems: [Problem] = []) {
        guard !hasExchanges else { return }
        if ownRow == nil { ownRow = Exchange(id: recorder.nextExchangeID(), started: time) }
        ownRow?.openedConnection = true
        ownRow?.ended = time
        ownRow?.problems = problems
        if recorder.options.reportsProgress, !isChanged {
            isChanged = true
            recorder.noteChange(of: self)
        }
    }

    package func noteClose(by side: Side, isReset: Bool, at time: Timestamp) {
        let closure = Connection.Closure(side: side, isReset: isReset, time: time)
        if isReset || closures[side] == nil { closures[side] = closure }
        // A reset is passed on late, after the bytes that were in flight, so the times decide who was first.
        if let first = connection.closure, first.time <= time { return }
        connection.closure = closure
    }

    /// Here, or in the latest tunnel.
    package var hasLateAnswers: Bool { lateAnswers?.isEmpty == false || inner?.hasLateAnswers == true }

    /// Holds an exchange whose response was finished after the client had closed.
    func holdLateAnswer(_ exchange: OpenExchange, at time: Timestamp) {
        let answers = lateAnswers ?? LateAnswers()
        lateAnswers = answers
        answers.hold(exchange, at: time)
    }

    func record(_ exchange: inout Exchange) {
        // Whoever queues a row holds its connection too.
        if exchange.openedConnection, !exchange.isOpen { exchange.weight += current.weight }
        recorder.record(&exchange, on: &current)
    }

    func apply(_ note: ProxyNote) {
        connection.upstream = note.upstream
        if note.upstream?.isPassedThrough == false { connection.tls?.chains.server = note.upstream?.chain ?? [] }
        refusal = note.failure.map { Problem(.upstreamFailed, $0) }
        fault = refusal ?? fault
    }

    func apply(_ ending: ProxyEnding) {
        if ending.kind == .refused { refusal = ending.problem }
        fault = fault ?? ending.problem
    }

    package func finish() {
        lateAnswers?.settle(areRefused: closures.client?.isReset == true)
        if let client = connection.client, !recorder.proxied.isEmpty, recorder.proxied[client] ?? nil === self {
            recorder.proxied[client] = nil
        }
        if numbered.take() != nil {
            for fact in recorder.earlyFacts.take(on: id, upTo: .max) { fact.discardBody() }
        }
        if let refusal { showAsRow(at: connection.closure?.time ?? connection.opened, problems: [refusal]) }
        guard hasExchanges || ownRow != nil else { return }
        if var row = ownRow.take() {
            row.isOpen = false
            record(&row)
        }
        recorder.sink.close(connection)
    }

    func reportProgress() {
        isChanged = false
        if var row = ownRow { record(&row) }
    }
}
