import Capture
import Crypto
import Model
import TLS

/// The kinds of file that an output may be, or may find in its place.
package enum FileFormat: Sendable {
    /// Any of the formats of `dump` that pinhole cannot read back.
    case rows
    case pcapng
    case har
    case keyLog
    /// Pcap, or any capture that is compressed.
    case otherCapture
    case pem

    /// Judges by the start of the file. Nil if it is absent, not regular, or of no kind that is worth sparing.
    init?(ofFileAt path: String) {
        guard fileKind(of: path) == S_IFREG, let file = try? File(reading: path) else { return nil }
        let input = BufferedInput(file)
        guard let start = try? input.peek(64 << 10).array else { return nil }
        // Rows come first, since they can quote a key or a certificate from the traffic.
        if start.withView(Self.startsAsRows) { return nil }
        if start.starts(with: [0x0A, 0x0D, 0x0D, 0x0A]) {
            self = .pcapng
        } else if let capture = Self.capture(in: input, start: start) {
            self = capture
        } else if !PEMBlock.all(in: start).isEmpty {
            self = .pem
        } else if Self.holdsSecrets(start) {
            self = .keyLog
        } else {
            return nil
        }
    }

    var isCapture: Bool { [.pcapng, .har, .otherCapture].contains(self) }

    var noun: String {
        switch self {
        case .rows: "rows"
        case .pcapng: "a pcapng capture"
        case .har: "a HAR capture"
        case .keyLog: "a key log"
        case .otherCapture: "a capture in another format"
        case .pem: "a PEM key or certificate"
        }
    }

    private static func capture(in input: BufferedInput, start: [UInt8]) -> FileFormat? {
        guard let plain = try? input.decompressed(name: ""), let source = try? openCapture(plain, name: "") else {
            return nil
        }
        guard plain === input, source.isHAR else { return .otherCapture }
        // Much other JSON has a member named `log`.
        let member = start.withView { $0.find(ByteView("\"entries\"")) ?? $0.find(ByteView("\"creator\"")) }
        return member == nil ? nil : .har
    }

    private static func holdsSecrets(_ text: [UInt8]) -> Bool {
        let log = KeyLog()
        text.withView(log.add)
        return log.connectionCount > 0
    }

    private static func startsAsRows(_ text: ByteView) -> Bool {
        if text.hasPrefix("{\"id\":") || text.hasPrefix("curl -q ") || text.hasPrefix("# row ") { return true }
        if text.hasPrefix("sequenceDiagram\n") { return true }
        let words = text.upTo(40).array.split(whereSeparator: \.isWhitespace)
        guard words.count > 2 else { return false }
        let isTextRow = words[0].allSatisfy(\.isDigit) && words[1].count { $0 == UInt8(ascii: ":") } == 2
        let isWireTitle = text.hasPrefix("# ") && words[1].allSatisfy(\.isDigit) && words[2].starts(with: "http".utf8)
        return isTextRow || isWireTitle
    }
}
