import Filter
import Model
import Screen
import Views

/// Goes through the lines of some panes, and puts the cursor on the first that holds a literal pattern.
final class LineWalk: SlicedWork {
    private static let linesInStep = 16
    private static let linesInMessage = 4096

    private let pattern: Pattern
    private let matcher = Matcher()
    private let sieve: Sieve?
    private let detail: Detail
    private let direction: Int
    private let onFinish: (_ found: Part?) -> Void
    private var parts: ArraySlice<Part>
    private var line: Int
    /// Going backwards into a pane, its last line has to be found first.
    private var isSeekingEnd = false
    /// The latest stretches that the sieve did not rule out.
    private var candidates: [Stretch.Length: Range<Int>] = [:]

    init(
        for pattern: Pattern, in parts: [Part], of detail: Detail, from line: Int, step: Int,
        onFinish: @escaping (_ found: Part?) -> Void
    ) {
        self.pattern = pattern
        self.parts = parts[...]
        self.detail = detail
        self.line = line
        self.onFinish = onFinish
        direction = step
        sieve = Sieve(for: pattern.text)
    }

    func step() -> String? {
        for _ in 0..<Self.linesInStep {
            guard let part = parts.first else { return nil }
            let pane = detail.pane(part)
            if !isSeekingEnd, sift(pane.document) { break }
            if moveOn(in: pane) { return nil }
        }
        return "searching, at line \(line)"
    }

    /// The walk ends in the part that has the match, or with no part left.
    func finish() { onFinish(parts.first) }

    /// Looks at the bytes of a stretch around the line, and passes it if it cannot match. False if there is none left
    /// to look at, so that the line has to be formatted.
    private func sift(_ document: any Document) -> Bool {
        guard let sieve, let length = Stretch.Length.allCases.first(where: { candidates[$0]?.contains(line) != true }),
            let stretch = document.stretch(length, at: line)
        else { return false }
        if sieve.rulesOut(stretch) {
            line = direction > 0 ? stretch.lines.upperBound : stretch.lines.lowerBound - 1
        } else {
            candidates[length] = stretch.lines
        }
        return true
    }

    /// Returns true at a match.
    private func moveOn(in pane: Pane) -> Bool {
        if isSeekingEnd {
            let knownLines = pane.document.readOn()
            line = (knownLines ?? pane.document.lineCount()) - 1
            isSeekingEnd = knownLines != nil
            return false
        }
        guard let text = pane.document.line(at: line) else {
            parts.removeFirst()
            line = 0
            candidates = [:]
            isSeekingEnd = direction < 0
            return false
        }
        guard matches(text) else {
            if isInClosedMessage(of: pane) { return showInMessage(of: pane) }
            line += direction
            return false
        }
        let rows = text.wrapped(to: pane.area.width - 1)
        if text.isClipped, !matcher.finds(pattern, in: rows[0].text) { return showInMessage(of: pane) }
        pane.cursorLine = line
        pane.move(by: rows.firstIndex { matcher.finds(pattern, in: $0.text) } ?? 0)
        return true
    }

    private func matches(_ line: Line) -> Bool {
        matcher.finds(pattern, in: line.text) || line.footnotes.contains(where: matches)
    }

    private func isInClosedMessage(of pane: Pane) -> Bool {
        guard let (list, firstLine) = pane.document.messages, let payload = list.closedPayload(at: line - firstLine)
        else { return false }
        return payload.bytes().withView { matcher.find(pattern, in: $0) != nil }
    }

    /// Opens the message. The cursor stays on its first line if the match is far down, or spans lines there.
    private func showInMessage(of pane: Pane) -> Bool {
        pane.cursorLine = line
        let content = pane.openMessage() ?? 0..<0
        let found = content.prefix(Self.linesInMessage).first { pane.document.line(at: $0).map(matches) == true }
        pane.cursorLine = found ?? line
        return true
    }
}
