import Screen
import Views

/// A window on a document, with a line cursor. Only the lines in view are asked for and wrapped.
package final class Pane: Scrollable {
    /// One screen row of a wrapped line.
    private struct Place: Comparable {
        var line = 0
        var row = 0

        static func < (a: Place, b: Place) -> Bool { (a.line, a.row) < (b.line, b.row) }
    }

    /// Replacing it keeps the position, as far as the new one reaches.
    package var document: any Document { didSet { reload() } }
    /// Setting it scrolls to what it marks, once the size of the pane is known.
    var highlight: Highlight? {
        didSet {
            reload()
            seeksMarks = true
        }
    }

    private var marked: [Int: Line]?
    private var seeksMarks = false
    /// While the cursor rests where a highlight put it, its bar would only hide the mark.
    private var rest: Place?
    private(set) var area = Rect(width: 80, height: 1)
    private var top = Place()
    private var cursor = Place()
    /// Tells the end of a document of one row from its start.
    private var wasSentToEnd = false
    private var wrapped: [Int: [[Cell]]] = [:]

    package init(_ document: any Document) { self.document = document }

    /// For when the document's lines have changed.
    func reload() {
        wrapped = [:]
        marked = nil
    }

    /// The index in the document of the line under the cursor.
    package var cursorLine: Int {
        get { cursor.line }
        set {
            cursor = clamped(Place(line: max(newValue, 0)))
            reveal()
        }
    }

    /// The row of the screen that the cursor is on.
    var cursorY: Int { area.y + places(from: top).prefix(area.height).count { $0 < cursor } }

    func move(by rows: Int) {
        cursor = place(rows, from: clamped(cursor))
        reveal()
    }

    func scroll(by rows: Int) {
        top = place(rows, from: clamped(top))
        move(by: rows)
    }

    func moveToStart() {
        wasSentToEnd = false
        cursorLine = 0
    }

    func moveToEnd() {
        wasSentToEnd = true
        cursor = clamped(Place(line: max(document.lineCount() - 1, 0), row: .max))
        reveal()
    }

    func click(y: Int) { cursor = place(y - area.y, from: clamped(top)) }

    var isAtEnd: Bool { after(clamped(cursor)) == nil }

    /// The user has put the cursor at the end, where it stays as the document grows.
    var followsEnd: Bool { (wasSentToEnd || cursor != Place()) && isAtEnd }

    /// Shows a longer form of the same body, with its query and its open messages. Making it may change the
    /// present document.
    func grow(to makeLonger: () -> any Document) {
        let follows = followsEnd
        let earlierLead = leadCount
        let longer = makeLonger()
        if let earlier = document.json?.document, let later = longer.json?.document, later !== earlier {
            later.resume(from: earlier)
        }
        document = longer
        if follows { return moveToEnd() }
        // The cursor stays on its message while the answer above grows.
        guard let earlierLead, let lead = leadCount, earlierLead > 0, cursor.line >= earlierLead else { return }
        cursor.line += lead - earlierLead
        top.line = max(top.line + lead - earlierLead, 0)
    }

    private var leadCount: Int? { document.messages.map { $0.firstLine + $0.list.leadCount } }

    /// How many rows the document takes at `width`, up to `limit`.
    func height(atWidth width: Int, limit: Int) -> Int {
        resize(to: Rect(x: area.x, y: area.y, width: width, height: area.height))
        return places(from: Place()).prefix(max(limit, 0)).count { _ in true }
    }

    /// The last column holds arrows where there is more above or below.
    func draw(in area: Rect, on grid: inout Grid, showsCursor: Bool) {
        guard !area.isEmpty else { return }
        resize(to: area)
        if seeksMarks { scrollToMarks() }
        cursor = clamped(cursor)
        if cursor != rest { rest = nil }
        reveal()
        var text = area
        let gutter = text.takeRight(1)
        for (index, place) in places(from: top).prefix(area.height + 1).enumerated() {
            let row = rows(of: place.line)[place.row]
            grid.draw(row, in: text.row(index))
            if showsCursor, place == cursor, rest == nil { grid.highlight(text.row(index), .selection) }
            if index == area.height { grid.draw(Line("↓", .dim), in: gutter.row(index - 1)) }
            if index == 0, place != Place() { grid.draw(Line("↑", .dim), in: gutter) }
            if markedLines[place.line] != nil, row.contains(where: { $0.style.role == .match }) {
                var end = area.row(index)
                _ = end.takeLeft(min(row.width + 1, area.width - 1))
                grid.draw(Line(end.width > 2 ? "‹‹" : "‹", .heading), in: end)
            }
        }
    }

    private var markedLines: [Int: Line] {
        if marked == nil { marked = highlight?.find(in: document).lines }
        return marked ?? [:]
    }

    /// Centres the marks, unless they show from the start of the document.
    private func scrollToMarks() {
        seeksMarks = false
        guard let first = markedLines.keys.min(), let last = markedLines.keys.max() else { return }
        top = Place()
        cursor = Place(line: first)
        rest = cursor
        let end = clamped(Place(line: last, row: .max))
        guard place(area.height - 1, from: top) < end else { return }
        let span = places(from: cursor).prefix(area.height).count { $0 <= end }
        top = place(-(area.height - span) / 2, from: cursor)
    }

    func resize(to area: Rect) {
        if area.width != self.area.width { wrapped = [:] }
        self.area = area
    }

    /// Brings the cursor into view, and leaves no blank rows below the end that could show text.
    private func reveal() {
        let span = max(area.height - 1, 0)
        top = min(clamped(top), cursor)
        top = max(top, place(-span, from: cursor))
        let bottom = place(span, from: top)
        top = place(-span, from: bottom)
    }

    /// Empty past the end.
    private func rows(of line: Int) -> [[Cell]] {
        if let rows = wrapped[line] { return rows }
        if wrapped.count > 4 * area.height + 64 { wrapped = [:] }
        let rows = (markedLines[line] ?? document.line(at: line))?.wrapped(to: area.width - 1) ?? []
        wrapped[line] = rows
        return rows
    }

    private func clamped(_ place: Place) -> Place {
        let line = rows(of: place.line).isEmpty ? max(document.lineCount() - 1, 0) : place.line
        return Place(line: line, row: max(0, min(place.row, rows(of: line).count - 1)))
    }

    private func places(from first: Place) -> some Sequence<Place> {
        sequence(first: first, next: after).prefix(rows(of: first.line).isEmpty ? 0 : .max)
    }

    /// So many rows further down, or up if negative, as far as the document reaches.
    private func place(_ rows: Int, from start: Place) -> Place {
        var place = start
        for _ in 0..<abs(rows) {
            guard let next = rows < 0 ? before(place) : after(place) else { break }
            place = next
        }
        return place
    }

    private func after(_ place: Place) -> Place? {
        if place.row + 1 < rows(of: place.line).count { return Place(line: place.line, row: place.row + 1) }
        return rows(of: place.line + 1).isEmpty ? nil : Place(line: place.line + 1)
    }

    private func before(_ place: Place) -> Place? {
        if place.row > 0 { return Place(line: place.line, row: place.row - 1) }
        guard place.line > 0, let last = rows(of: place.line - 1).indices.last else { return nil }
        return Place(line: place.line - 1, row: last)
    }
}
