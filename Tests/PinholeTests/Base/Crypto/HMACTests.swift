import Crypto
import Model
import Testing

@Suite struct HMACTests {
    /// Keys around the size of a block are padded, taken whole or hashed first (RFC 2104, 2).
    @Test(arguments: [HashFunction.md5, .sha1, .sha256, .sha384])
    func codesAreThoseOfOpenSSL(function: HashFunction) throws {
        var random = SeededRandom(Int(function.rawValue))
        let mac = HMAC(function)
        for keySize in [1, 64, 65, 128, 129] {
            let key = (0..<keySize).map { _ in UInt8.random(in: .min ... .max, using: &random) }
            let message = (0..<3 * keySize).map { _ in UInt8.random(in: .min ... .max, using: &random) }
            let command = "openssl mac -binary -digest \(function) -macopt hexkey:\(key.hex()) HMAC"
            let expected = try piped(message, through: command)
            #expect(expected.count == function.size && mac.code(key: key, message) == expected)
        }
    }
}
