import Model

/// Reads a TLS connection from the side and passes its plaintext on. What it cannot read, it explains.
final class TLSDecoder: StreamConsumer {
    private let conversation: Conversation
    private let keyring: Keyring
    let handshake: Handshake
    private let framers: Sides<RecordFramer>
    private let openers: Sides<RecordOpener>
    private let plaintext: any StreamConsumer
    private var outcome = ConnectionOutcome()
    private var claim = KeyClaim()
    private var sealed = SealedRecords()
    /// 0-RTT records, kept until the server says whether it takes them: if not, the client sends them again.
    private var earlyRecords: [(bytes: [UInt8], time: Timestamp)] = []
    private var earlySize = 0
    private var isPastEarlyData = false
    private var hasOpened = false
    private var hasEncrypted = false
    private var hasGivenSpecimen = Sides(false)
    /// Present until the server's bytes are known to be TLS.
    private var cleartext: CleartextAnswer?
    /// The server answered in HTTP, which goes on as if it had been decrypted.
    private var isAnsweredInHTTP = false
    /// Whether to stop at a record whose secret is missing.
    var mayWait = true
    /// The record at which it stopped is still in this side's framer.
    private(set) var blocked: (side: Side, time: Timestamp)?

    init(
        _ conversation: Conversation, keyring: Keyring, isAtStart: Sides<Bool>, at time: Timestamp,
        plaintext: any StreamConsumer
    ) {
        self.conversation = conversation
        self.keyring = keyring
        self.plaintext = plaintext
        let handshake = Handshake(conversation, at: time)
        self.handshake = handshake
        if !keyring.log.serverKeys.isEmpty { handshake.keyRecovery = KeyRecovery(keyring) }
        framers = Sides(
            client: RecordFramer(isAtStart: isAtStart.client), server: RecordFramer(isAtStart: isAtStart.server))
        openers = Sides(
            client: RecordOpener(.client, handshake: handshake, keyring: keyring),
            server: RecordOpener(.server, handshake: handshake, keyring: keyring))
        if isAtStart.server { cleartext = CleartextAnswer() }
        conversation.showAsRow(at: time)
    }

    var clientRandom: ClientRandom? { handshake.clientRandom }

    func receive(_ bytes: ByteView, from side: Side, at time: Timestamp) {
        blocked = nil
        outcome.latest = time
        if side == .server, cleartext != nil || isAnsweredInHTTP { readCleartext(bytes, at: time) }
        if side == .client || !isAnsweredInHTTP { framers[side].feed(bytes) { read($0, from: side, at: time) } }
        if !conversation.hasExchanges {
            conversation.showAsRow(at: time, problems: outcome.certainProblems(conversation))
        }
    }

    func skip(_ count: Int?, from side: Side, at time: Timestamp) {
        outcome.hasGap = true
        if side == .server, isAnsweredInHTTP { return plaintext.skip(count, from: side, at: time) }
        if side == .server, cleartext?.bytes.isEmpty == true { cleartext = nil }
        handshake.dropPartialMessage(from: side)
        let opener = openers[side]
        var lost: Int?
        switch framers[side].skip(count) {
        case .nothingMore: return
        case .unknown(let most): opener.skipRecords(atMost: most)
        case .oneRecord(let size):
            opener.skipRecord()
            lost = opener.overhead.map { max(size - $0, 0) }
        }
        let isInHandshake = !handshake.hasFinished[side] && !outcome.hasSpoken[side]
        if !isInHandshake { plaintext.skip(lost, from: side, at: time) }
    }

    func close(_ side: Side, isReset: Bool, at time: Timestamp) {
        conversation.noteClose(by: side, isReset: isReset, at: time)
        plaintext.close(side, isReset: isReset, at: time)
    }

    func finish(_ end: StreamEnd) {
        if framers.client.sawForeignBytes || framers.server.sawForeignBytes {
            outcome.damage = Problem(.malformed, "bytes that are not a TLS record came where one should start")
        }
        outcome.damage = handshake.problem ?? outcome.damage
        // It explains the alert with which a client may have answered it.
        if handshake.serverHello == nil, let answer = cleartext?.problem { conversation.fault = answer }
        plaintext.finish(end)
        claim.move(to: nil, in: keyring)
        if !conversation.hasExchanges {
            noteConduct()
            conversation.showAsRow(at: outcome.latest, problems: outcome.problems(conversation, handshake))
        }
    }

    private func noteConduct() {
        if outcome.hasSpoken.client { conversation.connection.tls?.conduct.hasClientData = true }
        // Sizes and order tell nothing once a record is missing, or if early data may be among them.
        let isWhole = !outcome.hasGap && outcome.damage == nil && conversation.unseenSide == nil
        guard isWhole, !hasOpened, conversation.fault == nil, let suite = handshake.suite else { return }
        guard handshake.clientHello?.extensions.hasEarlyData == false else { return }
        sealed.conclude(&conversation.connection, suite: suite, isTLS13: handshake.isTLS13)
        outcome.isReadFromSizes = true
    }

    private func readCleartext(_ bytes: ByteView, at time: Timestamp) {
        guard !isAnsweredInHTTP else { return plaintext.receive(bytes, from: .server, at: time) }
        let startsRecord = cleartext?.bytes.isEmpty == true && ContentType(rawValue: bytes[0]) != nil
        guard !startsRecord, handshake.serverHello == nil else {
            cleartext = nil
            return
        }
        guard let taken = cleartext?.append(bytes), let answer = cleartext, answer.isHTTP else { return }
        isAnsweredInHTTP = true
        // This is what the row says in place of a request.
        conversation.unreadable.client = answer.problem
        answer.bytes.withView { plaintext.receive($0, from: .server, at: time) }
        if taken < bytes.count { plaintext.receive(bytes.from(taken), from: .server, at: time) }
    }

    /// Returns false to wait for a secret.
    private func read(_ record: Record, from side: Side, at time: Timestamp) -> Bool {
        handshake.tracer?.protection = .clear
        if record.type == .changeCipherSpec, openers[side].epoch == nil || handshake.isTLS13 {
            handshake.tracer?.note(.changeCipherSpec, record.fragment.array, from: side, at: time)
            changeCipherSpec(from: side, at: time)
        } else if record.type == .applicationData, side == .client, expectsEarlyData {
            handshake.tracer?.protection = .early
            handshake.tracer?.noteData(size: record.fragment.count, from: side, at: time)
            earlySize += record.bytes.count
            if earlySize <= Limits.headerSection { earlyRecords.append((record.bytes.array, time)) }
        } else if record.type == .applicationData || (openers[side].epoch != nil && !handshake.isTLS13) {
            guard open(record, from: side, at: time) else { return false }
            if side == .server, !isPastEarlyData { readEarlyData() }
        } else {
            // In TLS 1.3 an alert sent before a side has switched keys is still in the clear.
            dispatch(record.type, record.fragment, from: side, at: time)
        }
        return true
    }

    private var expectsEarlyData: Bool { !isPastEarlyData && handshake.clientHello?.extensions.hasEarlyData == true }

    private func readEarlyData() {
        isPastEarlyData = true
        let couldWait = mayWait
        mayWait = false
        defer {
            earlyRecords = []
            mayWait = couldWait
        }
        guard handshake.isEarlyDataAccepted != false else { return openers.client.leave(.earlyTraffic) }
        for (bytes, time) in earlyRecords { _ = bytes.withView { open(Record(bytes: $0), from: .client, at: time) } }
    }

    private func changeCipherSpec(from side: Side, at time: Timestamp) {
        // TLS 1.3 sends it only to please middleboxes, even before the version is settled.
        guard !handshake.isTLS13, handshake.serverHello != nil || !expectsEarlyData else { return }
        handshake.noteChangeCipherSpec(from: side, at: time)
        openers[side].begin([.masterSecret])
    }

    private func open(_ record: Record, from side: Side, at time: Timestamp) -> Bool {
        if !hasEncrypted { keyring.encryptedConnections += 1 }
        hasEncrypted = true
        let opener = openers[side]
        if opener.epoch == nil, handshake.serverHello != nil, !handshake.isTLS13 {
            // ChangeCipherSpec fell in a gap, and so perhaps did Finished.
            changeCipherSpec(from: side, at: time)
            opener.skipRecords(atMost: 64)
        }
        if handshake.hiddenHello != nil { identify(by: record, from: side) }
        // Taken while it is in use, since the plaintext may be a tunnel with records of its own.
        var room = ByteBuffer()
        swap(&room, &keyring.roomForPlaintext)
        defer { swap(&room, &keyring.roomForPlaintext) }
        switch opener.open(record, into: room.reserve(record.bytes.count)) {
        case .opened(let type, let content):
            if !hasOpened { keyring.noteDecrypted(conversation, by: clientRandom) }
            hasOpened = true
            if let tracer = handshake.tracer, let label = opener.epoch { tracer.noteOpened(by: label, in: keyring.log) }
            if conversation.unreadable[side] != nil { noteRecovery(of: side, at: time) }
            dispatch(type, content, from: side, at: time)
        case .failed(let label, let isMissing):
            if isMissing, mayWait, mayGetSecrets, obstacle == nil {
                let reason = explanation(label)
                conversation.connection.tls?.keyProblem = reason
                blocked = (side, time)
                return false
            }
            noteUnreadable(record, label, from: side, at: time)
        }
        outcome.hasSentEncrypted[side] = true
        return true
    }

    private var mayGetSecrets: Bool {
        guard let upstream = conversation.connection.upstream, upstream.isPassedThrough else { return keyring.mayGrow }
        return keyring.mayGrow && upstream.awaitsKeys
    }

    /// The server's first record settles a search, unless a gap may have taken the real first.
    private func identify(by record: Record, from side: Side) {
        handshake.identify(in: keyring) { outer, suite in
            guard !hasGivenSpecimen[side], side == .server || outcome.hasGap else { return nil }
            hasGivenSpecimen[side] = true
            return Specimen(record, from: side, followsGap: outcome.hasGap, outer: outer, suite: suite)
        }
    }

    /// Why no secret could help.
    private var obstacle: String? {
        guard handshake.clientHello != nil, let hello = handshake.serverHello, let suite = handshake.suite else {
            let advice = handshake.problem == nil ? ": start capturing before the client connects" : ""
            return handshake.lackOfHello + advice
        }
        // From draft 25 on, records are protected as in the standard.
        if (0x7F00..<0x7F19).contains(handshake.version) {
            return "draft \(handshake.version & 0xFF) of TLS 1.3 cannot be decrypted"
        }
        if handshake.version < 0x0301 { return "SSL 3.0 cannot be decrypted" }
        if hello.isCompressed { return "TLS compression cannot be decrypted" }
        return suite.cipher == nil ? "the cipher \(suite.name) cannot be decrypted" : nil
    }

    private func explanation(_ label: KeyLog.Label) -> String {
        if let obstacle { return obstacle }
        guard let clientRandom else { return "" }
        if let recovery = handshake.keyRecovery, !keyring.log.has(clientRandom) {
            return recovery.failure(in: handshake)
        }
        if let upstream = conversation.connection.upstream, upstream.isPassedThrough, !keyring.log.has(clientRandom) {
            return keyring.diagnose(passedThrough: upstream)
        }
        return keyring.diagnose(label, for: clientRandom)
    }

    private func noteUnreadable(_ record: Record, _ label: KeyLog.Label, from side: Side, at time: Timestamp) {
        let opener = openers[side]
        opener.skipRecord()
        handshake.tracer?.noteUnreadable(size: record.fragment.count, from: side, at: time)
        sealed.note(record.type, size: record.fragment.count, from: side, isTLS13: handshake.isTLS13, at: time)
        if record.type == .applicationData {
            outcome.hasUnreadableData = true
            if outcome.hasSpoken[side] || opener.epoch == .earlyTraffic {
                plaintext.skip(opener.overhead.map { max(record.fragment.count - $0, 0) }, from: side, at: time)
            }
        }
        guard conversation.unreadable[side] == nil else { return }
        let detail = explanation(label)
        conversation.unreadable[side] = Problem(.noKey, detail)
        conversation.connection.tls?.keyProblem = detail
    }

    private func noteRecovery(of side: Side, at time: Timestamp) {
        conversation.unreadable[side] = nil
        if openers[side].epoch == .traffic(side) { handshake.noteFinished(by: side, at: time) }
    }

    private func dispatch(_ type: ContentType?, _ content: ByteView, from side: Side, at time: Timestamp) {
        switch type {
        case .applicationData where !content.isEmpty:
            outcome.hasSpoken[side] = true
            handshake.tracer?.noteData(size: content.count, from: side, at: time)
            plaintext.receive(content, from: side, at: time)
        case .handshake:
            handshake.receive(content, from: side, at: time) { changeKeys(after: $0, from: side) }
            claim.move(to: clientRandom, in: keyring)
        case .changeCipherSpec:
            handshake.tracer?.note(.changeCipherSpec, content.array, from: side, at: time)
            changeCipherSpec(from: side, at: time)
        case .alert where content.count == 2:
            handshake.tracer?.note(.alert, content.array, from: side, at: time)
            readAlert(content, from: side, at: time)
        default:
            break
        }
    }

    private func changeKeys(after message: HandshakeType, from side: Side) {
        guard handshake.isTLS13 else { return }
        switch message {
        case .serverHello where handshake.serverHello != nil:
            openers.client.begin([.earlyTraffic, .clientHandshake, .clientTraffic].dropFirst(expectsEarlyData ? 0 : 1))
            openers.server.begin([.serverHandshake, .serverTraffic])
        case .endOfEarlyData: openers[side].leave(.earlyTraffic)
        case .finished: openers[side].leave(.handshake(side))
        case .keyUpdate: openers[side].updateKey()
        default: break
        }
    }

    private func readAlert(_ alert: ByteView, from side: Side, at time: Timestamp) {
        let sent = TLSAlert(sender: side, code: alert[1], time: time)
        if sent.kind == .closeNotify { return close(side, isReset: false, at: time) }
        let isFatal = handshake.isTLS13 ? sent.kind != .userCanceled : alert[0] == 2
        guard isFatal, conversation.connection.tls?.alert == nil else { return }
        conversation.connection.tls?.note(sent)
        guard !isAnsweredInHTTP else { return }
        // Whoever gave up first is the one who refused. OpenSSL answers a close without close_notify with an alert.
        let isAnswerToClose = conversation.connection.closure.map { $0.side != side && $0.time <= time } == true
        let mayBeAboutRequest = conversation.hasExchanges && sent.kind != .decodeError
        guard !isAnswerToClose || mayBeAboutRequest else { return }
        let sender = conversation.connection.theTLSSpeaker(side)
        conversation.fault = Problem(.tlsAlert, "\(sender) sent the alert \(sent.name)")
    }
}
