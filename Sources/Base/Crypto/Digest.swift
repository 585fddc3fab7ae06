import COpenSSL
import Platform

@usableFromInline package enum HashFunction: UInt8, Sendable {
    case md5, sha1, sha256, sha384

    package var size: Int {
        switch self {
        case .md5: 16
        case .sha1: 20
        case .sha256: 32
        case .sha384: 48
        }
    }

    var blockSize: Int { self == .sha384 ? 128 : 64 }
    var algorithm: OpaquePointer? { Self.fetched[Int(rawValue)] }
    fileprivate var functions: ph_digest { Self.provided[Int(rawValue)] }

    /// Fetched once: OpenSSL 3 would otherwise search its providers on every use.
    nonisolated(unsafe) private static let fetched = ["MD5", "SHA1", "SHA256", "SHA384"].map {
        (name: String) in EVP_MD_fetch(nil, name, nil)
    }
    nonisolated(unsafe) private static let provided = fetched.map(ph_digest_functions)

    package func hash(_ bytes: [UInt8]) -> [UInt8] {
        let digest = Digest(self)
        bytes.withView(digest.update)
        return digest.finish()
    }
}

/// A hash computed piece by piece. `finish` readies it for the next input.
package final class Digest {
    private let functions: ph_digest
    private let context: UnsafeMutableRawPointer?
    private let size: Int

    package init(_ function: HashFunction) {
        functions = function.functions
        size = function.size
        context = functions.make?(functions.provider)
        _ = functions.begin?(context, nil)
    }

    deinit { functions.release?(context) }

    package func update(_ bytes: ByteView) { _ = functions.update?(context, bytes.base, bytes.count) }

    package func finish() -> [UInt8] {
        var hash = [UInt8](repeating: 0, count: size)
        finish(into: &hash)
        return hash
    }

    func finish(into hash: UnsafeMutablePointer<UInt8>) {
        var written = 0
        _ = functions.finish?(context, hash, &written, size)
        _ = functions.begin?(context, nil)
    }
}
