import Platform

/// HMAC with one hash function (RFC 2104). OpenSSL's own allocates at each step, and so takes twice as long.
package final class HMAC {
    private let digest: Digest
    package let function: HashFunction
    package let size: Int

    package init(_ function: HashFunction) {
        self.function = function
        digest = Digest(function)
        size = function.size
    }

    package func code(key: [UInt8], _ message: [UInt8]) -> [UInt8] { message.withView { code(key: key, $0) } }

    /// With `count`, only so many of its first bytes.
    package func code(key: [UInt8], _ message: ByteView, count: Int = .max) -> [UInt8] {
        let blockSize = function.blockSize
        guard key.count <= blockSize else { return code(key: function.hash(key), message, count: count) }
        return withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 256) { room in
            guard let pad = room.baseAddress else { return [] }
            let hash = pad + blockSize
            room.initialize(repeating: 0)
            pad.update(from: key, count: key.count)
            for index in 0..<blockSize { pad[index] ^= 0x36 }
            digest.update(ByteView(pad, count: blockSize))
            digest.update(message)
            digest.finish(into: hash)
            for index in 0..<blockSize { pad[index] ^= 0x36 ^ 0x5C }
            digest.update(ByteView(pad, count: blockSize + size))
            digest.finish(into: hash)
            return ByteView(hash, count: size).upTo(count).array
        }
    }
}
