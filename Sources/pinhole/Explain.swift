// `pinhole explain`: the glossary from the shell, wrapped to the terminal.

import Platform
import Screen
import Views

extension Command {
    static let explain = Command(
        name: "explain", operands: "TERM...", summary: "explain a method, status, header or TLS term", options: [],
        examples: ["pinhole explain 304 ETag", "pinhole explain 'Cache-Control: max-age=60'"]
    ) { (arguments) throws(Failure) in
        let words = arguments.operands
        guard !words.isEmpty else { throw Failure("give a term, such as 304 or ETag; see pinhole explain --help") }
        // Words without quotes may be one term: `key log`, `404 Not Found`, `Range: bytes=0-9`.
        let phrase = words.joined(separator: " ")
        let status = Glossary.builtIn.entry(words.dropFirst().joined(separator: " "), in: "statuses")
        let isOne = Glossary.builtIn[phrase] != nil || words[0].hasSuffix(":") || status?.title == words[0]
        let answers = (isOne ? [phrase] : words).map { (term: $0, lines: Explanation.lines(for: $0)) }

        var size = winsize()
        let isTerminal = ioctl(STDOUT_FILENO, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0
        let width = isTerminal ? min(Int(size.ws_col), 100) : 80
        let rows = answers.compactMap(\.lines).joined(separator: [Line()]).flatMap { $0.wrapped(to: width) }
        try File.standardOutput.write(
            rows.map { $0.dropLast($0.last?.text == " " ? 1 : 0).map(\.text).joined() + "\n" }.joined())

        let unknown = answers.filter { $0.lines == nil }.map(\.term)
        for term in unknown {
            let name = term.prefix(1) + term.dropFirst().prefix { $0 != ":" }
            let near = Glossary.builtIn.suggestions(for: String(name)).joined(separator: ", ")
            report("no explanation of \"\(name.prefix(80))\"" + (near.isEmpty ? "" : "; near matches: \(near)"))
        }
        return unknown.isEmpty ? 0 : 2
    }
}
