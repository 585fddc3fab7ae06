import Model

/// Recognises request and status lines (RFC 9112, 3 and 4), also among other bytes.
package enum StartLine {
    package enum Match {
        case yes, no
        /// More bytes will tell.
        case maybe
    }

    private static let commonMethods: [StaticString] = [
        "GET", "POST", "PUT", "HEAD", "DELETE", "OPTIONS", "PROPPATCH", "PATCH", "CONNECT",
    ]

    /// Whether `bytes` start with the line that `side` would send. HTTP/0.9 counts only if `allowsSimple`.
    package static func match(_ bytes: ByteView, from side: Side, allowsSimple: Bool = false) -> Match {
        guard side == .client else { return matchStatus(bytes) }
        let methodEnd = bytes.upTo(64).firstIndex { !$0.isToken } ?? min(bytes.count, 64)
        guard methodEnd < bytes.count else { return .maybe }
        guard methodEnd > 0, bytes[0].isLetter, bytes[methodEnd] == .space else { return .no }
        guard let end = bytes.find(.lineFeed) else { return bytes.count < Limits.headerSection ? .maybe : .yes }
        let line = bytes.upTo(end).trimmed
        if version(line.from(line.count - 8)) != nil, line[line.count - 9].isWhitespace { return .yes }
        let isSimple = allowsSimple && line.hasPrefix("GET /") && line.find(.space, from: 4) == nil
        return isSimple ? .yes : .no
    }

    /// Where the first whole start line of `side` begins.
    package static func find(in bytes: ByteView, from side: Side) -> Int? {
        var offset = 0
        while let found = bytes.find(ByteView("HTTP/1."), from: offset) {
            offset = found + 1
            guard let start = side == .server ? found : requestStart(in: bytes, version: found) else { continue }
            // The reader asks `match` next. If that disagreed, it would search from the same place for ever.
            if match(bytes.from(start), from: side) == .yes { return start }
        }
        return nil
    }

    /// Whether bytes in the place of a request look like the rest of a body, more than like an attempt at a request.
    package static func seemsLikeContent(_ bytes: ByteView) -> Bool {
        let word = bytes.upTo(bytes.upTo(64).end(from: 0, while: \.isToken))
        guard standardMethod(spelled: word) == nil else { return false }
        let isCapitals = word[0].isLetter && word.allSatisfy { $0.asciiLowercased != $0 || $0.isOne(of: "-_") }
        guard isCapitals, commonMethod(ending: word) == nil else { return true }
        return !bytes.from(word.count).hasPrefix(" /") && match(bytes, from: .client) == .no
    }

    /// The common method that `word` is, in any letter case.
    static func standardMethod(spelled word: ByteView) -> StaticString? {
        commonMethods.first { ByteView($0).elementsEqual(word) { $0.asciiLowercased == $1.asciiLowercased } }
    }

    /// Later minor versions are read as 1.1 (RFC 9110, 2.5).
    @inline(__always) static func version(_ text: ByteView) -> HTTPVersion? {
        guard text.count == 8, text.upTo(5).matches("http/"), text[6] == UInt8(ascii: "."), text[7].isDigit else {
            return nil
        }
        if text.from(5).equals("0.9") { return .http09 }
        guard text[5] == UInt8(ascii: "1") else { return nil }
        return text[7] == UInt8(ascii: "0") ? .http10 : .http11
    }

    private static func matchStatus(_ bytes: ByteView) -> Match {
        let shape = ByteView("http/1.0 000")
        for index in 0..<min(bytes.count, shape.count) {
            let fits =
                shape[index] == UInt8(ascii: "0") ? bytes[index].isDigit : bytes[index].asciiLowercased == shape[index]
            guard fits else { return .no }
        }
        guard bytes.count > shape.count else { return .maybe }
        return bytes[shape.count].isWhitespace ? .yes : .no
    }

    /// Walks back from the version, over the target, to the method.
    private static func requestStart(in bytes: ByteView, version: Int) -> Int? {
        let after = bytes.from(version + 8)
        guard bytes[version - 1] == .space, after.hasPrefix("\n") || after.hasPrefix("\r\n") else { return nil }
        var methodEnd = version - 2
        while bytes[methodEnd] > .space { methodEnd -= 1 }
        guard bytes[methodEnd] == .space else { return nil }
        var start = methodEnd
        while methodEnd - start < 32, bytes[start - 1] &- 65 < 26 { start -= 1 }
        // A body need not end in a line feed, so its last letters can run into the method.
        let word = bytes.slice(start, methodEnd - start)
        if let method = commonMethod(ending: word) { return methodEnd - method.utf8CodeUnitCount }
        if word.count >= 3, bytes[start - 1] == .lineFeed { return start }
        // With spaces in its target, only a whole line that begins as most requests do is taken for one.
        let lineStart = (bytes.upTo(version).lastIndex(of: .lineFeed) ?? -1) + 1
        let line = bytes.from(lineStart)
        let isCommon = commonMethods.contains { line.hasPrefix($0) && line.from($0.utf8CodeUnitCount).hasPrefix(" /") }
        return isCommon && lineStart > 0 ? lineStart : nil
    }

    private static func commonMethod(ending word: ByteView) -> StaticString? {
        commonMethods.first { word.from(word.count - $0.utf8CodeUnitCount).equals($0) }
    }
}

extension UInt8 {
    /// RFC 9110, 5.6.2.
    package var isToken: Bool { isLetter || isDigit || ByteView("-!#$%&'*+.^_`|~").find(self) != nil }
}
