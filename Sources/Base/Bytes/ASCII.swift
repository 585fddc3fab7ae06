extension UInt8 {
    @inlinable package static var lineFeed: UInt8 { 0x0A }
    @inlinable package static var carriageReturn: UInt8 { 0x0D }
    @inlinable package static var space: UInt8 { 0x20 }

    @inlinable package var isDigit: Bool { self &- 48 < 10 }
    @inlinable package var isLetter: Bool { (self | 0x20) &- 97 < 26 }
    @inlinable package var isWhitespace: Bool { self == 0x20 || self == 0x09 || self == 0x0A || self == 0x0D }
    @inlinable package var asciiLowercased: UInt8 { self &- 65 < 26 ? self | 0x20 : self }

    @inlinable package var hexValue: UInt8? {
        if isDigit { return self &- 48 }
        return (self | 0x20) &- 97 < 6 ? (self | 0x20) &- 87 : nil
    }
}

extension Sequence<UInt8> {
    /// Lower-case hex, with `separator` between bytes.
    @inlinable package func hex(separator: Unicode.Scalar? = nil) -> String {
        let digits = ByteView("0123456789abcdef")
        var text = ByteBuffer()
        for byte in self {
            if let separator, !text.isEmpty { text.append(byte: UInt8(ascii: separator)) }
            text.append(byte: digits[Int(byte >> 4)])
            text.append(byte: digits[Int(byte & 15)])
        }
        return text.view.string
    }
}

extension ByteView {
    /// Writes half as many bytes to `output`. Nil unless these are an even number of hex digits, in either case.
    package func decodeHex(into output: UnsafeMutablePointer<UInt8>) -> ByteView? {
        guard count.isMultiple(of: 2) else { return nil }
        // Without branches: random digits would be mispredicted half the time, and key logs hold megabytes of them.
        var others: UInt8 = 0
        for digit in buffer {
            let isNoDigit: UInt8 = digit &- 48 < 10 ? 0 : 1
            let isNoLetter: UInt8 = (digit | 0x20) &- 97 < 6 ? 0 : 1
            others |= isNoDigit & isNoLetter
        }
        guard others == 0 else { return nil }
        func value(_ index: Int) -> UInt8 { base[index] & 15 &+ 9 &* (base[index] >> 6) }
        for index in 0..<count / 2 { output[index] = value(index &* 2) << 4 | value(index &* 2 &+ 1) }
        return ByteView(output, count: count / 2)
    }
}

extension [UInt8] {
    /// Nil unless `hex` is an even number of hex digits, in either case.
    package init?(hex: ByteView) {
        var room = ByteBuffer()
        guard let bytes = hex.decodeHex(into: room.reserve(hex.count / 2)) else { return nil }
        room.commit(bytes.count)
        self = room.view.array
    }
}

extension BinaryInteger {
    /// The digits, with zeros in front up to `width`.
    package func padded(to width: Int, radix: Int = 10) -> String {
        let digits = String(self, radix: radix)
        return String(repeating: "0", count: Swift.max(0, width - digits.utf8.count)) + digits
    }
}

extension UInt64 {
    /// `asciiLowercased` for eight bytes at once.
    @inlinable @inline(__always) var asciiLowercasedBytes: UInt64 {
        let ones: UInt64 = 0x0101_0101_0101_0101
        let lowBits = self & (ones &* 0x7F)
        // Each sum sets the top bit of the bytes that have reached the letter.
        let fromA = lowBits &+ ones &* (0x80 - 0x41)
        let pastZ = lowBits &+ ones &* (0x80 - 0x5B)
        let capitals = fromA & ~pastZ & ~self & (ones &* 0x80)
        return self | capitals &>> 2
    }
}
