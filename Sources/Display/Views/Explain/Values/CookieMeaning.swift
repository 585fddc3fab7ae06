import Screen

/// A cookie's fate in words: a line for the header pane, and sentences for an explanation.
extension BrowserCookie {
    var line: Line {
        let start = Line("  · ", .dim).hanging(6)
        if let refusal { return start.adding("a browser refuses it", .warning).adding(", because " + refusal) }
        let life = secondsLeft.map { $0 > 0 ? "kept for \(HeaderNotes.span(Double($0)))" : "deleted" }
        var facts = [life ?? "kept for the browser session"]
        facts.append(domain.map { "for \($0) and its subdomains" } ?? "this host only")
        if let path { facts.append("under \(path)") }
        if isSecure { facts.append("HTTPS only") }
        if isHTTPOnly { facts.append("hidden from scripts") }
        if let sameSite { facts.append("SameSite \(sameSite)") }
        if isPartitioned { facts.append("partitioned") }
        return start.adding(facts.joined(separator: ", "))
    }

    var sentences: [String] {
        if let refusal { return ["A browser refuses this cookie, because \(refusal)."] }
        if let secondsLeft, secondsLeft <= 0 { return ["It is deleted at once."] + remarks }
        let hosts = domain.map { "\($0) and its subdomains" } ?? "this host only"
        var sentences = [
            lifeSentence,
            "It goes back to \(hosts), for paths under \(path ?? "the folder of the URL that set it").",
            isSecure ? "It is sent only over HTTPS." : "Without Secure, it is sent over plain HTTP too.",
            isHTTPOnly ? "Scripts cannot read it." : "Without HttpOnly, scripts can read it.", siteSentence,
        ]
        if isPartitioned { sentences.append("Each top-level site that embeds this one gets a separate copy of it.") }
        return remarks + sentences
    }

    private var lifeSentence: String {
        guard let secondsLeft else { return "It is kept until the browser session ends." }
        // What is left until a date is seldom a round number.
        let isRound = secondsLeft < 120 || secondsLeft.isMultiple(of: 60)
        let span = isRound ? FieldMeaning.span(secondsLeft) : "about " + HeaderNotes.span(Double(secondsLeft))
        return "It is kept for \(span)."
    }

    private var siteSentence: String {
        switch sameSite {
        case "Strict": "Requests that start on another site never carry it."
        case "Lax": "Of the requests that start on another site, only top-level navigations such as links carry it."
        case "None": "Requests that start on other sites carry it too, unless third-party cookies are blocked."
        default: "Without SameSite, Chromium treats it as Lax; not every browser does."
        }
    }
}
