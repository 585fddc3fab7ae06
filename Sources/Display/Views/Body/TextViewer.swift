import Formats
import Model
import Screen

/// Text in its charset, line by line, with tabs expanded.
enum TextViewer: Viewer {
    static var canGrow: Bool { true }

    static func fit(_ body: Body) -> Fit? { body.isText ? .anyText : nil }
    static func render(_ body: Body) -> any Document { ScannedDocument(TextScanner(text: body.text)) }
}

/// Reads UTF-8 with LF or CRLF line ends.
struct TextScanner: LineScanner {
    /// A longer line or token goes on in the next line, so that wrapping one is always quick.
    static var pieceSize: Int { 4096 }
    /// So much white space between tokens shows as an empty line, so that reaching the next line is always quick.
    static var longestGap: Int { 1 << 14 }
    let text: LazyBytes
    var offset = 0

    var stretchStart: Int? { offset }
    var isSettled: Bool { offset + Self.pieceSize + 2 <= text.knownCount }

    func stretchBytes(from start: Int) -> ByteView? { text.stretch(start..<offset) }

    mutating func next(isShown: Bool) -> Line? {
        let ahead = text.view(at: offset, count: Self.pieceSize + 2)
        guard !ahead.isEmpty else { return nil }
        let piece: ByteView
        if let end = ahead.find(.lineFeed) {
            piece = ahead.upTo(ahead[end - 1] == .carriageReturn ? end - 1 : end)
            offset += end + 1
        } else {
            piece = ahead.wholeCharacters(upTo: Self.pieceSize)
            offset += piece.count
        }
        return isShown ? Line(Self.expandingTabs(piece.string)) : Line()
    }

    static func expandingTabs(_ text: String) -> String {
        guard text.utf8.contains(9) else { return text }
        var expanded = ""
        var column = 0
        for character in text {
            let width = character == "\t" ? 8 - column % 8 : 1
            expanded += character == "\t" ? .spaces(width) : String(character)
            column += width
        }
        return expanded
    }
}

extension LazyBytes {
    /// Nil for more than can be searched between two keys.
    func stretch(_ range: Range<Int>) -> ByteView? {
        range.count > 4 << 20 ? nil : view(at: range.lowerBound, count: range.count)
    }
}

extension Sequence<UInt8> {
    /// Some byte is a C0 control other than a tab or a line end, which plain text does not have.
    package var hasControls: Bool { contains { $0 < UInt8.space && !$0.isWhitespace } }
}
