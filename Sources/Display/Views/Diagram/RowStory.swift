import Model

/// What a sequence diagram tells of one row. Each text starts with the row's number, which pairs overlapping exchanges.
struct RowStory {
    struct Event {
        enum Kind {
            case request, response, brokenResponse, refusal, note
            /// Of a handshake or of WebSocket.
            case message
        }

        var kind: Kind
        var time: Timestamp
        var from: Participant
        var to: Participant
        var text: String
    }

    /// Of WebSocket, and of interim responses.
    private static let mostMessages = 8
    private static let longestText = 120

    private(set) var events: [Event] = []
    private let exchange: Exchange
    private let connection: Connection
    private let client: Participant
    private let server: Participant

    init(_ exchange: Exchange, on connection: Connection, tellsHandshake: Bool) {
        self.exchange = exchange
        self.connection = connection
        client = Participant(clientOf: connection)
        server = Participant(serverOf: exchange, on: connection)
        let showsSteps = tellsHandshake && connection.tls?.trace.steps.isEmpty == false
        if showsSteps {
            tellHandshake()
        } else if exchange.version == nil, let tls = connection.tls {
            add(.message, "\(connection.isQUIC ? "QUIC" : "TLS") handshake", from: .client, at: tls.started, tlsPeer)
        }
        if let request = exchange.request { tell(request: request) }
        if let changes = exchange.changes { tell(changes) }
        tellResponses()
        tellMessages()
        tellEnding(afterSteps: showsSteps)
    }

    /// A rule's answer or the proxy's own error, which no server sent.
    private var isAnsweredByPinhole: Bool {
        let isProxyFault = exchange.problems.contains { $0.code == .upstreamFailed || $0.code == .proxyEnded }
        let isError = exchange.response.map { $0.isComplete && $0.head.status >= 400 } ?? false
        return exchange.isMocked || (isProxyFault && isError)
    }

    private var httpPeer: Participant { isAnsweredByPinhole ? .pinhole : server }
    private var tlsPeer: Participant { connection.isIntercepted ? .pinhole : server }

    /// Never before the request, though a capture's clock may step back.
    private var answerTime: Timestamp {
        max(exchange.response?.started ?? exchange.ended, exchange.request?.started ?? exchange.started)
    }

    private var endTime: Timestamp { max(exchange.ended, answerTime) }

    private var isPushed: Bool {
        guard let stream = exchange.stream else { return false }
        return exchange.version == .http2 ? stream.isMultiple(of: 2) : stream < 0
    }

    private var streamSuffix: String { exchange.stream.map { $0 < 0 ? " (push \(~$0))" : " (stream \($0))" } ?? "" }

    private mutating func add(
        _ kind: Event.Kind, _ text: String, from side: Side, at time: Timestamp, _ peer: Participant
    ) {
        let ends = Sides(client: client, server: peer)
        let text = "[\(exchange.id)] " + text.shortened(to: Self.longestText)
        events.append(Event(kind: kind, time: time, from: ends[side], to: ends[side.peer], text: text))
    }

    private mutating func note(_ text: String, at time: Timestamp) { add(.note, text, from: .client, at: time, client) }

    private mutating func tellHandshake() {
        guard let tls = connection.tls, var time = tls.trace.steps.first?.time else { return }
        note([tls.title(isQUIC: connection.isQUIC), tls.cipher].compactMap { $0 }.joined(separator: ", "), at: time)
        for step in tls.trace.steps where step.kind != .applicationData {
            let isAlert = step.kind == .alert
            if isAlert, step.own.last == TLSAlert.Kind.closeNotify.rawValue { continue }
            let contents = StepContents(step, in: connection)
            let name = contents.name + (step.protection.isSecret ? " (encrypted)" : "")
            let text = contents.gist.isEmpty ? name : "\(name): \(contents.gist)"
            time = max(time, step.time)
            add(isAlert ? .refusal : .message, text, from: step.sender, at: time, tlsPeer)
        }
    }

    private mutating func tell(request: Message) {
        let url = exchange.url(on: connection) ?? ""
        let target = httpPeer == server ? Self.target(in: url, of: request.head) : url
        let text = "\(request.head.methodText.shortened(to: 20)) \(target.shortened(to: 72))\(streamSuffix)"
        if isPushed {
            add(.response, "promises " + text, from: .server, at: request.started, httpPeer)
        } else if exchange.stream != nil, request.head.version.isHTTP1 {
            // It was sent once, in the row of the upgrade.
            note("carried over to HTTP/2: " + text, at: answerTime)
        } else {
            add(.request, text, from: .client, at: request.started, httpPeer)
        }
    }

    /// Without the scheme and host, which the participant shows.
    private static func target(in url: String, of head: Head) -> String {
        if head.asksForTunnel { return url }
        let rest = url.withView { $0.from(URLParts($0).authority?.upperBound ?? 0).string }
        if !rest.isEmpty { return rest }
        return head.targetText == "*" ? "*" : "/"
    }

    private mutating func tell(_ changes: Changes) {
        let time = exchange.request?.started ?? exchange.started
        let act = changes.isMocked ? "answered by pinhole" : "changed by pinhole"
        if changes.isMocked, changes.rules.isEmpty { note(act, at: time) }
        for rule in changes.rules.prefix(Self.mostMessages) { note("\(act): \(rule)", at: time) }
        if let head = changes.upstream.client?.head {
            var url = ByteBuffer()
            url.append(urlOf: head, on: connection)
            note("the server got \(head.methodText) \(url.view.fieldText)", at: time)
        }
        if let head = changes.upstream.server?.head { note("the server sent " + Self.status(of: head), at: answerTime) }
    }

    /// The time of an interim response is not kept, so it stands right before the final one.
    private mutating func tellResponses() {
        for head in exchange.interim.prefix(Self.mostMessages) {
            add(.response, Self.status(of: head) + streamSuffix, from: .server, at: answerTime, httpPeer)
        }
        guard let response = exchange.response else { return }
        var words = [Self.status(of: response.head)]
        if response.wireSize > 0 {
            if let type = response.head.mediaType { words.append(type.shortened(to: 40)) }
            words.append(Quantity.size(response.wireSize))
        }
        let kind: Event.Kind = response.isComplete || exchange.isOpen ? .response : .brokenResponse
        add(kind, words.joined(separator: ", ") + streamSuffix, from: .server, at: answerTime, httpPeer)
    }

    private static func status(of head: Head) -> String {
        guard head.status != 0 else { return "response" }
        let reason = head.reason.isEmpty ? ReasonPhrase.standard[head.status] : head.reasonText.shortened(to: 40)
        return "\(head.status)" + (reason.map { " " + $0 } ?? "")
    }

    private mutating func tellMessages() {
        let messages = exchange.messages
        var time = answerTime
        for message in messages.prefix(Self.mostMessages) {
            var text = "\(message.kind), \(Quantity.size(message.size))"
            if message.kind == .text, message.size > 0 {
                let start = exchange.markedPayload(of: message).bytes(in: 0..<256)
                text += ": " + String(decoding: start, as: UTF8.self).shortened(to: 48)
            }
            time = max(time, message.time)
            add(.message, text, from: message.sender, at: time, httpPeer)
        }
        guard messages.count > Self.mostMessages else { return }
        note(Quantity.count(messages.count - Self.mostMessages, "more message"), at: time)
    }

    private mutating func tellEnding(afterSteps: Bool) {
        if let call = exchange.call, call.status.isFailure { note(call.headline, at: endTime) }
        if let diagnosis = exchange.diagnosis { return tell(diagnosis, afterSteps: afterSteps) }
        for problem in exchange.problems { note("\(problem.code.rawValue): \(problem.detail)", at: endTime) }
        if exchange.request != nil, exchange.response == nil, exchange.problems.isEmpty {
            note(exchange.isOpen ? "no response yet" : "no response", at: endTime)
        }
    }

    private mutating func tell(_ diagnosis: FailureSummary, afterSteps: Bool) {
        let alert = connection.tls?.alert
        let time = max(alert?.time ?? connection.closure?.time ?? endTime, events.map(\.time).max() ?? exchange.started)
        guard let party = diagnosis.refusedBy else { return note(diagnosis.headline, at: time) }
        let text = "refused by \(party == .pinhole ? "pinhole" : "the " + party.rawValue): \(diagnosis.headline)"
        // The alert has an arrow already.
        if afterSteps, alert != nil { return note(text, at: time) }
        add(.refusal, text, from: party == .client ? .client : .server, at: time, party == .server ? server : tlsPeer)
    }
}
