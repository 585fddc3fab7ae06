import Crypto
import Model

/// Derives record keys from logged secrets.
package final class KeySchedule {
    private var macs: [HashFunction: HMAC] = [:]

    package init() {}

    /// HKDF-Expand-Label with an empty context (RFC 8446, 7.1). No key is longer than one hash block.
    package func expand(_ secret: [UInt8], label: String, count: Int, hash: HashFunction) -> [UInt8] {
        var info: [UInt8] = [0, UInt8(count), UInt8(6 + label.utf8.count)]
        info += "tls13 ".utf8
        info += label.utf8
        info += [0, 1]
        var block = mac(hash).code(key: secret, info)
        block.removeLast(max(block.count - count, 0))
        return block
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
        if let mac = macs[hash] { return mac }
        let mac = HMAC(hash)
        macs[hash] = mac
        return mac
    }
}
