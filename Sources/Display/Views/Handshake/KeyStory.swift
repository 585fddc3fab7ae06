import Model
import Screen
import TLS

/// How a connection's keys came about, with its own values. What cannot be known is said to be unknown.
struct KeyStory {
    private(set) var rows: [(line: Line, isSecret: Bool)] = []
    private let tls: TLSSession
    private let showsSecrets: Bool
    private let schedule = KeySchedule()

    init(_ tls: TLSSession, isQUIC: Bool, showsSecrets: Bool, openKey: String) {
        self.tls = tls
        self.showsSecrets = showsSecrets
        guard let client = hello(from: .client), let server = hello(from: .server), !server.isRetryRequest else {
            return
        }
        let effect = showsSecrets ? "masks" : "shows"
        let hint = tls.trace.secrets.isEmpty ? "" : "  \(openKey) on a secret \(effect) them"
        rows = [(Line(), false), (Line("Keys", .heading).adding(hint, .dim).explained(by: "key log"), false)]
        say("1. Each side sends a random number, which anyone can read.", term: "client random")
        value("client random", client.random.hex())
        value("server random", server.random.hex())
        if let marker = DowngradeMarker.meaning(in: server.random) {
            say("   Downgrade marker: \(marker).", term: "server random")
        }
        if let innerRandom {
            say("   The server took the encrypted inner hello, so that one's random counts.", term: "ECH")
            value("inner random", innerRandom.hex(), term: "ECH")
        }
        let suite = CipherSuite.named(by: server.cipherSuite)
        if tls.isTLS13 {
            tellSharedSecret()
            tellTrafficSecrets(suite, isQUIC: isQUIC)
        } else {
            tellPremaster()
            tellMasterSecret(suite, client: client, server: server)
        }
        tellKeyLog(clientRandom: innerRandom ?? client.random)
    }

    private var innerRandom: [UInt8]? { tls.ech?.status == .accepted ? tls.ech?.innerRandom : nil }
    private var secretRole: Role { showsSecrets ? .string : .dim }

    private func step(_ type: HandshakeType, from side: Side) -> HandshakeStep? {
        // A renegotiation's messages are encrypted, and its keys are not the ones told of.
        let messages = tls.trace.steps.filter { $0.kind == .message && !$0.protection.isSecret }
        return messages.last { $0.sender == side && $0.own.first == type.rawValue }
    }

    private func hello(from side: Side) -> Hello? {
        step(side == .client ? .clientHello : .serverHello, from: side)?.own.withView { Hello($0.from(4), from: side) }
    }

    private func shares(in type: HandshakeType, from side: Side) -> [(group: String?, value: [UInt8])] {
        step(type, from: side).map { StepContents($0, in: tls).shares } ?? []
    }

    private mutating func say(_ text: String, term: String) {
        rows.append((Line(text).hanging(3).explained(by: term), false))
    }

    private mutating func value(_ label: String, _ text: String, _ role: Role = .number, term: String? = nil) {
        rows.append((Line(label: label, text, role, indent: 0, column: 14).explained(by: term ?? label), false))
    }

    private mutating func secret(_ label: String, _ bytes: [UInt8]?, term: String) {
        guard let bytes else { return value(label, "unknown: no key log line opened a record", .warning, term: term) }
        guard !bytes.isEmpty else { return }
        let text = showsSecrets ? bytes.hex() : "•••••••• (\(bytes.count) bytes)"
        value(label, text, secretRole, term: term)
        rows[rows.count - 1].isSecret = true
    }

    private mutating func tellShares(client: [UInt8]?, server: [UInt8]?, result: String, term: String) {
        value("client share", client?.abridgedHex ?? "not in the capture", term: "key_share")
        value("server share", server?.abridgedHex ?? "not in the capture", term: "key_share")
        value(result, "never crosses the wire, and cannot be known from a key log", .warning, term: term)
    }

    private mutating func tellSharedSecret() {
        if tls.isResumed {
            say("   Both still hold a pre-shared key from before, which is never sent.", term: "resumption")
        }
        guard let server = shares(in: .serverHello, from: .server).first else {
            return say("2. No key shares are used: the pre-shared key is the only secret.", term: "resumption")
        }
        say(
            "2. Each sends a public key share (\(server.group ?? "")) and keeps a private value. The other's share "
                + "and its own private value give each the same shared secret.", term: "shared secret")
        let client = shares(in: .clientHello, from: .client).first { $0.group == server.group }
        tellShares(client: client?.value, server: server.value, result: "shared secret", term: "shared secret")
        say("   In TLS 1.3 nothing is encrypted with the certificate's key: it only signs.", term: "forward secrecy")
    }

    private mutating func tellTrafficSecrets(_ suite: CipherSuite, isQUIC: Bool) {
        say(
            "3. HKDF mixes that secret with a hash of the messages so far, randoms included, into traffic secrets. "
                + "Each gives a key and an IV. None of them is sent.", term: "traffic secret")
        let stages: [(KeyLog.Label, String)] = [
            (.earlyTraffic, "client's early data"), (.clientHandshake, "client's handshake"),
            (.serverHandshake, "server's handshake"), (.clientTraffic, "client's application data"),
            (.serverTraffic, "server's application data"),
        ]
        for (label, purpose) in stages {
            let known = tls.trace.secrets[label.rawValue]
            if known == nil, label == .earlyTraffic || tls.trace.secrets.isEmpty { continue }
            rows.append((Line("For the " + purpose, .dim).explained(by: "traffic secret"), false))
            secret("  secret", known, term: "traffic secret")
            let prefix = tls.trace.labelPrefix
            let keys = known.flatMap { RecordKeys(secret: $0, suite: suite, prefix: prefix, schedule: schedule) }
            tell(keys, of: " ", term: "traffic secret")
        }
        if isQUIC { say("   QUIC also derives a key from each that hides packet numbers.", term: "QUIC") }
    }

    private mutating func tellPremaster() {
        let term = "premaster secret"
        let client = shares(in: .clientKeyExchange, from: .client).first?.value
        if tls.isResumed {
            say("2. No premaster secret is needed: both remember an earlier session.", term: "resumption")
        } else if tls.keyExchange == .rsa {
            say(
                "2. The client picks a third random, the premaster secret, and sends it encrypted with the "
                    + "certificate's key. Whoever gets that private key, even years later, can read it.", term: term)
            value("as sent", client?.abridgedHex ?? "not in the capture", term: term)
            guard tls.trace.premaster.isEmpty else { return secret("premaster", tls.trace.premaster, term: term) }
            value("premaster", "needs the server's private key; the master secret does not tell", .warning, term: term)
        } else if let exchange = tls.keyExchange {
            let server = shares(in: .serverKeyExchange, from: .server).first
            say(
                "2. Each sends a public key share (\(server?.group ?? exchange.rawValue)) and keeps a private value. From these "
                    + "both work out the third random, the premaster secret. The certificate's key only signs the "
                    + "server's share.", term: term)
            tellShares(client: client, server: server?.value, result: "premaster", term: term)
        } else {
            say("2. Both arrive at a premaster secret, in the way that the cipher suite names.", term: term)
        }
    }

    private mutating func tellMasterSecret(_ suite: CipherSuite, client: Hello, server: Hello) {
        let term = "master secret"
        let seed =
            server.extensions.hasExtendedMasterSecret ? "a hash of the handshake, randoms included," : "both randoms"
        let origin = tls.isResumed ? "That session left them" : "The PRF mixes the premaster with \(seed) into"
        say("3. \(origin) the master secret, which is never sent.", term: term)
        let master = tls.trace.secrets[KeyLog.Label.masterSecret.rawValue]
        secret(term, master, term: term)
        say("4. The PRF stretches the master secret and both randoms into each side's keys.", term: term)
        guard let master else { return }
        for side in Side.allCases {
            let keys = RecordKeys(
                of: side, masterSecret: master, randoms: Sides(client: client.random, server: server.random),
                suite: suite, version: tls.version ?? 0, schedule: schedule)
            tell(keys, of: side.name, term: term)
        }
    }

    private mutating func tell(_ keys: RecordKeys?, of owner: String, term: String) {
        guard let keys else { return }
        for (name, bytes) in [("MAC", keys.macKey), ("key", keys.key), ("IV", keys.iv)] {
            secret("\(owner) \(name)", bytes, term: term)
        }
    }

    private mutating func tellKeyLog(clientRandom: [UInt8]) {
        guard !tls.trace.secrets.isEmpty else {
            return value("Not unlocked", tls.keyProblem ?? "nothing encrypted was sent", .warning, term: "key log")
        }
        let random = innerRandom == nil ? "client random" : "inner random"
        let title =
            tls.trace.premaster.isEmpty
            ? "Unlocked by the key log, which names the connection by its \(random):"
            : "Unlocked by the server's private key, which gives this key log line:"
        rows.append((Line(title, .label).explained(by: "key log"), false))
        for label in KeyLog.Label.allCases.map(\.rawValue) {
            guard let secret = tls.trace.secrets[label] else { continue }
            let random = showsSecrets ? clientRandom.hex() : Array(clientRandom.prefix(8)).hex() + "…"
            var line = Line("  \(label) ", .key).adding(random + " ", .number).hanging(4).explained(by: "key log")
            line.append(showsSecrets ? secret.hex() : "••••••••", secretRole)
            line.value = String(line.text.dropFirst(2))
            rows.append((line, true))
        }
    }
}
