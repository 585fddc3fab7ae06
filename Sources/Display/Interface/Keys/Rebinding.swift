// From the `keys` of the configuration file to a keymap in which no key has two meanings in one place.

import Platform
import Screen

extension Keymap {
    private struct Binding {
        let action: any Action
        let keys: [Key]
        let setting: Setting
    }

    /// A key that the user gives to one action is taken from any that has it by default.
    package init(_ setting: Setting) throws(Failure) {
        guard case .members(let members) = setting.value else {
            throw setting.mistake(#"keys takes an object, such as {"next-failure": "x"}"#)
        }
        var bindings: [Binding] = []
        var rebound: [String: [Key]] = [:]
        for member in members {
            let binding = try Self.binding(member)
            for other in bindings where Self.compete(binding.action, other.action) {
                guard let key = binding.keys.first(where: other.keys.contains) else { continue }
                throw member.mistake("\(key.name) is given to both \(other.action.rawValue) and \(member.name)")
            }
            bindings.append(binding)
            rebound[member.name] = binding.keys
        }

        var losses: [String] = []
        for action in Self.actions where rebound[action.rawValue] == nil {
            var kept = action.defaultKeys
            for binding in bindings where Self.compete(binding.action, action) {
                guard let key = kept.first(where: binding.keys.contains) else { continue }
                kept.removeAll(where: binding.keys.contains)
                guard !kept.isEmpty || ActionPrompt.canRun(action) else {
                    throw binding.setting.mistake(
                        "\(key.name) is the only key of \(action.rawValue); give that action another one")
                }
                losses.append("\(key.name) is set to \(binding.action.rawValue), so \(action.rawValue) has lost it")
            }
            rebound[action.rawValue] = kept
        }
        self.init(rebinding: rebound, losses: losses)
    }

    private static func binding(_ setting: Setting) throws(Failure) -> Binding {
        guard let action = actions.first(where: { $0.rawValue == setting.name }) else {
            let names = actions.map { $0.rawValue }
            throw setting.unknown("an action", among: names, advice: "press : in the inspector for their names")
        }
        var keys: [Key] = []
        for (text, item) in try setting.texts(expecting: #"a key such as "x" or "Ctrl-X", or a list of keys"#) {
            let key = try Key(named: text, in: item)
            if case .character = key, worksEverywhere(action) || action is PromptAction || action is TypingAction {
                throw item.mistake("\(setting.name) works in prompts, where \(key.name) is typed; use a Ctrl key")
            }
            if !keys.contains(key) { keys.append(key) }
        }
        return Binding(action: action, keys: keys, setting: setting)
    }

    private static func worksEverywhere(_ action: any Action) -> Bool {
        action is TerminalAction || action as? MainAction == .interrupt
    }

    /// Whether some screen listens for both. The workbench and lessons hide keys below them on purpose.
    private static func compete(_ one: any Action, _ other: any Action) -> Bool {
        if worksEverywhere(one) || worksEverywhere(other) { return true }
        let screens: [[any Action.Type]] = [
            [type(of: one)], [MainAction.self, Motion.self], [RuleAction.self, OverlayAction.self, Motion.self],
            [WorkbenchAction.self, OverlayAction.self],
        ]
        let pair = Set([ObjectIdentifier(type(of: one)), ObjectIdentifier(type(of: other))])
        return screens.contains { tables in pair.isSubset(of: tables.map { ObjectIdentifier($0) }) }
    }
}

extension Key {
    private static let named: [Key] = [
        " ", .up, .down, .left, .right, .pageUp, .pageDown, .home, .end, .enter, .tab, .backTab, .escape, .backspace,
        .delete,
    ]

    /// As the help spells it. Only a lone character has a letter case.
    fileprivate init(named text: String, in setting: Setting) throws(Failure) {
        let name = text.lowercased().replacing("+", with: "-")
        if text.unicodeScalars.count == 1, let scalar = text.unicodeScalars.first {
            self.init(typed: scalar)
        } else if let key = Self.named.first(where: { $0.name.lowercased() == name }) {
            self = key
        } else if name.hasPrefix("ctrl-"), name.utf8.count == 6, let letter = name.utf8.last,
            (UInt8(ascii: "a")...UInt8(ascii: "z")).contains(letter)
        {
            let sent = Key(typed: Unicode.Scalar(letter & 0x1F))
            guard case .control = sent else { throw setting.mistake("a terminal sends \(text) as \(sent.name)") }
            self = sent
        } else {
            let names = Self.named.map(\.name).joined(separator: ", ")
            throw setting.mistake("\"\(text.prefix(60))\" is not a key; use a character, Ctrl-A to Ctrl-Z, \(names)")
        }
    }
}
