import Platform
import Screen

/// Asks for the name of an action: one of the main screen, or a choice in one of its menus.
struct ActionPrompt {
    private static let actions = Keymap.actions.filter(canRun).sorted { $0.rawValue < $1.rawValue }

    let presenter: Presenter

    /// The action that opens the menu in which `action` is a choice.
    static func menu(of action: any Action) -> MainAction? {
        switch action {
        case is OrderAction: .order
        case is CopyAction: .copy
        case is ExportAction: .export
        default: nil
        }
    }

    static func canRun(_ action: any Action) -> Bool {
        if let main = action as? MainAction { return main != .runAction }
        return action is Motion || action is TerminalAction || menu(of: action) != nil
    }

    func ask(then run: @escaping (any Action) -> Void) {
        let prompt = Prompt(" action: ") { text in
            if let action = Self.actions.first(where: { $0.rawValue == Self.name(in: text) }) { run(action) }
        }
        let keys = presenter.keys
        prompt.isTall = true
        prompt.complete = { text in
            let name = Self.name(in: text)
            let words = Self.names(like: name)
            // Names that only contain the text may share less than it.
            guard words.count == 1 || words.allSatisfy({ $0.hasPrefix(name) }) else { return nil }
            return Prompt.completing(name, with: (name, words)).map(Self.name(in:))
        }
        prompt.onChange = { Self.judge($0, keys: keys) }
        Self.judge(prompt, keys: keys)
        presenter.present(prompt)
    }

    private static func name(in text: String) -> String { text.trimmed.lowercased() }

    /// Those that start with `text`, or else those that contain it.
    private static func names(like text: String) -> [String] {
        let names = actions.map { $0.rawValue }
        let starting = names.filter { $0.hasPrefix(text) }
        return starting.isEmpty ? names.filter { $0.contains(text) } : starting
    }

    private static func judge(_ prompt: Prompt, keys: Keymap) {
        let name = Self.name(in: prompt.text)
        let words = names(like: name)
        prompt.fault = name.isEmpty || words.contains(name) ? nil : prompt.text
        if let action = actions.first(where: { $0.rawValue == name }) {
            prompt.remark = description(of: action, keys: keys)
        } else if !words.isEmpty {
            prompt.remark = Line(" " + words.joined(separator: " "))
        } else if Keymap.actions.contains(where: { $0.rawValue == name }) {
            prompt.remark = Line(" \(name) does not work on the main screen", .bad)
        } else {
            prompt.remark = Line(" no action has that name", .bad)
        }
    }

    private static func description(of action: any Action, keys: Keymap) -> Line {
        let help = Help(keys: keys)
        var summary = action.rawValue.replacing("-", with: " ")
        if let main = action as? MainAction { summary = help.summary(of: main) }
        if let motion = action as? Motion { summary = help.summary(of: motion) }
        guard var key = keys.keys(of: action).first?.name else { return Line(" " + summary) }
        if let menu = menu(of: action) { key = keys[menu] + " " + key }
        return Line().adding(hints: [Hint(key, summary)])
    }
}
