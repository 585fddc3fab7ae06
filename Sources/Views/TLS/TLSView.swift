import Model
import Screen
import Trust

/// The TLS tab: the verdict, the evidence from the wire, the session and the chain. Words carry every meaning.
package enum TLSView {
    package static func document(_ exchange: Exchange, _ connection: Connection, judge: ChainJudge) -> Document {
        guard let tls = connection.tls else {
            // Only rows from HAR lack a client address.
            let scheme = exchange.url(on: connection)?.prefix { $0 != ":" }.lowercased()
            let line =
                connection.client == nil && (scheme == "https" || scheme == "wss")
                ? Line("Not recorded", .heading).adding("  a HAR file holds no handshake and no chain")
                : Line("No TLS", .heading).adding("  this exchange was not encrypted, so there is no chain")
            return LinesDocument([line.hanging(2)])
        }
        let verdict = judge.verdict(for: connection)
        var lines = verdict.map { self.lines(of: $0, at: tls.started) } ?? [absence(in: tls)]
        lines += evidence(exchange, tls) + session(tls)
        if let verdict { lines += ChainTree.lines("Server's chain", sent: tls.chains.server, path: verdict.path) }
        if !tls.chains.client.isEmpty {
            lines += ChainTree.lines("Client's chain", sent: tls.chains.client, path: nil)
        }
        return LinesDocument(lines)
    }

    /// A few words for a status line; nil if no chain was seen.
    package static func summary(_ connection: Connection, _ judge: ChainJudge) -> Line? {
        judge.verdict(for: connection).map {
            $0.isAccepted ? Line("chain trusted", .good) : Line("chain rejected: \($0.reason.rawValue)", .bad)
        }
    }

    /// A label in a column of its own, with the value wrapping beside it.
    static func field(_ label: String, _ value: String, _ role: Role = .text, indent: Int = 0) -> Line {
        let column = String(repeating: " ", count: indent) + padded(label)
        return Line(column, .label).adding(value, role).hanging(column.count)
    }

    private static func padded(_ label: String) -> String {
        label + String(repeating: " ", count: max(9 - label.count, 1))
    }

    private static func lines(of verdict: Verdict, at time: Timestamp) -> [Line] {
        let headline =
            verdict.isAccepted ? Line("Chain trusted", .good) : Line("Chain rejected: \(verdict.reason.rawValue)", .bad)
        var lines = [headline.adding("  by OpenSSL's rules, at \(utcText(seconds: time.seconds))", .dim).hanging(2)]
        for step in verdict.steps {
            let result =
                switch step.result {
                case .pass: Line("  pass  ", .good)
                case .fail: Line("  FAIL  ", .bad)
                case .skip: Line("  skip  ", .dim)
                }
            let start = result.adding(padded(step.name), .label).adding(" ")
            lines.append(start.adding(step.detail).hanging(start.text.count))
        }
        return verdict.isAccepted ? lines : lines + [field("Fix", verdict.fix)]
    }

    private static func absence(in tls: TLSSession) -> Line {
        let why =
            if tls.isResumed {
                "the session was resumed, so the server sent no certificate"
            } else if tls.version == nil {
                "the capture holds no ServerHello"
            } else if tls.versionName == "1.3", tls.keyProblem != nil {
                "TLS 1.3 encrypts certificates, and these could not be decrypted"
            } else {
                "the capture holds no certificate from the server"
            }
        return Line("No chain", .warning).adding("  " + why).hanging(2)
    }

    private static let handshakeProblems: [Problem.Code] = [
        .tlsAlert, .closedAfterHandshake, .handshakeAbandoned, .noKey, .upstreamFailed,
    ]

    private static func evidence(_ exchange: Exchange, _ tls: TLSSession) -> [Line] {
        // A row without messages has no other tab on which its problems could show.
        let isBare = exchange.request == nil && exchange.response == nil
        let problems = exchange.problems.filter { isBare || handshakeProblems.contains($0.code) }
        var lines = problems.map { field("Problem", "\($0.code.rawValue): \($0.detail)", .bad) }
        if let alert = tls.alert {
            let delay = Quantity.duration(nanoseconds: alert.time - tls.started)
            let text = "\(alert.name) (\(alert.code)) from the \(alert.sender.name), \(delay) after the ClientHello"
            lines.append(field("Alert", text, .bad))
        }
        if let keyProblem = tls.keyProblem, !problems.contains(where: { $0.detail == keyProblem }) {
            lines.append(field("Keys", keyProblem, .warning))
        }
        return lines
    }

    private static func session(_ tls: TLSSession) -> [Line] {
        let version = tls.versionName.map { $0.hasPrefix("SSL") ? $0 : "TLS " + $0 } ?? "not negotiated"
        let offer = tls.offeredALPN.isEmpty ? "" : "  (offered: \(tls.offeredALPN.joined(separator: ", ")))"
        var lines = [
            field("Version", version + (tls.isResumed ? ", resumed" : "")),
            field("Cipher", tls.cipher ?? "not negotiated"),
            field("SNI", tls.sni ?? "none"),
            field("ALPN", tls.alpn ?? "none seen").adding(offer, .dim),
        ]
        if tls.certificateRequest != nil, tls.chains.client.isEmpty {
            lines.append(field("Client", "was asked for a certificate; none was seen", .warning))
        }
        return lines
    }
}
