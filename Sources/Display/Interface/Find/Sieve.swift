import Filter
import Model
import Views

/// Tells from the bytes of a stretch that none of its lines holds a text, which is much quicker than formatting them.
final class Sieve {
    private let pattern: Pattern
    /// A layout adds and drops white space, so a text that may span some is compared without any.
    private let ignoresSpace: Bool
    private let matcher = Matcher()
    private var squeezed = ByteBuffer()

    /// Nil for a text that the bytes say nothing about: white space, or the sign that stands for damaged UTF-8.
    init?(for text: String) {
        let solid = String(decoding: text.utf8.filter { !$0.isWhitespace }, as: UTF8.self)
        guard !solid.isEmpty, !text.unicodeScalars.contains("\u{FFFD}"),
            let pattern = try? Pattern(solid, isLiteral: true)
        else { return nil }
        self.pattern = pattern
        ignoresSpace = text.utf8.contains { $0.isWhitespace || $0.isOne(of: "{}[]:,") }
    }

    func rulesOut(_ stretch: Stretch) -> Bool {
        guard let bytes = stretch.bytes else { return false }
        return matcher.find(pattern, in: ignoresSpace ? withoutSpace(bytes) : bytes) == nil
    }

    private func withoutSpace(_ bytes: ByteView) -> ByteView {
        let spaces: UInt64 = 1 << 0x20 | 1 << 0x0D | 1 << 0x0A | 1 << 0x09
        squeezed.removeAll()
        let room = squeezed.reserve(bytes.count)
        var count = 0
        // Without a branch, which text would mispredict at every word.
        for byte in bytes.buffer {
            room[count] = byte
            count &+= Int(truncatingIfNeeded: ~(spaces &>> UInt64(min(byte, 63))) & 1)
        }
        squeezed.commit(count)
        return squeezed.view
    }
}
