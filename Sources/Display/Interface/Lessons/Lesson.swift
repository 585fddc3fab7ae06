// The lesson format of docs/learning.md. Every value keeps its line, so that a mistake can be named with its place.

import Filter
import Model
import Platform
import Trust
import Views

package struct Lesson {
    package struct Value {
        package var text: String
        package var line: Int
    }

    struct Entry {
        let word: String
        var value: Value
    }

    package struct Capture {
        package var file: Value
        package var keyLogs: [Value] = []
        package var serverKeys: [Value] = []
        package var roots: [Value] = []
    }

    package struct Step {
        package var caption: Value
        /// An index into `captures`. Only a task can do without one.
        package var capture: Int?
        package var marks: [Value] = []
        var row: (id: Int, line: Int)
        /// Nil for the pin workbench.
        var part: Part? = .wire
        var after: Value?
        var opened: [Value] = []
        var bodyMode = BodyMode.pretty
        var isZoomed = false
        var showsSecrets = false
        var profile: Profile?
        /// `row` is nil for a certificate of the step's own chain.
        var pins: [(isKey: Bool, number: Int, row: Int?, line: Int)] = []
        var exercise: Exercise?
    }

    /// How messages name the file.
    package let source: String
    package private(set) var title = ""
    package private(set) var captures: [Capture] = []
    package private(set) var steps: [Step] = []
    /// By the indexes of their steps.
    private var exerciseLines: [Int: ExerciseLines] = [:]

    private static let captureWords = ["keylog", "key", "roots"]
    private static let stepWords = ["row", "pane", "mark", "after", "open", "view", "zoom", "secrets", "client", "pin"]
    private static let exerciseWords = ["question", "task"] + ExerciseLines.words
    private static let words = ["title", "capture"] + captureWords + ["step"] + stepWords + exerciseWords
    /// The words whose value may go on in indented lines.
    private static let proseWords = ["step", "question", "task", "hint", "why"]
    /// The words that make sense in one pane only.
    private static let ownPanes = [
        "open": "handshake", "secrets": "handshake", "client": "workbench", "pin": "workbench",
    ]
    /// Each of these is loaded, shown or judged before the lesson opens.
    private static let limits: [(noun: String, words: [String], count: Int)] = [
        ("steps", ["step", "question", "task"], 1000), ("files", ["capture"] + captureWords, 200),
        ("pins", ["pin"], 200),
        ("texts to find", ["mark", "after", "open", "point"], 5000),
    ]
    private static let panes: [(name: String, value: Part?)] = [
        ("request", .head(.client)), ("request body", .body(.client)), ("response", .head(.server)),
        ("response body", .body(.server)), ("tls", .tls), ("wire", .wire), ("timing", .timing),
        ("handshake", .handshake), ("workbench", nil),
    ]

    package init(_ bytes: [UInt8], source: String) throws(Failure) {
        self.source = source
        guard !bytes.contains(0), let text = String(validating: bytes.withoutByteOrderMark, as: UTF8.self) else {
            throw Failure("\(source): not a lesson, which is text in UTF-8")
        }
        let entries = try entries(in: text)
        try checkLimits(of: entries)
        for entry in entries { try take(entry.word, entry.value) }
        guard !steps.isEmpty else { throw Failure("\(source): no steps; write capture: FILE, then step: CAPTION") }
        for entry in entries { try checkPane(of: entry) }
        var patterns = PatternAllowance()
        for index in steps.indices {
            steps[index].exercise = try exerciseLines[index]?.exercise(of: steps[index], in: self)
            let size = steps[index].exercise?.task?.check.patternSize ?? 0
            do { try patterns.spend(size) } catch { throw mistake(steps[index].caption.line, error.message) }
        }
        if title.isEmpty { title = source }
    }

    package func mistake(_ line: Int, _ text: String) -> Failure { Failure("\(source):\(line): \(text)") }

    /// An indented line continues the prose above it, unless it starts with one of the words.
    private func entries(in text: String) throws(Failure) -> [Entry] {
        var entries: [Entry] = []
        let lines = text.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline)
        for (number, line) in zip(1..., lines) {
            let content = line.words
            if content.isEmpty || content.hasPrefix("#") { continue }
            let word = content.prefix { $0 != ":" }.words.lowercased()
            let isIndented = line.first?.isWhitespace == true
            // No word of an exercise can belong to a plain step, so in its caption "why:" is prose.
            let isProse = isIndented && entries.last?.word == "step" && Self.exerciseWords.contains(word)
            if Self.words.contains(word), !isProse, let colon = line.firstIndex(of: ":") {
                let value = line[colon...].dropFirst().withoutMargins
                guard !value.isEmpty || ExerciseLines.requestWords.contains(word) else {
                    throw mistake(number, "\(word): needs a value")
                }
                entries.append(Entry(word: word, value: Value(text: value, line: number)))
            } else if isIndented, let above = entries.last, Self.proseWords.contains(above.word) {
                entries[entries.count - 1].value.text += " " + content
            } else {
                let advice = "start with " + Self.words.joined(separator: ": ") + ":"
                throw mistake(number, "cannot read \"\(content.prefix(30))\"; \(advice)")
            }
        }
        return entries
    }

    private func checkLimits(of entries: [Entry]) throws(Failure) {
        for limit in Self.limits {
            guard let excess = entries.filter({ limit.words.contains($0.word) }).dropFirst(limit.count).first else {
                continue
            }
            throw mistake(excess.value.line, "more \(limit.noun) than the limit of \(limit.count); split the lesson")
        }
    }

    private func checkPane(of entry: Entry) throws(Failure) {
        let line = entry.value.line
        guard let needed = Self.ownPanes[entry.word], let step = steps.last(where: { $0.caption.line < line }) else {
            return
        }
        let isInThatPane = Self.panes.contains { $0.name == needed && $0.value == step.part }
        guard isInThatPane else { throw mistake(line, "\(entry.word): needs pane: \(needed)") }
    }

    private mutating func take(_ word: String, _ value: Value) throws(Failure) {
        let current = captures.indices.last
        if word == "title" {
            title = value.text
            return
        }
        if word == "capture" { return captures.append(Capture(file: value)) }
        guard current != nil || word == "task" || ExerciseLines.words.contains(word) else {
            throw mistake(value.line, "\(word): needs a capture: line above it")
        }
        let previous = steps.last?.capture == current ? steps.last : nil
        switch word {
        case "keylog": captures[captures.count - 1].keyLogs.append(value)
        case "key": captures[captures.count - 1].serverKeys.append(value)
        case "roots": captures[captures.count - 1].roots.append(value)
        case "step", "question", "task":
            if word != "step" { exerciseLines[steps.count] = ExerciseLines(isTask: word == "task") }
            var step = Step(caption: value, capture: current, row: (previous?.row.id ?? 1, value.line))
            if let last = steps.last { step.part = last.part }
            steps.append(step)
        case _ where ExerciseLines.words.contains(word):
            guard previous != nil, var lines = exerciseLines.removeValue(forKey: steps.count - 1) else {
                throw mistake(value.line, "\(word): needs a question: or task: line above it")
            }
            try lines.add(Entry(word: word, value: value), in: self)
            exerciseLines[steps.count - 1] = lines
        default:
            guard var step = previous else { throw mistake(value.line, "\(word): needs a step: line above it") }
            guard exerciseLines[steps.count - 1]?.isTask != true else {
                throw mistake(value.line, "\(word): does not belong to a task, which shows no capture")
            }
            try set(word, to: value, in: &step)
            steps[steps.count - 1] = step
        }
    }

    private func set(_ word: String, to value: Value, in step: inout Step) throws(Failure) {
        func choice<Choice>(_ choices: [(name: String, value: Choice)], _ text: String = value.text) throws(Failure)
            -> Choice
        {
            if let found = choices.first(where: { $0.name == text.words.lowercased() }) { return found.value }
            throw mistake(value.line, "\(word): \(text) is not one of \(choices.map(\.name).joined(separator: ", "))")
        }
        func number(_ text: String) throws(Failure) -> Int {
            if let number = Int(text), number >= 1 { return number }
            throw mistake(value.line, "\(word): \(text) is not a number from 1 up")
        }
        switch word {
        case "row": step.row = (try number(value.text), value.line)
        case "pane": step.part = try choice(Self.panes)
        case "mark": step.marks.append(value)
        case "after": step.after = value
        case "open": step.opened.append(value)
        case "view": step.bodyMode = try choice(BodyMode.allCases.map { ("\($0)", $0) })
        case "zoom": step.isZoomed = try choice([("yes", true), ("no", false)])
        case "secrets": step.showsSecrets = try choice([("yes", true), ("no", false)])
        case "client": step.profile = try choice(Profile.allCases.map { ($0.rawValue, $0) })
        default:
            let words = value.text.split(whereSeparator: \.isWhitespace).map(String.init)
            let namesRow = words.count == 5 && words[2...3].map { $0.lowercased() } == ["of", "row"]
            guard words.count == 2 || namesRow else {
                throw mistake(value.line, "write pin: key 1, or pin: certificate 1, or pin: key 1 of row 2")
            }
            let isKey = try choice([("key", true), ("certificate", false)], words[0])
            step.pins.append((isKey, try number(words[1]), namesRow ? try number(words[4]) : nil, value.line))
        }
    }
}

extension Lesson.Step {
    package var place: String {
        exercise?.task == nil ? "row \(row.id), " + (part?.tab.title ?? "pin workbench") : "the practice server"
    }
}

extension StringProtocol {
    /// With one space between words, and none around them.
    var words: String { split(whereSeparator: \.isWhitespace).joined(separator: " ") }

    var withoutMargins: String {
        String(drop(while: \.isWhitespace).reversed().drop(while: \.isWhitespace).reversed())
    }
}
