import Crypto
import Model

/// One direction's keys and record numbers, through every change of key.
///
/// A record that fails under the present key is tried under the later ones, so a secret that the log lacks, or a
/// lost message, costs only the records that it covered.
final class RecordOpener {
    enum Outcome {
        case opened(ContentType?, ByteView)
        /// No key at hand fits, and this is the secret that should have.
        case failed(KeyLog.Label, isMissing: Bool)
    }

    private let side: Side
    private let handshake: Handshake
    private let keyring: Keyring
    /// The secret in use, then those that follow it. Empty while records are in the clear.
    private var epochs: ArraySlice<KeyLog.Label> = []
    private var protection: (any RecordProtection)?
    private var number: UInt64 = 0
    /// How many records may have been lost unseen, which is how far to search for the next number.
    private var uncertainty: UInt64 = 0
    private var clientRandom: ClientRandom?
    private var serverRandom: [UInt8] = []

    init(_ side: Side, handshake: Handshake, keyring: Keyring) {
        self.side = side
        self.handshake = handshake
        self.keyring = keyring
    }

    var epoch: KeyLog.Label? { epochs.first }
    var overhead: Int? { protection?.overhead }

    func begin(_ epochs: ArraySlice<KeyLog.Label>) {
        self.epochs = epochs
        clientRandom = handshake.clientRandom
        serverRandom = handshake.serverHello?.random ?? []
        protection = nil
        number = 0
        uncertainty = 0
    }

    /// Moves on if `label` is the secret in use.
    func leave(_ label: KeyLog.Label) {
        if epoch == label, epochs.count > 1 { begin(epochs.dropFirst()) }
    }

    /// RFC 8446, 7.2.
    func updateKey() {
        guard let old = protection as? TLS13Protection, let suite = handshake.suite else { return }
        let secret = keyring.schedule.expand(
            old.secret, label: "traffic upd", count: old.secret.count, hash: suite.hash)
        protection = TLS13Protection(secret: secret, suite: suite, schedule: keyring.schedule)
        number = 0
    }

    func skipRecord() { number &+= 1 }

    func skipRecords(atMost count: Int) { uncertainty = min(uncertainty + UInt64(count), 8192) }

    /// A failure changes nothing, so the record can be tried again when a secret arrives.
    func open(_ record: Record, into output: UnsafeMutablePointer<UInt8>) -> Outcome {
        var missing: KeyLog.Label?
        for (index, label) in epochs.enumerated() {
            if index == 0, protection == nil { protection = makeProtection(label) }
            guard let candidate = index == 0 ? protection : makeProtection(label) else {
                missing = label
                continue
            }
            let first = index == 0 ? number : 0
            for trial in first...first + uncertainty {
                guard let (type, content) = candidate.open(record, number: trial, into: output) else { continue }
                if index > 0 {
                    epochs = epochs.dropFirst(index)
                    protection = candidate
                }
                number = trial + 1
                uncertainty = 0
                return .opened(type, content)
            }
        }
        // A search that found nothing is not repeated in full for every record that follows.
        if missing == nil { uncertainty /= 2 }
        return .failed(missing ?? epoch ?? .masterSecret, isMissing: missing != nil)
    }

    private func makeProtection(_ label: KeyLog.Label) -> (any RecordProtection)? {
        guard let suite = handshake.suite, let clientRandom, let secret = keyring.log.secret(label, for: clientRandom)
        else { return nil }
        guard label == .masterSecret else {
            return secret.count == suite.hash.size
                ? TLS13Protection(secret: secret, suite: suite, schedule: keyring.schedule) : nil
        }
        return secret.count == 48 ? makeProtection(masterSecret: secret, suite: suite) : nil
    }

    private func makeProtection(masterSecret: [UInt8], suite: CipherSuite) -> (any RecordProtection)? {
        guard let (algorithm, mode) = suite.cipher, let hello = handshake.clientHello else { return nil }
        guard
            let keys = RecordKeys(
                of: side, masterSecret: masterSecret, randoms: Sides(client: hello.random, server: serverRandom),
                suite: suite, version: handshake.version, schedule: keyring.schedule)
        else { return nil }
        if case .cbc(let hash) = mode {
            return CBCProtection(
                CBC(algorithm, key: keys.key), mac: keyring.schedule.mac(hash), macKey: keys.macKey,
                chainedIV: handshake.version <= 0x0301 ? keys.iv : nil,
                encryptsThenMACs: handshake.serverHello?.extensions.hasEncryptThenMAC == true)
        }
        return TLS12Protection(AEAD(algorithm, key: keys.key, tagSize: mode.tagSize), iv: keys.iv)
    }
}
