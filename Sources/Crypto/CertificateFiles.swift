// Certificates from PEM (RFC 7468) or DER. Whatever stands between PEM blocks, and however lines end, is ignored.

import COpenSSL
import Platform

extension Certificate {
    /// At least one certificate, or a failure that starts with the path.
    package static func all(inFile path: String) throws(Failure) -> [Certificate] {
        try all(in: File.contents(of: path), name: path)
    }

    package static func all(in bytes: [UInt8], name: String) throws(Failure) -> [Certificate] {
        let blocks = pemBlocks(in: bytes)
        if blocks.isEmpty {
            if let certificate = parse(bytes) { return [certificate] }
            throw Failure("\(name): holds no certificate; expected PEM (BEGIN CERTIFICATE) or DER")
        }
        var certificates: [Certificate] = []
        for block in blocks {
            guard let certificate = parse(block) else {
                throw Failure("\(name): certificate \(certificates.count + 1) is damaged or cut off; export it again")
            }
            certificates.append(certificate)
        }
        return certificates
    }

    /// The contents of each CERTIFICATE block; empty for one that cannot be decoded.
    package static func pemBlocks(in bytes: [UInt8]) -> [[UInt8]] {
        // PEM is ASCII, so dropping zeros also reads it when Windows has saved it as UTF-16.
        bytes.filter { $0 != 0 }.withView { text in
            let opening = ByteView("-----BEGIN CERTIFICATE-----")
            var blocks: [[UInt8]] = []
            var rest = text
            while let start = rest.find(opening) {
                rest = rest.from(start + opening.count)
                let body = rest.upTo(rest.find(ByteView("-----")) ?? 0)
                blocks.append(Array(Data(base64Encoded: Data(body.buffer.filter { !$0.isWhitespace })) ?? Data()))
            }
            return blocks
        }
    }
}

extension SubjectKey {
    /// The DER SubjectPublicKeyInfo of a public key file, PEM or DER.
    package static func spki(inFile bytes: [UInt8]) -> [UInt8]? {
        let pem = bytes.filter { (1..<0x80).contains($0) }.withView { text in
            let input = BIO_new_mem_buf(text.base, Int32(text.count))
            defer { BIO_free(input) }
            return text.find(ByteView("PUBLIC KEY-----")) == nil ? nil : PEM_read_bio_PUBKEY(input, nil, nil, nil)
        }
        let key: OpaquePointer? =
            pem
            ?? bytes.withView { der in
                var cursor: UnsafePointer<UInt8>? = der.base
                return d2i_PUBKEY(nil, &cursor, der.count)
            }
        var encoded: UnsafeMutablePointer<UInt8>?
        defer {
            ph_openssl_free(encoded)
            EVP_PKEY_free(key)
            ERR_clear_error()
        }
        guard let key, case let length = i2d_PUBKEY(key, &encoded), length > 0 else { return nil }
        return ByteView(encoded, count: Int(length)).array
    }
}

/// Where OpenSSL looks for trusted roots, `SSL_CERT_FILE` and `SSL_CERT_DIR` included.
package enum SystemRoots {
    package static var bundle: String {
        environment(String(cString: X509_get_default_cert_file_env())) ?? String(cString: X509_get_default_cert_file())
    }

    package static var folders: [String] {
        let list =
            environment(String(cString: X509_get_default_cert_dir_env()))
            ?? String(cString: X509_get_default_cert_dir())
        return list.split(separator: ":").map(String.init)
    }
}
