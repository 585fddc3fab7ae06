import Model

// Counting the lines of a large body token by token takes seconds. This passes a whole line of the indented form at a
// step, and leaves whatever is long, cut off or faulty to `next`.

extension JSONReader {
    private static var longestLine: Int { 2048 }

    /// Passes up to `count` lines, each a member, a bracket, or a key with its opening bracket. `ahead` starts at
    /// `offset`. Returns how many it passed, which it has added to `line`; `tokenStart` is not kept up.
    package mutating func skim(_ ahead: ByteView, lines count: Int) -> Int {
        let start = offset
        var passed = 0
        while passed < count, skimLine(ahead.slice(offset - start, Self.longestLine)) {
            passed += 1
            line += 1
        }
        return passed
    }

    /// Changes nothing unless it passes the line.
    @inline(__always) private mutating func skimLine(_ text: ByteView) -> Bool {
        let start = text.spaceEnd(from: 0)
        switch state {
        case .value:
            return skimValue(text, from: start, key: nil)
        case .key:
            guard let keyEnd = text.stringEnd(from: start) else { return false }
            let colon = text.spaceEnd(from: keyEnd)
            guard text[colon] == UInt8(ascii: ":") else { return false }
            return skimValue(text, from: text.spaceEnd(from: colon + 1), key: offset + start..<offset + keyEnd)
        case .afterValue:
            guard text[start] == stack[stack.count - 1].closer else { return false }
            guard skimEnding(text, from: start + 1, depth: stack.count - 1) else { return false }
            stack.removeLast()
            return true
        default:
            return false
        }
    }

    @inline(__always) private mutating func skimValue(_ text: ByteView, from start: Int, key: Range<Int>?) -> Bool {
        let depth = stack.count
        if text[start].isOne(of: "{[") {
            let container = Container(isObject: text[start] == UInt8(ascii: "{"), line: line)
            let next = text.spaceEnd(from: start + 1)
            guard depth < Limits.documentNesting, next < text.count else { return false }
            if text[next] == container.closer {
                guard skimEnding(text, from: next + 1, depth: depth) else { return false }
            } else {
                stack.append(container)
                offset += next
                state = container.isObject ? .key : .value
            }
        } else {
            guard let end = text.stringEnd(from: start) ?? text.wordEnd(from: start) else { return false }
            guard skimEnding(text, from: end, depth: depth) else { return false }
        }
        if depth == 0 { valuesBegun += 1 } else { stack[depth - 1].count += 1 }
        if let key { stack[depth - 1].key = key }
        return true
    }

    /// Ends a line after a value that lies in `depth` containers. A comma belongs to it, and a bracket to the next.
    @inline(__always) private mutating func skimEnding(_ text: ByteView, from valueEnd: Int, depth: Int) -> Bool {
        guard depth > 0 else {
            offset += valueEnd
            state = .value
            return true
        }
        let next = text.spaceEnd(from: valueEnd)
        if text[next] == UInt8(ascii: ",") {
            offset += next + 1
            state = stack[depth - 1].isObject ? .key : .value
            return true
        }
        guard text[next] == stack[depth - 1].closer else { return false }
        offset += next
        state = .afterValue
        return true
    }
}

extension ByteView {
    @inline(__always) fileprivate func spaceEnd(from start: Int) -> Int {
        self[start] > .space ? start : end(from: start) { $0.isWhitespace }
    }

    /// Nil unless a valid number or literal starts there, and something follows it.
    @inline(__always) fileprivate func wordEnd(from start: Int) -> Int? {
        let word = from(start).jsonWord
        guard start + word.count < count, word.isJSONNumber || word.isJSONLiteral else { return nil }
        return start + word.count
    }

    /// Nil unless a valid string starts there, and ends before the last eight bytes.
    @inline(__always) fileprivate func stringEnd(from start: Int) -> Int? {
        guard self[start] == UInt8(ascii: "\"") else { return nil }
        var index = start + 1
        while true {
            let plain = Self.plainCount(UInt64(littleEndian: load(index)))
            index += plain
            if plain == 8 { continue }
            if self[index] == UInt8(ascii: "\"") { return index + 1 }
            guard self[index] == UInt8(ascii: "\\"), let escape = from(index).jsonEscape else { return nil }
            index += escape.count
        }
    }

    /// How many of eight bytes come before the first control, quote or backslash. Each subtraction sets the top bit
    /// of one such kind, and its borrow disturbs only later bytes.
    @inline(__always) private static func plainCount(_ bytes: UInt64) -> Int {
        let each: UInt64 = 0x0101_0101_0101_0101
        let controls = bytes &- each &* 0x20
        let quotes = (bytes ^ (each &* 0x22)) &- each
        let backslashes = (bytes ^ (each &* 0x5C)) &- each
        return ((controls | quotes | backslashes) & ~bytes & (each &* 0x80)).trailingZeroBitCount / 8
    }
}
