import HTTP
import Model

/// The bytes in the request editor, and the caret among them. A character, and CR LF, is stepped over as one.
struct TypedBytes {
    /// Each key labels all the bytes afresh.
    static let limit = 64 << 10

    private(set) var bytes: [UInt8]
    var caret: Int

    /// The caret starts on the empty line, where another header would go.
    init(_ bytes: [UInt8]) {
        self.bytes = bytes
        var scanner = HeadScanner()
        caret = bytes.count
        if let length = bytes.withView({ scanner.length(in: $0) }) {
            caret = length
            caret = previous
        }
    }

    /// The length of the character, line end or lone byte that `bytes` start with.
    static func unitLength(at bytes: ByteView) -> Int {
        if bytes.hasPrefix("\r\n") { return 2 }
        let length = (~bytes[0]).leadingZeroBitCount
        let isCharacter = length > 1 && String(validating: bytes.upTo(length).buffer, as: UTF8.self) != nil
        return isCharacter ? length : min(bytes.count, 1)
    }

    var next: Int { caret + bytes.withView { Self.unitLength(at: $0.from(caret)) } }

    var previous: Int {
        let starts = max(caret - 4, 0)..<caret
        return bytes.withView { view in starts.first { $0 + Self.unitLength(at: view.from($0)) >= caret } } ?? 0
    }

    var lineStart: Int { bytes[..<caret].lastIndex(of: .lineFeed).map { $0 + 1 } ?? 0 }

    /// Before its CR LF or LF.
    var lineEnd: Int {
        guard let lineFeed = bytes[caret...].firstIndex(of: .lineFeed) else { return bytes.count }
        return lineFeed > caret && bytes[lineFeed - 1] == .carriageReturn ? lineFeed - 1 : lineFeed
    }

    var wordStart: Int {
        let line = bytes[lineStart..<caret]
        guard !line.isEmpty else { return previous }
        let wordEnd = line.lastIndex { $0 != .space } ?? line.startIndex
        return line[..<wordEnd].lastIndex(of: .space).map { $0 + 1 } ?? line.startIndex
    }

    /// Returns whether there was room.
    mutating func insert(_ text: String) -> Bool {
        guard bytes.count + text.utf8.count <= Self.limit else { return false }
        bytes.insert(contentsOf: text.utf8, at: caret)
        caret += text.utf8.count
        return true
    }

    /// Deletes between the caret and `offset`.
    mutating func delete(to offset: Int) {
        bytes.removeSubrange(min(caret, offset)..<max(caret, offset))
        caret = min(caret, offset)
    }

    /// Turns the CR LF of the caret's line into LF, or the reverse. Returns whether the line has an end.
    mutating func switchLineEnd() -> Bool {
        let end = lineEnd
        guard end < bytes.count else { return false }
        if bytes[end] == .lineFeed { bytes.insert(.carriageReturn, at: end) } else { bytes.remove(at: end) }
        return true
    }
}
