/// A moment, in nanoseconds since 1970 UTC. Arithmetic wraps, since captures hold arbitrary times.
@usableFromInline package struct Timestamp: Hashable, Comparable, Sendable {
    @usableFromInline package var nanoseconds: Int

    @inlinable package init(nanoseconds: Int) { self.nanoseconds = nanoseconds }
    @inlinable package init(seconds: Int) { nanoseconds = seconds &* 1_000_000_000 }

    package static var now: Timestamp {
        var time = timespec()
        clock_gettime(CLOCK_REALTIME, &time)
        return Timestamp(nanoseconds: time.tv_sec * 1_000_000_000 + time.tv_nsec)
    }

    @inlinable package var seconds: Int { nanoseconds / 1_000_000_000 }
    @inlinable package static func < (a: Timestamp, b: Timestamp) -> Bool { a.nanoseconds < b.nanoseconds }

    /// Nanoseconds from `b` to `a`.
    @inlinable package static func - (a: Timestamp, b: Timestamp) -> Int { a.nanoseconds &- b.nanoseconds }

    /// RFC 3339 in UTC, to the microsecond.
    package var rfc3339: String {
        var text = ByteBuffer()
        text.append(time: self)
        return text.view.string
    }
}

extension ByteBuffer {
    /// Appends `2026-01-02T03:04:05.678901Z`.
    package mutating func append(time: Timestamp) {
        let nanoseconds = max(time.nanoseconds, 0)
        var seconds = nanoseconds / 1_000_000_000
        var parts = tm()
        gmtime_r(&seconds, &parts)
        func add(_ value: Int, _ width: Int, _ separator: Unicode.Scalar) {
            append(decimal: value, width: width)
            append(byte: UInt8(ascii: separator))
        }
        add(Int(parts.tm_year) + 1900, 4, "-")
        add(Int(parts.tm_mon) + 1, 2, "-")
        add(Int(parts.tm_mday), 2, "T")
        add(Int(parts.tm_hour), 2, ":")
        add(Int(parts.tm_min), 2, ":")
        add(Int(parts.tm_sec), 2, ".")
        add(nanoseconds % 1_000_000_000 / 1000, 6, "Z")
    }
}
