import Crypto
import Model
import Screen
import Store
import Trust
import Views

/// Makes a fresh inspector show what one step of a lesson names.
struct Stage {
    let step: Lesson.Step
    let lesson: Lesson
    let captureTitle: String
    let inspector: Inspector

    private var browser: Browser { inspector.browser }

    /// Returns the marked lines.
    func set() throws(Failure) -> [Line] {
        inspector.layout.favoursPanes = true
        browser.bodyMode = step.bodyMode
        let detail = try selectRow()
        browser.focus = step.part ?? .tls
        browser.isZoomed = step.isZoomed
        guard let part = step.part else { return try mark(in: openWorkbench().pane) }
        let pane = detail.pane(part)
        if let handshake = pane.document as? HandshakeDocument { try openMessages(in: handshake) }
        let marked = try mark(in: pane)
        try checkPoints(in: pane)
        return marked
    }

    private func selectRow() throws(Failure) -> Detail {
        let id = step.row.id
        // The learner may have removed the rows that this step speaks of.
        while browser.store.undoRemoval() != nil { browser.refreshList() }
        if browser.store.row(id) != nil { browser.select(id: id) }
        guard let detail = browser.detail, detail.exchange.id == id else {
            let rows = Quantity.count(browser.status.rows, "row")
            throw lesson.mistake(step.row.line, "there is no row \(id); \(captureTitle) has \(rows)")
        }
        return detail
    }

    private func openMessages(in handshake: HandshakeDocument) throws(Failure) {
        for value in step.opened {
            guard let line = handshake.firstLine(holding: value.text) else { throw absence(of: value) }
            guard let target = handshake.target(at: line), target != .secrets else {
                throw lesson.mistake(value.line, "the first line that holds \"\(value.text)\" is not a message")
            }
            if !handshake.opened.contains(target) { handshake.toggle(target) }
        }
        if step.showsSecrets { handshake.toggle(.secrets) }
    }

    /// Waits for each verdict, since the step's marks and numbers refer to them.
    private func openWorkbench() throws(Failure) -> Workbench {
        guard let workbench = Workbench.show(over: browser, in: inspector.presenter) else {
            throw lesson.mistake(step.row.line, "row \(step.row.id) shows no chain for the workbench")
        }
        let keys = inspector.presenter.keys
        workbench.reservedKeys = LessonAction.allCases.flatMap { keys.keys(of: $0) }
        workbench.waitForVerdicts()
        if let profile = step.profile { workbench.choose(profile) }
        for pin in step.pins {
            let number = String(pin.number)
            let other = try pin.row.map { (id) throws(Failure) in try chain(ofRow: id, line: pin.line) }
            let found = other.map { $0.element(numbered: number) } ?? workbench.certificate(numbered: number)
            guard let certificate = found else {
                throw lesson.mistake(pin.line, "the chain has no certificate number \(pin.number)")
            }
            workbench.change { $0.add(pin.isKey ? PinSource(keyOf: certificate) : PinSource(certificate: certificate)) }
            workbench.waitForVerdicts()
        }
        return workbench
    }

    private func chain(ofRow id: Int, line: Int) throws(Failure) -> [Certificate] {
        guard browser.store.row(id) != nil, let connection = browser.store.detail(id)?.connection else {
            throw lesson.mistake(line, "there is no row \(id) to take a pin from")
        }
        return browser.examiner.chain(of: connection).compactMap(Certificate.parse)
    }

    private func mark(in pane: Pane) throws(Failure) -> [Line] {
        if let after = step.after, pane.document.firstLine(holding: after.text) == nil { throw absence(of: after) }
        let highlight = Highlight(texts: step.marks.map(\.text), after: step.after?.text)
        let (lines, count) = highlight.find(in: pane.document)
        if count < step.marks.count {
            let mark = step.marks[count]
            guard pane.document.firstLine(holding: mark.text) != nil else { throw absence(of: mark) }
            throw lesson.mistake(mark.line, "\"\(mark.text)\" shows only further up; write marks from top to bottom")
        }
        pane.highlight = highlight
        return lines.sorted { $0.key < $1.key }.map(\.value)
    }

    private func absence(of value: Lesson.Value) -> Failure {
        lesson.mistake(value.line, "\"\(value.text)\" is not shown in \(step.place)")
    }

    // MARK: Pointing

    private var points: [Lesson.Value] {
        guard case .pointing(let points) = step.exercise?.kind else { return [] }
        return points
    }

    /// Where the lines that can be the answer begin.
    private func firstCandidate(in pane: Pane) -> Int {
        step.after.flatMap { pane.document.firstLine(holding: $0.text) } ?? 0
    }

    private func checkPoints(in pane: Pane) throws(Failure) {
        guard !points.isEmpty else { return }
        let start = firstCandidate(in: pane)
        for point in points where pane.document.firstLine(holding: point.text, from: start) == nil {
            throw absence(of: point)
        }
        if step.marks.isEmpty { pane.cursorLine = start }
    }

    /// Nil unless the student has been asked to point, and is in the pane that the question is about.
    private var pointedPane: Pane? {
        let isThere = browser.list.selectedID == step.row.id && browser.focus == step.part
        return isThere && !points.isEmpty ? browser.focusedPane : nil
    }

    private func point(underCursorOf pane: Pane) -> Lesson.Value? {
        guard pane.cursorLine >= firstCandidate(in: pane) else { return nil }
        return points.first { pane.document.line(at: pane.cursorLine)?.holds($0.text) == true }
    }

    /// Nil if the cursor is somewhere that the question is not about.
    var pointsAtAnswer: Bool? { pointedPane.map { point(underCursorOf: $0) != nil } }

    func markPointedLine() {
        guard let pane = pointedPane, let point = point(underCursorOf: pane) else { return }
        pane.highlight = Highlight(texts: [point.text], firstLine: pane.cursorLine)
    }

    /// Goes back to the question's pane, and marks the first right line.
    func showAnswer() {
        guard let point = points.first, let part = step.part, let detail = try? selectRow() else { return }
        browser.focus = part
        let pane = detail.pane(part)
        pane.cursorLine = pane.document.firstLine(holding: point.text, from: firstCandidate(in: pane)) ?? 0
        markPointedLine()
    }
}
