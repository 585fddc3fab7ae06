import COpenSSL
import Platform

/// A symmetric cipher, by its OpenSSL name, such as `AES-128-GCM`.
package struct CipherAlgorithm: @unchecked Sendable {
    let pointer: OpaquePointer
    let functions: ph_cipher

    /// Fetching is slow and the result is never freed: do it once for each name.
    package init?(name: String) {
        guard let fetched = EVP_CIPHER_fetch(nil, name, nil) else {
            ERR_clear_error()
            return nil
        }
        pointer = fetched
        functions = ph_cipher_functions(fetched)
        guard functions.make != nil, functions.begin != nil, functions.update != nil, functions.finish != nil else {
            return nil
        }
    }

    package var keySize: Int { Int(EVP_CIPHER_get_key_length(pointer)) }
    package var blockSize: Int { Int(EVP_CIPHER_get_block_size(pointer)) }
}

/// Authenticated decryption with one key and twelve-byte nonces.
package final class AEAD {
    private var functions: ph_cipher
    private let context: UnsafeMutableRawPointer?
    private let isCCM: Bool
    package let tagSize: Int

    package init(_ algorithm: CipherAlgorithm, key: [UInt8], tagSize: Int) {
        self.tagSize = tagSize
        functions = algorithm.functions
        context = functions.make(functions.provider)
        isCCM = EVP_CIPHER_get_mode(algorithm.pointer) == EVP_CIPH_CCM_MODE
        if isCCM { ph_set_aead_sizes(&functions, context, 12, tagSize) }
        _ = functions.begin(context, key, key.count, nil, 0, nil)
    }

    deinit { functions.release?(context) }

    /// Writes the plaintext, which is `tagSize` shorter than `sealed`, to `output`. Nil if the tag is wrong.
    package func open(
        _ sealed: ByteView, nonce: Nonce, associated: ByteView, into output: UnsafeMutablePointer<UInt8>
    ) -> ByteView? {
        let size = sealed.count - tagSize
        guard size >= 0, size < 1 << 24 else { return nil }
        var written = 0
        nonce.withView { ph_begin_opening(&functions, context, $0.base, sealed.base + size, tagSize) }
        if isCCM { _ = functions.update(context, nil, &written, size, nil, size) }
        _ = functions.update(context, nil, &written, associated.count, associated.base, associated.count)
        guard functions.update(context, output, &written, size, sealed.base, size) == 1,
            isCCM || functions.finish(context, output + size, &written, 0) == 1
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
        var written = 0
        nonce.withView { _ = functions.begin(context, nil, 0, $0.base, $0.count, nil) }
        _ = functions.update(context, &stream, &written, count, zeros, count)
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
