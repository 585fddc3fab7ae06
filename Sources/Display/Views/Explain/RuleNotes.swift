import HTTP
import Model
import Screen

/// Notes on a message that breaks a rule or invites trouble. They rest only on what was captured: a header counts as
/// missing only from a head that was seen whole, and framing is not judged in HAR, which does not record it.
package struct RuleNotes {
    package struct Note: Equatable {
        package let text: String
        package let reference: String
        /// The glossary's term for it.
        package let term: String

        init(_ text: String, _ reference: String, term: String) {
            self.text = text
            self.reference = reference
            self.term = term
        }

        init(_ mistake: WireMistake) { self.init(mistake.text, mistake.reference, term: mistake.subject) }

        var line: Line {
            Line("note: ", .warning).adding(text).adding(" (\(reference))", .dim).hanging(2).explained(by: term)
        }
    }

    private let side: Side
    private let message: Message
    private let exchange: Exchange
    private let connection: Connection
    private let url: String

    package static func notes(on side: Side, _ exchange: Exchange, _ connection: Connection) -> [Note] {
        let mistakes = MistakeFinder(side, of: exchange, on: connection).mistakes.map(Note.init)
        guard let message = exchange[side] else { return mistakes }
        let rules = RuleNotes(
            side: side, message: message, exchange: exchange, connection: connection,
            url: exchange.url(on: connection) ?? "")
        return mistakes + (side == .client ? rules.credentials : rules.required + rules.cookies)
    }

    private var head: Head { message.head }
    private var isFromWire: Bool { connection.client != nil }
    private var isHeadWhole: Bool {
        isFromWire ? exchange.hasWholeHead(from: side) : !head.fields.isEmpty
    }

    private var required: [Note] {
        func needs(_ name: String, _ consequence: String, _ section: String) -> [Note] {
            guard isHeadWhole, head.fields.values(named: name).isEmpty else { return [] }
            return [Note("\(head.status) without \(name): \(consequence)", "RFC 9110, \(section)", term: name)]
        }
        switch head.status {
        case 206 where head.mediaType != "multipart/byteranges":
            return needs("Content-Range", "the client cannot tell which bytes these are", "15.3.7")
        case _ where Head.redirectStatuses.contains(head.status):
            return needs("Location", "the client has nowhere to go", "15.4.\(head.status - 299)")
        case 401: return needs("WWW-Authenticate", "no challenge says how to authenticate", "15.5.2")
        case 405: return needs("Allow", "the client is not told which methods work", "15.5.6")
        case 407: return needs("Proxy-Authenticate", "no challenge says how to authenticate", "15.5.8")
        default: return []
        }
    }

    private func part(ofURL range: KeyPath<URLParts, Range<Int>?>) -> String? {
        url.withView { url in URLParts(url)[keyPath: range].map { url[$0].string } }
    }

    /// It never leaves the machine. Through a proxy, only the URL tells where it goes.
    private var isLocal: Bool {
        if part(ofURL: \.host)?.lowercased().namesLoopback == true { return true }
        let isProxied =
            connection.tunnelTarget != nil || connection.upstream != nil
            || exchange.request?.head.targetText.first?.isLetter == true
        return !isProxied && connection.server?.address.isLoopback == true
    }

    private var isCleartext: Bool {
        connection.tls == nil && (isFromWire || ["http:", "ws:"].contains(where: url.lowercased().hasPrefix))
    }

    private static let passwordNames: Set = ["password", "passwd", "pwd", "client_secret"]
    private static let tokenNames: Set = ["access_token", "refresh_token", "api_key", "apikey"]

    private static func secret(in form: some StringProtocol, among names: Set<String>) -> String? {
        String(form).withView { form in
            let filled = FormFields(form).lazy.filter { $0.value?.isEmpty == false }
            return filled.map { form[$0.name].trimmed.string.lowercased() }.first(where: names.contains)
        }
    }

    private var credentials: [Note] {
        var notes: [Note] = []
        let hops = [("Authorization", isLocal), ("Proxy-Authorization", connection.server?.address.isLoopback == true)]
        for (name, isLocal) in hops where isCleartext && !isLocal {
            let scheme = head.fields.values(named: name).first?.prefix { $0 != " " } ?? ""
            if let reference = ["basic": "RFC 7617, 4", "bearer": "RFC 6750, 5.3"][scheme.lowercased()] {
                let text = "\(scheme) credentials over cleartext: anyone on the path can read and reuse them"
                notes.append(Note(text, reference, term: name))
            }
        }
        if isCleartext, !isLocal, let form = message.formStart,
            let name = Self.secret(in: form.withView(\.fieldText), among: Self.passwordNames)
        {
            let text = "the form sends \(name) over cleartext, for anyone on the path to read"
            notes.append(Note(text, "RFC 9110, 4.2.2", term: "TLS"))
        }
        if part(ofURL: \.userInfo) != nil {
            let text = "credentials in the URL, before the @: URLs end up in logs"
            notes.append(Note(text, "RFC 9110, 4.2.4", term: "request target"))
        }
        let query = part(ofURL: \.query) ?? ""
        if let name = Self.secret(in: query, among: Self.passwordNames.union(Self.tokenNames)) {
            notes.append(Note("\(name) in the URL: URLs end up in logs and histories", "RFC 9110, 17.9", term: "query"))
        }
        return notes
    }

    private var cookies: [Note] {
        guard !(isCleartext && isLocal) else { return [] }
        let names = head.fields.values(named: "set-cookie").compactMap { value -> Substring? in
            let attributes = HeaderNotes.pairs(inCookie: value).dropFirst()
            let isDeleted = HeaderNotes(captured: exchange.started).deletes(cookie: value)
            let isSecure = attributes.contains { $0.name.lowercased() == "secure" }
            let isRefused = BrowserCookie(value, in: FieldSetting(exchange, on: connection)).refusal != nil
            if isDeleted || isSecure || isRefused { return nil }
            return value.prefix { $0 != "=" }.prefix(40)
        }
        guard let first = names.first else { return [] }
        let subject = names.count == 1 ? "cookie \(first) lacks" : "cookie \(first) and \(names.count - 1) more lack"
        return [Note("\(subject) Secure, and so may travel over cleartext", "RFC 6265, 4.1.2.5", term: "Set-Cookie")]
    }
}

extension Message {
    /// The first bytes of a URL-encoded form; nil for any other body.
    var formStart: [UInt8]? {
        guard head.mediaType == "application/x-www-form-urlencoded" else { return nil }
        return Content(of: self).bytes(limit: 4096).bytes
    }
}
