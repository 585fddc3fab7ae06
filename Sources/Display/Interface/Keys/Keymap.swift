import Screen

/// Which keys do what. Input is matched here and keys are named here, so the two cannot disagree.
package struct Keymap: Sendable {
    /// Every table of actions.
    package static let tables: [[any Action]] = [
        Motion.allCases, MainAction.allCases, TerminalAction.allCases, OverlayAction.allCases, PromptAction.allCases,
        Answer.allCases, ProgressAction.allCases, OrderAction.allCases, CopyAction.allCases, ExportAction.allCases,
        QuitAction.allCases, WorkbenchAction.allCases, LessonAction.allCases, RuleAction.allCases,
        CompareAction.allCases, TypingAction.allCases, ExerciseAction.allCases,
    ]

    static let actions = tables.flatMap { $0 }

    private let rebound: [String: [Key]]
    /// A sentence for each default key that the user has given to another action.
    let losses: [String]

    /// `rebound` gives, by name, the keys of the actions that do not keep their default ones.
    package init(rebinding rebound: [String: [Key]] = [:], losses: [String] = []) {
        self.rebound = rebound
        self.losses = losses
    }

    package func keys(of action: some Action) -> [Key] { rebound[action.rawValue] ?? action.defaultKeys }

    /// The key of an action as a message spells it, or what to type for it if it has no key.
    package func name(of action: some Action) -> String {
        if let key = keys(of: action).first { return key.name }
        guard ActionPrompt.canRun(action), let key = keys(of: MainAction.runAction).first else {
            return action.rawValue
        }
        return key.name + action.rawValue
    }

    package subscript(action: MainAction) -> String { name(of: action) }

    /// Whether `input` is one of the keys of `action`.
    func means(_ input: Input, _ action: some Action) -> Bool {
        guard case .key(let key) = input else { return false }
        return keys(of: action).contains(key)
    }

    func action<Table: Action>(for input: Input, in table: Table.Type) -> Table? {
        table.allCases.first { means(input, $0) }
    }
}

/// A key, and a word or two for what it does.
struct Hint {
    let key: String
    let text: String

    init(_ key: String, _ text: String) {
        self.key = key
        self.text = text
    }

    /// With the spaces on both sides.
    var width: Int { key.count + text.count + 3 }
}

extension [Hint] {
    /// The earlier ones get their room first. One that is too wide leaves its room to those after it.
    func fitting(in width: Int) -> [Hint] {
        var kept: [Hint] = []
        var room = width
        for hint in self where hint.width <= room {
            kept.append(hint)
            room -= hint.width
        }
        return kept
    }
}

extension Line {
    func adding(hints: [Hint]) -> Line {
        var line = self
        for (index, hint) in hints.enumerated() {
            if index > 0 { line.append(" ") }
            line.append(" " + hint.key, .heading)
            line.append(" " + hint.text)
        }
        return line
    }
}
