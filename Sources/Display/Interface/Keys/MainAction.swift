import Screen

/// The actions of the main screen besides the motions, in the order of the help.
package enum MainAction: String, Action {
    case nextRow = "next-row"
    case previousRow = "previous-row"
    case nextFailure = "next-failure"
    case previousFailure = "previous-failure"

    case open
    case nextPane = "next-pane"
    case previousPane = "previous-pane"
    case requestTab = "request-tab"
    case responseTab = "response-tab"
    case tlsTab = "tls-tab"
    case wireTab = "wire-tab"
    case timingTab = "timing-tab"
    case handshakeTab = "handshake-tab"
    case zoom, back, quit, interrupt

    case filter, search
    case nextMatch = "next-match"
    case previousMatch = "previous-match"
    case order, mark, note, summary

    case remove, clear
    case ignoreHost = "ignore-host"
    case undo

    case fold, unfold, query, compare, explain

    case copy, export, mask

    case resend, edit
    case typeRequest = "type-request"
    case workbench
    case fetchChain = "fetch-chain"
    case passThrough = "pass-through"
    case save

    case rules, mock
    case pauseRequests = "pause-requests"
    case pauseResponses = "pause-responses"
    case nextPaused = "next-paused"
    case letGo = "let-go"
    case letAllGo = "let-all-go"
    case drop

    case bodyView = "body-view"
    case follow
    case nextTheme = "next-theme"
    case output, audit
    case runAction = "run-action"
    case help

    package var defaultKeys: [Key] {
        switch self {
        case .nextRow: ["J"]
        case .previousRow: ["K"]
        case .nextFailure: ["]"]
        case .previousFailure: ["["]
        case .open: [.enter]
        case .nextPane: [.tab]
        case .previousPane: [.backTab]
        case .requestTab: ["1"]
        case .responseTab: ["2"]
        case .tlsTab: ["3"]
        case .wireTab: ["4"]
        case .timingTab: ["5"]
        case .handshakeTab: ["6"]
        case .zoom: ["+"]
        case .back: [.escape]
        case .quit: ["q"]
        case .interrupt: [.control("c")]
        case .filter: ["f"]
        case .search: ["/"]
        case .nextMatch: ["n"]
        case .previousMatch: ["N"]
        case .order: ["o"]
        case .mark: ["m"]
        case .note: [";"]
        case .summary: ["S"]
        case .remove: ["d"]
        case .clear: ["z"]
        case .ignoreHost: ["I"]
        case .undo: ["u"]
        case .fold: ["h", .left]
        case .unfold: ["l", .right]
        case .query: ["."]
        case .compare: ["="]
        case .explain: ["i"]
        case .copy: ["y"]
        case .export: ["x"]
        case .mask: ["*"]
        case .resend: ["r"]
        case .edit: ["e"]
        case .typeRequest: ["E"]
        case .workbench: ["p"]
        case .fetchChain: ["C"]
        case .passThrough: ["P"]
        case .save: ["w"]
        case .rules: ["R"]
        case .mock: ["M"]
        case .pauseRequests: ["b"]
        case .pauseResponses: ["B"]
        case .nextPaused: ["}"]
        case .letGo: ["a"]
        case .letAllGo: ["A"]
        case .drop: ["X"]
        case .bodyView: ["v"]
        case .follow: ["F"]
        case .nextTheme: ["T"]
        case .output: ["O"]
        case .audit: ["t"]
        case .runAction: [":"]
        case .help: ["?"]
        }
    }
}
