import Model
import Screen
import Views

/// An explanation below or above the cursor's line, which it covers only on a screen too small for both.
final class ExplanationCard: Overlay {
    private static let leastHeight = 5

    let extent = OverlayExtent.bottomLine
    private let pane: Pane
    private let browser: Browser

    /// Explains the line under the cursor or, from the list, the row.
    static func show(over browser: Browser, in presenter: Presenter) {
        guard let detail = browser.detail else { return presenter.say("no row to explain") }
        let lines = explanation(of: detail, in: browser)
        guard !lines.isEmpty else {
            return presenter.say("nothing to explain here; try a header, a status or a TLS field")
        }
        presenter.present(ExplanationCard(lines, over: browser))
    }

    private static func explanation(of detail: Detail, in browser: Browser) -> [Line] {
        guard let focus = browser.focus else { return Explanation.lines(for: detail.exchange, on: detail.connection) }
        var line = browser.focusedLine ?? Line()
        if case .body(let side) = focus, line.term == nil {
            line.term = Explanation.term(forBodyOf: detail.exchange[side])
        }
        return Explanation.lines(for: line, in: detail.exchange, on: detail.connection) ?? []
    }

    private init(_ lines: [Line], over browser: Browser) {
        pane = Pane(LinesDocument(lines))
        self.browser = browser
    }

    /// `area` is the bottom line, and the card reaches up from there.
    func draw(in area: Rect, on grid: inout Grid, keys: Keymap) {
        let needed = pane.height(atWidth: area.width - 1, limit: area.y) + 1
        let list = browser.list.area
        // A pane that no longer fits on the screen still has its old place.
        let cursor = min(browser.focusedPane?.cursorY ?? list.y + list.height - 1, area.y)
        let roomAbove = cursor - 1
        let roomBelow = area.y - cursor - 1
        let isAbove = roomBelow < needed && roomAbove > roomBelow && roomAbove >= Self.leastHeight
        var room = area.y
        if isAbove {
            room = roomAbove
        } else if roomBelow >= min(needed, Self.leastHeight) {
            room = roomBelow
        }
        let height = min(needed, room)
        let scrolls = height < needed

        var card = Rect(x: area.x, y: isAbove ? 1 : area.y - height, width: area.width, height: height)
        grid.fill(card)
        grid.drawRule(Line("Explanation ", .heading), in: isAbove ? card.takeBottom(1) : card.takeTop(1))
        _ = card.takeLeft(1)
        pane.draw(in: card, on: &grid, showsCursor: scrolls)
        grid.drawBar(Line().adding(hints: scrolls ? [keys.closeHint, keys.moveHint] : [keys.closeHint]), in: area)
    }

    func handle(_ input: Input, in presenter: Presenter) {
        if presenter.closes(input, openedBy: .explain) { return presenter.dismiss(self) }
        pane.handle(input, keys: presenter.keys)
    }
}
