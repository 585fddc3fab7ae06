/// What the value of a CORS response header says on its own, without the request.
enum CORSMeaning {
    static func credentials(_ value: String) -> String {
        value == "true"
            ? "The named origin may read the response even when the request carried cookies."
            : "Only true, in lower case, has any effect, so a request with credentials is blocked."
    }

    static func methods(_ list: [String]) -> [String] {
        guard list.allSatisfy(\.isToken) else { return [notAList("methods", "every preflight fails")] }
        let miscased = list.filter { $0 != $0.uppercased() }.map {
            "Letter case counts, so \($0.excerpt) does not allow \($0.uppercased().excerpt)."
        }
        return allowing(list, "The request that follows the preflight may use", wildcard: "any method") + miscased
    }

    static func headers(_ list: [String]) -> [String] {
        guard list.allSatisfy(\.isToken) else { return [notAList("names", "every preflight fails")] }
        return allowing(
            list, "The request that follows the preflight may carry", wildcard: "any header but Authorization")
    }

    static func exposed(_ list: [String]) -> [String] {
        guard list.allSatisfy(\.isToken) else { return [notAList("names", "it exposes nothing")] }
        let readable = list.filter { $0.lowercased() != "set-cookie" }
        return allowing(readable, "Scripts may read these headers too", wildcard: "any header")
            + (readable == list ? [] : ["No script can read Set-Cookie, even if it is listed."])
    }

    static func maxAge(_ value: String) -> String {
        guard let seconds = FieldMeaning.seconds(value) else {
            return "This is not a whole number of seconds, so the answer is reused for five seconds at most."
        }
        return "The browser may skip the preflight for up to \(FieldMeaning.span(seconds))."
    }

    private static func allowing(_ list: [String], _ start: String, wildcard: String) -> [String] {
        let named = list.filter { $0 != "*" }
        return (named.isEmpty ? [] : ["\(start): \(named.joined(separator: ", "))"])
            + (named == list ? [] : ["The * stands for \(wildcard), but only if the request has no credentials."])
    }

    private static func notAList(_ items: String, _ consequence: String) -> String {
        "This is not a list of \(items) with commas between them, so \(consequence)."
    }
}
