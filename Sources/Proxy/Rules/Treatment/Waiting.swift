// Where a treatment stops for the user or a hook, and goes on with what they have decided.

import Filter
import Model

extension Treatment {
    func wait(for hook: HookCommand?, with draft: Draft, at time: Timestamp) -> Step {
        if draft.mustHoldBody() { return .holdBody(draft.sender) }
        let id = exchangeID ?? surroundings.newExchangeID()
        exchangeID = id
        var exchange = Exchange(id: id, started: started)
        exchange.ended = time
        exchange.request = request.message(started: started, ended: draft === request ? time : started)
        if draft !== request { exchange.response = draft.message(started: responseTime ?? time, ended: time) }
        let hasBody = exchange[draft.sender]?.isComplete == true && draft.original.status != 101
        if !isWaiting {
            noteMissingBody(of: draft)
            if hook == nil, draft !== request { show(served ?? draft, withBody: true) }
        }
        isWaiting = true
        let connection = selection.glimpse.connection ?? Connection(id: 0, client: nil, server: nil, opened: started)
        return .wait(
            Wait(hook: hook, sender: draft.sender, exchange: exchange, connection: connection, hasBody: hasBody))
    }

    package func resume(with decision: Decision) {
        guard isWaiting else { return }
        isWaiting = false
        actionIndex += 1
        switch decision {
        case .go:
            break
        case .drop(let reason):
            end(with: .reset(reason, delay: 0))
        case .fail(let sentence):
            fail(sentence)
        case .change(let newRequest, let newResponse):
            guard current === request else {
                if let newResponse { amend(current, with: newResponse) }
                return
            }
            if let newRequest, !amend(request, with: newRequest) { return }
            if let newResponse, !isAnswered { answer(with: newResponse) }
        }
    }

    /// A stream is expected to flow, so it is not worth a problem.
    private func noteMissingBody(of draft: Draft) {
        do {
            _ = try draft.payload()
        } catch {
            guard error != .stream(from: draft.sender) else { return }
            facts.append(.problem(error.problem("the \(draft.sender.message) waited without its body")))
        }
    }

    /// False if it has failed the exchange.
    @discardableResult private func amend(_ draft: Draft, with amendment: Amendment) -> Bool {
        if let fault = draft.fault(of: amendment) {
            fail("the changed \(draft.sender.message) is not valid: \(fault)")
            return false
        }
        do {
            try draft.amend(with: amendment)
        } catch {
            facts.append(.problem(error.problem("the \(draft.sender.message)'s body was not changed")))
        }
        return true
    }

    private func answer(with amendment: Amendment) {
        // The body comes first, since no status can stand in its way then.
        let draft = Draft(made: mock.head(status: 200), payload: Payload(amendment.body ?? []))
        guard amend(draft, with: amendment) else { return }
        var head = draft.head
        if let body = amendment.body, !body.isEmpty, head.fields.extent(of: "content-type") == nil {
            head.setField("Content-Type", to: body.withView(MediaTypes.type(ofText:)))
        }
        response = Draft(made: head, payload: Payload(amendment.body ?? []), trailers: draft.trailers)
        author = .decision
    }

    /// No further rule touches the 502.
    private func fail(_ sentence: String) {
        if case .request = phase { facts.append(.mocked) }
        facts.append(.problem(Problem(.proxyEnded, sentence)))
        author = .decision
        deliver(mock.notice(status: 502, sentence), Impairment())
    }
}
