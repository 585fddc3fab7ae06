import HTTP
import Model

/// Content without its codings, and the header fields of the message or part that holds it. It decides which format
/// that is, so that viewers and masking cannot disagree.
package final class Body {
    package let content: LazyBytes
    package let fields: Fields
    /// Lower-cased and without parameters; empty if there is none.
    package let mediaType: String
    /// The content as UTF-8, by its byte order mark, else its `charset` parameter.
    package let text: LazyBytes
    /// Nanoseconds from the start of the exchange until the first so many bytes had come, where that is known.
    package var arrival: (_ size: Int) -> Int? = { _ in nil }
    /// How many multipart bodies are around it.
    package var depth = 0
    /// The type of its protobuf messages, where a schema has the method that was called.
    package var protoType: ProtoType?
    /// A charset that was named but could not be used.
    package private(set) var unknownCharset: String?
    /// What `text` was made from, unless that is the content itself.
    private var encoding: (mark: [UInt8], charset: String)?

    private static let byteOrderMarks: [(mark: [UInt8], charset: String)] = [
        ([0xEF, 0xBB, 0xBF], "utf-8"), ([0xFF, 0xFE], "utf-16le"), ([0xFE, 0xFF], "utf-16be"),
    ]

    package init(_ content: LazyBytes, fields: Fields, holding protoType: ProtoType? = nil) {
        self.protoType = protoType
        self.content = content
        self.fields = fields
        mediaType = (fields["content-type"] ?? "").withView { value in
            var items = HeaderParameters(value)
            return items.next().map { value[$0.name].fieldText.lowercased() } ?? ""
        }
        let named = fields.parameter("charset", of: "content-type")?.lowercased().filter { $0 != "'" } ?? ""
        let marked = Self.byteOrderMarks.first { content.view(at: 0, count: 3).starts(with: $0.mark) }
        guard marked != nil || (named != "utf-8" && !named.isEmpty) else {
            text = content
            return
        }
        let encoding = marked ?? (mark: [], charset: named)
        let transcoder = Transcoder(content, from: encoding.mark.count, charset: encoding.charset)
        text = transcoder.map { LazyBytes(produce: $0.next) } ?? content
        if transcoder == nil { unknownCharset = named } else { self.encoding = encoding }
    }

    /// The codings are removed only as far as the content is read.
    package convenience init(contentOf message: Message, holding type: ProtoType? = nil) {
        let content = Content(of: message)
        let bytes = content.codings.isEmpty ? LazyBytes(message.body) : LazyBytes(produce: content.reader().next)
        self.init(bytes, fields: message.contentFields, holding: type)
    }

    /// The way back from `text` to `content`, for a changed text.
    package func encode(_ text: [UInt8]) -> [UInt8] {
        guard let encoding, let transcoder = Transcoder(LazyBytes(Blob(text)), from: "utf-8", to: encoding.charset)
        else { return text }
        var bytes = encoding.mark
        while let piece = transcoder.next() { bytes.append(view: piece) }
        return bytes
    }

    /// Whether more content would leave all that was decided about it as it is. A conversion of charsets cannot go on
    /// once it has met the end.
    package var canGrow: Bool { text === content && content.knownCount >= Self.sampleSize + 4 }

    private static let sampleSize = 4096

    /// Whether its start reads as text. A type that promises text is allowed some damage.
    package private(set) lazy var isText: Bool = {
        let start = text.view(at: 0, count: Self.sampleSize + 4).wholeCharacters(upTo: Self.sampleSize)
        if start.end(from: 0, while: { (0x20..<0x7F).contains($0) || $0.isWhitespace }) == start.count { return true }
        let sample = start.string.unicodeScalars
        let odd = sample.count {
            $0 == "\u{FFFD}"
                || ($0.properties.generalCategory == .control && !"\t\n\r\u{C}\u{1B}".unicodeScalars.contains($0))
        }
        let isPromised =
            mediaType.hasPrefix("text/") || text !== content
            || ["json", "xml", "javascript", "urlencoded"].contains(where: mediaType.hasSuffix)
        return odd <= (isPromised ? 2 + sample.count / 6 : sample.count / 100)
    }()
}

package enum ImageFormat: String {
    case png = "PNG"
    case jpeg = "JPEG"
    case gif = "GIF"
    case webP = "WebP"
}

extension Body {
    package var isMultipart: Bool { mediaType.hasPrefix("multipart/") }
    package var isEventStream: Bool { mediaType == "text/event-stream" }
    package var isMessagePack: Bool { ["msgpack", "messagepack"].contains(where: mediaType.hasSuffix) }
    package var isProtobuf: Bool { ["protobuf", "protobuffer", "proto"].contains(where: mediaType.hasSuffix) }
    package var isBinaryPropertyList: Bool { content.view(at: 0, count: 8).equals("bplist00") }

    package var isXMLPropertyList: Bool {
        let start = text.view(at: 0, count: 512).trimmed
        return start.hasPrefix("<") && start.find(ByteView("<plist")) != nil
    }

    /// Nil unless `GRPCFrames` can read it.
    package var callFraming: CallFraming? {
        guard let framing = mediaType.withView(CallFraming.init(mediaType:)) else { return nil }
        let first = content.view(at: 0, count: 1)[0]
        switch framing {
        case .grpc, .web: return first & 0x7E == 0 ? framing : nil
        case .connect: return first & 0xFC == 0 ? framing : nil
        // The first digit holds the upper six bits of the flags.
        case .webText: return first.isOne(of: "Ag") ? framing : nil
        }
    }

    package var isForm: Bool {
        guard mediaType == "application/x-www-form-urlencoded", isText else { return false }
        // `curl -d` gives this type to anything.
        return !text.view(at: 0, count: 256).trimmed[0].isOne(of: "{[<")
    }

    /// By its signature.
    package var imageFormat: ImageFormat? {
        let start = content.view(at: 0, count: 12)
        switch start.u32(0) {
        case 0x8950_4E47: return .png
        case 0xFFD8_FF00...0xFFD8_FFFF: return .jpeg
        case _ where start.hasPrefix("GIF87a") || start.hasPrefix("GIF89a"): return .gif
        case _ where start.hasPrefix("RIFF") && start.from(8).equals("WEBP"): return .webP
        default: return nil
        }
    }
}
