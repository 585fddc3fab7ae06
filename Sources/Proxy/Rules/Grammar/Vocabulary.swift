import Filter
import Model

/// The name of an action.
enum Verb: String, CaseIterable {
    case respond, serve, route, set, add, remove, replace, delay, throttle, cut, reset, hang, pause, hook, times, chance

    var mayRepeat: Bool { [.set, .add, .remove, .replace, .pause, .hook].contains(self) }

    /// One of the two would have no effect in a rule that has both.
    func contradicts(_ other: Verb) -> Bool {
        let groups: [Set<Verb>] = [
            [.respond, .serve, .route], [.reset, .hang, .cut], [.reset, .hang, .throttle], [.hang, .delay],
        ]
        return self != other && groups.contains { $0.contains(self) && $0.contains(other) }
    }
}

extension Rule {
    /// The operators, actions or places that the end of `text` begins, and that beginning.
    package static func completions(of text: String) -> (stem: String, words: [String]) {
        var scanner = RuleScanner(text)
        guard (try? scanner.filter()) != nil else { return Filter.completions(of: text) }
        guard let (earlier, stem) = scanner.lastAction() else { return ("", []) }
        let words: [String] =
            switch earlier.map({ $0.lowercased() }) {
            case []: Verb.allCases.map(\.rawValue)
            case ["pause"]: ["request", "response"]
            case ["set"]: Place.names
            case ["add"]: Place.names.filter { $0.hasSuffix("header.") }
            case ["remove"]: Place.names.filter { $0.hasSuffix(".") || $0.hasSuffix("body") }
            case ["replace"]: Place.names + Place.messageNames
            default: []
            }
        return (stem, words.filter { $0.hasPrefix(stem.lowercased()) }.sorted())
    }
}

extension String {
    /// Short, and safe to print.
    var forMistake: String { shortened(to: 40).escapingControls }
}
