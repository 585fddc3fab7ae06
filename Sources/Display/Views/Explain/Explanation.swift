import Model
import Screen

/// What `i` and `pinhole explain` say: a glossary entry, and what the value at hand means.
package enum Explanation {
    /// For a term, a status or a whole header line, as typed. Nil if the glossary has nothing on it.
    package static func lines(for text: String) -> [Line]? {
        let text = text.trimmed
        let matches = Glossary.builtIn.matches(text)
        // Whoever asks about a cookie or a certificate seldom means the TLS field of that name.
        let ordered = matches.filter { $0.topic != "tls" } + matches.filter { $0.topic == "tls" }
        if !ordered.isEmpty { return paragraphs(ordered.map { lines($0) }) }
        if let colon = text.dropFirst().firstIndex(of: ":"),
            let entry = Glossary.builtIn.entry(String(text[..<colon]), in: "headers")
        {
            let value = String(text[colon...].dropFirst()).trimmed
            return lines(entry, here: FieldMeaning.sentences(name: entry.title, value: value))
        }
        let code = text.prefix { $0 != " " }
        return code.count == 3 ? Int(code).flatMap { status($0) } : nil
    }

    /// For a line of a pane that shows `exchange`.
    package static func lines(for line: Line, in exchange: Exchange, on connection: Connection) -> [Line]? {
        guard let term = line.term else { return nil }
        if let code = Int(term) { return status(code, in: exchange, on: connection) }
        let isAboutCORS = term == "CORS" || term == "Origin" || term.hasPrefix("Access-Control-")
        let verdict = isAboutCORS ? CORSVerdict(exchange, on: connection)?.sentences ?? [] : []
        let sections = [exchange.request, exchange.response].flatMap { [$0?.head.fields, $0?.trailers] }
        let fields = (sections.compactMap { $0 } + exchange.interim.map(\.fields)).flatMap(\.pairs)
        let named = fields.filter { $0.name.lowercased() == term.lowercased() }
        guard !named.isEmpty else { return Glossary.builtIn[term].map { lines($0, here: verdict) } }
        let field = named.first { $0.value == line.value } ?? named.first { line.text.contains(": " + $0.value) }
        let setting = FieldSetting(exchange, on: connection)
        let meaning = field.map { FieldMeaning.sentences(name: $0.name, value: $0.value, in: setting) } ?? []
        let entry = field == nil ? Glossary.builtIn[term] : nil
        return (entry ?? Glossary.builtIn[Self.term(forField: term)]).map { lines($0, here: meaning + verdict) }
    }

    /// For a whole row: its method, its status, and what went wrong.
    package static func lines(for exchange: Exchange, on connection: Connection) -> [Line] {
        var parts: [[Line]] = []
        if let request = exchange.request, let entry = Glossary.builtIn[term(forMethod: request.head.methodText)] {
            parts.append(lines(entry))
        }
        if let code = exchange.response?.head.status, let answer = status(code, in: exchange, on: connection) {
            parts.append(answer)
        }
        var troubles = exchange.problems.map(\.code.rawValue)
        if let alert = connection.tls?.alert { troubles.append(alert.name) }
        parts += troubles.compactMap { Glossary.builtIn[$0] }.map { lines($0) }
        return paragraphs(parts)
    }

    package static func term(forField name: String) -> String {
        Glossary.builtIn.entry(name, in: "headers")?.title ?? "header field"
    }

    package static func term(forMethod name: String) -> String {
        Glossary.builtIn.entry(name, in: "methods")?.title ?? "method"
    }

    package static func term(forBodyOf message: Message?) -> String {
        let type = message?.head.mediaType ?? ""
        if type == "application/x-www-form-urlencoded" { return "form" }
        return type.hasPrefix("multipart/") ? "multipart" : "body"
    }

    package static func term(forStatus code: Int) -> String {
        (100..<600).contains(code) ? String(code) : "status code"
    }

    private static func status(_ code: Int, in exchange: Exchange, on connection: Connection) -> [Line]? {
        guard exchange.response?.head.status == code else { return status(code) }
        let hasOrigin = exchange.request?.head.fields["origin"] != nil
        let verdict = hasOrigin ? CORSVerdict(exchange, on: connection)?.sentences ?? [] : []
        return status(code, here: StatusCause.sentences(exchange) + verdict)
    }

    private static func status(_ code: Int, here: [String] = []) -> [Line]? {
        guard (100..<600).contains(code) else { return nil }
        if let entry = Glossary.builtIn.entry(String(code), in: "statuses") { return lines(entry, here: here) }
        let kind = ["an interim response", "a success", "a redirection", "a client error", "a server error"]
        let text =
            "\(code) is not a registered status, so its exact meaning is the server's own. Its first digit makes it "
            + "\(kind[code / 100 - 1]), and a client that does not know it treats it as \(code / 100 * 100)."
        let entry = Glossary.Entry(
            topic: "statuses", title: "\(code)", aliases: [], reference: "RFC 9110, 15", text: text)
        return lines(entry, here: here)
    }

    private static func lines(_ entry: Glossary.Entry, here: [String] = []) -> [Line] {
        let phrase = entry.topic == "statuses" ? entry.aliases.prefix(1) : []
        let title = Line(([entry.title] + phrase).joined(separator: " "), .heading)
        return [title.adding("  " + entry.reference, .dim).hanging(2), Line(entry.text)]
            + here.map { Line("  · ", .label).adding($0).hanging(4) }
    }

    private static func paragraphs(_ parts: [[Line]]) -> [Line] { Array(parts.joined(separator: [Line()])) }
}
