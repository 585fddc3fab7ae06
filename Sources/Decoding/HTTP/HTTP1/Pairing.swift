import Model

/// Gives each response of an HTTP/1 connection its request: the oldest that has none (RFC 9112, 9.2).
struct Pairing {
    /// Nil stands for a request that fell in a gap.
    private var unanswered = Queue<OpenExchange?>()
    /// Made at the first gap that hides where a message ends.
    private var doubt: DoubtfulPairs?
    /// A request came while the server's place was lost, so the server's next bytes start its response.
    private(set) var awaitsFreshResponse = false

    /// No request awaits a response.
    var isEmpty: Bool { unanswered.isEmpty }
    /// The request that the next response answers; nil if it is not in the capture.
    var next: OpenExchange? { unanswered.first ?? nil }
    /// The latest request that awaits a response.
    var last: OpenExchange? { unanswered.last ?? nil }

    /// Past `limit` unanswered requests, the oldest is given up.
    mutating func add(_ request: OpenExchange, limit: Int) {
        awaitsFreshResponse = unanswered.isEmpty
        if unanswered.isEmpty { doubt?.noteFreshStart() }
        unanswered.append(request)
        guard unanswered.count > limit else { return }
        let detail = "no response after \(unanswered.count - 1) later requests"
        unanswered.popFirst()??.end(.server, problem: Problem(.noResponse, detail))
    }

    mutating func addLostRequest() { unanswered.append(nil) }

    /// A response has begun, or was lost.
    mutating func takeNext(at time: Timestamp) -> OpenExchange? {
        awaitsFreshResponse = false
        guard let request = unanswered.popFirst() else {
            doubt?.noteResponseLeftOver()
            return nil
        }
        doubt?.noteAnswer(to: request, isLast: unanswered.isEmpty, at: time)
        return request
    }

    /// A gap may have hidden any number of the messages of `side`.
    mutating func noteGap(from side: Side) {
        if doubt == nil { doubt = DoubtfulPairs() }
        if side == .client {
            doubt?.noteRequestGap(unanswered: unanswered.count)
        } else if !unanswered.isEmpty {
            doubt?.mayLackResponses = true
        }
    }

    func noteChangeOnAll() {
        for exchange in unanswered.elements { exchange?.noteChange() }
    }

    mutating func finish(_ end: StreamEnd) {
        while let exchange = unanswered.popFirst() {
            if doubt?.mayLackResponses == true {
                let detail = "the response may be in a gap among pipelined responses, or on an earlier row"
                exchange?.end(.server, problem: Problem(.gap, detail))
            }
            exchange?.abandon(end)
        }
        doubt?.finish()
    }
}
