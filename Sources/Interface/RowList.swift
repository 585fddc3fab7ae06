import Screen
import Store

/// The list's cursor and window. The selection is an exchange's id, so it stays put while rows arrive around it.
package final class RowList: Scrollable {
    package let listing: Listing
    package private(set) var selectedID: Int?
    /// The selection keeps to the newest row until the user moves it elsewhere.
    package var isFollowing = false { didSet { refresh() } }
    /// Until a row is chosen the selection keeps to the top, since rows may be decoded out of order.
    private var isChosen = false
    private(set) var area = Rect()
    private var top = 0
    var isMasking = false

    init(_ listing: Listing) { self.listing = listing }

    package var position: Int? { selectedID.flatMap(listing.position) }

    func refresh() {
        let before = position ?? 0
        listing.refresh()
        if isFollowing {
            selectedID = listing.id(at: listing.count - 1)
        } else if isChosen, let position {
            top += position - before
        } else {
            selectedID = listing.id(at: min(before, listing.count - 1))
        }
    }

    /// Stops the selection from keeping to the top.
    func hold() { isChosen = selectedID != nil }

    package func select(position: Int) {
        let position = max(0, min(position, listing.count - 1))
        selectedID = listing.id(at: position)
        hold()
        if isFollowing, position < listing.count - 1 { isFollowing = false }
    }

    func select(id: Int) {
        refresh()
        if let position = listing.position(of: id) { select(position: position) }
    }

    func move(by rows: Int) { select(position: (position ?? 0) + rows) }

    func scroll(by rows: Int) {
        top += rows
        move(by: rows)
    }

    func moveToStart() { select(position: 0) }
    func moveToEnd() { select(position: listing.count - 1) }

    func click(y: Int) {
        if top + y - area.y < listing.count { select(position: top + y - area.y) }
    }

    func draw(in area: Rect, on grid: inout Grid, isFocused: Bool, examiner: Examiner) {
        guard !area.isEmpty else { return }
        self.area = area
        let position = position ?? 0
        top = max(0, min(max(top, position - area.height + 1), position, listing.count - area.height))
        let rows = (top..<top + area.height).compactMap(listing.row).map {
            ($0, listing.store.text(of: $0, isMasked: isMasking))
        }
        let columns = RowColumns(width: area.width, rowCount: listing.count, rows: rows)
        for (index, (row, text)) in rows.enumerated() {
            var line = area.row(index)
            grid.draw(Line(row.id == selectedID ? ">" : "", .heading), in: line.takeLeft(1))
            if examiner.marksRows { grid.draw(Line(examiner.isRejected(row) ? "x" : "", .bad), in: line.takeLeft(1)) }
            columns.draw(row, text, diagnosis: examiner.diagnosis(of: row), in: line, on: &grid)
            if row.id == selectedID, isFocused { grid.highlight(area.row(index), .selection) }
        }
    }
}
