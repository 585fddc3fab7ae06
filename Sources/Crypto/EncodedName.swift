// A distinguished name that stands outside any certificate, as in a TLS CertificateRequest.

import COpenSSL
import Platform

extension DistinguishedName {
    package init?(der: ByteView) {
        defer { ERR_clear_error() }
        var cursor: UnsafePointer<UInt8>? = der.base
        guard let name = d2i_X509_NAME(nil, &cursor, der.count) else { return nil }
        defer { X509_NAME_free(name) }
        self.init(name)
    }
}
