import Platform
import Screen
import Views

/// Long work on the interface's thread, done in slices between frames. Any key ends it.
final class Chore: Overlay {
    let extent = OverlayExtent.bottomLine
    fileprivate let label: String
    /// Does a little, and says whether that was all.
    fileprivate let step: () -> Bool

    fileprivate init(_ label: String, step: @escaping () -> Bool) {
        self.label = label
        self.step = step
    }

    func draw(in area: Rect, on grid: inout Grid) { grid.drawBar(Line(" \(label); any key stops"), in: area) }

    func handle(_ input: Input, in inspector: Inspector) {
        inspector.dismiss(self)
        inspector.say("stopped " + label)
    }
}

extension Inspector {
    /// Work that fits in one slice is done on return, and never shows.
    func start(_ label: String, step: @escaping () -> Bool) {
        if !runSlice(of: step) { present(Chore(label, step: step)) }
    }

    func continueChore() {
        guard let chore = overlays.last as? Chore else { return continueQueries() }
        if runSlice(of: chore.step) { dismiss(chore) }
    }

    /// Whether the work is done. If not, the event loop is woken for more.
    func runSlice(of step: () -> Bool) -> Bool {
        let deadline = Deadline(in: .milliseconds(100))
        repeat { if step() { return true } } while deadline.remaining > .zero
        store.wakeup.signal()
        return false
    }

    /// The cursor goes along, so that stopping leaves it as far as the document has been read.
    func moveToEnd(of pane: Pane) {
        start("reading to the end") {
            let deadline = Deadline(in: .milliseconds(30))
            while let count = pane.document.readOn() {
                guard deadline.remaining == .zero else { continue }
                pane.cursorLine = count - 1
                return false
            }
            pane.reload()
            pane.moveToEnd()
            return true
        }
    }
}

extension Pane {
    /// For when the document's lines have changed.
    func reload() {
        let same = document
        document = same
    }
}
