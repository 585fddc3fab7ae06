extension Sequence<UInt8> {
    /// With `%XX` for all but letters, digits and `marks` (RFC 3986, 2.1).
    package func percentEncoded(keeping marks: String) -> String {
        let digits = ByteView("0123456789ABCDEF")
        var text: [UInt8] = []
        for byte in self {
            if byte.isLetter || byte.isDigit || marks.utf8.contains(byte) {
                text.append(byte)
            } else {
                text += [UInt8(ascii: "%"), digits[Int(byte >> 4)], digits[Int(byte & 15)]]
            }
        }
        return String(decoding: text, as: UTF8.self)
    }

    /// As a browser sends a form's name or value.
    package var formEncoded: String { percentEncoded(keeping: "*-._ ").replacing(" ", with: "+") }
}

extension ByteView {
    /// Each `%XX` as its byte (RFC 3986, 2.1). A `%` without two hex digits stays as it is.
    package var percentDecoded: [UInt8] {
        var decoded: [UInt8] = []
        var index = 0
        while index < count {
            if self[index] == UInt8(ascii: "%"), let high = self[index + 1].hexValue, let low = self[index + 2].hexValue
            {
                decoded.append(high << 4 | low)
                index += 3
            } else {
                decoded.append(self[index])
                index += 1
            }
        }
        return decoded
    }
}
