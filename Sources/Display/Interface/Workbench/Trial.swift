import Crypto
import Model
import Trust

/// One chain, put to a client whose settings change. Settings that the chosen profile lacks are kept for the others.
struct Trial: Sendable {
    let chain: [[UInt8]]
    var settings: Client
    var profile: Profile
    var host: String?
    /// Within the years that a certificate can name.
    var time: Int { didSet { time = max(0, min(time, 253_402_300_799)) } }
    /// Where the chain has been saved.
    var chainFile: String?

    var client: Client { settings.adapted(to: profile) }

    /// A failure if `pinhole verify` would refuse these settings.
    func outcome(as profile: Profile) -> Result<Verdict, Failure> {
        Result { () throws(Failure) in
            let client = settings.adapted(to: profile)
            try client.validate()
            return client.verdict(chain: chain, host: host, time: time)
        }
    }

    /// RFC 3339.
    var timeText: String { Date.ISO8601FormatStyle().format(Date(timeIntervalSince1970: Double(time))) }

    /// An option and its value to a line, quoted for a POSIX shell.
    var command: [String] {
        var words = ["--chain", chainFile ?? "chain.pem"]
        if let host { words += ["--host", host] }
        words += ["--at", timeText] + client.arguments
        var pieces = ["pinhole verify"]
        for word in words {
            if word.hasPrefix("--") { pieces.append(" ") }
            pieces[pieces.count - 1] += " " + word.asShellWord
        }
        return pieces.dropLast().map { $0 + " \\" } + pieces.suffix(1)
    }

    /// Writes the chain, and beside it the root if that is built in, so that `command` finds all that it needs.
    mutating func save(to path: String) throws(Failure) {
        try File(creating: path, overwrite: path == chainFile).write(Self.pem(chain))
        chainFile = path
        let roots = settings.roots
        guard roots !== TrustStore.system, roots.files.isEmpty else { return }
        let anchors = chain.compactMap(Certificate.parse).flatMap(roots.issuers)
        guard let anchor = anchors.first else { return }
        try File(creating: path + ".root", overwrite: false).write(Self.pem([anchor.der]))
        settings.roots = try TrustStore(files: [path + ".root"])
    }

    private static func pem(_ certificates: [[UInt8]]) -> String {
        certificates.map { pemBlock("CERTIFICATE", $0) }.joined()
    }

    /// Adds the pin, or takes it out if it is there.
    mutating func toggle(_ pin: PinSource) {
        guard settings.pins.contains(pin) else { return add(pin) }
        settings.pins.removeAll { $0 == pin }
    }

    /// A policy file brings its own pins, so a pin takes its place.
    mutating func add(_ pin: PinSource) {
        settings.policy = nil
        if !settings.pins.contains(pin) { settings.pins.append(pin) }
    }
}
