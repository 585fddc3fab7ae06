import Crypto
import Model

/// One `--pin` as the user gave it, read once. What it pins depends on the client: see `PinSet`.
package struct PinSource: Sendable, Hashable {
    struct PinFile: Sendable, Hashable {
        var name: String
        var certificates: [Certificate] = []
        /// DER SubjectPublicKeyInfos.
        var keys: [[UInt8]] = []
        var isPEM = false

        init(path: String) throws(Failure) {
            let bytes = try File.contents(ofLoose: path)
            name = path.split(separator: "/").last.map(String.init) ?? path
            isPEM = !PEMBlock.all(in: bytes).isEmpty
            keys = try SubjectKey.all(in: bytes, name: path)
            if !Certificate.pemBlocks(in: bytes).isEmpty || Certificate.parse(bytes) != nil {
                certificates = try Certificate.all(in: bytes, name: path)
            }
            // `openssl x509 -pubkey` prints a certificate's key above it.
            keys.removeAll { key in certificates.contains { $0.key.spki == key } }
        }

        init(name: String, certificates: [Certificate] = []) {
            self.name = name
            self.certificates = certificates
        }

        var ending: String { name.contains(".") ? name.split(separator: ".").last?.lowercased() ?? "" : "" }
    }

    package let spelling: String
    private(set) var files: [PinFile] = []
    private(set) var digests: [[UInt8]] = []
    private(set) var isFolder = false
    /// It is a certificate, a folder or a digest in hex, as fingerprints are written.
    private(set) var namesCertificates = true
    /// How the one library that it was given for reads it. Any other takes `digests`.
    private(set) var written: WrittenPin?

    /// A file, a folder, or SHA-256 digests joined by `;`. An existing path wins over a digest.
    package init(_ spelling: String) throws(Failure) {
        self.spelling = spelling
        var status = stat()
        if stat(spelling, &status) != 0 {
            try readDigests()
        } else if status.st_mode & S_IFMT == S_IFDIR {
            try readFolder()
        } else {
            files = [try PinFile(path: spelling)]
            namesCertificates = !isKeyFile
            guard isKeyFile || !files[0].certificates.isEmpty else {
                throw Failure("\(spelling): holds neither a certificate nor a public key, in PEM or DER")
            }
        }
    }

    /// For one client alone, a pin with a prefix is the text in the app, and is read as that library reads it.
    package init(_ spelling: String, writtenFor profile: Profile) throws(Failure) {
        let written = profile.pinSpelling.flatMap { WrittenPin(spelling, readBy: $0) }
        guard let written, !written.isMalformed, access(spelling, F_OK) != 0 else {
            try self.init(spelling)
            return
        }
        self.init(written)
    }

    private init(_ written: WrittenPin) {
        spelling = written.text
        digests = WrittenPin.intendedDigests(in: written.text)
        namesCertificates = false
        self.written = written
    }

    /// The values of `--pin` that give `profile` the same pins when it is named alone.
    func arguments(for profile: Profile) -> [String] {
        guard let reader = profile.pinSpelling, !digests.isEmpty, written?.reader != reader else { return [spelling] }
        return WrittenPin(spelling, readBy: reader) == nil ? [spelling] : digests.map(reader.text)
    }

    package init(certificate: Certificate) {
        spelling = certificate.fingerprint.hex()
        files = [PinFile(name: certificate.name + " certificate", certificates: [certificate])]
    }

    /// One that an app bundles.
    init(_ certificate: Certificate, inFile name: String, isPEM: Bool) {
        spelling = certificate.fingerprint.hex()
        files = [PinFile(name: name, certificates: [certificate])]
        files[0].isPEM = isPEM
    }

    package init(keyOf certificate: Certificate) {
        spelling = certificate.key.pin
        digests = [certificate.key.hash]
        namesCertificates = false
    }

    var isKeyFile: Bool { !isFolder && files.first?.keys.isEmpty == false }

    private mutating func readFolder() throws(Failure) {
        guard let names = try? FileManager.default.contentsOfDirectory(atPath: spelling) else {
            throw Failure("\(spelling): the folder cannot be read; check its permissions")
        }
        isFolder = true
        // An app bundles whatever is there, so a file that is no certificate is the library's to stumble over.
        // Hidden ones are not bundled, and macOS leaves a `._NAME` beside each file that it copies to another system.
        let endings = Profile.PinFiles().folderEndings
        for name in names.sorted() where !name.hasPrefix(".") {
            let unread = PinFile(name: name)
            guard endings.contains(unread.ending) else { continue }
            files.append((try? PinFile(path: spelling + "/" + name)) ?? unread)
        }
    }

    private mutating func readDigests() throws(Failure) {
        for item in spelling.split(separator: ";") {
            let text = String(item).trimmed
            if let digest = Self.hexDigest(text) {
                digests.append(digest)
            } else if let digest = Self.base64Digest(text) {
                digests.append(digest)
                namesCertificates = false
            } else {
                digests = []
                break
            }
        }
        let intended = WrittenPin.intendedDigests(in: spelling).map(PinSpelling.okHTTP.text)
        if digests.isEmpty, intended.count == spelling.split(whereSeparator: ";,".contains).count, !intended.isEmpty {
            throw Failure("--pin \(spelling): not standard Base64; write it as '\(intended.joined(separator: ";"))'")
        }
        if digests.isEmpty {
            throw Failure(
                "--pin \(spelling): no such file, and not a SHA-256 digest (sha256/ and 44 Base64 characters, or 64 hex digits)"
            )
        }
    }

    private static func hexDigest(_ text: String) -> [UInt8]? {
        let digest = text.filter { $0 != ":" }.withView { [UInt8](hex: $0) }
        return digest?.count == 32 ? digest : nil
    }

    /// Bare, or after OkHttp's or curl's prefix.
    private static func base64Digest(_ text: String) -> [UInt8]? {
        let prefix = text.dropLast(44).lowercased()
        guard ["", "sha256/", "sha256//"].contains(prefix) else { return nil }
        guard let digest = Data(base64Encoded: String(text.suffix(44))), digest.count == 32 else { return nil }
        return Array(digest)
    }
}
