import COpenSSL
import Platform

/// HMAC with one hash function. Making the context costs several times more than using it, so keep it.
package final class HMAC {
    private let context: OpaquePointer?
    /// Setting a key is half the work, and most keys are used twice or more.
    private var latestKey: [UInt8]?
    /// Before 3.0.3, starting again without a key did nothing.
    private static let keepsKey = OpenSSL_version_num() >= 0x3000_0030
    package let function: HashFunction
    package let size: Int

    package init(_ function: HashFunction) {
        let algorithm = EVP_MAC_fetch(nil, "HMAC", nil)
        context = EVP_MAC_CTX_new(algorithm)
        EVP_MAC_free(algorithm)
        self.function = function
        size = function.size
        let key: StaticString = "digest"
        key.utf8Start.withMemoryRebound(to: CChar.self, capacity: key.utf8CodeUnitCount + 1) { key in
            let name = UnsafeMutablePointer(mutating: EVP_MD_get0_name(function.algorithm))
            _ = EVP_MAC_CTX_set_params(
                context, [OSSL_PARAM_construct_utf8_string(key, name, 0), OSSL_PARAM_construct_end()])
        }
    }

    deinit { EVP_MAC_CTX_free(context) }

    package func code(key: [UInt8], _ message: [UInt8]) -> [UInt8] { message.withView { code(key: key, $0) } }

    /// With `count`, only so many of its first bytes.
    package func code(key: [UInt8], _ message: ByteView, count: Int = .max) -> [UInt8] {
        if key == latestKey, Self.keepsKey {
            EVP_MAC_init(context, nil, 0, nil)
        } else {
            EVP_MAC_init(context, key, key.count, nil)
        }
        latestKey = key
        EVP_MAC_update(context, message.base, message.count)
        return withUnsafeTemporaryAllocation(of: UInt8.self, capacity: size) { code in
            var written = 0
            EVP_MAC_final(context, code.baseAddress, &written, size)
            return ByteView(code.baseAddress, count: written).upTo(count).array
        }
    }
}
