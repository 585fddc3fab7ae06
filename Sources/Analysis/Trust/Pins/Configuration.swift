// Configuration that pins a chain in one client. All that it takes from a certificate is base64, a checked host name
// or a file name, none of which can end a string or a comment in XML, code or a shell.

import Crypto
import Model

/// What a profile writes its text from. The leaf's key is pinned wherever the client can, since it may outlive a renewal.
package struct Configuration {
    static let backupIsIssuer = "Backup: the issuing CA, so any certificate from it passes."

    let leaf: Certificate
    /// The leaf's issuer, if it was sent and has a key of its own.
    let issuer: Certificate?
    private let givenHost: String?
    private let port: UInt16

    /// Without a `host`, a name of the leaf's is used.
    package init(chain: [Certificate], host: String?, port: UInt16 = 443) throws(Failure) {
        guard let leaf = chain.first else { throw Failure("there is no certificate to pin") }
        self.leaf = leaf
        issuer = chain.first { $0.key.spki != leaf.key.spki && leaf.namesAsIssuer($0) && leaf.isSigned(by: $0) }
        givenHost = host?.withoutRootDot
        self.port = port
        if let givenHost, !Self.isHost(givenHost) {
            throw Failure("--host \(givenHost): not a host name, *.DOMAIN or an IP address")
        }
    }

    package func text(for profile: Profile) throws(Failure) -> String { try profile.configuration(self) }

    /// A host, or `*.DOMAIN` if the leaf has nothing better.
    func pattern() throws(Failure) -> String {
        let alternatives = leaf.alternativeNames
        let names = (alternatives.isEmpty ? leaf.subject.commonNames : alternatives).filter(Self.isHost)
        guard let name = givenHost ?? names.first(where: { !$0.hasPrefix("*") }) ?? names.first else {
            throw Failure("the first certificate names no usable host; give one with --host")
        }
        return name.lowercased()
    }

    func host() throws(Failure) -> String {
        let name = try pattern()
        guard !name.hasPrefix("*") else {
            throw Failure("this client needs one host, not \(name); give it with --host")
        }
        return name
    }

    /// As in a URL.
    func hostAndPort() throws(Failure) -> String {
        let bracketed = try host().bracketingIPv6
        return port == 443 ? bracketed : "\(bracketed):\(port)"
    }

    func domain() throws(Failure) -> (name: String, includesSubdomains: Bool) {
        let name = try pattern()
        return name.hasPrefix("*") ? (String(name.dropFirst(2)), true) : (name, false)
    }

    /// A comment that says which file an Apple app has to bundle.
    var bundling: String {
        "// Add \(leaf.resourceName).cer to the app's bundle; pinhole pins --export DIR writes it."
    }

    /// Code that loads that file as `pinned`.
    var loadingInSwift: String {
        """
        \(bundling)
        let file = Bundle.main.url(forResource: "\(leaf.resourceName)", withExtension: "cer")!
        let pinned = SecCertificateCreateWithData(nil, try! Data(contentsOf: file) as CFData)!
        """
    }

    private static func isHost(_ text: String) -> Bool {
        let name = text.utf8.dropFirst(text.hasPrefix("*.") ? 2 : 0)
        let labels = name.split(separator: UInt8(ascii: "."), omittingEmptySubsequences: false)
        if labels.allSatisfy(isLabel) { return true }
        return !text.utf8.contains(0) && IPAddress(text) != nil
    }

    private static func isLabel(_ label: Substring.UTF8View) -> Bool {
        guard let first = label.first, first != UInt8(ascii: "-") else { return false }
        return label.allSatisfy { $0.isLetter || $0.isDigit || "-_".utf8.contains($0) }
    }
}

extension SubjectKey {
    var base64Digest: String { String(pin.dropFirst("sha256/".count)) }
}

extension Certificate {
    /// A file name without its ending: ASCII letters, digits and hyphens. The fingerprint tells namesakes apart.
    package var resourceName: String {
        let words = name.utf8.map(\.asciiLowercased).split { !$0.isLetter && !$0.isDigit }
        let parts = words.map { String(decoding: $0, as: UTF8.self) }.joined(separator: "-").prefix(48)
        return (parts.split(separator: "-") + [fingerprint.prefix(4).hex()[...]]).joined(separator: "-")
    }
}
