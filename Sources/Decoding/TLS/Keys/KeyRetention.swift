import Model

/// Has a key log forget what no connection will need again, so that a source can run for weeks.
///
/// It suits only traffic that is read as it happens. A stored capture may hold a handshake twice, hours apart, and all of
/// its key log is read before its first packet.
package final class KeyRetention {
    private let endedLimit: Int
    private let unseenLimit: Int
    /// How many open connections have each random. A capture of both legs of a relay holds one handshake twice.
    private var open: [ClientRandom: Int] = [:]
    /// In the order of their ends.
    private var ended: [ClientRandom] = []
    /// The log's entries after it last forgot any.
    private var keptCount = 0

    /// Besides the open connections, the log keeps at least the last `ended` ones, whose other leg may be read late, and
    /// the latest `unseen` others, whose packets may still wait in a buffer.
    package init(ended: Int = 1024, unseen: Int = Limits.openConnections) {
        endedLimit = ended
        unseenLimit = unseen
    }

    /// The connections that it knows of.
    package var count: Int { open.count + ended.count }

    fileprivate func begin(_ random: ClientRandom) { open[random, default: 0] += 1 }

    fileprivate func end(_ random: ClientRandom) {
        if let count = open.removeValue(forKey: random), count > 1 {
            open[random] = count - 1
        } else {
            ended.append(random)
        }
    }

    /// Returns whether it was time to. That takes a pass over the log, so it waits until a good part of it can go.
    func tidy(_ log: KeyLog) -> Bool {
        let count = log.size.entries
        guard ended.count > endedLimit + max(endedLimit, count / 8) || count > keptCount + 2 * unseenLimit else {
            return false
        }
        let recent = Array(ended.suffix(endedLimit))
        let spared = Set(open.keys).union(recent)
        log.forget(Set(ended).subtracting(spared), sparing: spared, andOthersUpTo: unseenLimit)
        ended = recent
        keptCount = log.size.entries
        return true
    }
}

/// One connection's hold on the secrets of its random.
struct KeyClaim {
    private var random: ClientRandom?

    /// Lets go of any earlier one, as after a renegotiation. Nil ends the claim.
    mutating func move(to next: ClientRandom?, in keyring: Keyring) {
        guard let retention = keyring.retention, next != random else { return }
        if let random { retention.end(random) }
        if let next { retention.begin(next) }
        random = next
    }
}
