import COpenSSL
import Platform

/// A symmetric cipher, by its OpenSSL name, such as `AES-128-GCM`.
package struct CipherAlgorithm: @unchecked Sendable {
    let pointer: OpaquePointer

    /// Fetching is slow and the result is never freed: do it once for each name.
    package init?(name: String) {
        guard let fetched = EVP_CIPHER_fetch(nil, name, nil) else {
            ERR_clear_error()
            return nil
        }
        pointer = fetched
    }

    package var keySize: Int { Int(EVP_CIPHER_get_key_length(pointer)) }
    package var blockSize: Int { Int(EVP_CIPHER_get_block_size(pointer)) }
}

/// Authenticated decryption with one key and twelve-byte nonces.
package final class AEAD {
    private let context = EVP_CIPHER_CTX_new()
    private let isCCM: Bool
    package let tagSize: Int

    package init(_ algorithm: CipherAlgorithm, key: [UInt8], tagSize: Int) {
        self.tagSize = tagSize
        isCCM = EVP_CIPHER_get_mode(algorithm.pointer) == EVP_CIPH_CCM_MODE
        if isCCM {
            EVP_DecryptInit_ex(context, algorithm.pointer, nil, nil, nil)
            EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_IVLEN, 12, nil)
            EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, Int32(tagSize), nil)
        }
        EVP_DecryptInit_ex(context, isCCM ? nil : algorithm.pointer, nil, key, nil)
    }

    deinit { EVP_CIPHER_CTX_free(context) }

    /// Writes the plaintext, which is `tagSize` shorter than `sealed`, to `output`. Nil if the tag is wrong.
    package func open(
        _ sealed: ByteView, nonce: Nonce, associated: ByteView, into output: UnsafeMutablePointer<UInt8>
    ) -> ByteView? {
        let size = sealed.count - tagSize
        guard size >= 0, size < 1 << 24 else { return nil }
        var written: Int32 = 0
        nonce.withView { ph_begin_opening(context, $0.base, sealed.base + size, tagSize) }
        if isCCM { EVP_DecryptUpdate(context, nil, &written, nil, Int32(size)) }
        EVP_DecryptUpdate(context, nil, &written, associated.base, Int32(associated.count))
        guard EVP_DecryptUpdate(context, output, &written, sealed.base, Int32(size)) == 1,
            isCCM || EVP_DecryptFinal_ex(context, output + size, &written) == 1
        else {
            ERR_clear_error()
            return nil
        }
        return ByteView(output, count: size)
    }

    /// The first bytes that a message with this nonce is masked with. Empty in CCM, which reveals none unchecked.
    package func keyStream(nonce: Nonce, count: Int) -> [UInt8] {
        guard !isCCM else { return [] }
        let zeros = [UInt8](repeating: 0, count: count)
        var stream = zeros
        var written: Int32 = 0
        nonce.withView { _ = EVP_DecryptInit_ex(context, nil, nil, nil, $0.base) }
        EVP_DecryptUpdate(context, &stream, &written, zeros, Int32(count))
        return stream
    }
}

/// Block decryption in CBC mode with one key. Padding is left to the caller.
package final class CBC {
    private let context = EVP_CIPHER_CTX_new()
    package let blockSize: Int

    package init(_ algorithm: CipherAlgorithm, key: [UInt8]) {
        blockSize = algorithm.blockSize
        EVP_DecryptInit_ex(context, algorithm.pointer, nil, key, nil)
        EVP_CIPHER_CTX_set_padding(context, 0)
    }

    deinit { EVP_CIPHER_CTX_free(context) }

    /// Nil unless `blocks` are whole blocks and `iv` is one.
    package func decrypt(_ blocks: ByteView, iv: ByteView, into output: UnsafeMutablePointer<UInt8>) -> ByteView? {
        guard iv.count == blockSize, blocks.count.isMultiple(of: blockSize), (1..<1 << 24).contains(blocks.count) else {
            return nil
        }
        var written: Int32 = 0
        EVP_DecryptInit_ex(context, nil, nil, nil, iv.base)
        EVP_DecryptUpdate(context, output, &written, blocks.base, Int32(blocks.count))
        return ByteView(output, count: Int(written))
    }
}

/// Twelve bytes, of which the last eight take a record or packet number.
package struct Nonce {
    private var prefix: UInt32
    private var counter: UInt64

    /// Bytes that are missing count as zero.
    package init(_ iv: [UInt8]) {
        prefix = iv.withView { $0.load(0) }
        counter = iv.withView { $0.u64(4) }
    }

    package func xor(_ number: UInt64) -> Nonce {
        var nonce = self
        nonce.counter ^= number
        return nonce
    }

    func withView(_ body: (ByteView) -> Void) {
        withUnsafeBytes(of: (UInt32(0), prefix, counter.bigEndian)) { bytes in
            body(ByteView(bytes.baseAddress?.assumingMemoryBound(to: UInt8.self), count: 16).from(4))
        }
    }
}

/// The IANA name of a TLS cipher suite, if OpenSSL has it.
package func standardCipherSuiteName(_ id: UInt16) -> String? {
    let context = SSL_CTX_new(TLS_method())
    let connection = SSL_new(context)
    defer {
        SSL_free(connection)
        SSL_CTX_free(context)
    }
    guard let connection, let suite = SSL_CIPHER_find(connection, [UInt8(id >> 8), UInt8(id & 255)]) else { return nil }
    return SSL_CIPHER_standard_name(suite).map { String(cString: $0) }
}
