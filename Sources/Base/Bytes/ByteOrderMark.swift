extension Collection<UInt8> {
    /// Some editors put a byte order mark in front of UTF-8.
    package var withoutByteOrderMark: SubSequence {
        let mark = "\u{FEFF}".utf8
        return dropFirst(starts(with: mark) ? mark.count : 0)
    }

    package var startsAsUTF16: Bool { starts(with: [0xFF, 0xFE]) || starts(with: [0xFE, 0xFF]) }
}
