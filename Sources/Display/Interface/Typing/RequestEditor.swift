import Engine
import HTTP
import Model
import Screen
import Views

/// The page on which a request is typed byte for byte, sent and answered.
final class RequestEditor: Overlay {
    /// From this width on, the response stands beside the request.
    private static let sideBySideWidth = 150

    let extent = OverlayExtent.fullScreen
    let origin: Origin
    /// The row that the text was taken from.
    var original: Int?
    private(set) var reply: ReplyPane?
    private let sender: TypedSender
    private unowned let presenter: Presenter
    private var text: TypedBytes
    /// The texts that were sent or replaced, oldest first.
    private var history: [[UInt8]] = []
    /// The place of `text` in the history, if it was recalled.
    private var recalled: Int?
    private var labelled: (bytes: [UInt8], layout: TypedLayout, notes: [Line])?
    /// Where the text was last drawn, and from which row on.
    private var textArea = Rect(width: 80, height: 1)
    private var topRow = 0

    init(to origin: Origin, bytes: [UInt8], sender: TypedSender, presenter: Presenter) {
        self.origin = origin
        self.sender = sender
        self.presenter = presenter
        text = TypedBytes(bytes)
    }

    var bytes: [UInt8] { text.bytes }

    /// The present text goes into the history.
    func replaceText(with bytes: [UInt8]) {
        remember()
        recalled = nil
        text = TypedBytes(bytes)
    }

    // MARK: Input

    func handle(_ input: Input, in presenter: Presenter) {
        if let action = presenter.keys.action(for: input, in: TypingAction.self) { return perform(action) }
        switch input {
        case .key(.character(let scalar)): insert(String(scalar))
        case .key(.tab): insert("\t")
        case .key: break
        case .click(let x, let y):
            guard textArea.contains(x: x, y: y) else { return }
            text.caret = labels().layout.offset(row: topRow + y - textArea.y, x: x - textArea.x) ?? text.caret
        case .wheel(_, _, let rows): reply?.pane.scroll(by: rows)
        }
    }

    private func perform(_ action: TypingAction) {
        switch action {
        case .send: send()
        case .leave: presenter.dismiss(self)
        case .hangUp: sender.hangUp()
        case .older: recall(step: -1)
        case .newer: recall(step: 1)
        case .clear: replaceText(with: [])
        case .newLine: insert("\r\n")
        case .switchLineEnd: if !text.switchLineEnd() { insert("\n") }
        case .left: text.caret = text.previous
        case .right: text.caret = text.next
        case .up: text.caret = labels().layout.offset(from: text.caret, step: -1)
        case .down: text.caret = labels().layout.offset(from: text.caret, step: 1)
        case .start: text.caret = text.lineStart
        case .end: text.caret = text.lineEnd
        case .deleteBackwards: text.delete(to: text.previous)
        case .deleteForwards: text.delete(to: text.next)
        case .deleteWord: text.delete(to: text.wordStart)
        case .deleteToStart: text.delete(to: text.lineStart)
        case .deleteToEnd: text.delete(to: max(text.lineEnd, text.next))
        case .responseDown: reply?.pane.apply(.pageDown)
        case .responseUp: reply?.pane.apply(.pageUp)
        }
    }

    private func insert(_ characters: String) {
        guard !text.insert(characters) else { return }
        presenter.say("the editor holds \(TypedBytes.limit >> 10) KiB; pinhole send takes more from a file", .bad)
    }

    private func send() {
        guard !text.bytes.isEmpty else { return presenter.say("there is nothing to send", .bad) }
        let request = TypedRequest(text.bytes)
        remember()
        recalled = nil
        reply = ReplyPane(number: sender.send(request, to: origin, original: original), answering: request)
    }

    private func remember() {
        guard !text.bytes.isEmpty else { return }
        history.removeAll { $0 == text.bytes }
        history.append(text.bytes)
    }

    /// A text that has been edited becomes the newest entry, so that stepping loses nothing.
    private func recall(step: Int) {
        var place = recalled.flatMap { history[$0] == text.bytes ? $0 : nil }
        if place == nil {
            remember()
            place = text.bytes.isEmpty ? history.count : history.count - 1
            recalled = nil
        }
        guard let index = place.map({ $0 + step }), history.indices.contains(index) else {
            return presenter.say(step < 0 ? "there is no earlier request" : "there is no later request")
        }
        recalled = index
        text = TypedBytes(history[index])
    }

    // MARK: Drawing

    /// Made only when needed, since a paste brings many keys between two frames.
    private func labels() -> (layout: TypedLayout, notes: [Line]) {
        if let labelled, labelled.bytes == text.bytes, labelled.layout.width == textArea.width {
            return (labelled.layout, labelled.notes)
        }
        let request = TypedRequest(text.bytes)
        var notes = TypedNotes.lines(on: request, to: origin)
        if let shortfall = request.shortfall, !text.bytes.isEmpty { notes.insert(TypedNotes.line(shortfall), at: 0) }
        let layout = TypedLayout(text.bytes, width: textArea.width)
        labelled = (text.bytes, layout, notes)
        return (layout, notes)
    }

    func draw(in area: Rect, on grid: inout Grid, keys: Keymap) {
        var rest = area
        let title = Line(" Request", .heading).adding(" to \(origin.usesTLS ? "https" : "http")://\(origin.hostField)")
        grid.drawBar(title.adding("  " + Quantity.count(text.bytes.count, "byte")), in: rest.takeTop(1))
        grid.drawBar(presenter.message ?? hints(width: area.width, keys: keys), in: rest.takeBottom(1))

        let isSideBySide = area.width >= Self.sideBySideWidth
        textArea = Rect(width: isSideBySide ? area.width / 2 : area.width)
        let (layout, notes) = labels()
        let noteRows = notes.flatMap { $0.wrapped(to: textArea.width - 1) }
        let share = reply == nil ? rest.height - 2 : (rest.height + 1) / 2
        let height = min(layout.rows.count + noteRows.count, max(share, 1))
        drawRequest(
            layout, noteRows, in: isSideBySide ? rest.takeLeft(textArea.width) : rest.takeTop(height), on: &grid)

        if let reply { return reply.draw(in: rest, on: &grid) }
        grid.drawRule(Line("Response ", .heading), in: rest.takeTop(1))
        grid.draw(Line(" Nothing is sent until you press \(keys.name(of: TypingAction.send)).", .dim), in: rest.row(0))
    }

    private func drawRequest(_ layout: TypedLayout, _ noteRows: [[Cell]], in area: Rect, on grid: inout Grid) {
        var rest = area
        textArea = rest.takeTop(min(layout.rows.count, area.height - min(noteRows.count, area.height / 2)))
        let caret = layout.place(of: text.caret)
        topRow = max(min(topRow, caret.row, layout.rows.count - textArea.height), caret.row - textArea.height + 1, 0)
        for (index, row) in layout.rows.dropFirst(topRow).prefix(textArea.height).enumerated() {
            grid.draw(row.cells, in: textArea.row(index))
        }
        if topRow > 0 { grid.drawRightAligned(Line("↑", .dim), in: textArea.row(0)) }
        if topRow + textArea.height < layout.rows.count {
            grid.drawRightAligned(Line("↓", .dim), in: textArea.row(textArea.height - 1))
        }
        let x = textArea.x + caret.x
        let y = textArea.y + caret.row - topRow
        if textArea.contains(x: x, y: y) { grid.showCaret(x: x, y: y) }
        _ = rest.takeLeft(1)
        for row in noteRows { grid.draw(row, in: rest.takeTop(1)) }
    }

    /// The most useful first, since the later ones are left out first.
    private func hints(width: Int, keys: Keymap) -> Line {
        var entries: [(action: TypingAction, text: String)] = [(.send, "send"), (.leave, "rows")]
        if reply?.reply.isAwaited == true { entries.append((.hangUp, "stop")) }
        if reply != nil { entries.append((.responseDown, "more")) }
        entries += [(.older, "previous"), (.clear, "clear"), (.switchLineEnd, "bare LF"), (.newer, "next")]
        if reply?.reply.isAwaited == false { entries.append((.hangUp, "close the connection")) }
        let offered: [Hint] = entries.map { Hint(keys.name(of: $0.action), $0.text) }
        // The last hint needs no space after it.
        return Line().adding(hints: offered.fitting(in: width + 1))
    }
}
