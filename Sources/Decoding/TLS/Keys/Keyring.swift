import Model

/// A decoder that holds encrypted bytes back because their secret may still come.
protocol KeyWaiter: AnyObject {
    /// Tries again; if `givingUp`, it goes on without the secret.
    func resume(givingUp: Bool)
}

extension Conversation {
    /// A wait for secrets has ended, so its explanation no longer holds.
    func clearKeyProblem() {
        if unreadable.client == nil, unreadable.server == nil { connection.tls?.keyProblem = nil }
    }
}

/// All the secrets of a capture, and the connections that are waiting for theirs.
package final class Keyring {
    package let log = KeyLog()
    package let schedule = KeySchedule()
    /// Where secrets were looked for, to name in messages.
    package var sources: [String] = []
    /// More secrets may arrive: the capture can embed them, or a key log is being watched.
    package var mayGrow = false
    /// Without one, every secret is kept. Set it before the first packet.
    package var retention: KeyRetention?
    /// How many connections got secrets after they had been given up.
    package private(set) var lateCount = 0
    /// How many TLS connections have shown encrypted records, and how many of them were decrypted.
    package internal(set) var encryptedConnections = 0
    package private(set) var decryptedConnections = 0
    /// The paths of the key logs that have decrypted a connection, in the order of their first use.
    package private(set) var usedLogs: [String] = []

    let search: InnerRandomSearch
    var heldCost = 0
    var roomForPlaintext = ByteBuffer()
    /// Neighbours mostly share their source.
    private var latestSource: (source: KeySource, text: String)?
    /// A capture of both legs of a relay can hold one handshake twice.
    private var waiters: [ClientRandom: [(waiter: any KeyWaiter, since: Timestamp)]] = [:]
    private var arrived: Set<ClientRandom> = []
    /// The connections that went on without their secrets while more could still come.
    private var givenUp: Set<ClientRandom> = []

    package init() {
        search = InnerRandomSearch(log, schedule: schedule)
        log.onSecret = { [unowned self] in noteSecret(of: $0) }
    }

    package var isWaiting: Bool { !waiters.isEmpty }

    /// So much is held that a connection may soon have to go on without its secrets.
    package var isNearLimit: Bool { heldCost > Limits.heldPerDirection / 2 }

    package func add(_ text: ByteView) { add(text, from: log.ownSource) }

    /// Reads key log text and decrypts what was waiting for it.
    package func add(_ text: ByteView, from source: KeySource) {
        log.add(text, from: source)
        search.catchUp()
        while let random = arrived.popFirst() { resume(random, givingUp: false) }
        forgetSpentSecrets()
    }

    /// Lets the connections that have waited since before `deadline` go on without their secrets.
    package func stopWaiting(since deadline: Timestamp) {
        for (random, list) in waiters where list.contains(where: { $0.since < deadline }) {
            resume(random, givingUp: true)
        }
    }

    /// No more secrets will come.
    package func finish() {
        mayGrow = false
        for random in longestWaiting { resume(random, givingUp: true) }
    }

    /// Call between packets: it runs other connections' decoders.
    package func enforceLimit() {
        forgetSpentSecrets()
        guard heldCost > Limits.heldInAll else { return }
        for random in longestWaiting where heldCost > Limits.heldInAll / 2 { resume(random, givingUp: true) }
    }

    /// Call once for each connection, when a secret first opens something of it.
    func noteDecrypted(_ conversation: Conversation, by random: ClientRandom?) {
        decryptedConnections += 1
        guard let source = random.flatMap(log.source) else { return }
        if latestSource?.source != source {
            latestSource = (source, source.description)
            if case .file(let path) = source, !usedLogs.contains(path) { usedLogs.append(path) }
        }
        conversation.connection.tls?.keySource = latestSource?.text
    }

    func wait(_ waiter: any KeyWaiter, for random: ClientRandom, since time: Timestamp) {
        waiters[random, default: []].append((waiter, time))
    }

    func cancelWait(of waiter: any KeyWaiter, for random: ClientRandom) {
        waiters[random]?.removeAll { $0.waiter === waiter }
        if waiters[random]?.isEmpty == true { waiters[random] = nil }
    }

    private func noteSecret(of random: ClientRandom) {
        if waiters[random] != nil { arrived.insert(random) }
        if !givenUp.isEmpty, log.has(random), givenUp.remove(random) != nil { lateCount += 1 }
    }

    private func forgetSpentSecrets() {
        if retention?.tidy(log) == true { search.forgetPlaces() }
    }

    private var longestWaiting: [ClientRandom] {
        waiters.compactMap { random, list in list.first.map { (random, $0.since) } }.sorted { $0.1 < $1.1 }.map(\.0)
    }

    private func resume(_ random: ClientRandom, givingUp: Bool) {
        if givingUp, mayGrow, !log.has(random), givenUp.count < Limits.openConnections { givenUp.insert(random) }
        for (waiter, _) in waiters.removeValue(forKey: random) ?? [] { waiter.resume(givingUp: givingUp) }
    }

    /// Why there is no secret at all for a connection that the proxy did not intercept.
    func diagnose(passedThrough upstream: Upstream) -> String {
        guard !upstream.isObserved else {
            return "the command logged no keys for it, as some runtimes never do; run it without --observe"
        }
        let cause = "the proxy let it through undecrypted"
        return sources.isEmpty ? cause : "\(cause), and \(sources.joined(separator: ", ")) had no secrets for it"
    }

    /// Why the secret with this label did not decrypt the connection, and what would.
    func diagnose(_ label: KeyLog.Label, for random: ClientRandom) -> String {
        let source = sources.isEmpty ? "the capture's own key log" : sources.joined(separator: ", ")
        if log.secret(label, for: random) != nil {
            return "the \(label.rawValue) in \(source) does not decrypt the records: it is wrong, or they are damaged"
        }
        if log.has(random) {
            let hasTLS13 = KeyLog.Label.allCases.contains { $0 != .masterSecret && log.secret($0, for: random) != nil }
            if label == .masterSecret {
                return "\(source) has TLS 1.3 secrets, but this version needs a CLIENT_RANDOM line"
            }
            if !hasTLS13 { return "\(source) has a CLIENT_RANDOM line, but TLS 1.3 needs the traffic secrets" }
            return "\(source) has other secrets of this connection, but no \(label.rawValue)"
        }
        // The row outlives this moment, so it must stay true if the secrets come afterwards.
        if mayGrow, !sources.isEmpty {
            return "\(source) had no secrets for this connection when it was read: they are late, "
                + "or the client does not honour SSLKEYLOGFILE"
        }
        if log.connectionCount > 0 {
            let others = Quantity.count(log.connectionCount, "other connection")
            return "\(source) has secrets for \(others), but none for this one: log keys during the same run"
        }
        if sources.isEmpty {
            return "no key log: run the client with SSLKEYLOGFILE=keys.log, then pass --keylog keys.log"
        }
        return "the key log \(source) is empty of secrets: check that the client honours SSLKEYLOGFILE"
    }
}
