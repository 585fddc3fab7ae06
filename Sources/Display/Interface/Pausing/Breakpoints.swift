import Filter
import Model
import Rules
import Screen
import Store

/// Sets breakpoints, which are `pause` rules, and takes them off with the same keys.
final class Breakpoints {
    private let browser: Browser
    private let presenter: Presenter
    private let rules: OwnRules?
    private var history: [String] = []

    init(_ browser: Browser, _ presenter: Presenter, rules: OwnRules?) {
        self.browser = browser
        self.presenter = presenter
        self.rules = rules
    }

    func ask(for sender: Side) {
        guard let rules else { return presenter.sayThatAProxyIsNeeded(to: "pause messages") }
        let prompt = Prompt(" pause \(sender.message)s: ", text: suggestion(for: sender, among: rules)) {
            [unowned self] filter in
            history.remember(filter)
            toggle(filter.trimmed, for: sender, among: rules)
        }
        prompt.history = history
        prompt.check(completions: Filter.completions) { [unowned self] (filter) throws(Mistake) in
            try outlook(of: filter, for: sender, among: rules)
        }
        presenter.present(prompt)
    }

    private static func ending(for sender: Side) -> String { " => pause \(sender.message)" }

    /// The breakpoints that are on. A blank filter stands for all of them.
    private func breakpoints(_ filter: String, for sender: Side, among rules: OwnRules) -> [Rulebook.Entry] {
        let ending = Self.ending(for: sender)
        return rules.book.entries.filter { entry in
            entry.isOn && (filter.isEmpty ? entry.rule.text.hasSuffix(ending) : entry.rule.text == filter + ending)
        }
    }

    /// The breakpoint that stopped this row, so that Enter takes it off; else one for rows like it.
    private func suggestion(for sender: Side, among rules: OwnRules) -> String {
        guard let detail = browser.detail, let (exchange, connection) = browser.store.detail(detail.exchange.id)
        else { return "~all" }
        let applied = exchange.changes?.rules ?? []
        let own = breakpoints("", for: sender, among: rules).map(\.rule.text).first(where: applied.contains)
        if let own, browser.masking.shown(rule: own) == own {
            return String(own.dropLast(Self.ending(for: sender).count))
        }
        guard let request = RequestPattern(exchange, on: connection), !detail.isPending else { return "~all" }
        let shown = RequestPattern(detail.exchange, on: detail.connection)
        return request.methodAndPath(asFarAs: shown)
    }

    /// What submitting would do.
    private func outlook(of text: String, for sender: Side, among rules: OwnRules) throws(Mistake) -> String {
        let enter = presenter.keys.name(of: PromptAction.submit)
        let filter = text.trimmed
        let count = breakpoints(filter, for: sender, among: rules).count
        if filter.isEmpty {
            return count == 0 ? "Type a filter." : "\(enter) takes off \(Quantity.count(count, "breakpoint"))."
        }
        if count > 0 { return "This breakpoint is set. \(enter) takes it off." }
        _ = try Filter(text)
        _ = try OwnRules.rule(text + Self.ending(for: sender))
        return "\(enter) sets this breakpoint. An empty filter takes off those that are set."
    }

    private func toggle(_ filter: String, for sender: Side, among rules: OwnRules) {
        let set = breakpoints(filter, for: sender, among: rules)
        guard set.isEmpty else {
            for entry in set { rules.retire(entry) }
            return presenter.say("took off \(Quantity.count(set.count, "breakpoint"))")
        }
        guard !filter.isEmpty, let rule = try? OwnRules.rule(filter + Self.ending(for: sender)) else { return }
        if let entry = rules.book.entries.first(where: { $0.rule.text == rule.text }) {
            rules.book.setOn(true, entry.id)
        } else {
            rules.add(rule)
        }
        let key = presenter.keys[sender == .client ? .pauseRequests : .pauseResponses]
        presenter.say("matching \(sender.message)s will pause; \(key) again takes the breakpoint off")
    }
}
