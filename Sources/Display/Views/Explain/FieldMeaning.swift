import Model

/// What one header's value says, in sentences. A value that is not understood gets none, never a guess.
enum FieldMeaning {
    /// `name=value` with the name in lower case and the value out of its quotes.
    struct Directive {
        /// The name as it was sent.
        let spelling: String
        let value: String?

        var name: String { spelling.lowercased() }

        /// The items between the semicolons of `text`.
        static func all(in text: String) -> [Directive] {
            text.withView { text in
                let parameters = HeaderParameters(text)
                let filled = parameters.filter { !$0.name.isEmpty || $0.value != nil }
                return filled.map { Directive(spelling: text[$0.name].string, value: parameters.text(of: $0)) }
            }
        }

        /// Nil unless `text` is one item.
        static func only(in text: String) -> Directive? {
            let directives = all(in: text)
            return directives.count == 1 ? directives[0] : nil
        }

        var span: String? { value.flatMap(FieldMeaning.span) }
    }

    static func sentences(name: String, value: String) -> [String] {
        guard !value.isEmpty, value.utf8.count <= HeaderNotes.longestValue else { return [] }
        let list = Array(value.items(separator: ",").prefix(HeaderNotes.mostItems))
        let parameters = Array(Directive.all(in: value).prefix(HeaderNotes.mostItems))
        let names = list.joined(separator: ", ")
        switch name.lowercased() {
        case "cache-control":
            return list.compactMap { item in Directive.only(in: item).flatMap(caching).map { "\(item): \($0)." } }
        case "range": return Directive.only(in: value).map(range) ?? []
        case "content-range": return contentRange(value.lowercased())
        case "content-type": return contentType(parameters)
        case "set-cookie": return cookie(parameters.dropFirst())
        case "authorization", "proxy-authorization": return credentials(value)
        case "accept", "accept-encoding", "accept-language", "accept-charset": return preferences(list)
        case "strict-transport-security": return strictTransport(parameters)
        case "content-encoding": return ["To read the body, undo \(list.reversed().joined(separator: ", then "))."]
        case "etag":
            return [
                value.hasPrefix("W/")
                    ? "A weak tag: copies that share it are equivalent, though their bytes may differ."
                    : "A strong tag: copies that share it are the same byte for byte."
            ]
        case "vary":
            return [
                list.contains("*")
                    ? "A cache can never reuse this response without asking the server."
                    : "A cache may reuse this response only for requests with the same \(names)."
            ]
        case "age": return span(value).map { ["The server made or confirmed this response about \($0) earlier."] } ?? []
        case "retry-after": return span(value).map { ["The client should wait \($0) before it asks again."] } ?? []
        case "access-control-allow-origin": return [AllowedOrigin.meaning(of: value)]
        case "access-control-allow-credentials":
            return [
                value == "true"
                    ? "The named origin may read the response even when the request carried cookies."
                    : "Only true, in lower case, has any effect."
            ]
        case "access-control-allow-methods": return ["The request that follows the preflight may use: \(names)"]
        case "access-control-allow-headers": return ["The request that follows the preflight may carry: \(names)"]
        case "access-control-expose-headers": return ["Scripts may read these headers too: \(names)"]
        case "access-control-max-age":
            return span(value).map { ["The browser may skip the preflight for up to \($0)."] } ?? []
        default: return []
        }
    }

    /// Exact, in the largest unit that divides it.
    private static func span(_ text: String) -> String? {
        guard let seconds = Int(text), seconds >= 0 else { return nil }
        let units: [(size: Int, name: String)] = [(86400, "day"), (3600, "hour"), (60, "minute")]
        let unit = units.first { seconds > 0 && seconds % $0.size == 0 } ?? (size: 1, name: "second")
        return Quantity.count(seconds / unit.size, unit.name)
    }

    /// RFC 9111, 5.2; RFC 5861; RFC 8246.
    private static func caching(_ directive: Directive) -> String? {
        switch directive.name {
        case "max-age":
            directive.value == "0"
                ? "a stored copy is too old at once, so the server is to be asked again"
                : directive.span.map { "a stored copy may be used without asking until it is \($0) old" }
        case "s-maxage": directive.span.map { "shared caches, such as a CDN, keep it fresh for \($0) instead" }
        case "no-cache" where directive.value != nil: "these headers may not be reused without asking the server"
        case "private" where directive.value != nil: "a shared cache may not store these headers"
        case "no-cache": "a copy may be stored, but must be checked with the server before each use"
        case "no-store": "no cache may keep a copy"
        case "private": "the user's own cache may store it, and a shared cache may not"
        case "public": "any cache may store it, even if the request carried Authorization"
        case "must-revalidate": "once stale it may not be used unchecked, even if the server is out of reach"
        case "proxy-revalidate": "once stale, a shared cache may not use it unchecked"
        case "no-transform": "proxies may not alter the content"
        case "immutable": "it will not change while fresh, so a reload need not check it"
        case "only-if-cached": "the client wants a stored copy or a 504, and no trip to the server"
        case "max-stale": "the client accepts a stale copy" + (directive.span.map { ", by up to \($0)" } ?? "")
        case "min-fresh": directive.span.map { "the client wants a copy that stays fresh for another \($0)" }
        case "stale-while-revalidate": directive.span.map { "a stale copy may serve for \($0) while it is checked" }
        case "stale-if-error": directive.span.map { "a stale copy may serve for \($0) if the server fails" }
        default: nil
        }
    }

    /// RFC 9110, 14.1.2.
    private static func range(_ ranges: Directive) -> [String] {
        guard ranges.name == "bytes" else { return [] }
        return (ranges.value ?? "").items(separator: ",").prefix(HeaderNotes.mostItems).compactMap { item in
            if item.hasPrefix("-"), let count = Int(item.dropFirst()), count >= 0 {
                return "The client asks for the last \(Quantity.count(count, "byte"))."
            }
            if item.hasSuffix("-"), let first = UInt(item.dropLast()) {
                return "The client asks for everything from byte \(first) on, counting from 0."
            }
            return bytes(item).map { "The client asks for \($0)." }
        }
    }

    /// RFC 9110, 14.4.
    private static func contentRange(_ value: String) -> [String] {
        let parts = value.dropFirst(6).items(separator: "/")
        guard value.hasPrefix("bytes "), parts.count == 2 else { return [] }
        let whole = UInt(parts[1]).map { "the whole has \($0) bytes" } ?? "the size of the whole is unknown"
        if parts[0] == "*" { return ["No range that was asked for can be served; \(whole)."] }
        return bytes(parts[0]).map { ["The body holds \($0); \(whole)."] } ?? []
    }

    private static func bytes(_ range: String) -> String? {
        let ends = range.split(separator: "-", omittingEmptySubsequences: false).map { Int($0) }
        guard ends.count == 2, let first = ends[0], let last = ends[1], first <= last, last < .max else { return nil }
        return "\(Quantity.count(last - first + 1, "byte")), from \(first) to \(last) inclusive, counting from 0"
    }

    private static let mediaTypes = [
        "application/x-www-form-urlencoded": "name=value pairs joined by &, in percent-encoding, which is not Base64",
        "multipart/form-data": "a form with a part for each field or file, each with headers of its own",
        "multipart/byteranges": "several ranges, each in a part with its own Content-Range",
        "application/octet-stream": "bytes of no stated kind, which a browser offers to save",
        "text/event-stream": "a series of events that the server sends as they happen",
        "application/grpc": "gRPC messages, each after a flag and its length",
        "application/json": "JSON, which is UTF-8 text", "text/html": "an HTML page", "text/plain": "plain text",
    ]

    private static func contentType(_ parameters: [Directive]) -> [String] {
        var sentences: [String] = []
        if let kind = kind(ofMediaType: parameters.first?.name ?? "") { sentences.append("The body is \(kind).") }
        for parameter in parameters.dropFirst() {
            guard let value = parameter.value else { continue }
            if parameter.name == "charset" { sentences.append("Its bytes are to be read as text in \(value).") }
            if parameter.name == "boundary" { sentences.append("Each part starts after the line --\(value)") }
        }
        return sentences
    }

    private static func kind(ofMediaType type: String) -> String? {
        if let known = mediaTypes[type] { return known }
        if type.hasSuffix("+json") { return "JSON" }
        return type.hasSuffix("+xml") ? "XML" : nil
    }

    /// RFC 6265, 4.1.2.
    private static func cookie(_ attributes: ArraySlice<Directive>) -> [String] {
        func last(_ name: String) -> Directive? { attributes.last { $0.name == name } }
        let life =
            if let age = last("max-age"), let seconds = age.value.flatMap({ Int($0) }) {
                seconds > 0 ? "It is kept for \(age.span ?? "")." : "It is deleted at once."
            } else {
                last("expires")?.value.map { "It is kept until \($0)." } ?? "It is kept until the browser session ends."
            }
        let sites = [
            "strict": "Requests that start on another site never carry it.",
            "lax": "Of the requests that start on another site, only top-level navigations such as links carry it.",
            "none": "Requests that start on other sites carry it too; browsers require Secure for that.",
        ]
        let hosts = last("domain")?.value.flatMap { $0.isEmpty ? nil : "\($0) and its subdomains" } ?? "this host only"
        return [
            life, "It goes back to \(hosts)\(last("path")?.value.map { ", for paths under \($0)" } ?? "").",
            last("secure") == nil ? "Without Secure, it is sent over plain HTTP too." : "It is sent only over HTTPS.",
            last("httponly") == nil ? "Without HttpOnly, scripts can read it." : "Scripts cannot read it.",
            last("samesite")?.value.flatMap { sites[$0.lowercased()] },
        ].compactMap { $0 }
    }

    private static func credentials(_ value: String) -> [String] {
        let words = value.split(separator: " ")
        switch words.first?.lowercased() {
        case "basic": return ["This is user:password in Base64. Base64 is not encryption: decoding it takes no key."]
        case "digest": return ["This holds a hash of the password and the server's nonce, not the password itself."]
        case "bearer":
            let isJWT = words.last.map { $0.hasPrefix("ey") && $0.count { $0 == "." } == 2 } == true
            let warning = "Whoever holds this token can use it."
            guard isJWT else { return [warning] }
            return [
                warning, "It is a JWT, whose claims are in Base64. Base64 is not encryption: anyone can read them.",
            ]
        default: return []
        }
    }

    /// RFC 9110, 12.4.2.
    private static func preferences(_ list: [String]) -> [String] {
        let weighted = Dictionary(grouping: list.map(Directive.all)) { parts in
            let weight = parts.dropFirst().first { $0.name == "q" }?.value.flatMap { Double($0) }
            return weight.flatMap { (0...1).contains($0) ? $0 : nil } ?? 1
        }
        return weighted.sorted { $0.key > $1.key }.enumerated().map { place, group in
            let names = group.value.compactMap(\.first?.spelling).map { ["*", "*/*"].contains($0) ? "anything" : $0 }
            let choice = place == 0 ? "First choice" : "Failing that"
            let rank = group.key == 0 ? "Refused" : choice
            return "\(rank): \(names.joined(separator: " or "))."
        }
    }

    /// RFC 6797, 6.1.
    private static func strictTransport(_ directives: [Directive]) -> [String] {
        guard let age = directives.first(where: { $0.name == "max-age" }), let span = age.span else {
            return ["Without a valid max-age, browsers ignore this header."]
        }
        guard age.value != "0" else { return ["The browser is to forget that this host requires HTTPS."] }
        let hosts =
            directives.contains { $0.name == "includesubdomains" } ? "this host and its subdomains" : "this host"
        let rule = "For \(span), the browser reaches \(hosts) only over HTTPS, with no way past a certificate error."
        guard directives.contains(where: { $0.name == "preload" }) else { return [rule] }
        return [rule, "The site agrees to be on browsers' built-in list."]
    }
}
