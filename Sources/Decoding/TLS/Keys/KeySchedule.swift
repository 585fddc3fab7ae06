import Crypto
import Model

/// Derives record keys from logged secrets.
package final class KeySchedule {
    private var macs: [HMAC] = []
    private var info = ByteBuffer()

    package init() {}

    /// HKDF-Expand-Label with an empty context (RFC 8446, 7.1). No key is longer than one hash block.
    package func expand(_ secret: [UInt8], label: String, count: Int, hash: HashFunction) -> [UInt8] {
        info.removeAll()
        info.append(integer: UInt16(count).bigEndian)
        info.append(byte: UInt8(6 + label.utf8.count))
        info.append("tls13 ")
        info.append(text: label)
        // No context, and the number of the only block.
        info.append("\0\u{1}")
        return mac(hash).code(key: secret, info.view, count: count)
    }

    /// The PRF of TLS 1.2 (RFC 5246, 5) or, without a `hash`, of earlier versions (RFC 2246, 5).
    package func prf(_ secret: [UInt8], label: String, seed: [UInt8], count: Int, hash: HashFunction?) -> [UInt8] {
        let seed = label.utf8 + seed
        if let hash { return stretch(secret, seed: seed, count: count, hash: hash) }
        let half = (secret.count + 1) / 2
        let first = stretch(Array(secret.prefix(half)), seed: seed, count: count, hash: .md5)
        return zip(first, stretch(secret.suffix(half), seed: seed, count: count, hash: .sha1)).map(^)
    }

    private func stretch(_ secret: [UInt8], seed: [UInt8], count: Int, hash: HashFunction) -> [UInt8] {
        let mac = mac(hash)
        var output: [UInt8] = []
        var link = seed
        while output.count < count {
            link = mac.code(key: secret, link)
            output += mac.code(key: secret, link + seed)
        }
        return Array(output.prefix(count))
    }

    package func mac(_ hash: HashFunction) -> HMAC {
        if let mac = macs.first(where: { $0.function == hash }) { return mac }
        let mac = HMAC(hash)
        macs.append(mac)
        return mac
    }
}
