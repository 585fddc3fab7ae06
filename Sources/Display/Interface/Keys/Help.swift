import Screen
import Views

/// The help screen: every action of the main screen with its keys, and then the notices.
package struct Help {
    private static let keyColumn = 14

    private let keys: Keymap

    package init(keys: Keymap) { self.keys = keys }

    /// The main screen has room for only the start of the notices.
    func page(notices: [String]) -> Pager {
        var lines = [Line("Move", .heading)]
        lines += Motion.allCases.map { entry($0, summary(of: $0)) }
        for action in MainAction.allCases {
            if let heading = Self.heading(above: action) { lines.append(Line(heading, .heading)) }
            lines.append(entry(action, summary(of: action)))
        }
        lines += [
            Line("Terminal", .heading),
            entry(TerminalAction.suspend, "suspend"),
            entry(TerminalAction.repaint, "repaint"),
            entry(label: "Mouse", "click a row, tab or pane; the wheel scrolls; hold Shift to select text"),
        ]
        let notices = keys.losses + notices
        if !notices.isEmpty { lines.append(Line("Notices", .heading)) }
        lines += notices.map { Line("  " + $0, .warning).hanging(4) }
        return Pager("Keys", LinesDocument(lines))
    }

    private func entry(_ action: some Action, _ summary: String) -> Line {
        let names = keys.keys(of: action).map(\.name)
        return entry(label: names.isEmpty ? keys.name(of: action) : names.joined(separator: " "), summary)
    }

    private func entry(label: String, _ summary: String) -> Line {
        Line("  " + label.leftAligned(in: Self.keyColumn), .key).adding(summary).hanging(Self.keyColumn + 2)
    }

    private static func heading(above action: MainAction) -> String? {
        switch action {
        case .open: "Panes"
        case .filter: "Find"
        case .remove: "Tidy"
        case .fold: "Read"
        case .copy: "Copy"
        case .resend: "Act"
        case .rules: "Change the proxy's traffic"
        case .bodyView: "View"
        default: nil
        }
    }

    package func summary(of motion: Motion) -> String {
        switch motion {
        case .lineDown: "down one line"
        case .lineUp: "up one line"
        case .pageDown: "down one page"
        case .pageUp: "up one page"
        case .halfPageDown: "down half a page"
        case .halfPageUp: "up half a page"
        case .toStart: "to the start"
        case .toEnd: "to the end"
        }
    }

    package func summary(of action: MainAction) -> String {
        switch action {
        case .nextRow: "next row, from any pane"
        case .previousRow: "previous row, from any pane"
        case .nextFailure: "next failure: a problem, a status of 400 or above, or a row marked x"
        case .previousFailure: "previous failure"
        case .open: "open the row: move into its body; on a redirect's Location, follow it"
        case .nextPane: "next pane"
        case .previousPane: "previous pane"
        case .requestTab: "Request tab"
        case .responseTab: "Response tab"
        case .tlsTab: "TLS tab"
        case .wireTab: "Wire tab"
        case .timingTab: "Timing tab"
        case .handshakeTab: "Handshake tab"
        case .zoom: "give the pane the whole screen, or undo that"
        case .back: "back; in the list, end the search or else the filter"
        case .quit: "back, or quit from the list"
        case .interrupt: "quit; while a command runs, interrupt it first"
        case .filter: "filter the rows as you type"
        case .search: "search headers and bodies: of all rows, or from a pane of this one"
        case .nextMatch: "next match"
        case .previousMatch: "previous match"
        case .order: "order the rows by a column"
        case .mark: "mark the row, or unmark it"
        case .note: "write a note on the row"
        case .summary: "sum up the listed rows by host and status"
        case .remove: "remove the marked rows, or this one"
        case .clear: "clear the list"
        case .ignoreHost: "ignore this row's host: remove its rows, and those to come"
        case .undo: "undo the last removing, clearing or ignoring"
        case .fold: "fold the JSON object or array at the cursor"
        case .unfold: "unfold, or open an event or message"
        case .query: #"query the JSON: .items[0].id, .items[].name, .["a b"]"#
        case .compare: "compare with the marked row or the original, or before and after rules"
        case .explain: "explain the line under the cursor, or the row"
        case .copy: "copy: then " + copyChoices
        case .export: "export: HAR, curl, a diagram, a body; or open in $PAGER"
        case .mask: "mask secrets, also in copies and exports"
        case .resend: "resend the marked rows, or this one; again, stop"
        case .edit: "edit the request in $EDITOR and send it; if paused, edit and let go"
        case .typeRequest: "edit the request's bytes, and send them exactly as typed"
        case .workbench: "pin workbench: try clients and pins on this row's chain"
        case .fetchChain: "connect to a refused server, fetch its hidden chain and judge it"
        case .passThrough: "let this row's host through the proxy undecrypted from now on"
        case .save: "save the listed rows' connections as pcapng, with their secrets"
        case .rules: "the rules: list, create, edit, switch off, remove and save"
        case .mock: "answer requests like this one with its response, edited first"
        case .pauseRequests: "pause requests that match a filter, or stop doing so"
        case .pauseResponses: "the same for responses"
        case .nextPaused: "next paused row, even one that the filter hides"
        case .letGo: "let the paused message go"
        case .letAllGo: "let all paused messages go"
        case .drop: "drop the paused message"
        case .bodyView: "show bodies pretty, raw or as hex"
        case .follow: "follow the newest row"
        case .nextTheme: "next theme"
        case .output: "the output of the command that pinhole runs, and of hooks"
        case .audit: "the table of trials, under pinhole audit"
        case .runAction: "run an action by its name"
        case .help: "this help"
        }
    }

    private var copyChoices: String {
        CopyAction.allCases.map { "\(keys.name(of: $0)) \($0.text)" }.joined(separator: ", ")
    }
}
