import HTTP
import Model
import Screen

/// The editor's bytes as rows of the screen: each line beside its label, with its line end spelled out.
struct TypedLayout {
    struct Row {
        var cells: [Cell]
        /// Where the caret can stand. A row that only explains has none.
        var stops: [(offset: Int, x: Int)] = []
    }

    /// Bytes that start a row.
    private struct Stretch {
        var label: String
        var range: Range<Int>
        var role = Role.text
        /// The parts that differ from `role`.
        var accents: [(range: Range<Int>, role: Role)] = []
        var legend: Line?
    }

    private(set) var rows: [Row] = []
    let width: Int
    private let labelWidth: Int

    init(_ bytes: [UInt8], width: Int) {
        self.width = width
        labelWidth = width < 40 ? 0 : 14
        bytes.withView { bytes in
            for stretch in Self.stretches(of: bytes) { add(stretch, of: bytes) }
        }
        if bytes.isEmpty || bytes.last == .lineFeed {
            rows.append(Row(cells: margin(bytes.isEmpty ? "request line" : ""), stops: [(bytes.count, labelWidth)]))
        } else if let last = rows.lastIndex(where: { !$0.stops.isEmpty }) {
            rows[last].stops.append((bytes.count, rows[last].cells.width))
        }
    }

    // MARK: The caret

    func place(of offset: Int) -> (row: Int, x: Int) {
        let row = rows.lastIndex { $0.stops.first.map { $0.offset <= offset } ?? false } ?? 0
        return (row, rows[row].stops.last { $0.offset <= offset }?.x ?? labelWidth)
    }

    /// The nearest to `x` on that row; nil if the caret cannot stand there.
    func offset(row: Int, x: Int) -> Int? {
        guard rows.indices.contains(row) else { return nil }
        return (rows[row].stops.last { $0.x <= x } ?? rows[row].stops.first)?.offset
    }

    /// One row up or down from `offset`, as far as there are rows.
    func offset(from offset: Int, step: Int) -> Int {
        let (row, x) = place(of: offset)
        return self.offset(row: row + step, x: x) ?? self.offset(row: row + 2 * step, x: x) ?? offset
    }

    // MARK: Rows

    private func margin(_ label: String) -> [Cell] {
        Line((" " + label).leftAligned(in: labelWidth), .label).cells(limit: labelWidth)
    }

    private mutating func add(_ stretch: Stretch, of bytes: ByteView) {
        var row = Row(cells: margin(stretch.label))
        var x = labelWidth
        var offset = stretch.range.lowerBound
        while offset < stretch.range.upperBound {
            let unit = bytes.slice(offset, TypedBytes.unitLength(at: bytes[offset..<stretch.range.upperBound]))
            let role = stretch.accents.first { $0.range.contains(offset) }?.role ?? stretch.role
            let cells = Self.spelling(of: unit, role, startsRow: row.stops.isEmpty).cells()
            // The last column is kept for the caret and the arrows.
            if !row.stops.isEmpty, x + cells.width >= width {
                rows.append(row)
                row = Row(cells: margin(""))
                x = labelWidth
            }
            row.stops.append((offset, x))
            row.cells += cells
            x += cells.width
            offset += unit.count
        }
        rows.append(row)
        if let legend = stretch.legend { rows.append(Row(cells: margin("") + legend.cells())) }
    }

    private static func spelling(of unit: ByteView, _ role: Role, startsRow: Bool) -> Line {
        let gap = startsRow ? "" : " "
        if unit.equals("\r\n") { return Line(gap + "CR LF", .escape) }
        if unit.equals("\n") { return Line(gap + "LF", .warning) }
        if unit.count == 1, unit[0] >= 0x80 { return Line("\\x" + unit.hex(), .escape) }
        return Line(unit.string, role)
    }

    // MARK: Labels

    private static func stretches(of bytes: ByteView) -> [Stretch] {
        var stretches: [Stretch] = []
        func addLines(in range: Range<Int>, _ make: (ByteView, Range<Int>) -> Stretch) {
            var start = range.lowerBound
            while start < range.upperBound {
                let line = bytes[start..<range.upperBound].firstLine
                stretches.append(make(line, start..<start + line.count))
                start += line.count
            }
        }
        func addContent(_ label: String, in range: Range<Int>, _ role: Role = .text) {
            addLines(in: range) {
                Stretch(label: $1.lowerBound == range.lowerBound ? label : "", range: $1, role: role)
            }
        }
        var cutter = MessageCutter(from: .client)
        cutter.cut(bytes, isLast: true) { part, range, _ in
            switch part {
            case .head:
                addLines(in: range) { line, place in
                    let isFirst = place.lowerBound == range.lowerBound
                    return isFirst ? requestLine(line, at: place) : fieldLine(line, at: place, label: "header")
                }
            case .body: addContent("body", in: range)
            case .chunkData: addContent("chunk data", in: range)
            case .framing(.chunkSize):
                let isLast = BodyFramer.chunkSize(in: bytes[range]) == 0
                stretches.append(Stretch(label: isLast ? "last chunk" : "chunk size", range: range, role: .number))
            case .framing(.chunkEnd):
                if bytes[range.lowerBound - 1] != .lineFeed, var data = stretches.popLast() {
                    data.range = data.range.lowerBound..<range.upperBound
                    stretches.append(data)
                } else {
                    addContent("chunk end", in: range)
                }
            case .framing: stretches.append(fieldLine(bytes[range], at: range, label: "trailer"))
            case .blank: addContent("ignored", in: range)
            case .other: addContent("extra", in: range, .bad)
            }
        }
        return stretches
    }

    private static func requestLine(_ line: ByteView, at place: Range<Int>) -> Stretch {
        let words = RequestLineWords(line)
        let parts: [(name: String, range: Range<Int>, role: Role)] = [
            ("method", words.method, .method), ("target", words.target, .string), ("version", words.version, .keyword),
        ]
        var stretch = Stretch(label: "request line", range: place)
        var legend = Line()
        var end = 0
        func addSpaces(upTo offset: Int) {
            for byte in line.slice(end, offset - end).upTo(4) where !byte.isLineBreak {
                legend.append(byte == .space ? "SP  " : "HTAB  ", .escape)
            }
        }
        for part in parts where !part.range.isEmpty {
            addSpaces(upTo: part.range.lowerBound)
            let shown = line[part.range].wholeCharacters(upTo: 16)
            legend.append(part.name + " ", .dim)
            legend.append(shown.fieldText + (shown.count < part.range.count ? "…  " : "  "), part.role)
            let start = place.lowerBound + part.range.lowerBound
            stretch.accents.append((start..<start + part.range.count, part.role))
            end = part.range.upperBound
        }
        addSpaces(upTo: line.count)
        stretch.legend = legend
        return stretch
    }

    private static func fieldLine(_ line: ByteView, at place: Range<Int>, label: String) -> Stretch {
        if line.allSatisfy(\.isLineBreak) { return Stretch(label: "empty line", range: place) }
        if line[0].isWhitespace { return Stretch(label: "folded", range: place) }
        guard let colon = line.find(UInt8(ascii: ":")) else { return Stretch(label: "not a " + label, range: place) }
        return Stretch(label: label, range: place, accents: [(place.lowerBound..<place.lowerBound + colon, .key)])
    }
}
