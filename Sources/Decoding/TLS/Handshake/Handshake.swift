import Crypto
import Model

/// Follows the handshake messages of TLS or QUIC, and writes what they show into the connection.
final class Handshake {
    private let conversation: Conversation
    private let remainders = Sides(Remainder())
    private(set) var clientHello: Hello?
    /// That of `clientHello`, which is costly to copy.
    private(set) var clientRandom: ClientRandom?
    private(set) var serverHello: Hello?
    private(set) var suite: CipherSuite?
    private(set) var version: UInt16 = 0
    private(set) var isEarlyDataAccepted: Bool?
    private(set) var hasFinished = Sides(false)
    private(set) var problem: Problem?
    /// A hello came that could not be read.
    private var hasBadHello = Sides(false)
    private var hasServerHelloDone = false
    /// Of the message being read, for the tracer.
    private var latestChain: [[UInt8]]?
    /// Present when the user gave a server's private key.
    var keyRecovery: KeyRecovery?
    let tracer: HandshakeTracer?
    /// Present while the hello has an encrypted part, and the connection's secrets have not been found.
    private(set) var hiddenHello: HiddenHello?

    init(_ conversation: Conversation, at time: Timestamp) {
        self.conversation = conversation
        tracer = HandshakeTracer(conversation)
        // QUIC's second attempt goes on in the trace of the first.
        let trace = conversation.connection.tls?.trace
        conversation.connection.tls = TLSSession(started: time)
        if let trace { conversation.connection.tls?.trace = trace }
    }

    /// Drafts of 1.3 are numbered 0x7Fxx.
    var isTLS13: Bool { version >= 0x0304 }

    /// Why no key can be applied while a hello is lacking.
    var lackOfHello: String {
        let side = clientHello == nil ? Side.client : .server
        let name = side == .client ? "ClientHello" : "ServerHello"
        return "the \(name) \(hasBadHello[side] ? "cannot be read" : "is not in the capture"), so no key can be applied"
    }

    /// Nil before TLS 1.2, where the PRF uses MD5 and SHA-1 together.
    var prfHash: HashFunction? { version >= 0x0303 ? suite?.hash : nil }

    /// Takes handshake bytes split anywhere, and calls `onMessage` after reading each whole message.
    func receive(_ bytes: ByteView, from side: Side, at time: Timestamp, onMessage: (HandshakeType) -> Void) {
        remainders[side].feed(bytes) { bytes in
            var rest = bytes
            while rest.count >= 4 {
                let length = rest.u24(1)
                guard length <= Limits.headerSection else {
                    problem = Problem(.limit, "a TLS handshake message claims \(length) bytes, over the limit of 1 MiB")
                    return bytes.count
                }
                guard rest.count >= 4 + length else { break }
                if let type = HandshakeType(rawValue: rest[0]) {
                    read(type, rest.slice(4, length), from: side, at: time)
                    keyRecovery?.read(type, rest.upTo(4 + length), in: self)
                    onMessage(type)
                }
                tracer?.note(
                    message: rest.upTo(4 + length), certificates: latestChain.take() ?? [], from: side, at: time)
                rest = rest.from(4 + length)
            }
            return bytes.count - rest.count
        }
    }

    func read(_ hello: SSL2Hello) {
        hello.clientHello.withView { body in
            if let hello = Hello(body, from: .client) { read(clientHello: hello, body) }
        }
    }

    /// Links the key log's secrets of an inner hello to this connection. Call it before they are looked up.
    /// `specimen` gets the outer random and the suite, and gives nil if what is being read is no use for a search.
    func identify(in keyring: Keyring, specimen: (ClientRandom, UInt16) -> Specimen?) {
        guard let hidden = hiddenHello, let serverHello else { return }
        let isSettled = hidden.identify(in: keyring, isTLS13: isTLS13) { specimen($0, serverHello.cipherSuite) }
        if isSettled { hiddenHello = nil }
    }

    /// Bytes were lost, so the message that they were in cannot be finished.
    func dropPartialMessage(from side: Side) { _ = remainders[side].take() }

    /// Before 1.3, ChangeCipherSpec comes right before Finished, and shows even without keys.
    func noteChangeCipherSpec(from side: Side, at time: Timestamp) {
        // Only an abbreviated handshake has the server finish first (RFC 5246, 7.3).
        if side == .server, !hasFinished.client, !hasServerHelloDone, serverHello != nil, problem == nil {
            let showedNoChain = conversation.connection.tls?.chains.server.isEmpty == true
            conversation.connection.tls?.isResumed = showedNoChain
        }
        noteFinished(by: side, at: time)
    }

    func noteFinished(by side: Side, at time: Timestamp) {
        guard !hasFinished[side] else { return }
        hasFinished[side] = true
        if hasFinished[side.peer] { conversation.connection.tls?.finished = time }
    }

    private func read(_ type: HandshakeType, _ body: ByteView, from side: Side, at time: Timestamp) {
        switch (type, side) {
        case (.clientHello, .client), (.serverHello, .server):
            guard let hello = Hello(body, from: side) else {
                hasBadHello[side] = true
                problem = Problem(.malformed, "the \(side.name)'s hello is shorter than its fields")
                return
            }
            if side == .client { read(clientHello: hello, body) } else { read(serverHello: hello) }
        case (.encryptedExtensions, .server):
            let extensions = Extensions(body.from(2))
            conversation.connection.tls?.alpn = extensions.protocols.first
            isEarlyDataAccepted = extensions.hasEarlyData
        case (.certificate, _):
            readCertificates(body, from: side)
        case (.compressedCertificate, _):
            readCompressedCertificates(body, from: side)
        case (.certificateRequest, .server):
            conversation.connection.tls?.certificateRequest = body.array
        case (.serverHelloDone, .server):
            hasServerHelloDone = true
        case (.finished, _):
            noteFinished(by: side, at: time)
        default:
            break
        }
    }

    private func read(clientHello hello: Hello, _ body: ByteView) {
        // After a HelloRetryRequest both randoms stay the same, and only the first hello can be opened by itself.
        if clientHello == nil { hiddenHello = OuterHello(hello, body: body).map { HiddenHello($0, in: conversation) } }
        if clientHello == nil { conversation.connection.tls?.habits = hello.extensions.habits.summary }
        clientHello = hello
        clientRandom = ClientRandom(hello.random)
        conversation.recorder.onClientHello?(hello.random)
        conversation.connection.tls?.clientRandom = hello.random
        conversation.connection.tls?.offeredALPN = hello.extensions.protocols
        if let name = hello.extensions.serverName { conversation.connection.tls?.sni = name }
    }

    private func read(serverHello hello: Hello) {
        version = hello.extensions.selectedVersion ?? hello.legacyVersion
        suite = CipherSuite.named(by: hello.cipherSuite)
        conversation.connection.tls?.version = version
        conversation.connection.tls?.cipher = suite?.name
        guard !hello.isRetryRequest else {
            isEarlyDataAccepted = false
            return
        }
        serverHello = hello
        if let name = hello.extensions.protocols.first { conversation.connection.tls?.alpn = name }
        if isTLS13 { conversation.connection.tls?.isResumed = hello.extensions.hasPreSharedKey }
    }

    private func readCertificates(_ body: ByteView, from side: Side) {
        var message = ByteReader(body)
        if isTLS13 { _ = message.vector8() }
        var list = ByteReader(message.vector24())
        var chain: [[UInt8]] = []
        // One more than the limit is kept, so that the verdict can tell that there were too many.
        while !list.isAtEnd, chain.count <= Limits.chainLength {
            chain.append(list.vector24().array)
            if isTLS13 { _ = list.vector16() }
        }
        guard !message.failed, !list.failed else {
            problem = Problem(.malformed, "the \(side.name)'s Certificate message cannot be read")
            return
        }
        latestChain = chain
        if side == .server, conversation.connection.upstream?.isPassedThrough == false {
            conversation.connection.tls?.presentedChain = chain
        } else if !chain.isEmpty {
            conversation.connection.tls?.chains[side] = chain
        }
    }

    /// RFC 8879, 4. A connection keeps its chain, so a few bytes must not become a megabyte.
    private func readCompressedCertificates(_ body: ByteView, from side: Side) {
        let formats: [Int: Decompressor.Format] = [1: .zlib, 2: .brotli, 3: .zstd]
        let limit = min(32 * body.count, Limits.headerSection)
        var message: [UInt8] = []
        _ = formats[body.u16(0)].map(Decompressor.init)?.decompress(body.from(8)) {
            message.append(view: $0)
            return message.count <= limit
        }
        guard message.count <= limit else {
            problem = Problem(.limit, "the \(side.name)'s compressed certificates expand past 32 times, or past 1 MiB")
            return
        }
        message.withView { readCertificates($0, from: side) }
    }
}
