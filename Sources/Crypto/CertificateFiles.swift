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
        bytes.withView { text in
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
