import Model

/// ETag and the conditions that quote it (RFC 9110, 8.8.3 and 13.1).
enum EntityTag {
    static func sentences(_ tag: String) -> [String] {
        if let fault = fault(in: tag) {
            return [
                "This is not a valid ETag, because \(fault).",
                "A browser may still send it back as it is, but servers and caches need not match it.",
            ]
        }
        return [
            tag.hasPrefix("W/")
                ? "A weak tag: copies that share it are equivalent, though their bytes may differ."
                : "A strong tag: copies that share it are the same byte for byte."
        ]
    }

    /// For the value of If-None-Match, or of If-Match and If-Range, which compare strongly.
    static func faults(inCondition value: String, isStrong: Bool) -> [String] {
        guard value != "*" else { return [] }
        return value.items(separator: ",").prefix(HeaderNotes.mostItems).compactMap { tag in
            if let fault = fault(in: tag) { return "\(tag.excerpt) is not a valid ETag, because \(fault)." }
            return isStrong && tag.hasPrefix("W/") ? "\(tag.excerpt) is weak, so here it never matches." : nil
        }
    }

    private static func fault(in tag: String) -> String? {
        if tag.hasPrefix("w/") { return "the W/ of a weak tag must be a capital" }
        let bytes = Array(tag.trimmingPrefix("W/").utf8)
        let quote = UInt8(ascii: "\"")
        guard bytes.count >= 2, bytes.first == quote, bytes.last == quote else { return "it is not in double quotes" }
        let isPlain = bytes.dropFirst().dropLast().allSatisfy { $0 > 0x20 && $0 != quote && $0 != 0x7F }
        return isPlain ? nil : "it has a space, a quote or a control character between its quotes"
    }
}
