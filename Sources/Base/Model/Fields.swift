/// A header or trailer section: names and values as offsets into one array, in wire order and case.
///
/// For HTTP/1 the array starts with the section exactly as it was sent. HTTP/2 and 3 keep pseudo-headers as entries.
@usableFromInline package struct Fields: Sendable {
    @usableFromInline package struct Extent: Sendable, BitwiseCopyable {
        @usableFromInline package var offset: UInt32
        @usableFromInline package var count: UInt32

        @inlinable package init(_ offset: Int = 0, count: Int = 0) {
            self.offset = UInt32(truncatingIfNeeded: offset)
            self.count = UInt32(truncatingIfNeeded: count)
        }

        @inlinable package var isEmpty: Bool { count == 0 }
    }

    @usableFromInline package struct Entry: Sendable, BitwiseCopyable {
        @usableFromInline package var name: Extent
        @usableFromInline package var value: Extent

        @inlinable package init(name: Extent, value: Extent) {
            self.name = name
            self.value = value
        }
    }

    @usableFromInline package var bytes: [UInt8]
    @usableFromInline package var entries: [Entry]

    @inlinable package init(bytes: [UInt8] = [], entries: [Entry] = []) {
        self.bytes = bytes
        self.entries = entries
    }

    package init(_ pairs: [(name: String, value: String)]) {
        self.init()
        for (name, value) in pairs { name.withView { name in value.withView { append(name: name, value: $0) } } }
    }

    @inlinable package var isEmpty: Bool { entries.isEmpty }

    /// The memory that it takes. Arrays that are being reused may have far more room than they hold.
    package var weight: Int { bytes.capacity + entries.capacity * MemoryLayout<Entry>.size }

    /// Copies bytes in without making a field of them.
    @inlinable package mutating func store(_ text: ByteView) -> Extent {
        defer { bytes.append(view: text) }
        return Extent(bytes.count, count: text.count)
    }

    @inlinable package mutating func append(name: ByteView, value: ByteView) {
        entries.append(Entry(name: store(name), value: store(value)))
    }

    /// Visits every field but the pseudo-headers.
    @inlinable package func forEachField(_ body: (_ name: ByteView, _ value: ByteView) -> Void) {
        bytes.withView { bytes in
            for entry in entries where bytes[Int(entry.name.offset)] != UInt8(ascii: ":") {
                body(bytes[entry.name], bytes[entry.value])
            }
        }
    }

    /// Where the first value with this lower-case name is.
    @inlinable package func extent(of name: StaticString) -> Extent? {
        bytes.withView { bytes in
            entries.first { $0.name.count == name.utf8CodeUnitCount && bytes[$0.name].matches(name) }?.value
        }
    }

    /// The first value with this lower-case name.
    package subscript(name: StaticString) -> String? { extent(of: name).map(text) }

    /// Every value with this name, in any letter case.
    package func values(named name: String) -> [String] {
        let wanted = name.lowercased()
        return pairs.filter { $0.name.lowercased() == wanted }.map(\.value)
    }

    /// The lower-cased items of all the comma-separated values with this lower-case name (RFC 9110, 5.6.1).
    package func list(_ name: StaticString) -> [String] {
        var items: [String] = []
        forEachField { field, value in
            guard field.matches(name) else { return }
            value.forEachItem(separator: UInt8(ascii: ",")) { items.append($0.fieldText.lowercased()) }
        }
        return items
    }

    package func text(_ extent: Extent) -> String { bytes.withView { $0[extent].fieldText } }

    /// Every field but the pseudo-headers, as text.
    package var pairs: [(name: String, value: String)] {
        var pairs: [(name: String, value: String)] = []
        forEachField { pairs.append(($0.fieldText, $1.fieldText)) }
        return pairs
    }
}

extension ByteView {
    @inlinable package subscript(extent: Fields.Extent) -> ByteView { slice(Int(extent.offset), Int(extent.count)) }
}
