import Crypto
import Model

/// The 32 bytes of a ClientHello by which a key log names a connection.
package struct ClientRandom: Hashable, Sendable {
    private let a, b, c, d: UInt64

    package init(_ bytes: ByteView) {
        a = bytes.load(0)
        b = bytes.load(8)
        c = bytes.load(16)
        d = bytes.load(24)
    }
    package init(_ bytes: [UInt8]) { self = bytes.withView { ClientRandom($0) } }

    var bytes: [UInt8] { [a, b, c, d].withUnsafeBytes { Array($0) } }

    package func hash(into hasher: inout Hasher) { hasher.combine(a ^ b ^ c ^ d) }
}

/// Secrets in the SSLKEYLOGFILE format (RFC 9850), indexed by connection.
package final class KeyLog {
    package enum Label: String, CaseIterable, Sendable {
        case masterSecret = "CLIENT_RANDOM"
        case earlyTraffic = "CLIENT_EARLY_TRAFFIC_SECRET"
        case clientHandshake = "CLIENT_HANDSHAKE_TRAFFIC_SECRET"
        case serverHandshake = "SERVER_HANDSHAKE_TRAFFIC_SECRET"
        case clientTraffic = "CLIENT_TRAFFIC_SECRET_0"
        case serverTraffic = "SERVER_TRAFFIC_SECRET_0"

        package static func handshake(_ side: Side) -> Label { side == .client ? .clientHandshake : .serverHandshake }
        package static func traffic(_ side: Side) -> Label { side == .client ? .clientTraffic : .serverTraffic }
    }

    /// What opens an inner ClientHello. The log has them under the outer random.
    struct HelloSecrets {
        var sharedSecret: [UInt8] = []
        var config: [UInt8] = []
        /// How many lines of this kind had been read with its latest.
        fileprivate var lineNumber = 0
    }

    private static let labels = Label.allCases
    private static let spellings = labels.map { Array($0.rawValue.utf8) }
    private static var longestLine: Int { 8192 }

    /// Where each connection's latest secret is in `secrets`.
    private var entries: [ClientRandom: Int] = [:]
    /// For each secret: the place of its connection's previous one or -1, the label's number, the length, the bytes.
    private var secrets = ByteBuffer()
    /// Each stretch of `secrets` that came from one source.
    private var stretches: [(start: Int, source: KeySource)] = []
    private var line = ByteBuffer()
    private var decoded = ByteBuffer()
    private var hellos: [ClientRandom: HelloSecrets] = [:]
    private var helloLineCount = 0
    /// The inner random of each outer one for which it is known, and the reverse.
    private var inners: [ClientRandom: ClientRandom] = [:]
    private var outers: [ClientRandom: ClientRandom] = [:]
    /// The connection of each SERVER_HANDSHAKE_TRAFFIC_SECRET, in the log's order, and its place in `secrets`.
    private(set) var handshakes: [(random: ClientRandom, place: Int)] = []
    private var forgottenCount = 0
    /// Of the secrets that come with the packets.
    package var ownSource = KeySource.capture
    /// Called with each connection that gains a secret.
    var onSecret: ((ClientRandom) -> Void)?
    /// Called with each new secret's connection and its key log line.
    package var onLine: ((ClientRandom, _ line: () -> String) -> Void)?

    /// Called with each connection that is forgotten after all of its traffic secrets have come.
    package var onSpent: ((ClientRandom) -> Void)?

    /// Private keys from which the master secrets of RSA key exchanges are worked out and added here.
    package var serverKeys: [RSAKey] = []
    /// Those master secrets again, by session id or ticket, for when a session is resumed.
    var resumable: [[UInt8]: [UInt8]] = [:]

    package init() {}

    /// With those that have been forgotten.
    package var connectionCount: Int { entries.count + forgottenCount }
    /// The entries of all its tables, and the bytes of its secrets.
    package var size: (entries: Int, bytes: Int) {
        (entries.count + hellos.count + inners.count + outers.count + handshakes.count + stretches.count, secrets.count)
    }

    package func add(_ text: ByteView) { add(text, from: ownSource) }

    /// Reads every line of `text` that is a secret. A later line replaces an earlier one, so half a line does no harm.
    package func add(_ text: ByteView, from source: KeySource) {
        if stretches.last?.source != source { stretches.append((secrets.count, source)) }
        text.forEachItem(separator: .lineFeed) { lines in
            lines.forEachItem(separator: .carriageReturn) { add(line: tidied($0)) }
        }
    }

    /// In upper case, with spaces for tabs, and without the bytes outside the format's alphabet.
    private func tidied(_ written: ByteView) -> ByteView {
        let start = line.reserve(Self.longestLine)
        func tidied(_ byte: UInt8) -> UInt8 {
            let upperCased = byte &- 97 < 26 ? byte &- 32 : byte
            return byte == UInt8(ascii: "\t") ? .space : upperCased
        }
        // Key logs run to megabytes, and these two loops take many bytes at a step.
        if written.count <= Self.longestLine, written.buffer.reduce(0, { $0 | $1 | ($1 &- 1) }) < 0x80 {
            for index in written.indices { start[index] = tidied(written.base[index]) }
            return ByteView(start, count: written.count)
        }
        var length = 0
        for byte in written.buffer where byte &- 1 < 0x7F && length < Self.longestLine {
            start[length] = tidied(byte)
            length += 1
        }
        return ByteView(start, count: length)
    }

    /// Those of a linked inner hello come first. BoringSSL logs the early secret under the outer random even then.
    package func secret(_ label: Label, for random: ClientRandom) -> [UInt8]? {
        inners[random].flatMap { ownSecret(label, for: $0) } ?? ownSecret(label, for: random)
    }

    func helloSecrets(for outer: ClientRandom) -> HelloSecrets? {
        guard let found = hellos[outer], !found.sharedSecret.isEmpty, !found.config.isEmpty else { return nil }
        return found
    }

    func innerRandom(of outer: ClientRandom) -> ClientRandom? { inners[outer] }

    /// From now on the secrets of `inner`, present and future, count as those of `outer` too.
    func link(_ outer: ClientRandom, toInner inner: ClientRandom) {
        guard inner != outer, inners.updateValue(inner, forKey: outer) != inner else { return }
        outers[inner] = outer
        guard entries[inner] != nil else { return }
        onLine?(outer) { ownLines(for: inner) }
        onSecret?(outer)
    }

    /// Where in `handshakes` the ones that follow this connection's secrets start.
    func placeInHandshakes(after random: ClientRandom) -> Int? {
        entries[random].map { latest in handshakes.partitionPoint { $0.place > latest } }
    }

    private func ownSecret(_ label: Label, for random: ClientRandom) -> [UInt8]? {
        Self.labels.firstIndex(of: label).flatMap { secret(number: $0, from: entries[random] ?? -1)?.array }
    }

    private func secret(number: Int, from latest: Int) -> ByteView? {
        var place = latest
        while place >= 0 {
            let entry = secrets.view.from(place)
            if entry[8] == number { return entry.slice(10, Int(entry[9])) }
            place = entry.load(0)
        }
        return nil
    }

    package func has(_ random: ClientRandom) -> Bool {
        entries[random] != nil || inners[random].flatMap { entries[$0] } != nil
    }

    /// Of the connection's latest secret.
    func source(of random: ClientRandom) -> KeySource? {
        let latest = inners[random].flatMap { entries[$0] } ?? entries[random]
        return latest.map(source(at:))
    }

    private func source(at place: Int) -> KeySource {
        stretches[stretches.partitionPoint { $0.start > place } - 1].source
    }

    /// The connection's secrets as key log lines.
    package func lines(for random: [UInt8]) -> String {
        let random = ClientRandom(random)
        let hello = hellos[random] ?? HelloSecrets()
        return Self.line("ECH_SECRET", random, hello.sharedSecret) + Self.line("ECH_CONFIG", random, hello.config)
            + ownLines(for: random) + (inners[random].map(ownLines) ?? "")
    }

    private func ownLines(for random: ClientRandom) -> String {
        Label.allCases.map { Self.line($0.rawValue, random, ownSecret($0, for: random) ?? []) }.joined()
    }

    /// Empty if `value` is.
    private static func line(_ label: String, _ random: ClientRandom, _ value: [UInt8]) -> String {
        value.isEmpty ? "" : "\(label) \(random.bytes.hex()) \(value.hex())\n"
    }

    private func add(line: ByteView) {
        var rest = line
        func word() -> ByteView {
            rest = rest.trimmed
            let end = rest.find(.space) ?? rest.count
            defer { rest = rest.from(end) }
            return rest.upTo(end)
        }
        let name = word()
        let randomHex = word()
        let secretHex = word()
        guard let number = Self.spellings.firstIndex(where: { $0.withView(name.equals) }) else {
            return addHelloSecret(name, randomHex, secretHex)
        }
        guard randomHex.count == 64, secretHex.count == 64 || secretHex.count == 96 else { return }
        let room = decoded.reserve(32 + 48)
        guard let randomBytes = randomHex.decodeHex(into: room), let secret = secretHex.decodeHex(into: room + 32)
        else { return }
        let random = ClientRandom(randomBytes)
        let latest = entries[random] ?? -1
        if self.secret(number: number, from: latest)?.equals(secret) == true { return }
        entries[random] = secrets.count
        if Self.labels[number] == .serverHandshake { handshakes.append((random, secrets.count)) }
        secrets.append(integer: latest)
        secrets.append(byte: UInt8(number))
        secrets.append(byte: UInt8(secret.count))
        secrets.append(secret)
        let owner = outers[random] ?? random
        onLine?(owner) { Self.line(Self.labels[number].rawValue, random, secret.array) }
        onSecret?(owner)
    }

    private func addHelloSecret(_ name: ByteView, _ randomHex: ByteView, _ valueHex: ByteView) {
        guard name.equals("ECH_SECRET") || name.equals("ECH_CONFIG"), randomHex.count == 64 else { return }
        guard let randomBytes = [UInt8](hex: randomHex), let value = [UInt8](hex: valueHex) else { return }
        let random = ClientRandom(randomBytes)
        let field = name.equals("ECH_SECRET") ? \HelloSecrets.sharedSecret : \HelloSecrets.config
        guard !value.isEmpty, hellos[random]?[keyPath: field] != value else { return }
        hellos[random, default: HelloSecrets()][keyPath: field] = value
        helloLineCount += 1
        hellos[random]?.lineNumber = helloLineCount
        onLine?(random) { Self.line(name.string, random, value) }
        onSecret?(random)
    }
}

// MARK: Forgetting

extension KeyLog {
    /// Keeps the secrets of the `open` connections, drops those of the `ended`, and of the others keeps the latest
    /// `limit`. Every place in `handshakes` changes.
    func forget(_ ended: Set<ClientRandom>, sparing open: Set<ClientRandom>, andOthersUpTo limit: Int) {
        if let onSpent {
            for random in ended where hasTrafficSecrets(random) { onSpent(random) }
        }
        var kept: [(random: ClientRandom, latest: Int)] = []
        var others: [(random: ClientRandom, latest: Int)] = []
        for (random, latest) in entries {
            let owner = outers[random] ?? random
            if open.contains(owner) {
                kept.append((random, latest))
            } else if !ended.contains(owner) {
                others.append((random, latest))
            }
        }
        if others.count > limit { others.sort { $0.latest < $1.latest } }
        kept += others.suffix(limit)
        forgottenCount += entries.count - kept.count
        keepOnly(kept)
        hellos = hellos.filter { random, hello in
            open.contains(random) || (!ended.contains(random) && helloLineCount - hello.lineNumber < 2 * limit)
        }
        inners = inners.filter { outer, inner in open.contains(outer) || entries[inner] != nil || hellos[outer] != nil }
        outers = outers.filter { inner, outer in inners[outer] == inner }
    }

    private func hasTrafficSecrets(_ random: ClientRandom) -> Bool {
        secret(.masterSecret, for: random) != nil
            || Side.allCases.allSatisfy { secret(.traffic($0), for: random) != nil }
    }

    /// Writes `secrets` and its indexes anew, in the same order.
    private func keepOnly(_ connections: [(random: ClientRandom, latest: Int)]) {
        var places: [(random: ClientRandom, place: Int)] = []
        for (random, latest) in connections {
            var place = latest
            while place >= 0 {
                places.append((random, place))
                place = secrets.view.load(place)
            }
        }
        places.sort { $0.place < $1.place }
        var kept = ByteBuffer()
        var keptStretches: [(start: Int, source: KeySource)] = []
        entries = Dictionary(minimumCapacity: connections.count)
        handshakes = []
        for (random, place) in places {
            let entry = secrets.view.from(place)
            let source = source(at: place)
            if keptStretches.last?.source != source { keptStretches.append((kept.count, source)) }
            if Self.labels[Int(entry[8])] == .serverHandshake { handshakes.append((random, kept.count)) }
            kept.append(integer: entries.updateValue(kept.count, forKey: random) ?? -1)
            kept.append(entry.slice(8, 2 + Int(entry[9])))
        }
        secrets = kept
        stretches = keptStretches
    }
}
