import Filter
import Model
import Rules

/// Joins the rules of one run to the outside: their files, their hooks and the user.
package final class RuleKeeper {
    package let book: Rulebook
    package let desk: Desk
    package let news: RuleNews
    private let settings: RuleSettings
    private let hooks: Hooks
    private var files: [RuleFile] = []
    private var openingNotices: [String] = []
    private let end = Interruption()

    /// Reads and checks everything, and starts nothing.
    package init(_ settings: RuleSettings) throws(RuleFault) {
        self.settings = settings
        news = RuleNews(isPrinted: !settings.hasInspector)
        var groups: [(source: Rulebook.Source, rules: [Rule])] = []
        var allowance = RuleAllowance()
        for source in settings.sources {
            switch source {
            case .text(let text):
                let rule = try Self.rule(text, hasInspector: settings.hasInspector, within: &allowance)
                groups.append((.option, [rule]))
            case .file(let path):
                guard !files.contains(where: { $0.path == path }) else { continue }
                let file = RuleFile(path: path, hasInspector: settings.hasInspector)
                groups.append((.file(path), try file.read()))
                files.append(file)
            }
        }
        let recordings = try Self.recordings(for: settings)
        openingNotices = recordings.flatMap(\.notices)
        var answers: RecordedAnswers?
        if !recordings.isEmpty {
            let title = "--answer-from " + settings.recordings.joined(separator: ", ")
            let exchanges = recordings.flatMap(\.exchanges)
            answers = RecordedAnswers(exchanges, title: title, passesUnmatched: settings.passesUnmatched)
        }
        book = Rulebook(mayChange: settings.hasInspector || !files.isEmpty, answers: answers)
        hooks = Hooks(book: book, news: news)
        desk = Desk(hooks: hooks)
        for (source, rules) in groups {
            if case .file(let path) = source {
                book.setRules(rules, ofFile: path)
            } else {
                for rule in rules { book.add(rule, from: source) }
            }
        }
    }

    /// Those of `--rules`.
    package var filePaths: [String] { files.map(\.path) }

    /// Adds all that the rules read, so that no output lands on it.
    package func protect(in filesInUse: inout FilesInUse) {
        filesInUse.inputs += files.map(\.path) + settings.recordings + settings.keyLogs
        for rule in book.entries.map(\.rule) {
            filesInUse.inputs += rule.paths.map(\.path)
            filesInUse.servedFolders += rule.paths.map(\.path)
            filesInUse.commandWords += rule.hookCommands.flatMap(\.possiblePaths)
        }
    }

    func start() {
        for notice in openingNotices { news.post(notice) }
        for file in files { file.watch(for: book, news: news, until: end) }
    }

    func finish() {
        end.trigger()
        hooks.end()
    }

    /// A line for each rule that is on and has never applied.
    var summary: [String] {
        var lines: [String] = []
        var optionCount = 0
        for entry in book.entries {
            if entry.source == .option { optionCount += 1 }
            guard entry.isOn, entry.hits == 0 else { continue }
            var place = "--rule number \(optionCount)"
            if case .file(let path) = entry.source { place = "the rule at \(path):\(entry.rule.line ?? 1)" }
            lines.append("\(place) never applied" + (settings.isMasking ? "" : ": \(entry.rule.text)"))
        }
        return lines
    }

    private static func recordings(for settings: RuleSettings) throws(RuleFault) -> [Recording] {
        let spool = Spool()
        do {
            return try settings.recordings.map { (path) throws(Failure) in
                try Recording(path: path, keyLogs: settings.keyLogs, spool: spool)
            }
        } catch {
            throw RuleFault(error)
        }
    }

    private static func rule(_ text: String, hasInspector: Bool, within allowance: inout RuleAllowance)
        throws(RuleFault) -> Rule
    {
        let rule: Rule
        do {
            rule = try Rule(text, folder: FileManager.default.currentDirectoryPath)
            try allowance.spend(on: rule)
        } catch {
            throw RuleFault(error, inOption: text)
        }
        do {
            try rule.checkUsable(hasInspector: hasInspector)
        } catch {
            throw RuleFault(error, inOption: rule.text, indent: rule.indent)
        }
        return rule
    }
}
