import HTTP
import Model

/// The steps of the Fetch standard's "CORS check" and "CORS-preflight fetch", for one credentials mode.
struct CORSChecks {
    struct Check: Equatable {
        let passes: Bool
        /// The response header that decides it; nil for the status.
        let header: String?
        /// A clause that can follow "because".
        let reason: String
    }

    static let allowOrigin = "Access-Control-Allow-Origin"
    static let allowCredentials = "Access-Control-Allow-Credentials"
    static let allowMethods = "Access-Control-Allow-Methods"
    static let allowHeaders = "Access-Control-Allow-Headers"
    static let safelistedMethods = ["GET", "HEAD", "POST"]

    let origin: String
    let request: Head
    let response: Head
    let hasCredentials: Bool

    /// The first that fails is the one to mend first.
    var all: [Check] {
        let sharing = [originCheck] + (hasCredentials ? [credentialsCheck] : [])
        guard let method = request.preflightedMethod else { return sharing }
        return [statusCheck] + sharing + [check(method: method)] + headerChecks
    }

    private var statusCheck: Check {
        let status = response.status
        let reason =
            switch status {
            case 200...299: "the preflight's status is 2xx"
            case _ where Head.redirectStatuses.contains(status):
                "a preflight's status must be 2xx, and its redirect is never followed"
            case 401, 403: "a preflight's status must be 2xx, though it never carries credentials"
            default: "a preflight's status must be 2xx, not \(status)"
            }
        return Check(passes: (200...299).contains(status), header: nil, reason: reason)
    }

    private var originCheck: Check {
        let name = Self.allowOrigin
        let values = response.fields.values(named: name)
        guard let value = values.first else { return failed(name, "is missing") }
        guard values.count == 1 else { return failed(name, "is sent \(values.count) times, and only one may be") }
        if value == "*" {
            return hasCredentials ? failed(name, "is *, which does not cover them") : passed(name, "is *")
        }
        if value == origin { return passed(name, "names \(origin.excerpt)") }
        return failed(name, AllowedOrigin.fault(in: value) ?? "names \(value.excerpt), not \(origin.excerpt)")
    }

    private var credentialsCheck: Check {
        let name = Self.allowCredentials
        let values = response.fields.values(named: name)
        if values == ["true"] { return passed(name, "is true") }
        return failed(name, values.isEmpty ? "is missing" : "is not exactly one true, in lower case")
    }

    private func check(method: String) -> Check {
        let name = Self.allowMethods
        guard let methods = allowed(by: name) else { return failed(name, "is not a list of methods with commas") }
        if methods.contains(method) { return passed(name, "lists \(method.excerpt)") }
        if Self.safelistedMethods.contains(method) { return passed(name, "need not list \(method)") }
        if methods.contains("*") { return wildcard(name) }
        if let near = methods.first(where: { $0.lowercased() == method.lowercased() }) {
            return failed(name, "lists \(near.excerpt), not \(method.excerpt), and letter case counts")
        }
        return failed(name, response.fields.values(named: name).isEmpty ? "is missing" : "lacks \(method.excerpt)")
    }

    /// The browser asks only about headers that are not safelisted, so each one that it names needs leave.
    private var headerChecks: [Check] {
        let name = Self.allowHeaders
        guard let list = allowed(by: name) else { return [failed(name, "is not a list of names with commas")] }
        let listed = Set(list.map { $0.lowercased() })
        let asked = request.fields.list("access-control-request-headers").filter { !$0.isEmpty }
        guard !asked.isEmpty else { return [] }
        let unlisted = asked.filter { !listed.contains($0) }
        if unlisted.isEmpty { return [passed(name, "lists \(asked.joined(separator: ", ").excerpt)")] }
        guard listed.contains("*") else { return [failed(name, "lacks \(unlisted.joined(separator: ", ").excerpt)")] }
        guard unlisted.contains("authorization") else { return [wildcard(name)] }
        let exception = hasCredentials ? "" : " (Chromium still lets it pass without credentials)"
        return [failed(name, "lacks authorization, which * never covers" + exception)]
    }

    /// Nil if an item is not a token, which fails the preflight even if nobody asked for that item.
    private func allowed(by name: String) -> [String]? {
        let items = response.fields.values(named: name).flatMap { $0.items(separator: ",") }
        return items.allSatisfy(\.isToken) ? items : nil
    }

    private func wildcard(_ name: String) -> Check {
        hasCredentials ? failed(name, "has *, which is then no wildcard") : passed(name, "has *")
    }

    private func passed(_ header: String, _ predicate: String) -> Check {
        Check(passes: true, header: header, reason: "\(header) \(predicate)")
    }

    private func failed(_ header: String, _ predicate: String) -> Check {
        Check(passes: false, header: header, reason: "\(header) \(predicate)")
    }
}

extension Head {
    /// The method that this request asks leave for, if it is a preflight.
    var preflightedMethod: String? {
        hasMethod("OPTIONS") && fields["origin"] != nil ? fields["access-control-request-method"] : nil
    }
}

extension String {
    /// RFC 9110, 5.6.2.
    var isToken: Bool { !isEmpty && utf8.allSatisfy(\.isToken) }

    /// Short enough to quote in a sentence.
    var excerpt: String { shortened(to: 80) }
}
