import Foundation
import Testing

/// Certificates made by the openssl command, valid from now on. Each has `ID.pem` and `ID.key` in a scratch folder.
struct TestPKI {
    static let host = "api.example.com"
    static let authority = ["basicConstraints=critical,CA:true"]
    static let server = ["subjectAltName=DNS:\(host)"]

    let folder: Scratch

    init() throws { folder = try Scratch() }

    /// `key` is a curve, an argument of `-newkey` such as `rsa:2048`, or the `ID.key` of another certificate.
    func issue(
        _ id: String, by issuer: String? = nil, name: String? = nil, key: String = "P-256", days: Int = 30,
        _ extensions: [String], options: [String] = []
    ) throws {
        var command = ["openssl", "req", "-x509", "-config", "/dev/null", "-noenc", "-utf8", "-days", "\(days)"]
        command += ["-subj", "/CN=\(name ?? id)", "-out", id + ".pem", "-keyout", id + ".key"]
        if key.hasSuffix(".key") {
            command += ["-key", key]
        } else {
            command += key.hasPrefix("P-") ? ["-newkey", "ec", "-pkeyopt", "group:" + key] : ["-newkey", key]
        }
        if let issuer { command += ["-CA", issuer + ".pem", "-CAkey", issuer + ".key"] }
        let outcome = try run(command + extensions.flatMap { ["-addext", $0] } + options, in: folder.path)
        try #require(outcome.status == 0, "\(outcome.errors)")
    }

    func pem(_ id: String) -> String { folder[id + ".pem"] }
    func key(_ id: String) -> String { folder[id + ".key"] }

    /// Writes the certificates to one PEM file and returns its path.
    func bundle(_ ids: [String]) throws -> String {
        try folder.write(ids.joined(separator: "+") + ".bundle", ids.flatMap { try bytes(of: pem($0)) })
    }
}
