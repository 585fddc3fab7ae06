import Platform
import Screen

/// A subcommand. Its entry drives dispatch and `--help`.
struct Command: Sendable {
    /// Empty for the inspector, which needs no name.
    var name: String
    var operands: String
    var summary: String
    var options: [Option]
    var examples: [String] = []
    /// The operands are another program's command line, so they may look like options.
    var optionsEndAtOperand = false
    /// Returns the exit status.
    var run: @Sendable (Arguments) throws(Failure) -> Int32

    static let all: [Command] = [
        .open, .dump, .demo, .learn, .send, .verify, .pins, .proxy, .launch, .audit, .ca, .completions, .explain,
    ]

    static var named: [Command] { Array(all.dropFirst()) }

    var allOptions: [Option] { options + Option.universal }

    /// `--no-NAME` for each option that has no opposite of its own. It undoes the configuration file.
    var negations: [Option] {
        let bySubject = Dictionary(grouping: options, by: \.subject)
        let single = options.filter { bySubject[$0.subject]?.count == 1 }
        return single.map { Option("no-" + $0.name, help: "") }
    }

    var invocation: String { name.isEmpty ? "pinhole" : "pinhole \(name)" }

    var help: String {
        var sections = ["Usage: \(invocation) [OPTION]... \(operands)".trimmed + "\n\n\(summary.withCapital)."]
        if name.isEmpty {
            sections.append("Commands:\n" + Self.table(Self.named.map { ($0.name, $0.summary) }))
        }
        for group in OptionGroup.groups(of: options.isEmpty ? [.help] : allOptions) {
            sections.append("\(group.title):\n" + Self.table(group.options.map { ($0.spelling, $0.help) }))
        }
        if !examples.isEmpty { sections.append("Examples:\n" + examples.map { "  " + $0 }.joined(separator: "\n")) }
        if name.isEmpty { sections.append("Each command has its own --help. The manual is pinhole(1).") }
        return sections.joined(separator: "\n\n") + "\n"
    }

    private static func table(_ rows: [(String, String)]) -> String {
        let width = rows.map(\.0.count).max() ?? 0
        return rows.map { "  " + $0.leftAligned(in: width + 2) + $1 }.joined(separator: "\n")
    }
}
