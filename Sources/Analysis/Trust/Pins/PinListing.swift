import Crypto
import Model

/// What there is to pin in a chain, spelled for people, for scripts or for one client.
package struct PinListing {
    private let chain: [Certificate]
    /// Those that have no certificate yet.
    private var keys: [SubjectKey] = []
    private var configuration: String?
    /// Why the client would reject the chain whatever its pins.
    package private(set) var warning: String?

    /// With a `profile`, it holds the text to paste into that client.
    package init(chain: [Certificate], for profile: Profile?, host: String?, port: UInt16 = 443) throws(Failure) {
        self.chain = chain
        if let profile { configuration = try Configuration(chain: chain, host: host, port: port).text(for: profile) }
    }

    /// With a `profile`, it holds the pins alone, to add to those that the app has.
    package init(keys: [SubjectKey], for profile: Profile?) throws(Failure) {
        chain = []
        self.keys = keys
        guard let profile else { return }
        guard !profile.pinFiles.areBundleResources else {
            throw Failure("--as \(profile.name): it loads its pins from certificates; have one issued for this key")
        }
        configuration = keys.map { profile.pin(of: $0.hash) }.joined(separator: "\n")
    }

    /// Puts the chain to `client` with its leaf pinned, so that only what pins cannot mend is left.
    package mutating func check(by client: Client, host: String, time: Int) {
        var client = client
        client.pins = chain.prefix(1).map(PinSource.init(certificate:))
        if client.profile.supports(.pinMode) { client.pinMode = .publicKey }
        let steps = client.verdict(chain: chain.map(\.der), host: host, time: time).steps
        guard let fault = steps.filter({ $0.kind != .config && $0.kind != .pins }).flatMap(\.faults).first else {
            return
        }
        warning =
            "\(client.profile.title) rejects this chain whatever the pins (\(fault.reason.rawValue)): \(fault.detail). "
            + fault.fix
    }

    package var text: String {
        let paragraphs = chain.map(paragraph) + keys.map { "Key (\($0))\n  SPKI pin     \($0.pin)" }
        return configuration ?? paragraphs.joined(separator: "\n\n")
    }

    private func paragraph(_ certificate: Certificate) -> String {
        certificate.pinLines.map(\.escapingControls).joined(separator: "\n")
    }

    /// `files` is what `export` gave, or empty.
    package func json(files: [String]) -> String {
        var text = ByteBuffer()
        text.append("{\"certificates\":")
        text.append(array: chain.indices) { text, index in
            let certificate = chain[index]
            let fields: KeyValuePairs<String, String?> = [
                "subject": certificate.subject.text,
                "issuer": certificate.issuer.text,
                "key": certificate.key.description,
                "pin": certificate.key.pin,
                "fingerprint": certificate.fingerprint.hex(),
                "file": files.isEmpty ? nil : files[index],
            ]
            for (position, field) in fields.enumerated() {
                let opening = position == 0 ? "{" : ","
                text.append(text: "\(opening)\"\(field.key)\":")
                text.append(json: field.value)
            }
            text.append("}")
        }
        text.append(",\"configuration\":")
        text.append(json: configuration)
        if !keys.isEmpty {
            text.append(",\"keys\":")
            text.append(array: keys) { text, key in
                text.append("{\"key\":")
                text.append(json: key.description)
                text.append(text: ",\"pin\":\"\(key.pin)\"}")
            }
        }
        if let warning {
            text.append(",\"warning\":")
            text.append(json: warning)
        }
        text.append("}")
        return text.view.string
    }

    /// Writes each certificate as a DER file, and returns the paths.
    package func export(to folder: String) throws(Failure) -> [String] {
        guard keys.isEmpty else { throw Failure("--export writes certificates, and the file holds only a key") }
        // If this fails, so does writing the first file, which gives the cause.
        try? FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true)
        let prefix = folder.hasSuffix("/") ? folder : folder + "/"
        var paths: [String] = []
        for certificate in chain {
            let path = prefix + certificate.resourceName + ".cer"
            try write(certificate, to: path)
            paths.append(path)
        }
        return paths
    }

    /// Nothing is overwritten, but finding the same certificate there is no error.
    private func write(_ certificate: Certificate, to path: String) throws(Failure) {
        var status = stat()
        if lstat(path, &status) == 0 {
            guard status.st_mode & S_IFMT == S_IFREG, (try? File.contents(of: path)) == certificate.der else {
                throw Failure("\(path): exists and is not this certificate; move it, or export to another folder")
            }
            return
        }
        let file = try File(creating: path, overwrite: false)
        // A certificate is public, and a bundle's resources must be readable by all.
        fchmod(file.descriptor, 0o644)
        try certificate.der.withView { (bytes) throws(Failure) in try file.write(bytes) }
    }
}

extension Certificate {
    /// What it is, and the two ways to pin it. Controls are not escaped yet.
    var pinLines: [String] {
        [
            "\(name) (\(key), issued by \(issuer.shortName ?? "(no name)"))",
            "  SPKI pin     \(key.pin)",
            "  Fingerprint  \(fingerprint.hex(separator: ":"))",
        ]
    }
}
