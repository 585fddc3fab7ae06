// The key logs of `run --observe`. Every process opens them to append, and writes whole lines.

import Model

struct CommandKeyLogs {
    /// The private one, unless the user's leave no use for it.
    var ours: String?
    /// Those that the user had set already. They stay in use, so that they lose no line.
    var theirs: [String]
}

extension RunEnvironment {
    private static let nodeOption = "--tls-keylog"

    mutating func prepareKeyLogs() throws(Failure) -> CommandKeyLogs {
        let ours = try write([], to: "keys.log")
        let shared = try Self.readableLog(environment("SSLKEYLOGFILE")) ?? ours
        variables["SSLKEYLOGFILE"] = shared
        let nodes = try Self.readableLog(Self.ownNodeLog) ?? ours
        append(["\(Self.nodeOption)=\(nodes)".asOptionWord], to: "NODE_OPTIONS")
        let paths = [shared, nodes]
        return CommandKeyLogs(ours: paths.contains(ours) ? ours : nil, theirs: paths.filter { $0 != ours })
    }

    private static var ownNodeLog: String? {
        let options = environment("NODE_OPTIONS")?.optionWords(quotes: "\"") ?? []
        return options.value(of: nodeOption) ?? options.drop { $0 != nodeOption }.dropFirst().first
    }

    /// Absolute, since the command may change its folder. Nil if nothing that is written there would be kept.
    private static func readableLog(_ path: String?) throws(Failure) -> String? {
        guard let url = path.map({ URL(filePath: $0).absoluteURL }) else { return nil }
        guard let kind = fileKind(of: url.path) else {
            return access(url.deletingLastPathComponent().path, W_OK) == 0 ? url.path : nil
        }
        guard kind != S_IFIFO else {
            throw Failure("--observe: your key log \(url.path) is a pipe, whose reader would lose lines; name a file")
        }
        return kind == S_IFREG && access(url.path, R_OK | W_OK) == 0 ? url.path : nil
    }
}
