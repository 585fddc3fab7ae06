import Screen

/// The bottom line, with as many of the useful keys as fit.
enum HintBar {
    /// The most useful first, since the later ones are left out first.
    private static let entries: [(action: MainAction, text: String)] = [
        (.help, "help"), (.typeRequest, "type"), (.audit, "trials"), (.nextPaused, "next paused"),
        (.nextMatch, "next match"),
        (.nextFailure, "next failure"),
        (.output, "output"), (.passThrough, "pass through"), (.workbench, "pins"), (.open, "open"), (.back, "back"),
        (.nextRow, "next row"), (.compare, "compare"), (.rules, "rules"), (.pauseRequests, "pause"), (.mock, "mock"),
        (.nextPane, "pane"), (.explain, "explain"), (.follow, "follow"), (.zoom, "zoom"), (.bodyView, "view"),
        (.quit, "quit"), (.filter, "filter"), (.fold, "fold"), (.query, "query"), (.copy, "copy"),
    ]

    static func line(width: Int, keys: Keymap, where applies: (MainAction) -> Bool) -> Line {
        var offered: [Hint] = []
        for entry in entries where applies(entry.action) && !keys.keys(of: entry.action).isEmpty {
            offered.append(Hint(keys[entry.action], entry.text))
        }
        var hints = offered.fitting(in: width)
        // Help gets its room first, but is shown last.
        if !hints.isEmpty, !keys.keys(of: MainAction.help).isEmpty { hints.append(hints.removeFirst()) }
        return Line().adding(hints: hints)
    }
}
