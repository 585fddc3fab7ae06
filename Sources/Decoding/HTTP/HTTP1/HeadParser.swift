import Model

/// A parsed HTTP/1 head, with what it says about the body that follows.
package struct ParsedHead {
    package var head = Head(version: .http11)
    package var problem: Problem?
    var contentLength: Int?
    var hasBadLength = false
    var hasTransferEncoding = false
    var isChunked = false
    var asksForUpgrade = false

    /// `bytes` start with a start line, and end with the empty line unless they were cut off.
    package init(_ bytes: ByteView, from side: Side, reusing spares: Spares? = nil) {
        spares?.lend(to: &head.fields)
        let lineEnd = bytes.findNear(.lineFeed, from: 0) ?? bytes.count
        let line = bytes.upTo(lineEnd).trimmed
        if side == .client {
            let methodEnd = line.find(.space) ?? line.count
            let version = StartLine.version(line.from(line.count - 8))
            head.version = version ?? .http09
            head.method = Fields.Extent(0, count: methodEnd)
            head.target = bytes.extent(of: line.upTo(line.count - (version == nil ? 0 : 8)).from(methodEnd).trimmed)
        } else {
            head.version = StartLine.version(line.upTo(8)) ?? .http11
            head.status = line.slice(9, 3).decimal ?? 0
            head.reason = bytes.extent(of: line.from(12).trimmed)
        }
        readFields(bytes, from: lineEnd + 1)
    }

    private mutating func readFields(_ bytes: ByteView, from offset: Int) {
        problem = head.fields.parse(bytes, from: offset)
        for index in head.fields.entries.indices {
            let entry = head.fields.entries[index]
            guard Self.controlNameLengths >> entry.name.count & 1 == 1 else { continue }
            // Only a value that was folded lies outside `bytes`.
            if entry.value.offset < bytes.count {
                readControlField(bytes[entry.name], bytes[entry.value], at: entry.value)
            } else {
                let text = head.fields.bytes
                text.withView { readControlField($0[entry.name], $0[entry.value], at: entry.value) }
            }
        }
    }

    /// A bit for the length of each name that is looked for below.
    private static var controlNameLengths: UInt32 { 1 << 4 | 1 << 7 | 1 << 14 | 1 << 17 }

    private mutating func readControlField(_ name: ByteView, _ value: ByteView, at extent: Fields.Extent) {
        if name.matches("host") {
            if head.authority.isEmpty { head.authority = extent }
        } else if name.matches("content-length") {
            if contentLength == nil, let length = value.decimal {
                contentLength = length
                return
            }
            if value.isEmpty { hasBadLength = true }
            // Repeating one value is allowed (RFC 9112, 6.3).
            value.forEachItem(separator: UInt8(ascii: ",")) { item in
                let length = item.decimal
                if length == nil || length != contentLength ?? length { hasBadLength = true }
                contentLength = length
            }
        } else if name.matches("transfer-encoding") {
            value.forEachItem(separator: UInt8(ascii: ",")) { coding in
                guard !coding.matches("identity") else { return }
                hasTransferEncoding = true
                isChunked = coding.matches("chunked")
            }
        } else if name.matches("upgrade") {
            asksForUpgrade = true
        }
    }
}

extension Fields {
    /// Keeps `section` as it is and locates the field lines from `offset` on (RFC 9112, 5).
    package mutating func parse(_ section: ByteView, from offset: Int = 0) -> Problem? {
        section.copyElements(into: &bytes)
        if entries.isEmpty { entries.reserveCapacity(12) } else { entries.removeAll(keepingCapacity: true) }
        var problem: Problem?
        var start = offset
        while let end = section.findNear(.lineFeed, from: start) {
            let line = ByteView(section.base + start, count: end &- start)
            defer { start = end &+ 1 }
            guard !line.isEmpty, !line[0].isWhitespace else {
                if line.count > 1 { unfold(line.trimmed, pastSection: section.count) }
                continue
            }
            // Past the line's end there are more bytes to load at once.
            let colon = (section.upTo(end &+ 32).findNear(UInt8(ascii: ":"), from: start) ?? end) &- start
            guard colon > 0, colon < line.count else {
                problem = Self.lackOfName(in: line)
                continue
            }
            var name = ByteView(line.base, count: colon)
            if line[colon &- 1].isWhitespace {
                name = name.trimmed
                problem = Self.spaceBeforeColon(of: name)
            }
            let value = ByteView(line.base + colon + 1, count: line.count &- colon &- 1).trimmed
            entries.append(Entry(name: section.extent(of: name), value: section.extent(of: value)))
        }
        return problem
    }

    @inline(never) private static func lackOfName(in line: ByteView) -> Problem {
        Problem(.malformed, "a header line without a name and colon: \(line.trimmed.upTo(60).fieldText)")
    }

    @inline(never) private static func spaceBeforeColon(of name: ByteView) -> Problem {
        Problem(.malformed, "a space before the colon of \(name.upTo(60).fieldText)")
    }

    /// A folded value (RFC 9112, 5.2) is joined in a copy behind the section.
    private mutating func unfold(_ continuation: ByteView, pastSection sectionSize: Int) {
        guard !continuation.isEmpty, var entry = entries.popLast() else { return }
        if Int(entry.value.offset) < sectionSize {
            let value = bytes.withView { $0[entry.value].array }
            entry.value = value.withView { store($0) }
        }
        if !entry.value.isEmpty { entry.value.count += store(ByteView(" ")).count }
        entry.value.count += store(continuation).count
        entries.append(entry)
    }
}

extension ByteView {
    /// Where a slice of these bytes lies in them.
    fileprivate func extent(of part: ByteView) -> Fields.Extent { Fields.Extent(part.base - base, count: part.count) }
}
