import Model

/// What a filter can ask about a row without reading its headers or bodies. The bytes are borrowed.
package struct Facts {
    package var method = ByteView.empty
    /// Without a request, the server's name.
    package var url = ByteView.empty
    package var status = 0
    package var size = 0
    package var duration = 0
    package var problems = ProblemSet()
    package var hasRequest = false
    package var hasResponse = false
    package var isTLS = false
    package var isFailure = false
    package var isGRPC = false
    package var callStatus: CallStatus?
    package var isChanged = false
    package var isMarked = false
    package var hasNote = false
    package var isResend = false

    package init() {}

    /// Without its port or brackets.
    package var host: ByteView {
        guard hasRequest else { return url }
        return url[URLParts(url, form: .address).host ?? 0..<0]
    }
}

extension Exchange {
    /// The bytes of the response's body, as sent, and of WebSocket messages.
    package var listedSize: Int { (response?.wireSize ?? 0) + payloads.count }
}

extension Filter {
    /// For a row that is in no store.
    package func matches(_ exchange: Exchange, on connection: Connection, using matcher: Matcher) -> Bool {
        var facts = Facts()
        facts.hasRequest = exchange.request != nil
        facts.hasResponse = exchange.response != nil
        facts.status = exchange.response?.head.status ?? 0
        facts.size = exchange.listedSize
        facts.duration = exchange.ended - exchange.started
        facts.isTLS = connection.isTLS
        facts.isChanged = exchange.isChanged
        facts.isMarked = exchange.annotation?.isMarked == true
        facts.hasNote = exchange.annotation?.note.isEmpty == false
        facts.problems = ProblemSet(of: exchange, on: connection)
        facts.isGRPC = exchange.callKind?.isGRPC == true
        facts.callStatus = exchange.call?.status
        let hasProblem = !facts.problems.isEmpty && exchange.diagnosis?.cause != .spare
        facts.isFailure = hasProblem || facts.status >= 400 || facts.callStatus?.isFailure == true
        var text = ByteBuffer()
        if let head = exchange.request?.head {
            head.fields.bytes.withView { text.append($0[head.method]) }
            text.append(urlOf: head, on: connection)
        } else {
            text.append(text: connection.serverName ?? "")
        }
        let methodLength = Int(exchange.request?.head.method.count ?? 0)
        facts.method = text.view.upTo(methodLength)
        facts.url = text.view.from(methodLength)
        return withExtendedLifetime(text) {
            matches(facts, using: matcher) { $0.holds(for: exchange, on: connection, using: matcher) }
        }
    }
}
