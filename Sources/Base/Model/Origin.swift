/// A server, as a URL or a proxy request names it.
package struct Origin: Equatable, Sendable, CustomStringConvertible {
    package var host: String
    package var port: UInt16
    package var usesTLS: Bool

    /// Nil unless `authority` is a plausible host, with a port or a `defaultPort`.
    package init?(authority: String, defaultPort: UInt16? = nil, usesTLS: Bool = false) {
        let parts = Authority(authority)
        let namesPort = authority != parts.host && authority != "[\(parts.host)]" && !authority.hasSuffix(":")
        let isName = parts.host.utf8.allSatisfy { $0.isAlphanumeric || $0.isOne(of: "-._") }
        guard let port = namesPort ? parts.port : defaultPort, port > 0 else { return nil }
        guard (1...255).contains(parts.host.utf8.count) else { return nil }
        guard isName || Self.isAddress(parts.host) else { return nil }
        host = parts.host.lowercased()
        self.port = port
        self.usesTLS = usesTLS
    }

    package var description: String { "\(host.bracketingIPv6):\(port)" }

    /// As a client writes it in Host: without the port that its scheme implies.
    package var hostField: String { port == (usesTLS ? 443 : 80) ? host.bracketingIPv6 : description }

    /// The C library would stop reading at a zero.
    private static func isAddress(_ host: String) -> Bool { IPAddress(host) != nil && !host.utf8.contains(0) }
}

extension String {
    /// A host name without the dot that may end it.
    package var withoutRootDot: String { hasSuffix(".") ? String(dropLast()) : self }

    /// A host as it stands in a URL or before a port (RFC 3986, 3.2.2).
    package var bracketingIPv6: String { utf8.contains(UInt8(ascii: ":")) && !hasPrefix("[") ? "[\(self)]" : self }
}
