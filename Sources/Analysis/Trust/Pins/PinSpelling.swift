import Crypto
import Formats
import Model

/// How an app's code or configuration writes the digest of a key.
enum PinSpelling: Sendable, Hashable {
    case okHTTP, curl
    /// Base64 without a prefix, as in policy files.
    case bare

    func text(of digest: [UInt8]) -> String {
        let prefix =
            switch self {
            case .okHTTP: "sha256/"
            case .curl: "sha256//"
            case .bare: ""
            }
        return prefix + Data(digest).base64EncodedString()
    }
}

/// What OkHttp or curl makes of a pin's text, right or wrong.
struct WrittenPin: Sendable, Hashable {
    let text: String
    let reader: PinSpelling
    private(set) var digests: [[UInt8]] = []
    private(set) var sha1Digests: [[UInt8]] = []
    /// The parts that the library takes without complaint, but that no key can match.
    private(set) var deadParts: [String] = []
    /// Why the library throws.
    private(set) var defect: String?

    /// Nil for text without a prefix, which is no quotation from an app.
    init?(_ text: String, readBy reader: PinSpelling) {
        let start = text.drop(while: \.isWhitespace).lowercased()
        guard ["sha256/", "sha1/"].contains(where: start.hasPrefix) else { return nil }
        self.text = text
        self.reader = reader
        switch reader {
        case .okHTTP: readAsOkHTTP()
        case .curl: readAsCurl()
        case .bare: return nil
        }
    }

    /// There is no digest in it by any reading, as when it was cut off.
    var isMalformed: Bool {
        defect == nil && digests.isEmpty && sha1Digests.isEmpty && Self.intendedDigests(in: text).isEmpty
    }

    /// The SHA-256 digests that the author of a misspelled pin likely meant.
    static func intendedDigests(in text: String) -> [[UInt8]] {
        text.split { ";,".contains($0) }.compactMap { part in
            let word = part.filter { !$0.isWhitespace && $0 != "=" }
            guard ["", "sha256/", "sha256//", "sha256///"].contains(word.dropLast(43).lowercased()) else { return nil }
            return okioBytes(word.suffix(43)).flatMap { $0.count == 32 ? $0 : nil }
        }
    }

    /// CertificatePinner.Pin checks the prefix and the alphabet, but not the length.
    private mutating func readAsOkHTTP() {
        guard let prefix = ["sha256/", "sha1/"].first(where: text.hasPrefix) else {
            defect = "it must start with sha256/ or sha1/"
            return
        }
        guard let digest = Self.okioBytes(text.dropFirst(prefix.count)) else {
            defect = "what follows \(prefix) is not one value in base64"
            return
        }
        switch (prefix, digest.count) {
        case ("sha256/", 32): digests = [digest]
        case ("sha1/", 20): sha1Digests = [digest]
        default: deadParts = [text]
        }
    }

    /// Okio takes both alphabets of RFC 4648, white space anywhere, and any amount of padding.
    private static func okioBytes(_ text: Substring) -> [UInt8]? {
        var digits = Array(text.utf8.filter { !" \t\r\n".utf8.contains($0) })
        while digits.last == UInt8(ascii: "=") { digits.removeLast() }
        guard digits.count % 4 != 1, digits.allSatisfy({ $0.isLetter || $0.isDigit || "+/-_".utf8.contains($0) }) else {
            return nil
        }
        return String(decoding: digits, as: UTF8.self).anyBase64Bytes
    }

    /// curl decodes nothing: it compares text with its own base64 of the key. Without its prefix, a pin is a file's name.
    private mutating func readAsCurl() {
        let prefix = "sha256//"
        guard text.hasPrefix(prefix) else {
            deadParts = [text]
            return
        }
        for part in text.dropFirst(prefix.count).split(separator: ";" + prefix, omittingEmptySubsequences: false) {
            let whole = prefix + String(part)
            if let digest = String(part).base64Bytes, digest.count == 32, reader.text(of: digest) == whole {
                digests.append(digest)
            } else {
                deadParts.append(whole)
            }
        }
    }
}

extension Profile {
    /// The digest of a key, ready to paste.
    func pin(of digest: [UInt8]) -> String { (pinSpelling ?? .okHTTP).text(of: digest) }

    /// curl takes all its pins in one argument.
    func list(_ pins: [String]) -> String { pins.joined(separator: pinSpelling == .curl ? ";" : " and ") }
}
