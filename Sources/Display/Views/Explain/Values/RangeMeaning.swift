import Model

/// Range and Content-Range (RFC 9110, 14.1 and 14.4). A number too large to count with gets no sentence.
/// Unlike `ByteRanges`, it needs no size, and says what is wrong with a value.
enum RangeMeaning {
    static func request(_ value: String) -> [String] {
        func invalid(_ fault: String) -> [String] {
            ["This is not a valid range, because \(fault). A server ignores the whole header, or refuses the request."]
        }
        let unit = String(value.prefix { $0 != "=" })
        guard unit.isToken, unit != value else { return invalid("it does not start with a unit, as in bytes=0-99") }
        guard unit.lowercased() == "bytes" else {
            return ["The unit is not bytes, so a server that does not know it sends everything."]
        }
        let ranges = value.dropFirst(unit.count + 1).items(separator: ",")
        guard !ranges.isEmpty else { return invalid("nothing follows its unit") }
        if let fault = ranges.compactMap({ fault(in: $0, mayBeOpen: true) }).first { return invalid(fault) }
        return ranges.prefix(HeaderNotes.mostItems).compactMap { range in
            if range.hasPrefix("-"), let count = Int(range.dropFirst()) {
                let request = "The client asks for the last \(Quantity.count(count, "byte"))"
                return request + (count == 0 ? ", which cannot be served." : ".")
            }
            if range.hasSuffix("-"), let first = Int(range.dropLast()) {
                return "The client asks for everything from byte \(first) on, counting from 0."
            }
            return bytes(range).map { "The client asks for \($0)." }
        }
    }

    static func response(_ value: String) -> [String] {
        func invalid(_ fault: String) -> [String] {
            ["This is not a valid range, because \(fault). A client must not join this part to others."]
        }
        let value = value.lowercased()
        guard value.hasPrefix("bytes") || value.first?.isLetter != true else { return [] }
        let parts = value.dropFirst(6).split(separator: "/", omittingEmptySubsequences: false).map(String.init)
        guard value.hasPrefix("bytes "), parts.count == 2, parts[1].isDigits || (parts[1] == "*" && parts[0] != "*")
        else { return invalid("it is not in the form bytes 0-99/500") }
        let size = Int(parts[1])
        let whole = parts[1] == "*" ? "the size of the whole is unknown" : "the whole has \(parts[1]) bytes"
        if parts[0] == "*" { return ["No range that was asked for can be served; \(whole)."] }
        if let fault = fault(in: parts[0], mayBeOpen: false) { return invalid(fault) }
        if let size, let last = ends(of: parts[0]).last.flatMap({ Int($0) }), last >= size {
            return invalid("bytes count from 0, so a whole of \(size) has no byte \(last)")
        }
        return bytes(parts[0]).map { ["The body holds \($0); \(whole)."] } ?? []
    }

    private static func ends(of range: String) -> [Substring] {
        range.split(separator: "-", omittingEmptySubsequences: false)
    }

    private static func fault(in range: String, mayBeOpen: Bool) -> String? {
        let ends = ends(of: range)
        let given = mayBeOpen ? ends.filter { !$0.isEmpty } : ends
        guard ends.count == 2, !given.isEmpty, given.allSatisfy(\.isDigits) else {
            return "\(range.excerpt) is not in the form 0-99" + (mayBeOpen ? ", 100- or -100" : "")
        }
        guard let first = Int(ends[0]), let last = Int(ends[1]), last < first else { return nil }
        return "\(range.excerpt) ends before it starts"
    }

    private static func bytes(_ range: String) -> String? {
        let ends = ends(of: range).map { Int($0) }
        guard ends.count == 2, let first = ends[0], let last = ends[1], first <= last, last < .max else { return nil }
        return "\(Quantity.count(last - first + 1, "byte")), from \(first) to \(last) inclusive, counting from 0"
    }
}
