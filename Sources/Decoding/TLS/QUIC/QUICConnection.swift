import Model

/// Decrypts the packets of one QUIC connection. Those that come before their keys are held, within `Limits`.
final class QUICConnection: KeyWaiter {
    /// What Initial keys derive from.
    struct Origin: Hashable {
        let id: [UInt8]
        let version: QUICVersion
    }

    private struct Level: Hashable {
        let kind: QUICPacket.Kind
        let side: Side
        let version: QUICVersion
    }

    let decoder: QUICDecoder
    private let keyring: Keyring
    /// The last is in force.
    private var origins: [Origin]
    private var version: QUICVersion
    private var openers: [Level: PacketOpener] = [:]
    /// One past the highest packet number of each space.
    private var expected = Sides([0, 0, 0])
    private var idLengths = Sides<[Int]>([])
    private var held: [(bytes: [UInt8], side: Side, time: Timestamp)] = []
    private var heldSize = 0 { didSet { if awaited != nil { keyring.heldCost += heldSize - oldValue } } }
    private var awaited: ClientRandom?
    private var claim = KeyClaim()
    private var mayWaitForSecrets = true
    private var mayWaitForHandshake = true
    private var hasEncrypted = false
    private var hasDecrypted = false
    private var hasGivenSpecimen = false
    private var isVersionRefused = false
    /// Called when held packets were read because of the keyring.
    var onResume: (() -> Void)?

    init(_ decoder: QUICDecoder, origin: Origin, keyring: Keyring) {
        self.decoder = decoder
        self.keyring = keyring
        origins = [origin]
        version = origin.version
    }

    private var conversation: Conversation { decoder.conversation }
    private var handshake: Handshake { decoder.handshake }
    var isClosed: Bool { conversation.connection.closure != nil }
    var isWaitingForSecrets: Bool { awaited != nil }
    var isWaiting: Bool { isClosed || !held.isEmpty || decoder.isWaiting }
    /// Without what the keyring accounts for.
    var heldCost: Int { decoder.heldCost + (awaited == nil ? heldSize : 0) }
    var hasNamelessServer: Bool { idLengths.server.contains(0) }

    /// Whether an Initial packet whose destination ID names no connection belongs to this one.
    func isContinued(by packet: QUICPacket) -> Bool {
        guard packet.kind == .initial else { return false }
        if origins.contains(where: { $0.id.withView(packet.destination.equals) }) { return true }
        return handshake.serverHello == nil && !isClosed && (isVersionRefused || packet.hasToken)
    }

    func noteID(ofLength length: Int, owner: Side) {
        if !idLengths[owner].contains(length) { idLengths[owner].append(length) }
    }

    func receive(_ datagram: ByteView, from side: Side, at time: Timestamp) {
        decoder.outcome.latest = max(decoder.outcome.latest, time)
        var rest = datagram
        // Some senders pad a datagram with zeros behind its last packet.
        while var packet = QUICPacket(rest), rest.u64(0) != 0 {
            if packet.kind == .oneRTT { packet.bytes = firstSegment(of: rest, to: side.peer) }
            rest = rest.from(packet.bytes.count)
            let before = progress
            if !read(packet, from: side, at: time) {
                held.append((packet.bytes.array, side, time))
                heldSize += packet.bytes.count + 96
            }
            if progress != before { readHeld() }
        }
        if heldSize > Limits.heldPerDirection { giveUp() }
        showProgress()
    }

    func resume(givingUp: Bool) {
        guard awaited != nil else { return }
        keyring.heldCost -= heldSize + Self.ownCost
        awaited = nil
        if givingUp { mayWaitForSecrets = false }
        conversation.clearKeyProblem()
        readHeld()
        showProgress()
        onResume?()
    }

    /// Goes on without the packets that have been missed since before `deadline`.
    func stopWaiting(since deadline: Timestamp) {
        guard awaited == nil else { return }
        if let first = held.first, first.time <= deadline {
            mayWaitForHandshake = false
            readHeld()
        }
        if awaited == nil { decoder.stopWaiting(since: deadline) }
    }

    func finish(_ end: StreamEnd) {
        giveUp()
        decoder.finish(end)
        claim.move(to: nil, in: keyring)
    }

    /// About what a waiting connection keeps alive besides its packets.
    private static var ownCost: Int { 8 << 10 }

    /// Changes when held packets may have become readable.
    private var progress: (hasSuite: Bool, hasHellos: Bool, isPastHandshake: Bool) {
        (handshake.suite != nil, hasHellos, isPastHandshake)
    }
    private var hasHellos: Bool { handshake.clientHello != nil && handshake.serverHello != nil }

    /// The server's flight names the application, and says whether 0-RTT counts.
    private var isPastHandshake: Bool {
        handshake.hasFinished.server || conversation.unreadable.server != nil || !mayWaitForHandshake
    }

    private func giveUp() {
        mayWaitForSecrets = false
        mayWaitForHandshake = false
        guard let awaited else { return readHeld() }
        keyring.cancelWait(of: self, for: awaited)
        resume(givingUp: true)
    }

    private func showProgress() {
        guard !conversation.hasExchanges else { return }
        let reason = awaited == nil ? nil : conversation.connection.tls?.keyProblem
        let problems = reason.map { [Problem(.noKey, $0)] } ?? decoder.outcome.certainProblems(conversation)
        conversation.showAsRow(at: decoder.outcome.latest, problems: problems)
    }

    /// With segmentation offload a capture shows a run of datagrams as one. Each repeats the destination ID.
    private func firstSegment(of run: ByteView, to side: Side) -> ByteView {
        guard run.count > 1200, let length = idLengths[side].first, length >= 6 else { return run }
        return run.find(run.slice(1, length), from: 1000).map { run.upTo($0 - 1) } ?? run
    }

    private func readHeld() {
        while true {
            let before = progress
            let packets = held
            held = []
            for item in packets {
                let isDone = item.bytes.withView { QUICPacket($0).map { read($0, from: item.side, at: item.time) } }
                if isDone == false { held.append(item) } else { heldSize -= item.bytes.count + 96 }
            }
            guard progress != before, !held.isEmpty else { return }
        }
    }

    /// Returns false if the packet has to wait.
    private func read(_ packet: QUICPacket, from side: Side, at time: Timestamp) -> Bool {
        if packet.kind == .retry || packet.kind == .versionNegotiation, side == .server, handshake.serverHello == nil {
            handshake.tracer?.protection = .clear
            handshake.tracer?.note(
                packet.kind == .retry ? .retry : .versionNegotiation, packet.bytes.array, from: side, at: time)
        }
        switch packet.kind {
        case .versionNegotiation where side == .server && handshake.serverHello == nil && origins.count == 1:
            isVersionRefused = true
            conversation.fault = Problem(.handshakeAbandoned, "the server does not speak the client's QUIC version")
            return true
        case .retry, .versionNegotiation:
            return true
        case .initial:
            // The server's answer may be stored ahead of the second attempt that it answers.
            return readInitial(packet, from: side, at: time) || side == .client || hasHellos || !mayWaitForHandshake
        case .handshake:
            return readProtected(packet, label: .handshake(side), from: side, at: time)
        case .zeroRTT:
            guard side == .client, handshake.isEarlyDataAccepted != false else { return true }
            return isPastHandshake && readProtected(packet, label: .earlyTraffic, from: side, at: time)
        case .oneRTT:
            return isPastHandshake && readProtected(packet, label: .traffic(side), from: side, at: time)
        }
    }

    private func readInitial(_ packet: QUICPacket, from side: Side, at time: Timestamp) -> Bool {
        guard let version = packet.version, let origin = origins.last else { return false }
        let next = Origin(id: packet.destination.array, version: version)
        let mayBeNext = side == .client && handshake.serverHello == nil && next != origin
        if side == .client, origins.dropLast().contains(next) { return true }
        if side == .server, isVersionRefused, mayWaitForHandshake { return false }
        let mayStartAgain = mayBeNext && origins.count < 8 && (next.id != origin.id || isVersionRefused)
        if mayStartAgain, packet.isFirstInitial(schedule: keyring.schedule) {
            origins.append(next)
            openers = [:]
            isVersionRefused = false
            decoder.restartHandshake()
            decoder.newIDs.append((ConnectionID(packet.destination), .server))
            defer { readHeld() }
            return readInitial(packet, from: side, at: time)
        }
        let level = Level(kind: .initial, side: side, version: version)
        openers[level] =
            openers[level]
            ?? PacketOpener(initialID: origin.id, side: side, version: version, schedule: keyring.schedule)
        guard let opener = openers[level], open(packet, with: opener, from: side, at: time) else { return false }
        if side == .server, isVersionRefused {
            isVersionRefused = false
            conversation.fault = nil
        }
        noteID(ofLength: packet.source.count, owner: side)
        decoder.newIDs.append((ConnectionID(packet.source), side))
        return true
    }

    private func readProtected(_ packet: QUICPacket, label: KeyLog.Label, from side: Side, at time: Timestamp) -> Bool {
        guard hasHellos || !mayWaitForHandshake else { return false }
        if !hasEncrypted { keyring.encryptedConnections += 1 }
        hasEncrypted = true
        // The server may have changed to a compatible version (RFC 9368).
        if packet.kind == .handshake, !handshake.hasFinished.server { version = packet.version ?? version }
        let level = Level(kind: packet.kind, side: side, version: packet.version ?? version)
        guard hasHellos, let suite = handshake.suite,
            let random = handshake.clientHello.map({ ClientRandom($0.random) })
        else {
            noteUnreadable(side, handshake.lackOfHello)
            return true
        }
        claim.move(to: random, in: keyring)
        // Later packets wait too, so that a response is not read ahead of its request.
        guard awaited == nil else { return false }
        if handshake.hiddenHello != nil { identify(by: packet, from: side) }
        if openers[level] == nil, let secret = keyring.log.secret(label, for: random) {
            openers[level] = PacketOpener(
                secret: secret, suite: suite, version: level.version, schedule: keyring.schedule)
        } else if openers[level] == nil, mayWaitForSecrets, keyring.mayGrow {
            conversation.connection.tls?.keyProblem = keyring.diagnose(label, for: random)
            awaited = random
            keyring.heldCost += heldSize + Self.ownCost
            keyring.wait(self, for: random, since: time)
            return false
        }
        if let opener = openers[level], open(packet, with: opener, from: side, at: time) {
            if !hasDecrypted { keyring.noteDecrypted(conversation, by: random) }
            hasDecrypted = true
        } else if openers[level]?.hasOpened != true {
            handshake.tracer?.noteUnreadable(size: packet.bytes.count, from: side, at: time)
            if conversation.unreadable[side] == nil { noteUnreadable(side, keyring.diagnose(label, for: random)) }
        }
        return true
    }

    private func identify(by packet: QUICPacket, from side: Side) {
        handshake.identify(in: keyring) { outer, suite in
            guard !hasGivenSpecimen, packet.kind == .handshake else { return nil }
            hasGivenSpecimen = true
            return Specimen(packet, from: side, outer: outer, suite: suite)
        }
    }

    private func noteUnreadable(_ side: Side, _ reason: String) {
        decoder.outcome.hasUnreadableData = true
        conversation.unreadable[side] = Problem(.noKey, reason)
        conversation.connection.tls?.keyProblem = reason
    }

    private func open(_ packet: QUICPacket, with opener: PacketOpener, from side: Side, at time: Timestamp) -> Bool {
        let space =
            switch packet.kind {
            case .initial: 0
            case .handshake: 1
            default: 2
            }
        func attempt(_ numberOffset: Int) -> Bool {
            opener.open(packet.bytes, numberOffset: numberOffset, expected: expected[side][space]) { number, frames in
                expected[side][space] = max(expected[side][space], number + 1)
                if space == 2, conversation.unreadable[side] != nil { conversation.unreadable[side] = nil }
                if space == 0 {
                    handshake.tracer?.protection = .initial
                } else if let tracer = handshake.tracer {
                    let label: KeyLog.Label =
                        switch packet.kind {
                        case .handshake: .handshake(side)
                        case .zeroRTT: .earlyTraffic
                        default: .traffic(side)
                        }
                    tracer.noteOpened(by: label, in: keyring.log, prefix: version.labelPrefix)
                }
                decoder.read(frames, of: packet.kind, number: number, from: side, at: time)
            }
        }
        guard packet.kind == .oneRTT else { return attempt(packet.numberOffset) }
        return idLengths[side.peer].contains { attempt(1 + $0) }
    }
}

extension QUICPacket {
    /// It is a client's Initial packet, protected with the keys of its own destination ID.
    func isFirstInitial(schedule: KeySchedule) -> Bool {
        guard kind == .initial, let version else { return false }
        let opener = PacketOpener(initialID: destination.array, side: .client, version: version, schedule: schedule)
        return opener?.open(bytes, numberOffset: numberOffset, expected: 0) { _, _ in } == true
    }
}
