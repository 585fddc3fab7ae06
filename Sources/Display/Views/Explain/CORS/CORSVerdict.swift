import Model
import Screen

/// Whether a browser lets a page read a response or, for a preflight, send the request that it announces.
/// The wire shows a request's credentials mode only when it has a cookie, so otherwise both modes are judged.
package struct CORSVerdict {
    package enum Outcome: Equatable {
        case allowed, allowedWithoutCredentials, blocked
        /// A 304 lacks a header that the stored response may have.
        case undecided
        /// The request crosses origins, in a way that CORS does not govern.
        case exempt
        /// Nothing shows that the request crosses origins.
        case notCrossOrigin
    }

    package private(set) var outcome: Outcome
    /// The response header that decides; nil if none does.
    package private(set) var header: String?
    private var summary: String
    private var details: [String] = []

    /// Nil unless both heads were seen whole.
    package init?(_ exchange: Exchange, on connection: Connection) {
        guard let request = exchange.request?.head, let response = exchange.response else { return nil }
        guard exchange.hasWholeHead(from: .server) else { return nil }
        guard !response.head.fields.isEmpty || connection.client != nil else { return nil }
        // A 407 is the proxy's, and the page never sees it.
        guard response.head.status != 0, response.head.status != 407 else { return nil }
        let server = exchange.url(on: connection).flatMap { AbsoluteURL($0) }?.origin
        if let exemption = Self.exemption(of: request, to: server) {
            self = exemption
        } else {
            self.init(judging: response.head, to: request)
        }
    }

    /// For the response's header pane. Nil where CORS is beside the point.
    package var line: Line? {
        let role: Role
        switch outcome {
        case .notCrossOrigin: return nil
        case .allowed, .allowedWithoutCredentials: role = .good
        case .blocked: role = .bad
        case .undecided, .exempt: role = .dim
        }
        return Line("CORS: ", role).adding(summary).hanging(2).explained(by: "CORS")
    }

    /// The verdict in a sentence, then what follows from it.
    var sentences: [String] { ["CORS: \(summary)."] + details }

    private init(_ outcome: Outcome, _ summary: String) {
        self.outcome = outcome
        self.summary = summary
    }

    private static func exemption(of request: Head, to server: Origin?) -> CORSVerdict? {
        let fields = request.fields
        let site = fields["sec-fetch-site"]
        guard let origin = fields["origin"] else {
            return CORSVerdict(.notCrossOrigin, "does not apply, because the request has no Origin")
        }
        // The browser's own word counts first, since a reverse proxy may have changed the scheme and the host.
        let isOwn = site.map { $0 == "same-origin" } ?? (server != nil && AbsoluteURL(origin)?.origin == server)
        if isOwn { return CORSVerdict(.notCrossOrigin, "does not apply, because the page has the same origin") }
        if site == "none" { return CORSVerdict(.notCrossOrigin, "does not apply, because no page made the request") }

        // Over cleartext, browsers send no Sec-Fetch headers.
        let mode = fields["sec-fetch-mode"] ?? (fields["upgrade-insecure-requests"] == nil ? "cors" : "navigate")
        if mode == "websocket" || fields["sec-websocket-version"] != nil {
            return CORSVerdict(.exempt, "does not apply to a WebSocket, so the server itself must check Origin")
        }
        switch mode {
        case "navigate": return CORSVerdict(.exempt, "does not apply to a navigation, such as a form being sent")
        case "no-cors": return CORSVerdict(.exempt, "does not apply in no-cors mode: no header lets a script read this")
        default: return nil
        }
    }

    private init(judging response: Head, to request: Head) {
        func checks(hasCredentials: Bool) -> [CORSChecks.Check] {
            let origin = request.fields["origin"] ?? ""
            return CORSChecks(origin: origin, request: request, response: response, hasCredentials: hasCredentials).all
        }
        let method = request.preflightedMethod
        let hasCookie = method == nil && request.fields["cookie"] != nil
        let plain = checks(hasCredentials: false)
        let credentialed = checks(hasCredentials: true)
        let subject = method.map { $0.excerpt + " " } ?? ""
        // On a preflight that passes, what it asked about says more than its origin does.
        let grounds = method == nil ? plain : plain.filter { $0.header != nil && $0.header != CORSChecks.allowOrigin }
        let reasons = grounds.map(\.reason).joined(separator: " and ")

        if let failure = plain.first(where: { !$0.passes }) {
            self.init(.blocked, "\(subject)blocked, because \(failure.reason)")
            header = failure.header
            details = plain.filter { !$0.passes && $0 != failure }.map { "Also, \($0.reason)." }
        } else if let failure = credentialed.first(where: { !$0.passes }) {
            if hasCookie {
                self.init(.blocked, "blocked, because the request has cookies and \(failure.reason)")
            } else {
                let limit = "with credentials blocked, because \(failure.reason)"
                self.init(.allowedWithoutCredentials, "\(subject)allowed, because \(reasons); \(limit)")
                details = ["A script asks for credentials, such as cookies, with credentials: 'include'."]
            }
            header = failure.header
        } else {
            self.init(.allowed, "\(subject)allowed, even with credentials, because \(reasons)")
            header = grounds.first?.header
            details = ["\(CORSChecks.allowCredentials) is true, so the request may carry cookies."]
        }
        if method == nil, response.status == 304, outcome != .allowed { deferToStoredResponse(response) }
        details += consequences(of: response, to: request)
    }

    /// A 304 only updates the headers of the stored response, which is the one that is checked.
    private mutating func deferToStoredResponse(_ response: Head) {
        guard let header, response.fields.values(named: header).isEmpty else { return }
        outcome = .undecided
        summary = "the stored response decides, because this 304 does not repeat \(header)"
        details = []
    }

    private func consequences(of response: Head, to request: Head) -> [String] {
        if request.preflightedMethod != nil {
            guard outcome != .blocked else { return ["The browser never sends the request that it announced."] }
            return ["The response to the request itself needs \(CORSChecks.allowOrigin) too."]
        }
        if outcome == .blocked {
            return ["The server did get the request, and may have acted on it. The script sees only a network error."]
        }
        let isRedirect = Head.redirectStatuses.contains(response.status)
        return isRedirect ? ["The response that the redirect leads to is checked too."] : []
    }
}
