import Model

/// Strict-Transport-Security as a browser takes it (RFC 6797, 6.1).
enum StrictTransport {
    static func sentences(_ value: String, in setting: FieldSetting) -> [String] {
        let directives = FieldMeaning.Directive.all(in: value)
        if let fault = fault(in: setting, value: value) ?? fault(in: value, directives) {
            return ["Browsers ignore this header, because \(fault)."]
        }
        guard let age = directives.first(where: { $0.name == "max-age" })?.seconds else {
            return ["Browsers ignore this header, because it has no max-age in whole seconds."]
        }
        guard age > 0 else { return ["The browser is to forget that this host requires HTTPS."] }
        let hosts =
            directives.contains { $0.name == "includesubdomains" } ? "this host and its subdomains" : "this host"
        let span = FieldMeaning.span(age)
        let rule = "For \(span), the browser reaches \(hosts) only over HTTPS, with no way past a certificate error."
        guard directives.contains(where: { $0.name == "preload" }) else { return [rule] }
        return [rule, "The site agrees to be on browsers' built-in list."]
    }

    private static func fault(in setting: FieldSetting, value: String) -> String? {
        if let server = setting.server {
            if !server.usesTLS { return "it came over plain HTTP, where anyone could have added it" }
            if IPAddress(server.host) != nil { return "the host is an IP address, not a name" }
        }
        let first = setting.response?.fields["strict-transport-security"] ?? value
        return first == value ? nil : "only the first in a response counts"
    }

    private static func fault(in value: String, _ directives: [FieldMeaning.Directive]) -> String? {
        if let item = value.items(separator: ";").first(where: { !isWellFormed($0) }) {
            return "\(item.excerpt) is not one directive; semicolons must separate them"
        }
        for name in ["max-age", "includeSubDomains"] where directives.count(where: { $0.name == name.lowercased() }) > 1
        {
            return "it has \(name) more than once"
        }
        let hasValue = directives.contains { $0.name == "includesubdomains" && $0.value != nil }
        return hasValue ? "includeSubDomains takes no value" : nil
    }

    private static func isWellFormed(_ item: String) -> Bool {
        let parts = item.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
            .map { String($0).trimmed }
        guard parts[0].isToken else { return false }
        guard parts.count == 2 else { return true }
        return parts[1].isToken || (parts[1].count >= 2 && parts[1].hasPrefix("\"") && parts[1].hasSuffix("\""))
    }
}
