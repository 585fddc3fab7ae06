import Screen

/// Something with a cursor and a window, which the motions and the mouse act on.
protocol Scrollable: AnyObject {
    /// Where it was last drawn.
    var area: Rect { get }
    /// Moves the cursor, and the window only to keep it in view.
    func move(by rows: Int)
    /// Moves the window, and the cursor with it.
    func scroll(by rows: Int)
    func moveToStart()
    func moveToEnd()
    /// `y` is a row of the screen within `area`.
    func click(y: Int)
}

/// The movement keys, which the main screen and the overlays share.
package enum Motion: String, Action {
    case lineDown = "line-down"
    case lineUp = "line-up"
    case pageDown = "page-down"
    case pageUp = "page-up"
    case halfPageDown = "half-page-down"
    case halfPageUp = "half-page-up"
    case toStart = "to-start"
    case toEnd = "to-end"

    package var defaultKeys: [Key] {
        switch self {
        case .lineDown: ["j", .down]
        case .lineUp: ["k", .up]
        case .pageDown: [.pageDown, " "]
        case .pageUp: [.pageUp]
        case .halfPageDown: [.control("d")]
        case .halfPageUp: [.control("u")]
        case .toStart: ["g", .home]
        case .toEnd: ["G", .end]
        }
    }
}

extension Scrollable {
    /// Takes the movement keys and the mouse, for an overlay.
    func handle(_ input: Input, keys: Keymap) {
        switch input {
        case .key: if let motion = keys.action(for: input, in: Motion.self) { apply(motion) }
        case .wheel(_, _, let rows): scroll(by: rows)
        case .click(let x, let y): if area.contains(x: x, y: y) { click(y: y) }
        }
    }

    func apply(_ motion: Motion) {
        let page = max(1, area.height)
        let halfPage = max(1, area.height / 2)
        switch motion {
        case .lineDown: move(by: 1)
        case .lineUp: move(by: -1)
        case .pageDown: scroll(by: page)
        case .pageUp: scroll(by: -page)
        case .halfPageDown: scroll(by: halfPage)
        case .halfPageUp: scroll(by: -halfPage)
        case .toStart: moveToStart()
        case .toEnd: moveToEnd()
        }
    }
}
