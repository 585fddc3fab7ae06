import Model

/// One direction's header compression (RFC 7541), for a reader that may have missed earlier blocks.
///
/// nghttp2's inflater cannot go on without them, and took a third of the time of decoding HTTP/2.
final class HPACKDecoder {
    /// The peers agree on a size in SETTINGS that may not be captured. Any that is plausible is let through.
    private static var largestTable: Int { Limits.heldPerDirection }
    private static var guessedTable: Int { 64 << 10 }

    private var table = HPACKTable(capacity: 4096)
    private var collector = FieldCollector()
    private var huffman = HuffmanMemo()
    private var isTableUnknown = false
    /// Which fields of the latest block had no name and were left out, counting from 0.
    private(set) var nameless: [UInt32] = []

    /// Indices count from the newest entry, so entries seen from now on stay right while older ones read as nameless.
    /// An entry that lacks its name is smaller than the real one, and so is never evicted before it.
    func forgetTable() {
        table = HPACKTable(capacity: Self.guessedTable)
        isTableUnknown = true
    }

    func decode(_ block: ByteView, reusing spares: Spares? = nil) -> FieldSection {
        var problem: Problem?
        if !nameless.isEmpty { nameless = [] }
        do {
            try readFields(block)
            if !nameless.isEmpty {
                let count = Quantity.count(nameless.count, "header field")
                problem =
                    isTableUnknown
                    ? Problem(.gap, "\(count) left out: compressed against headers that are not in the capture")
                    : Problem(.malformed, "\(count) without a name")
            }
        } catch {
            forgetTable()
            problem = Problem(.malformed, "a header block is not valid HPACK: \(error.rawValue)")
        }
        return collector.takeSection(of: .http2, problem: problem, reusing: spares)
    }

    /// Section 6.
    private func readFields(_ block: ByteView) throws(HPACKFault) {
        var rest = block
        var place: UInt32 = 0
        var expanded = 0
        while !rest.isEmpty {
            let field = try HPACKInstruction(takingFrom: &rest)
            if field.kind == .tableSize {
                guard place == 0, field.number <= Self.largestTable else { throw .tableSize }
                table.capacity = field.number
                continue
            }
            defer { place &+= 1 }
            let isIndexed = field.kind == .indexed
            if isIndexed, collector.isOverLimit { continue }
            let nameCount: Int
            if field.number > 0 || isIndexed {
                let known = try entry(at: field.number)
                nameCount = known.nameCount
                collector.text.append(isIndexed ? known.text : known.text.upTo(nameCount))
            } else {
                try append(field.name)
                nameCount = collector.openCount
            }
            if !isIndexed { try append(field.value) }
            if field.kind == .inserted { table.insert(collector.openField, nameCount: nameCount) }
            expanded += collector.openCount
            guard expanded <= 4 * Limits.headerSection else { throw .expansion }
            if nameCount == 0 { nameless.append(place) }
            collector.closeField(nameCount: nameCount, keeping: nameCount > 0)
        }
    }

    @inline(__always) private func append(_ literal: HPACKInstruction.Literal) throws(HPACKFault) {
        guard literal.isHuffman else { return collector.text.append(literal.bytes) }
        guard huffman.decode(literal.bytes, into: &collector.text) else { throw .huffman }
    }

    @inline(__always) private func entry(at index: Int) throws(HPACKFault) -> HPACKTable.Field {
        if let entry = table.field(at: index) { return entry }
        guard isTableUnknown, index > 0, index - 62 < table.capacity / 32 else { throw .index }
        return HPACKTable.Field()
    }
}
