import Model
import Screen

/// Any bytes, sixteen to a line of 78 columns: offset, hex and ASCII.
final class HexViewer: Viewer, Document {
    private let content: LazyBytes
    /// The offset shown for the first byte.
    private let origin: Int

    init(_ content: LazyBytes, origin: Int = 0) { (self.content, self.origin) = (content, origin) }

    static func fit(_ body: Body) -> Fit? { .anyBytes }
    static func render(_ body: Body) -> any Document { HexViewer(body.content) }

    func line(at index: Int) -> Line? {
        guard (0..<Int.max / 32).contains(index) else { return nil }
        // Asking from a round offset keeps scrolling upwards within one window.
        let bytes = content.view(at: index / 256 * 4096, count: 4096).slice(index % 256 * 16, 16)
        guard !bytes.isEmpty else { return nil }
        let digits = bytes.upTo(8).hex(separator: " ") + "  " + bytes.from(8).hex(separator: " ")
        let letters = bytes.map { (0x20..<0x7F).contains($0) ? $0 : UInt8(ascii: ".") }
        return Line((origin + index * 16).padded(to: 8, radix: 16) + "  ", .dim)
            .adding(digits + String(repeating: " ", count: 50 - digits.utf8.count))
            .adding("|", .dim).adding(String(decoding: letters, as: UTF8.self), .string).adding("|", .dim)
            .hanging(10)
    }

    func lineCount() -> Int { (content.count() + 15) / 16 }
}
