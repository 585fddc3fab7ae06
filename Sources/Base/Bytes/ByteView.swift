import CSystem

/// Borrowed bytes, valid only during the call that hands them over: copy what must outlive it.
///
/// Slices clamp to the bounds and integer loads past the end give zero, so a length read from the wire cannot trap.
/// A slice counts from zero again, as a parser wants it to. A `Collection` may not do that, so this is only a
/// `Sequence`; `buffer` is the same bytes as a collection.
@usableFromInline package struct ByteView: Sequence {
    @usableFromInline package let base: UnsafePointer<UInt8>
    @usableFromInline package let count: Int

    @inlinable package init(_ base: UnsafePointer<UInt8>?, count: Int) {
        self.base = base ?? ("" as StaticString).utf8Start
        self.count = base == nil ? 0 : count
    }

    @inlinable @inline(__always) package init(_ literal: StaticString) {
        self.init(literal.utf8Start, count: literal.utf8CodeUnitCount)
    }
    @inlinable package static var empty: ByteView { ByteView(nil, count: 0) }

    @inlinable package var indices: Range<Int> { 0..<count }
    @inlinable package var first: UInt8? { isEmpty ? nil : base[0] }
    @inlinable package var last: UInt8? { isEmpty ? nil : base[count &- 1] }
    @inlinable package var isEmpty: Bool { count == 0 }
    @inlinable package var buffer: UnsafeBufferPointer<UInt8> { UnsafeBufferPointer(start: base, count: count) }
    @inlinable package var array: [UInt8] { Array(buffer) }

    /// The bytes as UTF-8, with U+FFFD for what is not.
    @inlinable package var string: String { String(decoding: buffer, as: UTF8.self) }

    /// The bytes as UTF-8 or, when they are not, as Latin-1: how HTTP field values are read.
    package var fieldText: String {
        String(validating: buffer, as: UTF8.self) ?? String(decoding: buffer.lazy.map(UInt16.init), as: UTF16.self)
    }

    @inlinable package subscript(index: Int) -> UInt8 { UInt(bitPattern: index) < UInt(count) ? base[index] : 0 }
    @inlinable package subscript(range: Range<Int>) -> ByteView { slice(range.lowerBound, range.count) }

    @inlinable package var underestimatedCount: Int { count }
    @inlinable package func makeIterator() -> UnsafeBufferPointer<UInt8>.Iterator { buffer.makeIterator() }

    @inlinable package func withContiguousStorageIfAvailable<R>(
        _ body: (UnsafeBufferPointer<UInt8>) throws -> R
    ) rethrows -> R? {
        try body(buffer)
    }

    @inlinable package func slice(_ offset: Int, _ length: Int) -> ByteView { from(offset).upTo(length) }

    @inlinable package func from(_ offset: Int) -> ByteView {
        let offset = Swift.min(Swift.max(offset, 0), count)
        return ByteView(base + offset, count: count &- offset)
    }

    @inlinable package func upTo(_ length: Int) -> ByteView {
        ByteView(base, count: Swift.min(Swift.max(length, 0), count))
    }

    /// Has the processor start to bring the bytes into its cache.
    @inlinable package func prefetch() {
        for offset in stride(from: 0, to: count, by: 64) { ph_prefetch(base + offset) }
    }

    /// An integer in this machine's byte order.
    @inlinable package func load<T: FixedWidthInteger & BitwiseCopyable>(_ offset: Int, as type: T.Type = T.self) -> T {
        guard offset >= 0, offset <= count &- MemoryLayout<T>.size else { return 0 }
        return UnsafeRawPointer(base).loadUnaligned(fromByteOffset: offset, as: T.self)
    }

    // Network byte order.
    @inlinable package func u16(_ offset: Int) -> Int { Int(UInt16(bigEndian: load(offset))) }
    @inlinable package func u24(_ offset: Int) -> Int { Int(self[offset]) << 16 | u16(offset &+ 1) }
    @inlinable package func u32(_ offset: Int) -> Int { Int(UInt32(bigEndian: load(offset))) }
    @inlinable package func u64(_ offset: Int) -> UInt64 { UInt64(bigEndian: load(offset)) }

    @inlinable package func firstIndex(where isWanted: (UInt8) -> Bool) -> Int? { buffer.firstIndex(where: isWanted) }
    @inlinable package func lastIndex(of byte: UInt8) -> Int? { buffer.lastIndex(of: byte) }

    @inlinable package func find(_ byte: UInt8, from offset: Int = 0) -> Int? {
        let rest = from(offset)
        return memchr(rest.base, Int32(byte), rest.count).map { UnsafeRawPointer($0) - UnsafeRawPointer(base) }
    }

    @inlinable package func find(_ needle: ByteView, from offset: Int = 0) -> Int? {
        let rest = from(offset)
        return memmem(rest.base, rest.count, needle.base, needle.count)
            .map { UnsafeRawPointer($0) - UnsafeRawPointer(base) }
    }

    @inlinable @inline(__always) package func equals(_ other: ByteView) -> Bool {
        count == other.count && memcmp(base, other.base, count) == 0
    }

    @inlinable @inline(__always) package func equals(_ literal: StaticString) -> Bool { equals(ByteView(literal)) }
    @inlinable @inline(__always) package func hasPrefix(_ literal: StaticString) -> Bool {
        upTo(literal.utf8CodeUnitCount).equals(literal)
    }

    /// Compares without regard to ASCII case. The literal must be in lower case.
    @inlinable @inline(__always) package func matches(_ lowercase: StaticString) -> Bool {
        guard count == lowercase.utf8CodeUnitCount else { return false }
        let wanted = ByteView(lowercase)
        guard wanted.count >= 8 else {
            return wanted.indices.allSatisfy { base[$0].asciiLowercased == wanted.base[$0] }
        }
        for step in 0..<(wanted.count &+ 7) / 8 {
            let offset = Swift.min(step &* 8, wanted.count &- 8)
            if load(offset, as: UInt64.self).asciiLowercasedBytes != wanted.load(offset) { return false }
        }
        return true
    }

    /// Without leading and trailing spaces, tabs and line ends.
    @inlinable @inline(__always) package var trimmed: ByteView {
        var start = 0
        var end = count
        while start < end, base[start].isWhitespace { start &+= 1 }
        while start < end, base[end &- 1].isWhitespace { end &-= 1 }
        return ByteView(base + start, count: end &- start)
    }

    /// Calls `body` with each trimmed, non-empty piece between separators.
    @inlinable package func forEachItem(separator: UInt8, _ body: (ByteView) throws -> Void) rethrows {
        var rest = self
        while !rest.isEmpty {
            let end = rest.find(separator) ?? rest.count
            let item = rest.upTo(end).trimmed
            if !item.isEmpty { try body(item) }
            rest = rest.from(end + 1)
        }
    }

    /// Nil unless the bytes are all decimal digits, and few enough not to overflow.
    @inlinable package var decimal: Int? {
        guard count > 0 else { return nil }
        var value = 0
        for byte in buffer {
            guard byte.isDigit, value < 100_000_000_000_000_000 else { return nil }
            value = value &* 10 &+ Int(byte &- 48)
        }
        return value
    }
}

extension [UInt8] {
    @inlinable package func withView<R, E>(_ body: (ByteView) throws(E) -> R) throws(E) -> R {
        try withUnsafeBufferPointer { (buffer) throws(E) in try body(ByteView(buffer.baseAddress, count: count)) }
    }

    @inlinable package mutating func append(view: ByteView) { append(contentsOf: view.buffer) }
}

extension String {
    @inlinable package func withView<R>(_ body: (ByteView) throws -> R) rethrows -> R {
        var text = self
        return try text.withUTF8 { try body(ByteView($0.baseAddress, count: $0.count)) }
    }

    /// Without leading and trailing spaces, tabs and line ends.
    package var trimmed: String { withView { $0.trimmed.string } }
}
