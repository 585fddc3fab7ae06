import CNcurses
import Screen

/// Turns what ncurses has read into `Input`, dropping keys that have no name here.
enum Keyboard {
    private static let wheelRows = 3
    private static let named: [Int32: Key] = [
        KEY_UP: .up, KEY_DOWN: .down, KEY_LEFT: .left, KEY_RIGHT: .right, KEY_PPAGE: .pageUp, KEY_NPAGE: .pageDown,
        KEY_HOME: .home, KEY_END: .end, KEY_ENTER: .enter, KEY_BTAB: .backTab, KEY_BACKSPACE: .backspace,
        KEY_DC: .delete,
    ]

    /// Nil when nothing more is waiting.
    static func next() -> Input? {
        var code: wint_t = 0
        while true {
            let kind = wget_wch(ph_window(), &code)
            guard kind != ERR else { return nil }
            let known = kind == KEY_CODE_YES ? input(function: code) : input(character: code)
            if let known { return known }
        }
    }

    private static func input(function code: wint_t) -> Input? {
        code == KEY_MOUSE ? mouse() : named[Int32(code)].map(Input.key)
    }

    private static func input(character code: wint_t) -> Input? {
        if code == 0x1B, let sequence = unlistedSequence() { return mouse(report: sequence) }
        if code == 0x0D { skipLineFeed() }
        return Unicode.Scalar(UInt32(code)).map { .key(Key(typed: $0)) }
    }

    /// A pasted CR LF is one Enter.
    private static func skipLineFeed() {
        let code = wgetch(ph_window())
        if code != ERR, code != 0x0A { ungetch(code) }
    }

    /// After an Esc, the rest of a control sequence that terminfo does not list, whose bytes must not act as keys.
    private static func unlistedSequence() -> String? {
        var code = wgetch(ph_window())
        guard code == UInt8(ascii: "[") else {
            if code != ERR { ungetch(code) }
            return nil
        }
        var bytes: [UInt8] = []
        repeat {
            code = wgetch(ph_window())
            bytes.append(UInt8(truncatingIfNeeded: code))
        } while (0x20..<0x40).contains(code)
        return String(decoding: bytes, as: UTF8.self)
    }

    /// A press in xterm's SGR format, `<button;column;rowM`, which ncurses reads only where terminfo announces it.
    private static func mouse(report: String) -> Input? {
        let numbers = report.dropFirst().dropLast().split(separator: ";").compactMap { UInt16($0) }
        guard report.hasPrefix("<"), report.hasSuffix("M"), numbers.count == 3 else { return nil }
        let x = Int(numbers[1]) - 1
        let y = Int(numbers[2]) - 1
        return switch numbers[0] {
        case 0: .click(x: x, y: y)
        case 64: .wheel(x: x, y: y, rows: -wheelRows)
        case 65: .wheel(x: x, y: y, rows: wheelRows)
        default: nil
        }
    }

    private static func mouse() -> Input? {
        var event = MEVENT()
        guard getmouse(&event) == OK else { return nil }
        let x = Int(event.x)
        let y = Int(event.y)
        if event.bstate & PH_CLICK != 0 { return .click(x: x, y: y) }
        guard event.bstate & (PH_WHEEL_UP | PH_WHEEL_DOWN) != 0 else { return nil }
        return .wheel(x: x, y: y, rows: event.bstate & PH_WHEEL_UP != 0 ? -wheelRows : wheelRows)
    }
}
