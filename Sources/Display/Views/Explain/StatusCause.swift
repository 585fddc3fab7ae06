import Model

/// Why a response has its status, as far as the two messages show it.
enum StatusCause {
    static func sentences(_ exchange: Exchange) -> [String] {
        guard let response = exchange.response?.head else { return [] }
        if exchange.isMocked { return ["pinhole gave this answer, and no server was asked."] }
        if let sent = exchange.changes?.upstream.server?.head.status, sent != response.status {
            return ["The server sent \(sent), and pinhole changed the status."]
        }
        let asked = exchange.request?.head.fields ?? Fields()
        let given = response.fields
        func meaning(_ name: StaticString, in fields: Fields) -> [String] {
            fields[name].map { FieldMeaning.sentences(name: name.description, value: $0) } ?? []
        }
        switch response.status {
        case 206, 416: return meaning("range", in: asked) + meaning("content-range", in: given)
        case 304: return exchange.request == nil ? [] : [notModified(asked, given)]
        case _ where Head.redirectStatuses.contains(response.status):
            guard let location = given["location"] else { return [] }
            let next = "The client is to ask for \(location) next"
            if response.status >= 307 { return [next + " with the same method and body."] }
            let turnsIntoGET = response.status == 303 || exchange.request?.head.hasMethod("POST") == true
            return [turnsIntoGET ? next + ", normally with GET." : next + "."]
        case 401:
            guard exchange.request != nil else { return [] }
            let isTried = asked["authorization"] != nil
            return [isTried ? "The request's Authorization was not enough." : "The request had no Authorization."]
                + (given["www-authenticate"].map { ["The server asks for: \($0)"] } ?? [])
        case 405: return given["allow"].map { ["This resource allows: \($0)"] } ?? []
        case 412:
            let conditions: [StaticString] = ["if-match", "if-unmodified-since", "if-none-match"]
            return conditions.compactMap { name in asked[name].map { "The request's condition was \(name): \($0)" } }
        case 429, 503: return meaning("retry-after", in: given)
        default: return []
        }
    }

    /// If-None-Match overrides If-Modified-Since, and compares weakly (RFC 9110, 13.1.2 and 13.1.3).
    private static func notModified(_ asked: Fields, _ given: Fields) -> String {
        if let tags = asked["if-none-match"] {
            let start = "The client sent If-None-Match: \(tags)"
            guard let tag = given["etag"], tags != "*" else { return start + ", and the server found a match." }
            let isMatch = tags.items(separator: ",").contains { $0.trimmingPrefix("W/") == tag.trimmingPrefix("W/") }
            return isMatch
                ? start + ", and the ETag is still \(tag), so its stored copy is good and no body is sent."
                : start + ", yet the response names another ETag, \(tag)."
        }
        return asked["if-modified-since"].map {
            "The client's copy dates from \($0) (If-Modified-Since), and the server has nothing newer."
        } ?? "The request set no condition, so nothing in it accounts for a 304."
    }
}
