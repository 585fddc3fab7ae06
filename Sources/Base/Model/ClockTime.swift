import Synchronization

/// A moment as people read it, with its zone. Formats for programs use `Timestamp.rfc3339`, which is always UTC.
package struct ClockTime {
    private static let followsEnvironment = Atomic(false)

    /// Until the program calls this, the zone is UTC whatever `TZ` says.
    package static func useLocalZone() {
        tzset()
        followsEnvironment.store(true, ordering: .relaxed)
    }

    private let parts: tm
    /// The moment at which a clock in UTC shows the same digits.
    private let shifted: Timestamp

    package init(_ time: Timestamp) {
        // A day's margin keeps the shifted time within what can be printed.
        let nanoseconds = min(max(time.nanoseconds, 0), .max - 100_000_000_000_000)
        var seconds = nanoseconds / 1_000_000_000
        var parts = tm()
        if Self.followsEnvironment.load(ordering: .relaxed) { localtime_r(&seconds, &parts) }
        if seconds + parts.tm_gmtoff < 0 { parts = tm() }
        self.parts = parts
        shifted = Timestamp(nanoseconds: nanoseconds &+ parts.tm_gmtoff &* 1_000_000_000)
    }

    /// `Z` or `+01:00`.
    private var offset: String {
        let minutes = abs(parts.tm_gmtoff) / 60
        guard minutes > 0 else { return "Z" }
        let sign = parts.tm_gmtoff < 0 ? "-" : "+"
        return "\(sign)\((minutes / 60).padded(to: 2)):\((minutes % 60).padded(to: 2))"
    }

    /// `13:04:05 CET`.
    package var timeOfDay: String {
        // The C library gives UTC, under a part of the name, for a zone that it does not know.
        let name = parts.tm_gmtoff == 0 ? nil : parts.tm_zone.map { String(cString: $0) }
        return "\(shifted.rfc3339.dropFirst(11).prefix(8)) \(name ?? "UTC")"
    }

    /// `2026-01-02T13:04:05+01:00`.
    package var toTheSecond: String { String(shifted.rfc3339.prefix(19)) + offset }
    /// `2026-01-02T13:04:05.678901+01:00`.
    package var toTheMicrosecond: String { String(shifted.rfc3339.dropLast()) + offset }

    /// Appends `13:04:05.678+01:00`, which is one word.
    package func appendTimeOfDay(to output: inout ByteBuffer, scratch: inout ByteBuffer) {
        scratch.removeAll()
        scratch.append(time: shifted)
        output.append(scratch.view.slice(11, 12))
        output.append(text: offset)
    }
}
