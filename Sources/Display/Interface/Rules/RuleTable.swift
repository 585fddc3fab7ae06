import Model
import Rules
import Screen

/// A line for each rule, and below them the selected one in full. The cursor keeps to its rule when others come or go.
final class RuleTable: Scrollable {
    private static let sourceWidth = 11

    private(set) var entries: [Rulebook.Entry] = []
    private(set) var area = Rect()
    private let rules: OwnRules
    private let masking: Masking
    private var cursor = 0
    private var top = 0

    init(_ rules: OwnRules, masking: Masking) {
        self.rules = rules
        self.masking = masking
    }

    var selected: Rulebook.Entry? { entries.indices.contains(cursor) ? entries[cursor] : nil }

    func refresh() { select(id: selected?.id) }

    func select(id: Int?) {
        entries = rules.book.entries
        place(at: entries.firstIndex { $0.id == id } ?? cursor)
    }

    // MARK: Moving

    func move(by rows: Int) { place(at: cursor + rows) }
    func moveToStart() { place(at: 0) }
    func moveToEnd() { place(at: entries.count - 1) }

    func scroll(by rows: Int) {
        top += rows
        move(by: rows)
    }

    func click(y: Int) { place(at: top + y - area.y) }

    private func place(at index: Int) { cursor = max(0, min(index, entries.count - 1)) }

    // MARK: Drawing

    func draw(in whole: Rect, on grid: inout Grid) {
        var rest = whole
        grid.draw(
            Line("        hits  " + "from".leftAligned(in: Self.sourceWidth) + " rule", .label), in: rest.takeTop(1))
        area = rest.takeTop(min(entries.count, rest.height - rest.height / 3))
        top = min(max(top, cursor - area.height + 1), cursor)
        top = max(0, min(top, entries.count - area.height))
        for (index, entry) in entries.dropFirst(top).prefix(area.height).enumerated() {
            draw(entry, isSelected: top + index == cursor, in: area.row(index), on: &grid)
        }
        guard let selected else { return }
        grid.drawRule(Line("Rule \(cursor + 1), \(origin(of: selected)) ", .dim), in: rest.takeTop(1))
        _ = rest.takeLeft(1)
        let text = String(masking.shown(rule: selected.rule.text).prefix(rest.width * rest.height))
        for row in Line(text).wrapped(to: rest.width) { grid.draw(row, in: rest.takeTop(1)) }
    }

    private func draw(_ entry: Rulebook.Entry, isSelected: Bool, in area: Rect, on grid: inout Grid) {
        var rest = area
        grid.draw(Line(isSelected ? ">" : "", .heading), in: rest.takeLeft(1))
        grid.draw(entry.isOn ? Line("on", .good) : Line("off", .dim), in: rest.takeLeft(3))
        grid.drawRightAligned(Line("\(entry.hits)", .number), in: rest.takeLeft(8))
        grid.draw(Line(rules.isUnsaved(entry.id) ? " *" : "", .warning), in: rest.takeLeft(2))
        grid.draw(Line(shortOrigin(of: entry), .dim), in: rest.takeLeft(Self.sourceWidth))
        grid.draw(Line(" " + masking.shown(rule: entry.rule.text), entry.isOn ? .text : .dim), in: rest)
        if isSelected { grid.highlight(area, .selection) }
    }

    private func shortOrigin(of entry: Rulebook.Entry) -> String {
        switch entry.source {
        case .option: "--rule"
        case .inspector: "inspector"
        case .file(let path): String(path.split(separator: "/").last ?? "")
        }
    }

    private func origin(of entry: Rulebook.Entry) -> String {
        switch entry.source {
        case .option: "from --rule"
        case .inspector: "made here"
        case .file(let path): "from " + path + (entry.rule.line.map { ":\($0)" } ?? "")
        }
    }
}
