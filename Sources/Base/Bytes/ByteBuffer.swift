import CSystem

/// Growable bytes that are appended at the back and consumed from the front. It allocates on first use.
///
/// A `view` stays valid until the next append or `release`; consuming does not move the bytes.
@usableFromInline package struct ByteBuffer: ~Copyable {
    @usableFromInline var storage: UnsafeMutablePointer<UInt8>?
    @usableFromInline var capacity = 0
    @usableFromInline var start = 0
    @usableFromInline var end = 0

    @inlinable package init() {}
    deinit { storage?.deallocate() }

    @inlinable package var count: Int { end &- start }
    @inlinable package var isEmpty: Bool { end == start }
    @inlinable package var view: ByteView { ByteView(storage.map { $0 + start }, count: count) }

    /// Room for `extra` more bytes. Follow it with `commit`.
    @inlinable @inline(__always) package mutating func reserve(_ extra: Int) -> UnsafeMutablePointer<UInt8> {
        if _slowPath(extra >= capacity &- end) { makeRoom(extra) }
        return storage.unsafelyUnwrapped + end
    }

    @inlinable package mutating func commit(_ written: Int) { end &+= written }

    @inlinable @inline(__always) package mutating func append(_ bytes: ByteView) {
        memcpy(reserve(bytes.count), bytes.base, bytes.count)
        end &+= bytes.count
    }

    @inlinable @inline(__always) package mutating func append(byte: UInt8) {
        reserve(1).pointee = byte
        end &+= 1
    }

    @inlinable @inline(__always) package mutating func append(_ literal: StaticString) { append(ByteView(literal)) }
    @inlinable package mutating func append(text: String) { text.withView { append($0) } }

    /// Appends an integer in this machine's byte order.
    @inlinable package mutating func append(integer: some FixedWidthInteger & BitwiseCopyable) { append(raw: integer) }

    /// Appends a value as it lies in memory.
    @inlinable @inline(__always) package mutating func append<T: BitwiseCopyable>(raw value: T) {
        UnsafeMutableRawPointer(reserve(MemoryLayout<T>.size)).storeBytes(of: value, as: T.self)
        end &+= MemoryLayout<T>.size
    }

    /// Puts bytes in the place of consumed ones. False, and nothing changes, if those were too few.
    package mutating func prepend(_ bytes: ByteView) -> Bool {
        guard let storage, bytes.count <= start else { return false }
        start -= bytes.count
        memcpy(storage + start, bytes.base, bytes.count)
        return true
    }

    /// Overwrites an integer that was appended before its value was known.
    package mutating func replace(at offset: Int, with value: Int) {
        precondition(offset >= 0 && offset + MemoryLayout<Int>.size <= count)
        UnsafeMutableRawPointer(storage)?.storeBytes(of: value, toByteOffset: start + offset, as: Int.self)
    }

    /// Appends decimal digits, with zeros in front up to `width`.
    @inlinable package mutating func append(decimal value: Int, width: Int = 1) {
        if value < 0 { append(byte: UInt8(ascii: "-")) }
        var rest = value.magnitude
        var digits = 1
        var probe = rest
        while probe >= 10 {
            probe /= 10
            digits &+= 1
        }
        digits = max(digits, width)
        let out = reserve(digits)
        for index in (0..<digits).reversed() {
            out[index] = 48 &+ UInt8(truncatingIfNeeded: rest % 10)
            rest /= 10
        }
        end &+= digits
    }

    @inlinable package mutating func consume(_ length: Int) {
        start &+= min(length, count)
        if start == end { removeAll() }
    }

    @inlinable package mutating func truncate(to length: Int) { end = start &+ min(max(length, 0), count) }

    @inlinable package mutating func removeAll() {
        start = 0
        end = 0
    }

    /// Empties the buffer and frees its memory.
    @usableFromInline package mutating func release() {
        storage?.deallocate()
        storage = nil
        capacity = 0
        removeAll()
    }

    /// Frees the memory of an empty buffer, unless it is so little that allocating it again would cost more.
    @inlinable package mutating func releaseIfIdle() {
        if isEmpty { release(ifLargerThan: 4096) }
    }

    @inlinable package mutating func release(ifLargerThan size: Int) {
        if capacity > size { release() }
    }

    @usableFromInline @inline(never) mutating func makeRoom(_ extra: Int) {
        let length = count
        // Sliding only when that frees half the buffer keeps appends linear overall.
        if let storage, length + extra < capacity, length <= capacity / 2 {
            memmove(storage, storage + start, length)
        } else {
            capacity = max(length + extra + 1, length * 2, 128)
            let grown = UnsafeMutablePointer<UInt8>.allocate(capacity: capacity)
            memcpy(grown, view.base, length)
            storage?.deallocate()
            storage = grown
        }
        start = 0
        end = length
    }
}
