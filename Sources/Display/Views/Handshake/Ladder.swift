import Model
import Screen

/// Draws steps as arrows between client and server, one row each from 80 columns. Doubled arrows are encrypted.
struct Ladder {
    private static let span = 36
    private static let margin = String.spaces(8)

    private let tls: TLSSession
    private let isQUIC: Bool
    private let noteWidth: Int

    init(_ tls: TLSSession, isQUIC: Bool, width: Int) {
        self.tls = tls
        self.isQUIC = isQUIC
        noteWidth = width - Self.span - 20
    }

    /// Each line with the step that it belongs to. `openKey` is nil where nothing can be opened.
    func rows(of connection: Connection, openKey: String?, isOpen: (Int) -> Bool) -> [(line: Line, step: Int?)] {
        var rows: [(line: Line, step: Int?)] = heading(openKey: openKey).map { ($0, nil) }
        var seen: Set<HandshakeStep.Protection> = [.clear]
        for (index, step) in tls.trace.steps.enumerated() {
            if seen.insert(step.protection).inserted { rows.append((threshold(step.protection), nil)) }
            let contents = StepContents(step, in: connection)
            rows.append((rung(step, contents), index))
            if isOpen(index) { rows += contents.lines.map { ($0, index) } }
        }
        if tls.trace.isCut { rows.append((Line("Only the first \(Limits.handshakeSteps) steps are kept.", .dim), nil)) }
        return rows
    }

    private func heading(openKey: String?) -> [Line] {
        let title = Line(tls.title(isQUIC: isQUIC), .heading).adding("  " + (tls.cipher ?? "no answer"))
        let hint = openKey.map { "; \($0) opens" } ?? ""
        let gap = String.spaces(Self.span - 10)
        let transport = isQUIC ? "QUIC" : "TLS"
        return [
            title.explained(by: tls.isResumed ? "resumption" : transport),
            Line(Self.margin + "client" + gap + "server", .label).adding("  ═ encrypted" + hint, .dim),
        ]
    }

    /// Stands before the first step under these keys.
    private func threshold(_ protection: HandshakeStep.Protection) -> Line {
        let isFirst = tls.trace.steps.first(where: \.protection.isSecret)?.protection == protection
        let (keys, term) =
            switch protection {
            case .clear, .initial: ("anyone can derive Initial keys", "QUIC")
            case .early: ("early keys, from a past session", "resumption")
            case .handshake: ("handshake keys", "traffic secret")
            case .application: ("application keys", "traffic secret")
            case .session where tls.isTLS13: ("keys that are not at hand", "key log")
            case .session: ("per side, at ChangeCipherSpec", "master secret")
            }
        let change = protection == .initial ? " no secrecy yet " : " other keys "
        let words = isFirst ? " encryption starts " : change
        let left = String(repeating: "·", count: (Self.span - words.count) / 2)
        let right = String(repeating: "·", count: Self.span - words.count - left.count)
        return Line(Self.margin + "│" + left, .dim).adding(words, isFirst ? .good : .dim).adding(right + "│", .dim)
            .adding(clipped(keys, to: noteWidth + 7), .dim).explained(by: term)
    }

    private func rung(_ step: HandshakeStep, _ contents: StepContents) -> Line {
        let stroke = step.protection.isSecret ? "═" : "─"
        let arrowRole: Role = step.protection.isSecret ? .good : .punctuation
        let name = contents.name.prefix(Self.span - 5)
        let shaft = String(repeating: stroke, count: Self.span - name.count - 4)
        let pointsRight = step.sender == .client
        var line = Line(Quantity.duration(nanoseconds: step.time - tls.started).rightAligned(in: 7) + " │", .dim)
        line.append(pointsRight ? stroke : "<" + shaft, arrowRole)
        line.append(" \(name) ", role(ofNameOf: step))
        line.append(pointsRight ? shaft + ">" : stroke, arrowRole)
        line.append("│" + Quantity.size(step.size).rightAligned(in: 7), .dim)
        line.append(clipped(contents.gist, to: noteWidth))
        return line.explained(by: contents.term)
    }

    private func role(ofNameOf step: HandshakeStep) -> Role {
        switch step.kind {
        case .alert where step.own.last != TLSAlert.Kind.closeNotify.rawValue: .bad
        case .unreadable: .warning
        default: .key
        }
    }

    private func clipped(_ text: String, to room: Int) -> String {
        guard room >= 8, !text.isEmpty else { return "" }
        return "  " + text.shortened(to: room)
    }
}

extension TLSSession {
    var isTLS13: Bool { (version ?? 0) >= 0x0304 }

    func title(isQUIC: Bool) -> String {
        let name = versionName.map(TLSView.protocolName) ?? "TLS"
        return (isQUIC ? "QUIC with " : "") + name + (isResumed ? ", resumed" : "")
    }
}

extension Connection {
    /// The ladder with no message opened, so without keys or secrets. Nil if no handshake was kept.
    package var ladderText: String? {
        guard let tls, !tls.trace.steps.isEmpty else { return nil }
        let rows = Ladder(tls, isQUIC: isQUIC, width: 120).rows(of: self, openKey: nil) { _ in false }
        let peer = (isIntercepted ? "pinhole's proxy, for " : "") + (serverName ?? "the server")
        return (["Handshake with " + peer] + rows.map(\.line.text)).map { $0.escapingControls + "\n" }.joined()
    }
}
