import Screen

/// Some lines of ours, and a document below them.
struct Section {
    var heading: [Line]
    var document: (any Document)?
    var indent = 0

    /// One section after another, each made when it is reached. A copy of `sections` must resume from the same place.
    static func document(_ sections: some IteratorProtocol<Section>) -> any Document {
        ScannedDocument(SectionScanner(sections: sections))
    }
}

/// Its copies share a few open sections and hold none of their own, since a section may be as large as an image.
private struct SectionScanner<Sections: IteratorProtocol<Section>>: LineScanner {
    private final class Open {
        let number: Int
        let section: Section?
        let rest: Sections
        var linesReached = 0

        init(_ number: Int, from sections: Sections) {
            var sections = sections
            self.number = number
            section = sections.next()
            rest = sections
        }
    }

    private final class Shelf {
        var open: [Open] = []
        /// The number of the furthest section that has been seen, which may yet grow.
        var furthest = 0
    }

    /// Before the section that is being read.
    private var sections: Sections
    private var number = 0
    private var index = 0
    private let shelf = Shelf()

    init(sections: Sections) { self.sections = sections }

    var isSettled: Bool { number < shelf.furthest }

    func forgetEnd() { shelf.open = shelf.open.filter { $0.number < shelf.furthest } }

    mutating func next(isShown: Bool) -> Line? {
        while true {
            let open = current()
            guard let section = open.section else { return nil }
            let inner = index - section.heading.count
            index += 1
            open.linesReached = max(open.linesReached, index)
            if inner < 0 { return section.heading[index - 1] }
            if isShown, let line = section.document?.line(at: inner) { return line.indented(by: section.indent) }
            if !isShown, section.document?.hasLine(at: inner) == true { return Line() }
            sections = open.rest
            number += 1
            index = 0
        }
    }

    /// The shortest section makes room, since it is the cheapest to read again.
    private func current() -> Open {
        if let open = shelf.open.last(where: { $0.number == number }) { return open }
        if shelf.open.count == 3, let shortest = shelf.open.min(by: { $0.linesReached < $1.linesReached }) {
            shelf.open.removeAll { $0 === shortest }
        }
        let open = Open(number, from: sections)
        shelf.open.append(open)
        if open.section != nil { shelf.furthest = max(shelf.furthest, number) }
        return open
    }
}
