import Model

/// What its writer meant by each word of a request line that may be wrong or half typed. A part that is missing is empty.
package struct RequestLineWords {
    package let method: Range<Int>
    /// All between the two others, so it may hold spaces.
    package let target: Range<Int>
    package let version: Range<Int>

    /// Reads the first line of `bytes`.
    package init(_ bytes: ByteView) {
        let line = bytes.firstLine
        let words = line.trimming(0..<line.count)
        let end = words.upperBound
        method = words.lowerBound..<line.upTo(end).end(from: words.lowerBound) { !$0.isWhitespace }
        var lastWord = end
        while lastWord > method.upperBound, !line[lastWord - 1].isWhitespace { lastWord -= 1 }
        let before = line.trimming(method.upperBound..<lastWord)
        // A second word that starts as a version does may also be a URL.
        let isVersion = line[lastWord..<end].upTo(5).matches("http/") || (!before.isEmpty && line[lastWord].isLetter)
        version = isVersion ? lastWord..<end : end..<end
        target = isVersion ? before : line.trimming(method.upperBound..<end)
    }

    /// Whether a line among other text is a try at a request line.
    static func isMeant(by line: ByteView) -> Bool {
        let words = RequestLineWords(line)
        return line[words.method].allSatisfy(\.isToken) && line[words.version].upTo(5).matches("http/")
    }
}
