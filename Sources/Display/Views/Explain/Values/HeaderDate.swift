import Model
import Platform

/// Dates in headers, read as loosely as browsers read a cookie's (RFC 6265, 5.1.1).
/// `HTTPDate` reads only the three forms that a server must, and refuses many of these.
enum HeaderDate {
    private static let months = "jan feb mar apr may jun jul aug sep oct nov dec".split(separator: " ")
    static let example = "Sun, 06 Nov 1994 08:49:37 GMT"

    /// Seconds since 1970. The parts may come in any order, and a time zone is not looked at.
    static func seconds(_ text: String) -> Int? {
        let words = text.lowercased().split { !($0.isLetter || $0.isNumber || $0 == ":") }
        let numbers = words.filter { $0.count <= 5 && $0.isDigits }
        let clock = words.first { $0.contains(":") }?.split(separator: ":").compactMap { UInt8($0).map(Int32.init) }
        guard let clock, clock.count == 3, let place = numbers.firstIndex(where: { $0.count <= 2 }),
            let day = Int32(numbers[place]), numbers.count >= 2, let year = Int32(numbers[place == 0 ? 1 : 0]),
            let month = words.compactMap({ months.firstIndex(of: $0.prefix(3)) }).first,
            clock[0] < 24, clock[1] < 60, clock[2] < 60
        else { return nil }
        var date = tm()
        date.tm_year = fullYear(year) - 1900
        date.tm_mon = Int32(month)
        date.tm_mday = day
        date.tm_hour = clock[0]
        date.tm_min = clock[1]
        date.tm_sec = clock[2]
        let seconds = Int(timegm(&date))
        // timegm moves a day that the month lacks into the next.
        return date.tm_mday == day ? seconds : nil
    }

    /// Nothing for a date in the form of RFC 9110, 5.6.7. `consequence` is that of an unreadable one.
    static func faults(in text: String, consequence: String) -> [String] {
        guard seconds(text) != nil else { return ["This is not a date like \(example), so \(consequence)."] }
        let isStandard = text.hasSuffix("GMT") && shape(of: text) == shape(of: example)
        return isStandard ? [] : ["A date must be sent in the form \(example). Others may be misread or ignored."]
    }

    private static func shape(of text: String) -> [UInt8] {
        text.utf8.map { byte in
            if byte.isDigit { return UInt8(ascii: "0") }
            if byte != byte.asciiLowercased { return UInt8(ascii: "A") }
            return byte.isLetter ? UInt8(ascii: "a") : byte
        }
    }

    private static func fullYear(_ year: Int32) -> Int32 {
        switch year {
        case ..<70: year + 2000
        case ..<100: year + 1900
        default: year
        }
    }
}

extension StringProtocol {
    var isDigits: Bool { !isEmpty && utf8.allSatisfy(\.isDigit) }
}
