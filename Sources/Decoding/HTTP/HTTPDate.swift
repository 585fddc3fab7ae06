import Model

/// The dates of header fields (RFC 9110, 5.6.7), as seconds since 1970.
package enum HTTPDate {
    private static let days = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"]
    private static let months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]

    /// In the form that a sender must use.
    package static func text(of seconds: Int) -> String {
        var seconds = seconds
        var parts = tm()
        gmtime_r(&seconds, &parts)
        let date = "\(parts.tm_mday.padded(to: 2)) \(months[Int(parts.tm_mon)]) \(parts.tm_year + 1900)"
        let time = [parts.tm_hour, parts.tm_min, parts.tm_sec].map { $0.padded(to: 2) }.joined(separator: ":")
        return "\(days[Int(parts.tm_wday)]), \(date) \(time) GMT"
    }

    /// Reads all three forms. `now` decides the century of a year with two digits.
    package static func seconds(in text: String, now: Timestamp) -> Int? {
        var words = text.split { $0 == " " || $0 == "-" }.map(String.init)
        // The form of asctime: Sun Nov  6 08:49:37 1994.
        if words.count == 5 { words = [words[0], words[2], words[1], words[4], words[3], "GMT"] }
        guard words.count == 6, days.contains(where: words[0].hasPrefix), words[5] == "GMT" else { return nil }
        let time = words[4].split(separator: ":").map { UInt8($0).map(Int.init) ?? .max }
        guard let day = UInt8(words[1]), let month = months.firstIndex(of: words[2]), let year = UInt16(words[3]),
            (1...31).contains(day), time.count == 3, time[0] < 24, time[1] < 60, time[2] <= 60
        else { return nil }
        var parts = tm()
        parts.tm_year = Int32(words[3].count == 2 ? fullYear(Int(year), now: now) : Int(year)) - 1900
        parts.tm_mon = Int32(month)
        parts.tm_mday = Int32(day)
        return timegm(&parts) + time[0] * 3600 + time[1] * 60 + time[2]
    }

    /// The latest year with those last digits that is at most 50 years ahead.
    private static func fullYear(_ digits: Int, now: Timestamp) -> Int {
        let latest = 1970 + now.seconds / 31_556_952 + 50
        return latest - (latest - digits) % 100
    }
}
