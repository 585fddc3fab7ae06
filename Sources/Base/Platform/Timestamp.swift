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

/// For timing what takes a fraction of a microsecond, where `ContinuousClock` would cost more than the work.
package func monotonicNanoseconds() -> Int {
    var time = timespec()
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec * 1_000_000_000 + time.tv_nsec
}

extension ByteBuffer {
    /// Appends `2026-01-02T03:04:05.678901Z`.
    package mutating func append(time: Timestamp) {
        let nanoseconds = max(time.nanoseconds, 0)
        var seconds = nanoseconds / 1_000_000_000
        var parts = tm()
        gmtime_r(&seconds, &parts)
        let pattern = ByteView("0000-00-00T00:00:00.000000Z")
        let out = reserve(pattern.count)
        append(pattern)
        func put(_ value: some BinaryInteger, endingAt end: Int) {
            var rest = UInt32(truncatingIfNeeded: value)
            var index = end
            while rest > 0 {
                out[index] += UInt8(rest % 10)
                rest /= 10
                index -= 1
            }
        }
        put(parts.tm_year + 1900, endingAt: 3)
        put(parts.tm_mon + 1, endingAt: 6)
        put(parts.tm_mday, endingAt: 9)
        put(parts.tm_hour, endingAt: 12)
        put(parts.tm_min, endingAt: 15)
        put(parts.tm_sec, endingAt: 18)
        put(nanoseconds % 1_000_000_000 / 1000, endingAt: 25)
    }
}

/// Appends times as `ByteBuffer.append(time:)` does, and works out the date once for all those in one second.
package struct TimeWriter: ~Copyable {
    private var second = -1
    private var text = ByteBuffer()

    package init() {}

    package mutating func append(_ time: Timestamp, to buffer: inout ByteBuffer) {
        let nanoseconds = max(time.nanoseconds, 0)
        if nanoseconds / 1_000_000_000 != second {
            second = nanoseconds / 1_000_000_000
            text.removeAll()
            text.append(time: time)
            text.truncate(to: text.count - ByteView("000000Z").count)
        }
        buffer.append(text.view)
        buffer.append(decimal: nanoseconds % 1_000_000_000 / 1000, width: 6)
        buffer.append("Z")
    }
}
