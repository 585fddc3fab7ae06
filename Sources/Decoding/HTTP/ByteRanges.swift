import Model

/// The value of Range (RFC 9110, 14.1.2).
package enum ByteRanges {
    /// What it asks of `size` bytes, in order. A range that cannot be satisfied is empty.
    /// Nil for another unit or a bad value.
    package static func read(_ value: ByteView, ofSize size: Int) -> [Range<Int>]? {
        guard value.upTo(6).matches("bytes=") else { return nil }
        var ranges: [Range<Int>?] = []
        value.from(6).forEachItem(separator: UInt8(ascii: ",")) { ranges.append(range($0, ofSize: size)) }
        return ranges.isEmpty || ranges.contains(nil) ? nil : ranges.compactMap { $0 }
    }

    /// The value of Content-Range for one of those (RFC 9110, 14.4).
    package static func contentRange(_ range: Range<Int>, ofSize size: Int) -> String {
        range.isEmpty ? "bytes */\(size)" : "bytes \(range.lowerBound)-\(range.upperBound - 1)/\(size)"
    }

    private static func range(_ text: ByteView, ofSize size: Int) -> Range<Int>? {
        guard let dash = text.find(UInt8(ascii: "-")) else { return nil }
        let firstText = text.upTo(dash).trimmed
        let lastText = text.from(dash + 1).trimmed
        guard firstText.allSatisfy(\.isDigit), lastText.allSatisfy(\.isDigit) else { return nil }
        // What has too many digits to be read lies past the end of any file.
        let first = firstText.decimal ?? size
        let last = lastText.decimal ?? max(first, size)
        if firstText.isEmpty { return lastText.isEmpty || size == 0 ? nil : max(size - last, 0)..<size }
        return first <= last ? (first..<last + 1).clamped(to: 0..<size) : nil
    }
}
