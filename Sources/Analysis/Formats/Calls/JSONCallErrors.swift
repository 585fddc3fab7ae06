// The errors of GraphQL and JSON-RPC, which both come in a JSON body under any HTTP status.

import Model

extension CallOutcome {
    /// Nil if the response reports no error. Of several, the first is the outcome and the others are its details.
    init?(json response: Message) {
        let body = Body(contentOf: response)
        let text = body.text.slice(0..<Limits.callAnswer)
        var errors: [CallOutcome] = []
        if body.isEventStream {
            for event in IteratorSequence(EventReader(LazyBytes(text))) where errors.count <= Limits.callDetails {
                errors += event.data?.withView(Self.errors(in:)) ?? []
            }
        } else {
            errors = text.bytes().withView(Self.errors(in:))
        }
        guard var first = errors.first else { return nil }
        first.details += errors.dropFirst().prefix(Limits.callDetails).map { error in
            "also: " + ([error.message] + error.details).joined(separator: "; ")
        }
        self = first
    }

    /// In one answer or a batch.
    private static func errors(in json: ByteView) -> [CallOutcome] {
        guard json.find(ByteView("\"error")) != nil else { return [] }
        let whole = JSONValue(json.array)
        let answers = whole.isArray ? whole.items : [whole]
        return answers.flatMap { $0["jsonrpc"].isPresent ? jsonRPCErrors(in: $0) : graphQLErrors(in: $0) }
    }

    /// JSON-RPC 2.0, 5.1.
    private static func jsonRPCErrors(in answer: JSONValue) -> [CallOutcome] {
        let error = answer["error"]
        guard error.isObject else { return [] }
        let code = Int(error["code"].text)
        let details = error["data"].isPresent ? ["data: " + error["data"].line] : []
        return [CallOutcome(.jsonRPCError, number: code, message: error["message"].string ?? "", details: details)]
    }

    /// GraphQL (October 2021), 7.1: a response has no other members, and each error has a message.
    private static func graphQLErrors(in answer: JSONValue) -> [CallOutcome] {
        guard answer.names.allSatisfy({ ["data", "errors", "extensions"].contains($0) }) else { return [] }
        // A client that sent only the hash of its query is asked for the text in this way, as a matter of course.
        let routine = "PersistedQueryNotFound"
        return answer["errors"].items.compactMap { error in
            guard let message = error["message"].string, message != routine else { return nil }
            let details = ["path", "extensions"].filter { error[$0].isPresent }.map { "\($0): \(error[$0].line)" }
            return CallOutcome(.graphQLError, message: message, details: details)
        }
    }
}
