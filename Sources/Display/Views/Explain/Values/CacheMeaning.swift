/// The directives of Cache-Control (RFC 9111, 4.2.1 and 5.2; RFC 5861; RFC 8246).
enum CacheMeaning {
    private typealias Directive = FieldMeaning.Directive

    static func sentences(_ items: [String]) -> [String] {
        let meanings = items.map { item in
            "\(item): \(Directive.only(in: item).map(meaning) ?? "commas must separate directives, not semicolons")."
        }
        return meanings + conflicts(among: items.compactMap(Directive.only))
    }

    private static func conflicts(among directives: [Directive]) -> [String] {
        let ages = directives.filter { $0.name == "max-age" }
        var sentences: [String] = []
        if Set(ages.map(\.value)).count > 1 {
            sentences.append("With several values of max-age, a cache takes the first, or treats its copy as stale.")
        }
        let strictest = ["no-store", "no-cache"].first { name in
            directives.contains { $0.name == name && $0.value == nil }
        }
        if let strictest, ages.contains(where: { $0.seconds ?? 0 > 0 }) {
            sentences.append("The stricter directive wins, so \(strictest) leaves max-age without effect.")
        }
        return sentences
    }

    private static func meaning(of directive: Directive) -> String {
        func timed(_ text: (String) -> String) -> String {
            if let seconds = directive.seconds { return text(FieldMeaning.span(seconds)) }
            let isLifetime = directive.name == "max-age" || directive.name == "s-maxage"
            return "this is not a whole number of seconds, so "
                + (isLifetime ? "a cache should treat its copy as stale" : "a cache cannot act on it")
        }
        return switch directive.name {
        case "max-age" where directive.seconds == 0:
            "a stored copy is too old at once, so the server is to be asked again"
        case "max-age": timed { "a stored copy may be used without asking until it is \($0) old" }
        case "s-maxage": timed { "shared caches, such as a CDN, keep it fresh for \($0) instead" }
        case "no-cache" where directive.value != nil: "these headers may not be reused without asking the server"
        case "private" where directive.value != nil: "a shared cache may not store these headers"
        case "no-cache": "a copy may be stored, but must be checked with the server before each use"
        case "no-store": "no cache may keep a copy"
        case "private": "the user's own cache may store it, and a shared cache may not"
        case "public": "any cache may store it, even if the request carried Authorization"
        case "must-revalidate": "once stale it may not be used unchecked, even if the server is out of reach"
        case "must-understand": "only a cache that knows the rules for this status may store it"
        case "proxy-revalidate": "once stale, a shared cache may not use it unchecked"
        case "no-transform": "proxies may not alter the content"
        case "immutable": "it will not change while fresh, so a reload need not check it"
        case "only-if-cached": "the client wants a stored copy or a 504, and no trip to the server"
        case "max-stale" where directive.value == nil: "the client accepts a stale copy"
        case "max-stale": timed { "the client accepts a stale copy, by up to \($0)" }
        case "min-fresh": timed { "the client wants a copy that stays fresh for another \($0)" }
        case "stale-while-revalidate": timed { "a stale copy may serve for \($0) while it is checked" }
        case "stale-if-error": timed { "a stale copy may serve for \($0) if the server fails" }
        default: "this is not a standard directive, and a cache that does not know it ignores it"
        }
    }
}
