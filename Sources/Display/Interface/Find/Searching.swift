import Filter
import Model
import Screen
import Store

/// Searches for a text. From the list it goes from row to row; from a pane, from line to line of the selected row.
final class Searching {
    private static let messageParts = Tab.request.parts + Tab.response.parts

    private let browser: Browser
    private let presenter: Presenter
    private var history: [String] = []
    private var sought: Pattern?

    init(_ browser: Browser, _ presenter: Presenter) {
        self.browser = browser
        self.presenter = presenter
    }

    var isActive: Bool { sought != nil }

    func end() { sought = nil }

    func ask() {
        let label = browser.focus == nil ? " search all rows: " : " search this row: "
        let prompt = Prompt(label) { [unowned self] in start(with: $0) }
        prompt.history = history
        presenter.present(prompt)
    }

    func search(step: Int, includesCursor: Bool = false) {
        guard let pattern = sought else {
            return presenter.say("nothing is being searched for; press \(presenter.keys[.search])", .bad)
        }
        guard let detail = browser.detail, let position = browser.list.position else {
            return presenter.say("there are no rows to search", .bad)
        }
        let offset = includesCursor ? 0 : step
        guard let focus = browser.focus else {
            return search(RowWalk(ids: browser.list.listing.ids, start: position + offset, step: step), for: pattern)
        }
        let parts = Self.messageParts.contains(focus) ? Self.messageParts : [focus]
        let first = parts.firstIndex(of: focus) ?? 0
        // The pane that has the focus comes twice: from the cursor on, and at last from its other end.
        let round = (0...parts.count).map { parts[(first + $0 * step + parts.count) % parts.count] }
        let line = detail.pane(focus).cursorLine + offset
        let walk = LineWalk(for: pattern, in: round, of: detail, from: line, step: step) { [unowned self] part in
            guard let part else { return presenter.say("\(pattern.text) is not in this row", .bad) }
            browser.focus = part
        }
        presenter.start(walk)
    }

    /// Marks what is sought wherever it shows in `area`.
    func highlightMatches(in area: Rect, on grid: inout Grid) {
        guard let pattern = sought else { return }
        let matcher = Matcher()
        for y in area.y..<area.y + area.height {
            var bytes: [UInt8] = []
            var columnOfByte: [Int] = []
            for x in area.x..<area.x + area.width {
                bytes += grid[x, y].text.utf8
                columnOfByte += repeatElement(x, count: bytes.count - columnOfByte.count)
            }
            var start = 0
            while let match = bytes.withView({ matcher.find(pattern, in: $0, from: start) }), !match.isEmpty {
                let first = columnOfByte[match.lowerBound]
                let last = columnOfByte[match.upperBound - 1]
                grid.highlight(Rect(x: first, y: y, width: last - first + grid[last, y].width, height: 1), .match)
                start = match.upperBound
            }
        }
    }

    private func start(with text: String) {
        guard !text.isEmpty else { return end() }
        history.remember(text)
        do {
            sought = try Pattern(text, isLiteral: true)
            search(step: 1, includesCursor: true)
        } catch {
            presenter.say("cannot search: \(error.message)", .bad)
        }
    }

    private func search(_ walk: RowWalk, for pattern: Pattern) {
        let store = browser.store
        presenter.runInBackground("searching") { worker -> RowWalk.Hit<Part>? in
            let matcher = Matcher { worker.isCancelled }
            return walk.first(goesOn: worker.report) { id in
                store.detail(id).flatMap { matcher.part(holding: pattern, in: $0) }
            }
        } then: { [unowned self] hit in
            guard let hit else { return presenter.say("\(pattern.text) is in no listed row", .bad) }
            show(hit, of: pattern, step: walk.step)
        }
    }

    private func show(_ hit: RowWalk.Hit<Part>, of pattern: Pattern, step: Int) {
        browser.select(id: hit.id)
        guard let detail = browser.detail, detail.exchange.id == hit.id else { return }
        if hit.hasWrapped { presenter.say(step > 0 ? "back at the first match" : "back at the last match") }
        browser.showForThisRow(hit.finding.tab)
        let walk = LineWalk(for: pattern, in: [hit.finding], of: detail, from: 0, step: 1) { [unowned self] part in
            if part == nil { presenter.say("it is in this row, but not on one line of this view") }
        }
        presenter.start(walk)
    }
}

extension Matcher {
    fileprivate func part(holding pattern: Pattern, in detail: (exchange: Exchange, connection: Connection)) -> Part? {
        let (exchange, connection) = detail
        let url = exchange.url(on: connection)
        if url == nil, exchange.response == nil {
            return finds(pattern, in: connection.serverName ?? "") ? .tls : nil
        }
        if finds(pattern, in: url ?? "") { return .head(.client) }
        for side in Side.allCases {
            if finds(pattern, inFieldsOf: exchange[side]) { return .head(side) }
            if finds(pattern, inBodyOf: exchange[side]) { return .body(side) }
            if finds(pattern, inMessagesOf: exchange, from: side) { return .body(.server) }
        }
        return nil
    }
}
