import Model
import Screen
import Trust

/// The TLS tab: the diagnosis, the verdict, the evidence, the session and the chains. Words carry every meaning.
package enum TLSView {
    /// What other connections tell about this one.
    package struct Findings {
        var diagnosis: Diagnosis?
        /// The row whose handshake showed the chain of a resumed connection.
        var chainRow: Int?
        /// The key that fetches a hidden chain.
        var fetchKey: String?

        package init(diagnosis: Diagnosis? = nil, chainRow: Int? = nil, fetchKey: String? = nil) {
            self.diagnosis = diagnosis
            self.chainRow = chainRow
            self.fetchKey = fetchKey
        }
    }

    package static func document(
        _ exchange: Exchange, _ connection: Connection, judge: ChainJudge, findings: Findings = Findings(),
        width: Int = 80
    ) -> Document {
        let transport = VerdictLines.lines(of: TransportVerdict(exchange, on: connection, policy: judge.client.policy))
        var lines = findings.diagnosis.map { self.lines(of: $0, fetchKey: findings.fetchKey) } ?? []
        let problemRole: Role = findings.diagnosis?.cause == .spare ? .dim : .bad
        if let upstream = connection.upstream, !upstream.isPassedThrough,
            connection.tls != nil || !upstream.chain.isEmpty
        {
            if findings.diagnosis?.remedy != nil { lines += ProxiedTLS.pins(connection, judge: judge) }
            lines += evidence(exchange, connection, problemRole) + ChangeLines.serverNotes(exchange, on: connection)
            if !lines.isEmpty { lines.append(Line()) }
            return LinesDocument(lines + ProxiedTLS.legs(connection, upstream, judge: judge, width: width) + transport)
        }
        guard let tls = connection.tls else {
            return LinesDocument([absenceOfTLS(exchange, connection)] + evidence(exchange, connection) + transport)
        }
        let verdict = judge.verdict(for: connection)
        if let upstream = connection.upstream { lines.append(ProxiedTLS.passedThrough(upstream, tls)) }
        if let verdict {
            lines += VerdictLines.lines(of: verdict, by: judge.client, at: tls.started.seconds)
        } else {
            lines.append(absence(in: tls, chainRow: findings.chainRow))
        }
        lines += evidence(exchange, connection, problemRole) + session(tls) + transport + MutualTLS.lines(tls)
        if let verdict {
            let tree = ChainTree.lines("Server's chain", sent: tls.chains.server, path: verdict.path)
            lines += tree.prefix(2) + Clarification.certificateKey(in: tls) + tree.dropFirst(2)
        }
        return LinesDocument(lines)
    }

    /// A few words for a status line; nil if no chain was seen.
    package static func summary(_ connection: Connection, _ judge: ChainJudge) -> Line? {
        guard let verdict = judge.verdict(for: connection) else { return nil }
        guard judge.client.isDefault else { return VerdictLines.outcome(verdict, by: judge.client.profile.name) }
        if verdict.isAccepted { return Line("chain trusted", .good) }
        return Line("chain rejected: \(verdict.reason.rawValue)", .bad)
    }

    /// A label in a column of its own, with the value wrapping beside it.
    package static func field(_ label: String, _ value: String, _ role: Role = .text, indent: Int = 0) -> Line {
        Line(label: label, value, role, indent: indent, column: labelWidth).explained(by: terms[label])
    }

    static let labelWidth = 9
    private static let terms = [
        "Version": "TLS", "Cipher": "cipher suite", "SNI": "server_name", "ECH": "encrypted_client_hello",
        "ALPN": "application_layer_protocol_negotiation",
        "Keys": "key log", "Subject": "Certificate", "Issuer": "certificate chain", "Valid": "Certificate",
        "Names": "SAN", "Key": "signature", "SHA-256": "fingerprint", "SPKI pin": "SPKI pin",
    ]

    private static func lines(of diagnosis: Diagnosis, fetchKey: String?) -> [Line] {
        var reasons = diagnosis.reasons
        if let server = diagnosis.serverToAsk, let fetchKey {
            reasons.append("Press \(fetchKey) to connect to \(server), fetch its chain and judge it.")
        }
        let headline = Line("Diagnosis  ", .heading).adding(diagnosis.summary, diagnosis.cause == .spare ? .text : .bad)
        return [headline.hanging(2)] + reasons.map { Line("  - ", .dim).adding($0).hanging(4) }
            + (diagnosis.remedy.map { [field("Remedy", $0)] } ?? [Line()])
    }

    private static func absenceOfTLS(_ exchange: Exchange, _ connection: Connection) -> Line {
        let scheme = exchange.url(on: connection)?.prefix { $0 != ":" }.lowercased()
        // Only rows from HAR, and those that a full spool refused, lack a client address.
        guard connection.client == nil, scheme == "https" || scheme == "wss" else {
            return Line("No TLS", .heading).adding("  this exchange was not encrypted, so there is no chain").hanging(2)
        }
        let wasRefused = exchange.problems.contains { $0.code == .limit }
        let cause = wasRefused ? "the handshake was not kept" : "a HAR file holds no handshake and no chain"
        return Line("Not recorded", .heading).adding("  " + cause).hanging(2)
    }

    private static func absence(in tls: TLSSession, chainRow: Int?) -> Line {
        let peer = tls.ech == nil ? "host" : "same public name"
        let why =
            if tls.isResumed {
                "the session was resumed, so the server sent no certificate; "
                    + (chainRow.map {
                        "row \($0) has this client's last full handshake with the \(peer), and its chain"
                    }
                        ?? "no earlier handshake in the capture shows it")
            } else if tls.version == nil {
                "the capture holds no ServerHello"
            } else if tls.versionName == "1.3", tls.keyProblem != nil {
                "TLS 1.3 encrypts certificates, and these could not be decrypted"
            } else {
                "the capture holds no certificate from the server"
            }
        let term = tls.isResumed ? "resumption" : "certificate chain"
        return Line("No chain", .warning).adding("  " + why).hanging(2).explained(by: term)
    }

    private static let handshakeProblems: [Problem.Code] = [
        .tlsAlert, .closedAfterHandshake, .handshakeAbandoned, .noKey, .upstreamFailed, .proxyEnded,
    ]

    private static func evidence(_ exchange: Exchange, _ connection: Connection, _ role: Role = .bad) -> [Line] {
        // A row without messages has no other tab on which its problems could show.
        let isBare = exchange.request == nil && exchange.response == nil
        var problems = exchange.problems.filter { isBare || handshakeProblems.contains($0.code) }
        let needsNoKeys = connection.upstream?.needsNoKeys == true
        if needsNoKeys { problems.removeAll { $0.code == .noKey } }
        var lines = problems.map {
            field("Problem", "\($0.code.rawValue): \($0.detail)", role).explained(by: $0.code.rawValue)
        }
        guard let tls = connection.tls else { return lines }
        if let alert = tls.alert {
            let delay = Quantity.duration(nanoseconds: alert.time - tls.started)
            let sender = connection.theTLSSpeaker(alert.sender)
            let text = "\(alert.name) (\(alert.code)) from \(sender), \(delay) after the ClientHello"
            lines.append(field("Alert", text, .bad).explained(by: alert.name))
        }
        if let keyProblem = tls.keyProblem, !needsNoKeys, !problems.contains(where: { $0.detail == keyProblem }) {
            lines.append(field("Keys", keyProblem, .warning))
        }
        // An intercepted connection is read with the keys of pinhole's own handshake.
        if let source = tls.keySource, !connection.isIntercepted { lines.append(field("Keys", "from " + source)) }
        return lines
    }

    static func protocolName(_ version: String) -> String {
        version.first?.isNumber == true ? "TLS " + version : version
    }

    static func session(_ tls: TLSSession) -> [Line] {
        let version = tls.versionName.map(protocolName) ?? "not negotiated"
        let offer = tls.offeredALPN.isEmpty ? "" : "  (offered: \(tls.offeredALPN.joined(separator: ", ")))"
        return [
            field("Version", version + (tls.isResumed ? ", resumed" : "")),
            field("Cipher", tls.cipher ?? "not negotiated"),
        ] + names(tls) + [field("ALPN", tls.alpn ?? "none seen").adding(offer, .dim)]
    }

    private static func names(_ tls: TLSSession) -> [Line] {
        let visible = field("SNI", tls.sni ?? "none")
        guard let ech = tls.ech else { return [visible] }
        let outcome =
            switch ech.status {
            case .accepted: "accepted"
            case .rejected: "rejected, so the certificate is for the public name"
            case .offered: "offered, with an answer that was not decrypted"
            }
        let name =
            switch (ech.nameSource, ech.innerName) {
            case (.hello, let name?): "inner name \(name), read from the decrypted hello"
            case (.hello, nil): "the inner hello names no server"
            case (_, let name?): "inner name likely \(name), the first request's host"
            case (_, nil): "the inner name is unknown: the key log has no ECH_SECRET, and no request shows it"
            }
        return [visible.adding("  (the public name)", .dim), field("ECH", "\(outcome); \(name)")]
    }
}
