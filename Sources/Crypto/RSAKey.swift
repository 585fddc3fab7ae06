import COpenSSL
import Platform

/// A server's RSA private key.
package final class RSAKey {
    private let key: OpaquePointer
    package let name: String

    /// From an unencrypted PEM or DER file, which may hold certificates too.
    package init(file: String) throws(Failure) {
        let bytes = try File.contents(of: file)
        let found = bytes.withView { bytes in
            let input = BIO_new_mem_buf(bytes.base, Int32(bytes.count))
            defer { BIO_free(input) }
            var der: UnsafePointer<UInt8>? = bytes.base
            // Without a callback OpenSSL would ask for a pass phrase on the terminal.
            return PEM_read_bio_PrivateKey(input, nil, { _, _, _, _ in -1 }, nil)
                ?? d2i_AutoPrivateKey(nil, &der, bytes.count)
        }
        ERR_clear_error()
        guard let found else {
            let isLocked = bytes.withView { $0.find(ByteView("ENCRYPTED")) != nil }
            throw Failure(
                isLocked
                    ? "\(file): the key has a pass phrase; remove it with openssl pkey -in FILE -out plain.pem"
                    : "\(file): not a private key; give the server's key in PEM or DER")
        }
        key = found
        name = file
        guard EVP_PKEY_is_a(found, "RSA") == 1 else {
            throw Failure("\(file): not an RSA key; other keys never decrypt a capture, so use --keylog")
        }
    }

    deinit { EVP_PKEY_free(key) }

    /// RSAES-PKCS1-v1_5.
    package func decrypt(_ ciphertext: ByteView) -> [UInt8]? {
        let context = EVP_PKEY_CTX_new(key, nil)
        defer {
            EVP_PKEY_CTX_free(context)
            ERR_clear_error()
        }
        var size = Int(EVP_PKEY_get_size(key))
        var plaintext = [UInt8](repeating: 0, count: size)
        guard EVP_PKEY_decrypt_init(context) == 1,
            EVP_PKEY_decrypt(context, &plaintext, &size, ciphertext.base, ciphertext.count) == 1
        else { return nil }
        return Array(plaintext.prefix(size))
    }
}
