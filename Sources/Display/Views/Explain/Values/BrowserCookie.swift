import CPSL
import Model

/// A Set-Cookie as a browser stores it: draft-ietf-httpbis-rfc6265bis, 5.6 and 5.7. Chromium is followed where it
/// departs from that draft, and for Partitioned and `__Http-`, which the draft lacks.
package struct BrowserCookie {
    private static let largestPair = 4096
    private static let largestAttribute = 1024
    private static let longestLife = 400 * 86400
    private static let knownAttributes: Set = [
        "expires", "max-age", "domain", "path", "secure", "httponly", "samesite", "partitioned", "priority",
    ]

    private let text: String
    private let setting: FieldSetting
    private var name = ""
    private var value = ""
    /// By their names in lower case. The last of each counts.
    private var attributes: [String: String] = [:]
    /// What is wrong with the attributes that were dropped.
    private var dropped: [String] = []

    package init(_ text: String, in setting: FieldSetting) {
        self.text = text
        self.setting = setting
        let items = text.withView { text in
            HeaderParameters(cookie: text).map { item in
                (name: text[item.name].string, value: item.value.map { text[$0].string })
            }
        }
        if let pair = items.first {
            // Without an equals sign, it is a value with no name.
            name = pair.value == nil ? "" : pair.name
            value = pair.value ?? pair.name
        }
        for item in items.dropFirst() where !item.name.isEmpty {
            let key = item.name.lowercased()
            if !Self.knownAttributes.contains(key) {
                dropped.append("\(item.name.excerpt) is ignored, because it is not a cookie attribute.")
            } else if (item.value ?? "").utf8.count > Self.largestAttribute {
                dropped.append("\(item.name) is ignored, because it is over \(Self.largestAttribute) bytes long.")
            } else {
                attributes[key] = item.value ?? ""
            }
        }
    }

    package var isSecure: Bool { attributes["secure"] != nil }
    package var isHTTPOnly: Bool { attributes["httponly"] != nil }
    var isPartitioned: Bool { attributes["partitioned"] != nil }

    /// Nil for the default, which is the folder of the request's path.
    package var path: String? { attributes["path"].flatMap { $0.hasPrefix("/") ? $0 : nil } }

    package var sameSite: String? {
        ["Strict", "Lax", "None"].first { $0.lowercased() == attributes["samesite"]?.lowercased() }
    }

    /// The domain whose subdomains get it too. Nil if only the host that set it does.
    package var domain: String? {
        guard let named = namedDomain else { return nil }
        let isOwnHost = named == setting.server?.host || named == "localhost"
        return IPAddress(named) != nil || (isOwnHost && Self.isPublicSuffix(named)) ? nil : named
    }

    /// Nil if it lasts for the browser session. It is deleted if this is not positive.
    package var secondsLeft: Int? { askedLife.map { min($0, Self.longestLife) } }

    /// Why it is not stored, as a clause that can follow "because".
    package var refusal: String? { syntaxFault ?? domainFault ?? prefixFault ?? securityFault }

    /// What the server wrote in vain, in sentences.
    var remarks: [String] {
        var remarks = Array(dropped.prefix(HeaderNotes.mostItems))
        if name.isEmpty { remarks.append("It has no name, so only its value is sent back.") }
        if attributes["max-age"] != nil, maxAge == nil {
            remarks.append("Max-Age is ignored, because it is not a whole number of seconds.")
        }
        if let expires = attributes["expires"] {
            if maxAge != nil {
                remarks.append("Expires is ignored, because Max-Age wins over it.")
            } else if HeaderDate.seconds(expires) == nil {
                remarks.append("Expires is ignored, because it is not a date like \(HeaderDate.example).")
            }
        }
        if askedLife != secondsLeft { remarks.append("It asks for longer, but 400 days is the most that is granted.") }
        if attributes["path"] != nil, path == nil {
            remarks.append("Path is ignored, because it does not start with /.")
        }
        if attributes["samesite"] != nil, sameSite == nil {
            remarks.append("SameSite is ignored, because it is not Strict, Lax or None.")
        }
        for flag in ["Secure", "HttpOnly"] where attributes[flag.lowercased()]?.isEmpty == false {
            remarks.append("\(flag) is on whatever its value says; to turn it off, leave it out.")
        }
        return remarks
    }

    private var namedDomain: String? {
        attributes["domain"].flatMap { $0.isEmpty ? nil : String($0.lowercased().trimmingPrefix(".")) }
    }

    private var maxAge: Int? {
        guard let text = attributes["max-age"] else { return nil }
        if let seconds = Int(text) { return seconds }
        if text.isDigits { return .max }
        return text.hasPrefix("-") && text.dropFirst().isDigits ? 0 : nil
    }

    /// Expires is counted from the response's Date, so that a wrong clock on either side does no harm.
    private var askedLife: Int? {
        if let maxAge { return maxAge }
        guard let expiry = attributes["expires"].flatMap(HeaderDate.seconds) else { return nil }
        return expiry - (setting.response?.fields["date"].flatMap(HeaderDate.seconds) ?? setting.time.seconds)
    }

    private var syntaxFault: String? {
        let hasControl = text.utf8.contains { ($0 < 0x20 && $0 != 0x09) || $0 == 0x7F }
        if hasControl || (name + value).utf8.contains(0x09) { return "it holds a control character" }
        let size = name.utf8.count + value.utf8.count
        if size > Self.largestPair {
            return "its name and value have \(size) bytes, and the limit is \(Self.largestPair)"
        }
        guard name.isEmpty else { return nil }
        if value.isEmpty { return "it has neither a name nor a value" }
        let passesForName =
            value.contains("=") || ["__secure-", "__host-", "__http-"].contains(where: value.lowercased().hasPrefix)
        return passesForName ? "it has no name, and its value could pass for one" : nil
    }

    private var domainFault: String? {
        guard let named = namedDomain, named != setting.server?.host, named != "localhost" || setting.server != nil
        else { return nil }
        let isName = named.utf8.allSatisfy { $0.isAlphanumeric || $0.isOne(of: "-._") }
        guard isName, !named.isEmpty, !named.hasPrefix(".") else {
            return "its Domain is not a plain host name, such as shop.test"
        }
        if Self.isPublicSuffix(named) {
            return "its Domain, \(named.excerpt), is a public suffix, which no one site owns"
        }
        guard let host = setting.server?.host, IPAddress(host) != nil || !host.hasSuffix("." + named) else {
            return nil
        }
        return "its Domain, \(named.excerpt), is neither \(host) nor a parent of it"
    }

    private var prefixFault: String? {
        func has(_ prefix: String) -> Bool { name.lowercased().hasPrefix(prefix.lowercased()) }
        guard let prefix = ["__Host-Http-", "__Host-", "__Http-", "__Secure-"].first(where: has) else { return nil }
        let isForHost = prefix.hasPrefix("__Host-")
        // An address has no subdomains, so naming it widens nothing.
        if isForHost, let named = namedDomain, IPAddress(named) == nil {
            return "a \(prefix) cookie may not have a Domain"
        }
        var lacking: [String] = []
        if !isSecure { lacking.append("Secure") }
        if isForHost, path != "/" { lacking.append("Path=/") }
        if prefix.hasSuffix("Http-"), !isHTTPOnly { lacking.append("HttpOnly") }
        return lacking.isEmpty ? nil : "a \(prefix) cookie needs \(lacking.joined(separator: " and "))"
    }

    private var securityFault: String? {
        if sameSite == "None", !isSecure { return "SameSite=None needs Secure" }
        if isPartitioned, !isSecure { return "Partitioned needs Secure" }
        if isSecure, setting.isKnownInsecure { return "a Secure cookie cannot be set over plain HTTP" }
        if setting.request?.preflightedMethod != nil { return "the answer to a preflight cannot set cookies" }
        if setting.isThirdParty, sameSite != "None" { return "another site's page asked, and it lacks SameSite=None" }
        return nil
    }

    /// Every top-level name counts, whether the list has it or not.
    private static func isPublicSuffix(_ name: String) -> Bool { !name.contains(".") || ph_is_public_suffix(name) }
}
