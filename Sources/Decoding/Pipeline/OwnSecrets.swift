import Model
import TLS

extension Pipeline {
    /// Hands over, as key log lines, the secrets of the handshakes that this pipeline sees and no others: each as soon
    /// as both it and its ClientHello are known. A key log often holds a whole day of a browser's other connections.
    package func onOwnSecrets(_ receive: @escaping (String) -> Void) {
        let seen = SeenHandshakes()
        let earlierOnHello = recorder.onClientHello
        recorder.onClientHello = { [unowned log = keyring.log] random in
            earlierOnHello?(random)
            guard seen.insert(ClientRandom(random)) else { return }
            let lines = log.lines(for: random)
            if !lines.isEmpty { receive(lines) }
        }
        let earlierOnLine = keyring.log.onLine
        keyring.log.onLine = { random, line in
            earlierOnLine?(random, line)
            if seen.contains(random) { receive(line()) }
        }
        let earlierOnSpent = keyring.log.onSpent
        keyring.log.onSpent = { random in
            earlierOnSpent?(random)
            seen.remove(random)
        }
    }
}

/// Of those whose secrets never come, the older half is forgotten now and then, so that a capture can run for days.
private final class SeenHandshakes {
    private var recent: Set<ClientRandom> = []
    private var older: Set<ClientRandom> = []

    func contains(_ random: ClientRandom) -> Bool { recent.contains(random) || older.contains(random) }

    func remove(_ random: ClientRandom) {
        recent.remove(random)
        older.remove(random)
    }

    /// Returns whether it is new.
    func insert(_ random: ClientRandom) -> Bool {
        guard recent.insert(random).inserted else { return false }
        if recent.count >= Limits.openConnections {
            older = recent
            recent = []
        }
        return true
    }
}
