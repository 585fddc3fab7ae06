import Model

/// A pattern, and the text that takes the place of each of its matches.
package struct Replacement: Sendable {
    private enum Piece {
        case text([UInt8])
        case group(Int)
    }

    private let pattern: Pattern
    private var pieces: [Piece] = []

    /// In `text`, `$0` to `$9` or `${0}` to `${9}` name the match and its groups, and `$$` is a dollar sign.
    package init(_ pattern: Pattern, with text: ByteView) throws(Mistake) {
        self.pattern = pattern
        var plain: [UInt8] = []
        var index = 0
        while index < text.count {
            let rest = text.from(index)
            guard let reference = Self.reference(at: rest) else {
                plain.append(rest[0])
                index += rest.hasPrefix("$$") ? 2 : 1
                continue
            }
            guard reference.group <= pattern.groupCount else {
                throw Mistake("the pattern has no group \(reference.group); write $$ for a dollar sign", at: index)
            }
            if !plain.isEmpty { pieces.append(.text(plain)) }
            pieces.append(.group(reference.group))
            plain = []
            index += reference.length
        }
        pieces.append(.text(plain))
    }

    /// Fails if the pattern runs away, or if the result passes `limit` bytes.
    package func applied(to subject: ByteView, using matcher: Matcher, limit: Int) throws(Failure) -> [UInt8] {
        let deadline = monotonicNanoseconds() + Matcher.time(forBytes: subject.count)
        var result: [UInt8] = []
        var copied = 0
        var start = 0
        var hasMatched = false
        while result.count <= limit, let match = matcher.find(pattern, in: subject, from: start) {
            guard monotonicNanoseconds() < deadline else { throw Matcher.runaway(pattern) }
            // As in sed, an empty match does not count right after another match: `.*` matches once.
            let isLeftOver = hasMatched && match.upperBound <= copied
            if !isLeftOver {
                result.append(view: subject.slice(copied, match.lowerBound - copied))
                appendText(for: subject, from: matcher, to: &result, limit: limit)
                copied = match.upperBound
                hasMatched = true
            }
            let hasAdvanced = !match.isEmpty && match.upperBound > start
            start = hasAdvanced ? match.upperBound : Self.nextCharacter(in: subject, after: max(start, copied))
        }
        if let failure = matcher.takeFailure() { throw failure }
        result.append(view: subject.from(copied))
        guard result.count <= limit else { throw Failure("the result is larger than \(limit >> 20) MiB") }
        return result
    }

    private func appendText(for subject: ByteView, from matcher: Matcher, to result: inout [UInt8], limit: Int) {
        for piece in pieces where result.count <= limit {
            switch piece {
            case .text(let text): result += text
            case .group(let number): result.append(view: subject[matcher.group(number) ?? 0..<0])
            }
        }
    }

    private static func reference(at text: ByteView) -> (group: Int, length: Int)? {
        guard text.hasPrefix("$") else { return nil }
        if let group = text.slice(1, 1).decimal { return (group, 2) }
        guard text.hasPrefix("${"), let group = text.slice(2, 1).decimal, text[3].isOne(of: "}") else { return nil }
        return (group, 4)
    }

    private static func nextCharacter(in subject: ByteView, after index: Int) -> Int {
        subject.end(from: index + 1) { $0 & 0xC0 == 0x80 }
    }
}
