import HTTP
import Model
import Screen

/// An HPACK block, cut into the bytes of each field (RFC 7541, 6). A field may begin in one frame and end in another.
///
/// The names and values are those that the decoder gave, since only it saw the table.
struct HeaderBlock {
    private struct Part {
        var end: Int
        var label: String
        var text: Line
        var term: String
    }

    private let size: Int
    private let fields: Fields?
    private var parts: ArraySlice<Part> = []
    /// How much of the block has been labelled.
    private var offset = 0
    private var isInsidePart = false

    /// `nameless` are the places of the fields that `fields` lacks. At most `room` fields get a line of their own.
    init(_ block: ByteView, fields: Fields?, nameless: Set<Int>, room: Int) {
        size = block.count
        self.fields = fields
        var entries = (fields?.entries ?? [])[...]
        var rest = block
        var place = 0
        while !rest.isEmpty, parts.count < room, let instruction = try? HPACKInstruction(takingFrom: &rest) {
            var part = Part(end: size - rest.count, label: "  header", text: Line(), term: "HPACK")
            if instruction.kind == .tableSize {
                part.label = "  table size"
                part.text = Line("the dynamic table may hold \(Quantity.count(instruction.number, "byte"))")
                parts.append(part)
                continue
            }
            if nameless.contains(place) {
                part.text = Line(instruction.number == 0 ? "no name" : "not in the capture", .warning)
            } else if let fields, let entry = entries.popFirst() {
                part.term = fields.text(entry.name)
                part.text = Line(field: entry, of: fields)
                if part.term.hasPrefix(":") { part.label = "  pseudo" }
            } else {
                break
            }
            part.text.append("  [\(instruction.representation)]", .dim)
            parts.append(part)
            place += 1
        }
        let unread = size - (parts.last?.end ?? 0)
        guard unread > 0 else { return }
        let why = parts.count < room ? "that could not be decoded" : "of further fields"
        let text = Line("\(Quantity.count(unread, "byte")) \(why)", .warning)
        parts.append(Part(end: size, label: "  rest", text: text, term: "HPACK"))
    }

    /// Labels what the next frame holds of the block.
    mutating func add(_ fragment: ByteView, from side: Side, to sheet: WireSheet) {
        guard !fragment.isEmpty else { return }
        let whole = fields?.compression(to: size, by: "HPACK") ?? "\(Quantity.count(size, "byte")) of HPACK"
        let summary = fragment.count == size ? whole : "\(whole); \(fragment.count) in this frame"
        sheet.summarize("header block", next: fragment.count, from: side, as: Line(summary), term: "HPACK")
        var rest = fragment
        while !rest.isEmpty, let part = parts.first {
            let bytes = rest.upTo(part.end - offset)
            let label = isInsidePart ? "  continued" : part.label
            offset += bytes.count
            rest = rest.from(bytes.count)
            var text = isInsidePart ? Line(part.term, .key) : part.text
            isInsidePart = offset < part.end
            if isInsidePart { text.append("  [goes on in the next frame]", .dim) } else { parts.removeFirst() }
            sheet.add(label, bytes, from: side, term: part.term, as: text)
        }
    }
}

extension HPACKInstruction {
    fileprivate var representation: String {
        let entry = "\(number > Self.staticEntries ? "dynamic" : "static") entry \(number)"
        guard kind != .indexed else { return entry }
        func coding(_ literal: Literal) -> String { literal.isHuffman ? "Huffman" : "plain" }
        let effect =
            switch kind {
            case .inserted: "added to the table"
            case .neverInserted: "never to be added"
            default: "not added"
            }
        let source = number == 0 ? "\(coding(name)) name" : "name of \(entry)"
        return "\(source), \(coding(value)) value, \(effect)"
    }
}

extension Fields {
    /// Compares `size` bytes with the fields as HTTP/1.1 would spell them: each with a colon, a space, CR and LF.
    func compression(to size: Int, by coding: String) -> String {
        let text = entries.reduce(0) { $0 + Int($1.name.count + $1.value.count) + 4 }
        return "\(Quantity.count(size, "byte")) of \(coding) for \(text) of text (\(size * 100 / max(text, 1))%)"
    }
}

extension Line {
    init(field entry: Fields.Entry, of fields: Fields) {
        self = Line(fields.text(entry.name), .key).adding(": ", .punctuation).adding(fields.text(entry.value))
    }
}
