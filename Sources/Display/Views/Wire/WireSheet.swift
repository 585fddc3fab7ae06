import Model
import Screen

/// An exchange's bytes as they were sent, a labelled range on each line.
package final class WireSheet: Document {
    /// Where a line's bytes are among all that one side sent.
    package struct Span: Equatable {
        package var side: Side
        package var range: Range<Int>
    }

    private static let labelWidth = 13
    /// From here on, content is given by its size alone.
    private static let mostSpelledLines = 50_000

    package private(set) var lines: [Line] = []
    /// For each line that stands for bytes. Together they cover each byte once.
    package private(set) var spans: [Int: Span] = [:]
    private var parts = Sides<[(start: Int, bytes: Blob)]>([])
    /// For each line that sums up the bytes of several below it.
    private var summaries: [Int: Span] = [:]
    private var headings: Set<Int> = []
    private var sizes = Sides(0)
    /// Bytes of each run of content to spell out.
    private let contentLimit: Int
    /// The most bytes of content on one line.
    private let rowLength: Int

    /// The notes on a message cut short need the `connection`.
    package init(_ exchange: Exchange, on connection: Connection? = nil, contentLimit: Int = 1024) {
        self.contentLimit = contentLimit
        rowLength = 56
        guard let pieces = exchange.wire, exchange.version != nil || pieces.contains(where: { $0.kind == .stray })
        else {
            let why =
                exchange.version == nil
                ? "this connection carried no HTTP that could be read"
                : "this row is masked, comes from HAR or was not kept"
            lines = [.note("no bytes to show: \(why)", .dim)]
            return
        }
        addHTTP1(exchange, on: connection, pieces)
        FrameLabeller(exchange, sheet: self).add(pieces)
        if pieces.count >= Limits.wirePieces {
            lines.append(.note("framing after the first \(Limits.wirePieces) pieces was not kept"))
        }
    }

    /// Empty, for bytes that are added as they come. No hex stands beside them, so a line of text stays whole.
    init() {
        contentLimit = 1 << 30
        rowLength = 1024
    }

    /// How many more lines may spell out content or fields.
    var room: Int { Self.mostSpelledLines - lines.count }

    package func line(at index: Int) -> Line? { lines.indices.contains(index) ? lines[index] : nil }
    package func lineCount() -> Int { lines.count }

    package func bytes(from side: Side, in range: Range<Int>) -> [UInt8] {
        parts[side].lazy.filter { $0.start < range.upperBound && $0.start + $0.bytes.count > range.lowerBound }
            .flatMap { $0.bytes.bytes(in: max(range.lowerBound - $0.start, 0)..<range.upperBound - $0.start) }
    }

    /// Four rows of hex, in which the bytes of that line are marked. A remark stands for the bytes above it.
    package func hex(ofLine index: Int) -> [Line] {
        guard let span = span(shownFor: index) else { return [] }
        return (0..<4).map { row in
            let offset = (span.range.lowerBound / 16 + row) * 16
            let bytes = bytes(from: span.side, in: offset..<offset + 16)
            return bytes.isEmpty ? Line() : bytes.withView { Line(hex: $0, at: offset, marking: span.range) }
        }
    }

    private func span(shownFor index: Int) -> Span? {
        if let summary = summaries[index] { return summary }
        if headings.contains(index) { return spans[index + 1] }
        for above in stride(from: index, through: index - 200, by: -1) {
            if let span = spans[above] { return span }
        }
        return spans[index + 1]
    }

    func heading(_ title: String, from side: Side, detail: String, term: String) {
        headings.insert(lines.count)
        var line = Line(title, .heading).adding("  from the \(side.name)" + (detail.isEmpty ? "" : ", " + detail), .dim)
            .hanging(2)
        line.term = term
        lines.append(line)
    }

    /// A line that explains, and has no bytes of its own.
    func remark(_ label: String, _ text: Line, term: String?) {
        var line = Line(label.leftAligned(in: Self.labelWidth), .label)
        line.runs += text.runs
        line.term = term
        line.hangingIndent = Self.labelWidth
        lines.append(line)
    }

    /// A line for the `count` bytes that the lines after it take apart.
    func summarize(_ label: String, next count: Int, from side: Side, as text: Line, term: String) {
        summaries[lines.count] = Span(side: side, range: sizes[side]..<sizes[side] + count)
        remark(label, text, term: term)
    }

    /// Without `text`, the bytes speak for themselves.
    func add(_ label: String, _ bytes: ByteView, from side: Side, term: String? = nil, as text: Line? = nil) {
        if !bytes.isEmpty {
            add(label, Blob(bytes.array), from: side, term: term ?? label, as: text ?? Line(spelling: bytes))
        }
    }

    /// Text line by line, and anything else by its size.
    func addContent(_ label: String, _ content: Blob, from side: Side, codings: [String]) {
        var offset = 0
        let start = content.bytes(in: 0..<min(contentLimit, content.count))
        let isText = codings.isEmpty && !start.hasControls
        start.withView { start in
            while isText, offset < start.count, room > 0 {
                let row = start.from(offset).wholeCharacters(upTo: rowLength)
                let piece = row.upTo(max((row.find(.lineFeed) ?? row.count - 1) + 1, 1))
                let bytes = piece.isEmpty ? start.slice(offset, 1) : piece
                add(offset == 0 ? label : "", bytes, from: side, term: "body")
                offset += max(piece.count, 1)
            }
        }
        guard offset < content.count else { return }
        let size = Quantity.count(content.count - offset, offset == 0 ? "byte" : "more byte")
        let format = codings.isEmpty ? "binary" : codings.joined(separator: ", ")
        let kind = isText ? "" : " of \(format) data"
        add(
            offset == 0 ? label : "", content.slice(offset..<content.count), from: side, term: "body",
            as: Line(size + kind, .dim))
    }

    private func add(_ label: String, _ bytes: Blob, from side: Side, term: String, as text: Line) {
        spans[lines.count] = Span(side: side, range: sizes[side]..<sizes[side] + bytes.count)
        parts[side].append((sizes[side], bytes))
        sizes[side] += bytes.count
        remark(label, text, term: term)
    }
}

extension Line {
    /// The bytes as text, with a final space and every line end named as the RFCs' grammar names them.
    init(spelling bytes: ByteView) {
        self.init()
        var end = bytes.count
        while end > 0, bytes[end - 1] == .lineFeed || bytes[end - 1] == .carriageReturn { end -= 1 }
        if end == bytes.count, bytes[end - 1] == .space { end -= 1 }
        append(bytes.upTo(end).fieldText)
        let names = bytes.from(end).map(Self.name(ofWhitespace:)).joined(separator: " ")
        append(end > 0 && !names.isEmpty ? " " + names : names, .escape)
    }

    private static func name(ofWhitespace byte: UInt8) -> String {
        if byte == .space { return "SP" }
        return byte == .lineFeed ? "LF" : "CR"
    }
}
