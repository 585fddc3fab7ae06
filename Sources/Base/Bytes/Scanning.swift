extension ByteView {
    /// Where the run of bytes that starts at `start` ends.
    @inlinable @inline(__always) package func end(from start: Int, while belongs: (UInt8) -> Bool) -> Int {
        var end = start
        while end < count, belongs(self[end]) { end &+= 1 }
        return end
    }

    /// `range` without the white space at its ends.
    package func trimming(_ range: Range<Int>) -> Range<Int> {
        let start = upTo(range.upperBound).end(from: range.lowerBound, while: \.isWhitespace)
        return start..<start + self[range].trimmed.count
    }

    /// At most `length` bytes of UTF-8, ending between characters.
    package func wholeCharacters(upTo length: Int) -> ByteView {
        var end = length
        while end > length - 3, self[end] & 0xC0 == 0x80 { end -= 1 }
        return upTo(end)
    }
}

extension UInt8 {
    @inlinable package var isAlphanumeric: Bool { isLetter || isDigit }
    @inlinable package var isLineBreak: Bool { self == .lineFeed || self == .carriageReturn }

    @inlinable @inline(__always) package func isOne(of marks: StaticString) -> Bool {
        for index in 0..<marks.utf8CodeUnitCount where marks.utf8Start[index] == self { return true }
        return false
    }
}
