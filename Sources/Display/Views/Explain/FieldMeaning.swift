import Model

/// What one header's value says, in sentences. A value that breaks its rules is told why, and what follows.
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

        var seconds: Int? { value.flatMap(FieldMeaning.seconds) }
    }

    static func sentences(name: String, value: String, in setting: FieldSetting = FieldSetting(time: .now)) -> [String]
    {
        guard !value.isEmpty else { return [] }
        if name.lowercased() == "set-cookie" { return BrowserCookie(value, in: setting).sentences }
        guard value.utf8.count <= HeaderNotes.longestValue else { return [] }
        let list = Array(value.items(separator: ",").prefix(HeaderNotes.mostItems))
        switch name.lowercased() {
        case "cache-control": return CacheMeaning.sentences(list)
        case "range": return RangeMeaning.request(value)
        case "content-range": return RangeMeaning.response(value)
        case "content-type": return contentType(Array(Directive.all(in: value).prefix(HeaderNotes.mostItems)))
        case "authorization", "proxy-authorization": return credentials(value)
        case "accept", "accept-encoding", "accept-language", "accept-charset": return preferences(list)
        case "strict-transport-security": return StrictTransport.sentences(value, in: setting)
        case "content-encoding": return ["To read the body, undo \(list.reversed().joined(separator: ", then "))."]
        case "etag": return EntityTag.sentences(value)
        case "if-none-match": return EntityTag.faults(inCondition: value, isStrong: false)
        case "if-range" where HeaderDate.seconds(value) != nil: return []
        case "if-match", "if-range": return EntityTag.faults(inCondition: value, isStrong: true)
        case "expires": return HeaderDate.faults(in: value, consequence: "a cache must take it as already past")
        case "date", "last-modified": return HeaderDate.faults(in: value, consequence: "a cache cannot rely on it")
        case "if-modified-since", "if-unmodified-since":
            return HeaderDate.faults(in: value, consequence: "the server must ignore the condition")
        case "vary":
            return [
                list.contains("*")
                    ? "A cache can never reuse this response without asking the server."
                    : "A cache may reuse this response only for requests with the same \(list.joined(separator: ", "))."
            ]
        case "age":
            guard let age = list.first.flatMap(seconds) else {
                return ["This is not a whole number of seconds, so a cache should ignore it."]
            }
            return ["The server made or confirmed this response about \(span(age)) earlier."]
        case "retry-after":
            if let wait = seconds(value) { return ["The client should wait \(span(wait)) before it asks again."] }
            return HeaderDate.seconds(value) == nil ? ["This is neither a whole number of seconds nor a date."] : []
        case "access-control-allow-origin": return [AllowedOrigin.meaning(of: value)]
        case "access-control-allow-credentials": return [CORSMeaning.credentials(value)]
        case "access-control-allow-methods": return CORSMeaning.methods(list)
        case "access-control-allow-headers": return CORSMeaning.headers(list)
        case "access-control-expose-headers": return CORSMeaning.exposed(list)
        case "access-control-max-age": return [CORSMeaning.maxAge(value)]
        default: return []
        }
    }

    /// Digits alone. A number too large to hold counts as 2^31, as it does for a cache.
    static func seconds(_ text: String) -> Int? { text.isDigits ? Int(text) ?? 1 << 31 : nil }

    /// Exact, in the largest unit that divides it.
    static func span(_ seconds: Int) -> String {
        let units: [(size: Int, name: String)] = [(86400, "day"), (3600, "hour"), (60, "minute")]
        let unit = units.first { seconds > 0 && seconds % $0.size == 0 } ?? (size: 1, name: "second")
        return Quantity.count(seconds / unit.size, unit.name)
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
}
