import COpenSSL
import Platform

/// Makes a server's RSA certificate, which is asked for only if a client cannot use its first.
package protocol SpareLeaf {
    func make() -> (certificate: Certificate, key: MintingKey)?
}

/// One end of a TLS connection, over memory: ciphertext is fed in and drained out, and it does no I/O.
///
/// Nothing that is written is lost. What a handshake holds up, as in a renegotiation, goes out after it.
package final class TLSEndpoint {
    package enum Ending: Equatable {
        /// The peer sent close_notify.
        case closed
        case failed(TLSFailure)
    }

    /// A server's certificates, known even if they were refused.
    package internal(set) var peerChain: [[UInt8]] = []
    /// The first handshake has finished.
    package private(set) var isReady = false
    /// Set once the plaintext ahead of it has been read.
    package private(set) var ending: Ending?
    /// Lines of the key log that the owner has not taken yet.
    package var secrets: [String] = []
    /// The name of the client certificate, once it has been sent.
    package private(set) var sentIdentity: String?
    /// Known only after `watchForCertificateRequest`.
    package private(set) var wasAskedForCertificate = false
    let wantedProtocol: String?
    private var identity: ClientIdentity?
    private var spare: (leaf: any SpareLeaf, issuers: ArraySlice<Certificate>)?
    private let context: TLSContext
    private let ssl: OpaquePointer
    private let ciphertext = Ciphertext()
    private var expectedHost: String?
    private var leafFault: Int32?
    private var unwritten = ByteBuffer()
    private var owesCloseNotify = false
    /// After a fatal error, OpenSSL allows neither writing nor shutting down.
    private var hasFailed = false

    private init?(_ context: TLSContext, wantedProtocol: String?) {
        guard let ssl = SSL_new(context.pointer) else { return nil }
        self.ssl = ssl
        self.context = context
        self.wantedProtocol = wantedProtocol
        let bio = ciphertext.makeBIO()
        SSL_set_bio(ssl, bio, bio)
        SSL_set_ex_data(ssl, 0, Unmanaged.passUnretained(self).toOpaque())
    }

    /// A server that shows `chain` and chooses the protocol `alpn`.
    package convenience init?(
        accepting context: TLSContext, chain: [Certificate], alpn: String?, spare: (any SpareLeaf)? = nil
    ) {
        self.init(context, wantedProtocol: alpn)
        guard let leaf = chain.first, SSL_use_certificate(ssl, leaf.x509) == 1 else { return nil }
        for issuer in chain.dropFirst() { ph_add_chain_certificate(ssl, issuer.x509) }
        self.spare = spare.map { ($0, chain.dropFirst()) }
        SSL_set_accept_state(ssl)
    }

    /// A client that wants a certificate for `host`, which may be an address.
    package convenience init?(connecting context: TLSContext, host: String, sni: String?, alpn: [String]) {
        self.init(context, wantedProtocol: nil)
        // OpenSSL reads an empty name as no check at all, a leading dot as any subdomain, and stops at a zero.
        let isPlainName = !host.isEmpty && !host.hasPrefix(".") && !host.utf8.contains(0)
        guard isPlainName, SSL_set1_host(ssl, host) == 1 else { return nil }
        expectedHost = host
        if let sni { ph_request_server_name(ssl, sni) }
        let names = alpn.map(\.utf8).filter { (1...255).contains($0.count) }.flatMap { [UInt8($0.count)] + $0 }
        SSL_set_alpn_protos(ssl, names, UInt32(names.count))
        if let identity = context.identities.identity(for: host) { offer(identity) }
        SSL_set_connect_state(ssl)
    }

    deinit { SSL_free(ssl) }

    /// The chain is still verified, but it is for the caller to judge the names in it. Call it before the handshake.
    package func acceptAnyName() {
        X509_VERIFY_PARAM_set1_host(SSL_get0_param(ssl), nil, 0)
        X509_VERIFY_PARAM_set1_ip(SSL_get0_param(ssl), nil, 0)
        expectedHost = nil
    }

    static func owner(of ssl: OpaquePointer?) -> TLSEndpoint? {
        SSL_get_ex_data(ssl, 0).map { Unmanaged<TLSEndpoint>.fromOpaque($0).takeUnretainedValue() }
    }

    /// On a client, OpenSSL makes this call only when the server has sent a CertificateRequest.
    package func watchForCertificateRequest() {
        SSL_set_cert_cb(
            ssl,
            { ssl, _ in
                TLSEndpoint.owner(of: ssl)?.wasAskedForCertificate = true
                return 1
            }, nil)
    }

    private func offer(_ identity: ClientIdentity) {
        guard identity.install(in: ssl) else { return }
        self.identity = identity
        SSL_set_post_handshake_auth(ssl, 1)
        // A server that asks may still not get it. Only a client that has sent a certificate proves its key.
        SSL_set_msg_callback(ssl) { isSent, _, type, message, size, ssl, _ in
            guard isSent == 1, type == SSL3_RT_HANDSHAKE, size > 0 else { return }
            guard message?.load(as: UInt8.self) == UInt8(SSL3_MT_CERTIFICATE_VERIFY) else { return }
            let endpoint = TLSEndpoint.owner(of: ssl)
            endpoint?.sentIdentity = endpoint?.identity?.name
        }
    }

    /// OpenSSL keeps a chain for each kind of key, and chooses by the client's hello.
    func offerSpareLeaf() {
        guard let spare, let (certificate, key) = spare.leaf.make() else { return }
        guard SSL_use_cert_and_key(ssl, certificate.x509, key.pointer, nil, 1) == 1 else { return }
        for issuer in spare.issuers { ph_add_chain_certificate(ssl, issuer.x509) }
    }

    /// What a current client would have refused in a server's finished handshake.
    package var weaknesses: [String] {
        let version = SSL_version(ssl)
        guard isReady, version < TLS1_3_VERSION else { return [] }
        var found: [String] = []
        if version < TLS1_2_VERSION {
            found.append(version == TLS1_VERSION ? "TLS 1.0" : "TLS 1.1")
        } else if ph_peer_signed_with_sha1(ssl) {
            found.append("SHA-1 signature")
        }
        if !ph_has_secure_renegotiation(ssl) { found.append("no secure renegotiation") }
        let groupSize = ph_peer_dh_bits(ssl)
        if (1..<2048).contains(groupSize) { found.append("\(groupSize)-bit DH group") }
        return found
    }

    package var alpn: String? {
        var start: UnsafePointer<UInt8>?
        var count: UInt32 = 0
        SSL_get0_alpn_selected(ssl, &start, &count)
        return count == 0 ? nil : ByteView(start, count: Int(count)).fieldText
    }

    /// As on the wire, and the IANA name; nil until they are agreed.
    package var parameters: (version: UInt16, cipher: String)? {
        SSL_CIPHER_standard_name(SSL_get_current_cipher(ssl) ?? SSL_get_pending_cipher(ssl)).flatMap { name in
            peerChain.isEmpty ? nil : (UInt16(truncatingIfNeeded: SSL_version(ssl)), String(cString: name))
        }
    }

    /// Looks at the dates and the name of a leaf whose chain was refused.
    func examine(refused leaf: OpaquePointer?) {
        guard let leaf, let expectedHost else { return }
        let fault = ph_leaf_fault(leaf, expectedHost)
        leafFault = fault == X509_V_OK ? nil : fault
    }

    // MARK: Reading

    package func feed(_ bytes: ByteView) { ciphertext.incoming.append(bytes) }

    /// Goes on with any handshake and gives the next plaintext, or nil if it needs more ciphertext or has ended.
    /// The bytes are the context's, and last until the next read by any of its endpoints.
    package func read() -> ByteView? {
        guard ending == nil, isReady || shakeHands(), let buffer = context.plaintext.baseAddress else { return nil }
        var count = 0
        // Several records become one piece, and so one write to the other side.
        while count < context.plaintext.count, hasWorkToRead {
            forgetOldErrors()
            let result = SSL_read(ssl, buffer + count, Int32(context.plaintext.count - count))
            guard result > 0 else {
                noteEnding(after: result)
                break
            }
            count += Int(result)
        }
        return count > 0 ? ByteView(buffer, count: count) : nil
    }

    /// A renegotiation that was asked for amid data begins only with the next call.
    private var hasWorkToRead: Bool {
        !ciphertext.incoming.isEmpty || SSL_has_pending(ssl) == 1 || SSL_renegotiate_pending(ssl) == 1
    }

    private func shakeHands() -> Bool {
        forgetOldErrors()
        let result = SSL_do_handshake(ssl)
        isReady = result == 1
        if !isReady { noteEnding(after: result) }
        return isReady
    }

    // MARK: Writing

    /// The plaintext that a handshake holds up.
    package var unwrittenCount: Int { unwritten.count }
    /// Something waits for the peer's part of a handshake.
    package var isHeldUp: Bool { !unwritten.isEmpty || owesCloseNotify }

    package func write(_ plaintext: ByteView) {
        guard !plaintext.isEmpty else { return }
        if !unwritten.isEmpty || !encrypt(plaintext) { unwritten.append(plaintext) }
    }

    /// Sends close_notify behind all that was written.
    package func close() {
        owesCloseNotify = true
        resumeWriting()
    }

    /// Repeats what was held up. Call it after reading.
    package func resumeWriting() {
        if !unwritten.isEmpty, encrypt(unwritten.view) { unwritten.release() }
        guard owesCloseNotify, unwritten.isEmpty, !hasFailed, SSL_in_init(ssl) == 0 else { return }
        owesCloseNotify = false
        SSL_shutdown(ssl)
    }

    /// Appends the ciphertext that is ready to be sent.
    package func drain(into output: inout ByteBuffer) {
        guard !ciphertext.outgoing.isEmpty else { return }
        if output.isEmpty { swap(&output, &ciphertext.outgoing) } else { output.append(ciphertext.outgoing.view) }
        ciphertext.outgoing.removeAll()
    }

    /// Memory takes any amount, so OpenSSL writes all of it or, while it waits for a handshake, none.
    private func encrypt(_ plaintext: ByteView) -> Bool {
        guard isReady, !hasFailed else { return false }
        forgetOldErrors()
        let result = SSL_write(ssl, plaintext.base, Int32(plaintext.count))
        if result <= 0 { noteEnding(after: result) }
        return result > 0
    }

    // MARK: Errors

    /// `SSL_get_error` would take an error that any other call left on this thread for this connection's.
    private func forgetOldErrors() {
        if ERR_peek_error() != 0 { ERR_clear_error() }
    }

    private func noteEnding(after result: Int32) {
        switch SSL_get_error(ssl, result) {
        case SSL_ERROR_WANT_READ:
            break
        case SSL_ERROR_ZERO_RETURN:
            ending = ending ?? .closed
        case SSL_ERROR_SYSCALL where SSL_get_shutdown(ssl) & SSL_RECEIVED_SHUTDOWN != 0:
            // OpenSSL 3.6 reports Java's close_notify so. A fatal alert sets the flag too, but is `SSL_ERROR_SSL`.
            ending = ending ?? .closed
        default:
            hasFailed = true
            ending = ending ?? .failed(TLSFailure(of: ssl, leafFault: leafFault))
            ERR_clear_error()
        }
    }
}
