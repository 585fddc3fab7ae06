import Screen

/// The keys of the request editor. Any other character is typed. Ctrl-G and Ctrl-N are left to lessons.
enum TypingAction: String, Action {
    case send = "typing-send"
    case leave = "typing-leave"
    case hangUp = "typing-hang-up"
    case older = "typing-older"
    case newer = "typing-newer"
    case clear = "typing-clear"
    case newLine = "typing-new-line"
    case switchLineEnd = "typing-switch-line-end"
    case left = "typing-left"
    case right = "typing-right"
    case up = "typing-up"
    case down = "typing-down"
    case start = "typing-start"
    case end = "typing-end"
    case deleteBackwards = "typing-delete-backwards"
    case deleteForwards = "typing-delete-forwards"
    case deleteWord = "typing-delete-word"
    case deleteToStart = "typing-delete-to-start"
    case deleteToEnd = "typing-delete-to-end"
    case responseDown = "typing-response-down"
    case responseUp = "typing-response-up"

    var defaultKeys: [Key] {
        switch self {
        case .send: [.control("s"), .control("r")]
        case .leave: [.escape]
        case .hangUp: [.control("q")]
        case .older: [.control("p")]
        case .newer: [.control("o")]
        case .clear: [.control("x")]
        case .newLine: [.enter]
        case .switchLineEnd: [.control("t")]
        case .left: [.left]
        case .right: [.right]
        case .up: [.up]
        case .down: [.down]
        case .start: [.home, .control("a")]
        case .end: [.end, .control("e")]
        case .deleteBackwards: [.backspace]
        case .deleteForwards: [.delete, .control("d")]
        case .deleteWord: [.control("w")]
        case .deleteToStart: [.control("u")]
        case .deleteToEnd: [.control("k")]
        case .responseDown: [.pageDown]
        case .responseUp: [.pageUp]
        }
    }
}
