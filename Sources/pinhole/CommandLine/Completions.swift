// Completion scripts, written from the same tables as `--help`.

import Engine
import Export
import HTTP
import Platform
import Trust

extension Command {
    static let completions = Command(
        name: "completions", operands: "bash|zsh|fish", summary: "print a shell's completion script", options: []
    ) { (arguments) throws(Failure) in
        let scripts = ["bash": bashScript, "zsh": zshScript, "fish": fishScript]
        guard arguments.operands.count == 1, let script = scripts[arguments.operands[0].lowercased()] else {
            throw Failure("completions: name one of bash, zsh and fish")
        }
        try File.standardOutput.write(script().joined(separator: "\n") + "\n")
        return 0
    }
}

extension Option {
    /// The values that it takes, if they are a fixed few.
    var choices: String? {
        func list<Choice: RawRepresentable<String> & CaseIterable>(_: Choice.Type) -> String {
            Choice.allCases.map(\.rawValue).joined(separator: " ")
        }
        return switch name {
        case "as": list(Profile.self)
        case "pin-mode": list(PinMode.self)
        case "unmatched": list(UnmatchedPolicy.self)
        case "line-ends": list(TypedRequest.LineEnds.self)
        case "bodies": list(BodyDetail.self)
        case "format": self == .format ? list(Dump.Format.self) : list(ReportFormat.self)
        default: nil
        }
    }
}

extension String {
    /// For use between single quotes in zsh, with a backslash before each of `special`.
    fileprivate func zshText(escaping special: String = "") -> String {
        self.escaping(special).replacing("'", with: #"'\''"#)
    }

    /// For use between single quotes in fish.
    fileprivate var fishText: String { escaping("'\\") }

    private func escaping(_ special: String) -> String {
        map { special.contains($0) ? "\\\($0)" : String($0) }.joined()
    }
}

private func bashScript() -> [String] {
    func branch(_ command: Command) -> [String] {
        let options = command.allOptions.map { "--" + $0.name }.joined(separator: " ")
        let pattern = command.name.isEmpty ? "*" : command.name
        var lines = ["    \(pattern))", "        options='\(options)'", "        case $3 in"]
        for option in command.allOptions {
            if let choices = option.choices { lines.append("        --\(option.name)) values='\(choices)' ;;") }
        }
        return lines + ["        esac ;;"]
    }
    let opening = ["_pinhole() {", "    local options values", "    case ${COMP_WORDS[1]} in"]
    let closing = [
        "    esac",
        "    [[ $2 == -* ]] && values=$options",
        "    [[ $COMP_CWORD == 1 && $2 != -* ]] && values='\(Command.named.map(\.name).joined(separator: " "))'",
        "    COMPREPLY=($(compgen -W \"$values\" -- \"$2\"))",
        "}",
        "complete -o default -F _pinhole pinhole",
    ]
    return opening + (Command.named + [.open]).flatMap(branch) + closing
}

private func zshScript() -> [String] {
    func specification(_ option: Option) -> String {
        let values = option.choices.map { "(\($0))" } ?? "_files"
        let argument = option.argument.map { ":\($0.zshText(escaping: ":")):\(values)" } ?? ""
        return "'*--\(option.name)[\(option.help.zshText(escaping: "[]"))]\(argument)'"
    }
    func specifications(_ command: Command) -> String {
        command.allOptions.map(specification).joined(separator: " ") + " '*:file:_files'"
    }
    let commands = Command.named.map { "'\($0.name):\($0.summary.zshText())'" }.joined(separator: " ")
    return ["#compdef pinhole", "local -a commands=(\(commands))", "case $(( CURRENT > 2 ))$words[2] in"]
        + Command.named.map { "1\($0.name)) shift words; (( CURRENT-- )); _arguments \(specifications($0)) ;;" }
        + ["*) (( CURRENT == 2 )) && _describe command commands; _arguments \(specifications(.open)) ;;", "esac"]
}

private func fishScript() -> [String] {
    let names = Command.named.map(\.name).joined(separator: " ")
    var lines = Command.named.map {
        "complete -c pinhole -n __fish_use_subcommand -a \($0.name) -d '\($0.summary.fishText)'"
    }
    for command in Command.all {
        var condition = "__fish_seen_subcommand_from \(command.name)"
        if command.name.isEmpty { condition = "not __fish_seen_subcommand_from \(names)" }
        for option in command.allOptions {
            let value = option.choices.map { " -x -a '\($0)'" } ?? (option.argument == nil ? "" : " -r")
            lines.append("complete -c pinhole -n '\(condition)' -l \(option.name)\(value) -d '\(option.help.fishText)'")
        }
    }
    return lines
}
