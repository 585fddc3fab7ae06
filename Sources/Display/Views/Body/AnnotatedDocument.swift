import Screen

/// Any document, with the claims of its JSON Web Tokens as footnotes. Its lines keep their numbers.
final class AnnotatedDocument: Document {
    private let document: any Document
    private let tokens: TokenNotes

    init(_ document: any Document, tokens: TokenNotes) {
        self.document = document
        self.tokens = tokens
    }

    func line(at index: Int) -> Line? { document.line(at: index).map(tokens.annotating) }
    func hasLine(at index: Int) -> Bool { document.hasLine(at: index) }
    func lineCount() -> Int { document.lineCount() }
    func readOn() -> Int? { document.readOn() }
    var json: (document: JSONDocument, firstLine: Int)? { document.json }

    func stretch(_ length: Stretch.Length, at index: Int) -> Stretch? {
        guard var stretch = document.stretch(length, at: index) else { return nil }
        if stretch.bytes.map(TokenNotes.mayHoldToken) == true { stretch.bytes = nil }
        return stretch
    }
}
