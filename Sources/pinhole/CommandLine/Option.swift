/// A long option. Its entry here drives parsing, `--help` and the configuration file.
struct Option: Hashable, Sendable {
    var name: String
    /// What its argument is called; nil for a switch.
    var argument: String?
    var help: String
    var letter: Unicode.Scalar?

    init(_ name: String, _ argument: String? = nil, letter: Unicode.Scalar? = nil, help: String) {
        self.name = name
        self.argument = argument
        self.letter = letter
        self.help = help
    }

    /// What a switch and its opposite have in common.
    var subject: String { String(name.trimmingPrefix("no-")) }

    var spelling: String { (letter.map { "-\($0), " } ?? "") + "--\(name)" + (argument.map { " \($0)" } ?? "") }
}

extension Option {
    static let help = Option("help", letter: "h", help: "print this help")
    static let config = Option("config", "FILE", help: "read settings from FILE instead of your own")
    static let noConfig = Option("no-config", help: "read no settings; --no-OPTION drops one of them")
    /// Every command takes these.
    static let universal: [Option] = [.config, .noConfig, .help]
    static let version = Option("version", help: "print the version")
    static let keylog = Option("keylog", "FILE", help: "TLS secrets; repeatable (default: $SSLKEYLOGFILE)")
    static let cacert = Option("cacert", "FILE", help: "trust these roots instead of the system store")
    static let theme = Option("theme", "NAME|FILE", help: "dark, light, high-contrast, mono, or your own")
    static let format = Option("format", "FORMAT", help: "text (default), jsonl, har, curl, wire, mermaid, pcapng")
    static let handshake = Option("handshake", help: "draw the TLS handshakes too, in --format mermaid")
    static let redact = Option("redact", help: "mask credentials, cookies and tokens")
    static let bodies = Option("bodies", "DETAIL", help: "none (default), sha256 or full")
    static let output = Option("output", "FILE", letter: "o", help: "print to FILE instead of standard output")
}
