import Model

/// Writes values to a spool and reads them back, within one run of the program. `Archived.swift` lists their fields.
///
/// One `transfer` method serves both directions, so that the two cannot disagree.
struct Archive: ~Copyable {
    let spool: Spool
    let isReading: Bool
    /// Bodies are read as empty ones.
    let skipsBodies: Bool
    var buffer = ByteBuffer()
    var unread = ByteView.empty
    /// Where `share` has put things, by their hash. `Hasher` is keyed at random, so traffic cannot aim at a collision.
    private var shared: [Int: Range<Int>] = [:]

    init(spool: Spool) {
        self.spool = spool
        isReading = false
        skipsBodies = false
    }

    init(reading spool: Spool, skipsBodies: Bool = false) {
        self.spool = spool
        isReading = true
        self.skipsBodies = skipsBodies
    }

    /// Returns where the value now is, or nil if the spool is full.
    mutating func write<Value: Archived>(_ value: consuming Value) -> Range<Int>? {
        buffer.removeAll()
        value.transfer(&self)
        return spool.append(buffer.view)
    }

    /// `isStillThere` is asked once the bytes have been read, for a value that another thread may be freeing.
    static func read<Value: Archived>(_ range: Range<Int>, from spool: Spool, if isStillThere: () -> Bool = { true })
        -> Value?
    {
        let bytes = spool.read(range)
        guard !range.isEmpty, bytes.count == range.count, isStillThere() else { return nil }
        var archive = Archive(reading: spool)
        var value = Value.blank
        bytes.withView { archive.read($0, into: &value) }
        return value
    }

    /// Nothing stays of what `value` was, except the room in its arrays.
    mutating func read(_ bytes: ByteView, into value: inout some Archived) {
        unread = bytes
        value.transfer(&self)
    }

    @inline(__always) mutating func field<Value: Archived>(_ value: inout Value) { value.transfer(&self) }

    /// Seven bits to a byte, low ones first.
    @inline(__always) mutating func number(_ value: inout UInt64) {
        if !isReading {
            if value < 0x80 { buffer.append(byte: UInt8(truncatingIfNeeded: value)) } else { writeLong(value) }
        } else if unread[0] < 0x80 {
            value = UInt64(unread[0])
            unread = unread.from(1)
        } else {
            value = readLong()
        }
    }

    private mutating func writeLong(_ value: UInt64) {
        let out = buffer.reserve(10)
        var count = 0
        var rest = value
        while rest >= 0x80 {
            out[count] = UInt8(truncatingIfNeeded: rest) | 0x80
            count += 1
            rest >>= 7
        }
        out[count] = UInt8(truncatingIfNeeded: rest)
        buffer.commit(count + 1)
    }

    private mutating func readLong() -> UInt64 {
        let length = (unread.firstIndex { $0 < 0x80 } ?? 0) + 1
        defer { unread = unread.from(length) }
        return unread.upTo(length).buffer.reversed().reduce(0) { $0 << 7 | UInt64($1 & 0x7F) }
    }

    /// Transfers a value as it lies in memory. That takes more room than `field`, and less time.
    @inline(__always) mutating func raw<Value: BitwiseCopyable>(_ value: inout Value) {
        if isReading { unread.takeRaw(into: &value) } else { buffer.append(raw: value) }
    }

    /// Transfers the elements as they lie in memory.
    mutating func bytes<Element: BitwiseCopyable>(_ value: inout [Element]) {
        if isReading { unread.takeCounted(into: &value) } else { buffer.append(counted: value) }
    }

    /// Transfers whether the fields that most values lack are there, and returns that.
    @inline(__always) mutating func has(_ isPresent: @autoclosure () -> Bool) -> Bool {
        var flag = !isReading && isPresent()
        raw(&flag)
        return flag
    }

    /// Transfers a value that many records repeat: it is stored once, and they hold its place.
    mutating func share(_ certificates: inout [[UInt8]]) {
        var places = certificates.map { place(of: $0) }
        field(&places)
        if isReading { certificates = places.map(spool.read) }
    }

    private mutating func place(of bytes: [UInt8]) -> Range<Int> {
        var hasher = Hasher()
        bytes.withUnsafeBytes { hasher.combine(bytes: $0) }
        let hash = hasher.finalize()
        if shared[hash] == nil { shared[hash] = bytes.withView(spool.append) }
        return shared[hash] ?? 0..<0
    }
}

protocol Archived {
    /// What reading starts from.
    static var blank: Self { get }
    mutating func transfer(_ archive: inout Archive)
}

extension Archived where Self: FixedWidthInteger {
    static var blank: Self { 0 }

    mutating func transfer(_ archive: inout Archive) {
        var bits = UInt64(truncatingIfNeeded: self)
        archive.number(&bits)
        self = Self(truncatingIfNeeded: bits)
    }
}

extension Archived where Self: RawRepresentable, RawValue: Archived {
    mutating func transfer(_ archive: inout Archive) {
        var raw = rawValue
        archive.field(&raw)
        if archive.isReading { self = Self(rawValue: raw) ?? self }
    }
}

extension Int: Archived {}
extension UInt8: Archived {}
extension UInt16: Archived {}
extension UInt32: Archived {}
extension UInt64: Archived {}

extension Bool: Archived {
    static var blank: Bool { false }

    @inline(__always) mutating func transfer(_ archive: inout Archive) { archive.raw(&self) }
}

extension String: Archived {
    static var blank: String { "" }

    mutating func transfer(_ archive: inout Archive) {
        var bytes = Array(utf8)
        archive.bytes(&bytes)
        if archive.isReading { self = String(decoding: bytes, as: UTF8.self) }
    }
}

extension Range<Int>: Archived {
    static var blank: Range<Int> { 0..<0 }

    mutating func transfer(_ archive: inout Archive) {
        var start = lowerBound
        var length = count
        archive.field(&start)
        archive.field(&length)
        self = start..<start + length
    }
}

extension Optional: Archived where Wrapped: Archived {
    static var blank: Wrapped? { nil }

    mutating func transfer(_ archive: inout Archive) {
        var isPresent = self != nil
        archive.field(&isPresent)
        if archive.isReading, isPresent != (self != nil) { self = isPresent ? Wrapped.blank : nil }
        self?.transfer(&archive)
    }
}

extension Array: Archived where Element: Archived {
    static var blank: [Element] { [] }

    mutating func transfer(_ archive: inout Archive) {
        var count = count
        archive.field(&count)
        guard count > 0 || !isEmpty else { return }
        // Changing elements in place would copy an array that is only being written.
        guard archive.isReading else {
            for var element in self { archive.field(&element) }
            return
        }
        self = Array(repeating: .blank, count: count)
        for index in indices { archive.field(&self[index]) }
    }
}
