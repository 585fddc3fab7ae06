import Crypto
import Model
import Screen
import TLS

/// A step taken apart (RFC 8446, 4; RFC 5246, 7.4). Whatever its bytes are, it gives a name and the fields that fit.
struct StepContents {
    private(set) var name = ""
    private(set) var term: String?
    /// A few words for the ladder.
    private(set) var gist = ""
    private(set) var lines: [Line] = []
    /// The key exchange values that it carries.
    var shares: [(group: String?, value: [UInt8])] = []
    let tls: TLSSession

    init(_ step: HandshakeStep, in tls: TLSSession, chain: [[UInt8]] = []) {
        self.tls = tls
        switch step.kind {
        case .message:
            step.bytes.withView { read(message: $0, of: step, chain: chain) }
        case .changeCipherSpec:
            name = "ChangeCipherSpec"
            term = name
            gist = tls.isTLS13 ? "ignored in TLS 1.3" : "switches to the keys"
            add("meaning", tls.isTLS13 ? "none: it is sent for middleboxes" : "this side encrypts all that follows")
        case .alert:
            let alert = TLSAlert(sender: step.sender, code: step.own.last ?? 0, time: step.time)
            name = "Alert " + alert.name
            term = alert.name
            gist = alert.kind == .closeNotify ? "an orderly end" : ""
            add("level", step.own.first == 1 ? "warning" : "fatal")
            add("description", "\(alert.name) (\(alert.code))")
        case .applicationData:
            name = step.protection == .early ? "early data" : "application data"
            term = "TLS"
            gist = "the \(step.sender.name)'s first"
            add("content", "what TLS carries: see the Request, Response and Wire tabs")
        case .unreadable:
            name = "not decrypted"
            term = "key log"
            gist = "no key opens it"
            add("why", tls.keyProblem ?? "no secret at hand fits")
        case .retry, .versionNegotiation:
            name = step.kind == .retry ? "Retry" : "Version Negotiation"
            term = "QUIC"
            gist = step.kind == .retry ? "asks to echo a token" : "asks for another version"
            add("packet", step.own.abridgedHex)
        }
    }

    init(_ step: HandshakeStep, in connection: Connection) {
        let tls = connection.tls ?? TLSSession(started: step.time)
        let isPresented = step.sender == .server && !tls.presentedChain.isEmpty
        self.init(step, in: tls, chain: isPresented ? tls.presentedChain : tls.chains[step.sender])
    }

    mutating func add(_ label: String, _ value: String, term: String? = nil, indent: Int = 4) {
        lines.append(Line(label: label, value, indent: indent, column: 32 - indent).explained(by: term ?? self.term))
    }

    mutating func add(_ label: String, bytes: ByteView, term: String? = nil) {
        add(label, bytes.isEmpty ? "empty" : bytes.array.abridgedHex, term: term)
        lines[lines.count - 1].value = bytes.array.hex()
    }

    private mutating func read(message: ByteView, of step: HandshakeStep, chain: [[UInt8]]) {
        let type = HandshakeType(rawValue: message[0])
        name = type.map { "\($0)".withCapital } ?? "message \(message[0])"
        term = name
        add("type, length", "\(message[0]), \(Quantity.count(message.u24(1), "byte"))")
        guard message.count == step.size else { return add("not kept", "the handshake is over the size that is kept") }
        var body = ByteReader(message.from(4))
        switch type {
        case .clientHello, .serverHello: readHello(&body, from: step.sender)
        case .encryptedExtensions:
            addExtensions(body.vector16(), from: .server)
            gist = tls.alpn.map { "chooses " + $0 } ?? ""
        case .certificate, .compressedCertificate:
            if type == .compressedCertificate { add("algorithm", TLSNames.compression(body.u16())) }
            readChain(step.shared.isEmpty || type == .certificate ? step.shared : chain)
        case .serverKeyExchange: readServerKeyExchange(&body)
        case .clientKeyExchange: readClientKeyExchange(&body)
        case .certificateRequest: readCertificateRequest(&body)
        case .certificateVerify:
            readSignature(&body, over: "the handshake so far, made with the certificate's private key")
            gist = "proves it has the key"
        case .finished:
            add("verify_data", bytes: body.rest)
            gist = "a MAC of the handshake"
        case .newSessionTicket:
            add("lifetime", Quantity.count(body.u32(), "second"))
            if tls.isTLS13 {
                add("age_add", "\(body.u32())")
                add("nonce", bytes: body.vector8())
            }
            add("ticket", bytes: body.vector16(), term: "resumption")
            if tls.isTLS13 { addExtensions(body.vector16(), from: .server) }
            gist = "for resuming later"
        case .keyUpdate: add("request_update", body.u8() == 1 ? "the peer has to update too" : "not requested")
        case .serverHelloDone: gist = "the client's turn"
        default: if !body.isAtEnd { add("body", bytes: body.rest) }
        }
        if body.failed { add("malformed", "the message is shorter than its fields") }
    }

    private mutating func readHello(_ body: inout ByteReader, from side: Side) {
        let isRetry = Hello(body.rest, from: side)?.isRetryRequest == true
        if isRetry {
            name = "HelloRetryRequest"
            term = name
        }
        let remark = tls.isTLS13 ? "; supported_versions has the real one" : ""
        add("version", TLSNames.version(body.u16()) + remark)
        let random = body.bytes(32)
        add("random", bytes: random, term: isRetry ? nil : "\(side.name) random")
        if side == .server, let marker = DowngradeMarker.meaning(in: random.array) {
            add("downgrade marker", marker, term: "server random")
        }
        add("session_id", bytes: body.vector8(), term: "resumption")
        let suites = side == .client ? TLSNames.codes(body.vector16()) : [body.u16()]
        let label = side == .client ? "cipher_suites (\(suites.count))" : "cipher_suite"
        for (index, suite) in suites.enumerated() {
            add(index == 0 ? label : "", TLSNames.suite(suite), term: "cipher suite")
        }
        let methods = side == .client ? body.vector8() : body.bytes(1)
        add("compression", methods.map { $0 == 0 ? "none" : "method \($0)" }.joined(separator: ", "))
        if !body.isAtEnd { addExtensions(body.vector16(), from: side) }
        if isRetry {
            gist = "asks for another hello"
        } else if shares.isEmpty {
            gist = side == .client ? "random, offers" : "random, choices"
        } else {
            gist = "random, key share"
        }
    }

    private mutating func readChain(_ chain: [[UInt8]]) {
        for (index, der) in chain.enumerated() {
            let issuer = Certificate.parse(der)?.issuer.shortName.map { ", issued by " + $0 } ?? ""
            let text = "\(ChainTree.name(of: der))\(issuer) (\(der.count) bytes)"
            add("certificate \(index + 1)", text, term: "certificate chain")
        }
        gist = chain.first.map(ChainTree.name) ?? "none"
    }

    private mutating func readServerKeyExchange(_ body: inout ByteReader) {
        if tls.keyExchange == .ecdhe, body.u8() == 3 {
            shares = [(TLSNames.group(body.u16()), body.vector8().array)]
        } else if tls.keyExchange == .dhe {
            add("prime", bytes: body.vector16())
            add("generator", bytes: body.vector16())
            shares = [(nil, body.vector16().array)]
        } else {
            return add("parameters", bytes: body.rest)
        }
        if let group = shares[0].group { add("group", group) }
        shares[0].value.withView { add("public key", bytes: $0) }
        readSignature(&body, over: "both randoms and these parameters, made with the certificate's private key")
        gist = "key share, signed"
    }

    private mutating func readClientKeyExchange(_ body: inout ByteReader) {
        guard let exchange = tls.keyExchange else { return add("exchange keys", bytes: body.rest) }
        let value: ByteView
        if exchange == .ecdhe {
            value = body.vector8()
        } else if tls.version == 0x0300 {
            value = body.rest
        } else {
            value = body.vector16()
        }
        add(exchange == .rsa ? "encrypted premaster" : "public key", bytes: value, term: "premaster secret")
        shares = [(nil, value.array)]
        gist = exchange == .rsa ? "encrypted premaster" : "key share"
    }

    private mutating func readCertificateRequest(_ body: inout ByteReader) {
        gist = "asks who the client is"
        add(tls.isTLS13 ? "context" : "certificate_types", bytes: body.vector8())
        guard !tls.isTLS13 else { return addExtensions(body.vector16(), from: .server) }
        if tls.version == 0x0303 { add("signature_algorithms", TLSNames.list(body.vector16(), TLSNames.scheme)) }
        add("certificate_authorities", TLSNames.authorities(body.vector16()))
    }

    private mutating func readSignature(_ body: inout ByteReader, over subject: String) {
        if (tls.version ?? 0) >= 0x0303 { add("algorithm", TLSNames.scheme(body.u16()), term: "signature") }
        add("signature", bytes: body.vector16(), term: "signature")
        add("over", subject, term: "signature")
    }
}

/// The raw values are the words in a cipher suite's name.
enum KeyExchange: String, CaseIterable {
    case rsa = "RSA"
    case dhe = "DHE"
    case ecdhe = "ECDHE"
}

extension TLSSession {
    /// For the suites before TLS 1.3 that use one of these with a certificate.
    var keyExchange: KeyExchange? {
        guard let cipher, !cipher.split(separator: "_").contains("PSK") else { return nil }
        return KeyExchange.allCases.first { cipher.hasPrefix("TLS_\($0.rawValue)_") }
    }
}
