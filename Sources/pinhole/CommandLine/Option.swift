/// A long option. Its entry here drives parsing and `--help`.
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

    var spelling: String { (letter.map { "-\($0), " } ?? "") + "--\(name)" + (argument.map { " \($0)" } ?? "") }
}

extension Option {
    static let help = Option("help", letter: "h", help: "print this help")
    static let version = Option("version", help: "print the version")
    static let keylog = Option("keylog", "FILE", help: "TLS secrets; repeatable (default: $SSLKEYLOGFILE)")
    static let cacert = Option("cacert", "FILE", help: "trust these roots instead of the system store")
    static let theme = Option("theme", "NAME|FILE", help: "dark, light, high-contrast, mono, or your own")
    static let format = Option("format", "FORMAT", help: "text (default), jsonl, har, curl, wire or pcapng")
    static let redact = Option("redact", help: "mask credentials, cookies and tokens")
    static let bodies = Option("bodies", "DETAIL", help: "none (default), sha256 or full")
    static let output = Option("output", "FILE", letter: "o", help: "print to FILE instead of standard output")
}
