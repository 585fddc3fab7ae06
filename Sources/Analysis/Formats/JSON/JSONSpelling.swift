import Model

extension ByteView {
    /// The escape that starts at this backslash (RFC 8259, 7).
    package var jsonEscape: ByteView? {
        guard self[1] == UInt8(ascii: "u") else { return self[1].isOne(of: "\"\\/bfnrt") ? upTo(2) : nil }
        return upTo(6).end(from: 2, while: { $0.hexValue != nil }) == 6 ? upTo(6) : nil
    }

    /// The character that the escape at this backslash stands for, and its length as spelled. Two escapes may be the
    /// halves of one character.
    package var jsonCharacter: (character: Unicode.Scalar, length: Int)? {
        guard let escape = jsonEscape else { return nil }
        guard escape.count == 6 else {
            let control = ByteView("bfnrt").find(escape[1]).map { ByteView("\u{8}\u{C}\n\r\t")[$0] }
            return (Unicode.Scalar(control ?? escape[1]), 2)
        }
        let unit = escape.codeUnit
        if let character = Unicode.Scalar(unit) { return (character, 6) }
        guard unit < 0xDC00, self[6] == UInt8(ascii: "\\"), let low = from(6).jsonEscape?.codeUnit,
            (0xDC00..<0xE000).contains(low),
            let character = Unicode.Scalar(0x10000 + (unit - 0xD800) << 10 + (low - 0xDC00))
        else { return ("\u{FFFD}", 6) }
        return (character, 12)
    }

    private var codeUnit: UInt32 { from(2).reduce(0) { $0 << 4 | UInt32($1.hexValue ?? 0) } }

    /// The string that starts at this quote, and its length as spelled. Nil if it does not end.
    package var jsonString: (text: String, length: Int)? {
        guard self[0] == UInt8(ascii: "\"") else { return nil }
        var text = ""
        var index = 1
        while index < count {
            let end = end(from: index) { !$0.isOne(of: "\"\\") }
            text += self[index..<end].string
            if self[end] == UInt8(ascii: "\"") { return (text, end + 1) }
            let escape = from(end).jsonCharacter ?? (character: Unicode.Scalar(self[end + 1]), length: 2)
            text.unicodeScalars.append(escape.character)
            index = end + escape.length
        }
        return nil
    }

    /// The bytes at the start that a number or a literal could be made of.
    var jsonWord: ByteView { upTo(end(from: 0) { $0.isAlphanumeric || $0.isOne(of: "+-.") }) }

    var isJSONLiteral: Bool { equals("true") || equals("false") || equals("null") }

    /// RFC 8259, 6.
    var isJSONNumber: Bool {
        var index = 0
        func skip(_ options: StaticString) -> Bool {
            let isThere = self[index].isOne(of: options)
            if isThere { index += 1 }
            return isThere
        }
        func skipDigits() -> Bool {
            let start = index
            while self[index].isDigit { index += 1 }
            return index > start
        }
        _ = skip("-")
        guard skip("0") || skipDigits(), !skip(".") || skipDigits() else { return false }
        if skip("eE") {
            _ = skip("+-")
            guard skipDigits() else { return false }
        }
        return index == count
    }
}
