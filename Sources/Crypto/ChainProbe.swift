import COpenSSL
import Platform

/// The client's side of a TLS handshake, held only to see the server's certificates. It trusts none and does no I/O.
package final class ChainProbe {
    package enum State: Equatable {
        case waiting, finished
        /// The server sent this alert.
        case alerted(UInt8)
        case failed(String)
    }

    /// As sent. It stays known when the handshake fails afterwards, as for want of a client certificate.
    package private(set) var chain: [[UInt8]] = []
    private let ssl: OpaquePointer

    package init(serverName: String?) throws(Failure) {
        let context = ph_lenient_client_context()
        defer { SSL_CTX_free(context) }
        guard let ssl = SSL_new(context) else { throw Failure("OpenSSL cannot start a TLS client; check OPENSSL_CONF") }
        self.ssl = ssl
        SSL_CTX_set_cert_verify_callback(
            context,
            { store, probe in
                if let probe {
                    Unmanaged<ChainProbe>.fromOpaque(probe).takeUnretainedValue().chain = sentCertificates(in: store)
                }
                return 1
            }, Unmanaged.passUnretained(self).toOpaque())
        SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()))
        SSL_set_connect_state(ssl)
        if let serverName, ph_request_server_name(ssl, serverName) != 1 {
            ERR_clear_error()
            throw Failure("a server name must have 1 to 255 bytes")
        }
    }

    deinit { SSL_free(ssl) }

    /// Takes the server's next bytes, none at first, and gives those to send it.
    package func advance(_ received: [UInt8]) -> (state: State, reply: [UInt8]) {
        ERR_clear_error()
        defer { ERR_clear_error() }
        BIO_write(SSL_get_rbio(ssl), received, Int32(clamping: received.count))
        let state = state(after: SSL_do_handshake(ssl))
        if state == .finished { SSL_shutdown(ssl) }
        var reply = [UInt8](repeating: 0, count: BIO_ctrl_pending(SSL_get_wbio(ssl)))
        BIO_read(SSL_get_wbio(ssl), &reply, Int32(clamping: reply.count))
        return (state, reply)
    }

    private func state(after result: Int32) -> State {
        switch SSL_get_error(ssl, result) {
        case SSL_ERROR_NONE: return .finished
        case SSL_ERROR_WANT_READ: return .waiting
        case SSL_ERROR_ZERO_RETURN: return .alerted(0)
        default:
            let error = ERR_peek_error()
            if let alert = UInt8(exactly: ERR_GET_REASON(error) - SSL_AD_REASON_OFFSET) { return .alerted(alert) }
            return .failed(ERR_reason_error_string(error).map { String(cString: $0) } ?? "a malformed message")
        }
    }
}
