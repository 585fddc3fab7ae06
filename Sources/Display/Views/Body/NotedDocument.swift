import Screen

/// A document under some notes. Faults that show only as more of it is decoded are noted at its end.
final class NotedDocument: Document {
    private let document: any Document
    private let notes: [Line]
    private let faults: () -> [Line]

    init(_ document: any Document, notes: [Line], faults: @escaping () -> [Line] = { [] }) {
        self.document = document
        self.notes = notes + faults()
        self.faults = faults
    }

    private var lateNotes: [Line] { faults().filter { !notes.contains($0) } }

    func line(at index: Int) -> Line? {
        guard index >= notes.count else { return index < 0 ? nil : notes[index] }
        if let line = document.line(at: index - notes.count) { return line }
        let past = index - notes.count - document.lineCount()
        return lateNotes.dropFirst(max(past, 0)).first
    }

    func hasLine(at index: Int) -> Bool { document.hasLine(at: index - notes.count) || line(at: index) != nil }
    func lineCount() -> Int { notes.count + document.lineCount() + lateNotes.count }
    func readOn() -> Int? { document.readOn().map { notes.count + $0 } }
    var json: (document: JSONDocument, firstLine: Int)? { document.json.map { ($0, notes.count + $1) } }
    func grow(by extend: () -> Void) -> Bool { document.grow(by: extend) }

    func stretch(_ length: Stretch.Length, at index: Int) -> Stretch? {
        document.stretch(length, at: index - notes.count)?.moved(by: notes.count)
    }
}
