import Model

/// Gathers the fields that HPACK or QPACK gives for one block, within the size limit.
struct FieldCollector: ~Copyable {
    /// The closed fields, and behind them the name and value of the one being appended.
    var text = ByteBuffer()
    private var entries = ByteBuffer()
    private var closedCount = 0
    private var fieldCount = 0
    private(set) var isOverLimit = false

    @inline(__always) var openField: ByteView { text.view.from(closedCount) }
    var openCount: Int { text.count &- closedCount }

    @inline(__always) mutating func closeField(nameCount: Int, keeping isWanted: Bool = true) {
        // Each field counts 32 bytes more than its text (RFC 9113, 6.5.2).
        if text.count &+ 32 &* fieldCount > Limits.headerSection { isOverLimit = true }
        guard isWanted, !isOverLimit else { return text.truncate(to: closedCount) }
        let valueStart = closedCount &+ nameCount
        entries.append(
            raw: Fields.Entry(
                name: Fields.Extent(closedCount, count: nameCount),
                value: Fields.Extent(valueStart, count: text.count &- valueStart)))
        closedCount = text.count
        fieldCount &+= 1
    }

    /// Leaves it ready for the next block.
    @inline(__always) mutating func takeSection(
        of version: HTTPVersion, problem: Problem?, reusing spares: Spares? = nil
    ) -> FieldSection {
        var fields = Fields()
        spares?.lend(to: &fields)
        text.view.upTo(closedCount).copyElements(into: &fields.bytes)
        entries.view.copyElements(into: &fields.entries)
        var head = Head(version: version)
        let names = text.view
        for entry in fields.entries { head.readPseudoHeader(entry, in: names) }
        head.fields = fields
        let section = FieldSection(head: head, problem: isOverLimit ? FieldSection.overLimit : problem)
        // An idle connection should not hold on to the room of its largest block.
        if closedCount > 4096 || isOverLimit || problem != nil { self = FieldCollector() }
        text.removeAll()
        entries.removeAll()
        closedCount = 0
        fieldCount = 0
        return section
    }
}

/// A header or trailer section of HTTP/2 or 3.
struct FieldSection {
    static var overLimit: Problem { Problem(.limit, "a header section passes 1 MiB") }

    var head: Head
    var problem: Problem?
}

extension Head {
    /// A bit for the length of each name that is looked for below.
    private static var controlNameLengths: UInt32 { 1 << 4 | 1 << 5 | 1 << 7 | 1 << 10 }

    /// RFC 9113, 8.3.
    @inline(__always) fileprivate mutating func readPseudoHeader(_ entry: Fields.Entry, in text: ByteView) {
        guard Self.controlNameLengths >> entry.name.count & 1 == 1 else { return }
        let name = text[entry.name]
        guard name[0] == UInt8(ascii: ":") else {
            if authority.isEmpty, name.matches("host") { authority = entry.value }
            return
        }
        if name.equals(":status") { status = min(text[entry.value].decimal ?? 0, 999) }
        if name.equals(":method") { method = entry.value }
        if name.equals(":path") { target = entry.value }
        if name.equals(":scheme") { scheme = entry.value }
        if name.equals(":authority") { authority = entry.value }
    }
}
