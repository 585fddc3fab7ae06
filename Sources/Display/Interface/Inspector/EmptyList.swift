import Screen
import Store

/// What stands in place of the list and the panes while there is no row: why, and what to do about it.
struct EmptyList {
    private static let advice =
        "pinhole lists HTTP and TLS on any port. Check the interface and the filter it was recorded with."

    let browser: Browser
    let keys: Keymap
    let proxy: ProxyLink?
    let output: CommandOutput?
    let hasEditor: Bool

    func draw(in area: Rect, on grid: inout Grid) {
        let listing = browser.list.listing
        if listing.filter != nil, browser.rowCount > 0 {
            let state = listing.progress == nil ? " No row matches the filter." : " No match so far."
            let advice = " \(keys[.filter]) changes it and \(keys[.back]) ends it."
            return grid.draw(Line(state, .heading).adding(advice, .dim), in: area.row(1))
        }
        var text = area
        _ = text.takeLeft(1)
        for row in lines.flatMap({ $0.wrapped(to: text.width) }) { grid.draw(row, in: text.takeTop(1)) }
        guard let output else { return }
        var rest = area
        _ = rest.takeTop(text.y - area.y + 1)
        grid.drawRule(Line("Output ", .heading), in: rest.takeTop(1))
        output.pane.draw(in: rest, on: &grid, showsCursor: false)
    }

    private var lines: [Line] {
        let status = browser.status
        var lines = [Line()]
        if status.removedRows > 0 {
            let advice = browser.store.latestRemoval == nil ? "" : " \(keys[.undo]) undoes the last step."
            lines.append(Line("Every row so far is removed or ignored.", .heading).adding(advice, .dim))
        } else if hasEditor {
            lines.append(
                Line("No exchange yet.", .heading).adding(" \(keys[.typeRequest]) goes back to the editor.", .dim))
        } else if !status.isLoading {
            lines.append(Line("No HTTP or TLS traffic was found.", .heading))
            if status.notices.isEmpty { lines.append(Line(Self.advice, .dim)) }
        } else if let proxy {
            lines += proxy.directions(for: output?.command)
        } else {
            lines.append(Line("No HTTP or TLS traffic yet.", .heading))
            lines += status.skipped.map { Line("Left out, as not supported: " + $0, .warning) }
        }
        return lines + status.notices.map { Line($0, .warning) }
    }
}
