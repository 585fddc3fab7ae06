// The secrets of bodies and messages, each read as its viewer reads it. What cannot be searched is withheld.

import Formats
import HTTP
import Model

extension Limits {
    /// Content that is masked, and so held in memory.
    package static var maskedBody: Int { 16 << 20 }
}

/// Why content cannot be searched.
struct Unsearchable: Error {
    static let tooLarge = Unsearchable(reason: "larger than \(Limits.maskedBody >> 20) MiB")
    static let coded = Unsearchable(reason: "in a coding that cannot be removed")
    static let binary = Unsearchable(reason: "in a binary format that cannot be searched")
    static let table = Unsearchable(reason: "a table with a column of secrets")
    static let misfit = Unsearchable(reason: "not readable with its schema")
    static let tooDeep = Unsearchable(reason: "nested too deeply")

    var reason: String

    var notice: [UInt8] { Finding.mask + Array(": the body is \(reason)".utf8) }
}

/// Content that had to change.
private struct MaskedContent {
    var bytes: [UInt8]
    /// Merged. Nil if no place in the original has a counterpart here.
    var findings: [Finding]?

    func moving(_ offsets: [Int]) -> [Int] {
        findings?.moving(offsets).map { min($0, bytes.count) } ?? offsets.map { _ in bytes.count }
    }

    func moving(_ holes: [Hole]) -> [Hole] {
        var moved: [Hole] = []
        for (hole, offset) in zip(holes, moving(holes.map(\.offset))) {
            moved.note(Hole(offset: offset, count: hole.count))
        }
        return moved
    }
}

extension SecretSearch {
    /// Content that changes loses its codings.
    func maskingContent(of message: Message, holding type: ProtoType?) -> Message {
        guard !message.body.isEmpty else { return message }
        let content = Content(of: message)
        let reader = content.reader()
        var masked: MaskedContent? = MaskedContent(bytes: Unsearchable.coded.notice)
        if content.codings.isEmpty {
            masked = self.masked(Body(LazyBytes(message.body), fields: message.contentFields, holding: type))
        } else if reader.removedCodings == content.codings.count {
            masked = self.masked(Body(LazyBytes(produce: reader.next), fields: message.contentFields, holding: type))
            masked?.findings = nil
        }
        guard let masked else { return message }
        var copy = message
        copy.body = Blob(masked.bytes)
        copy.isDecoded = true
        copy.holes = masked.moving(message.holes)
        let sizes = masked.findings == nil ? [] : masked.moving(message.arrivals.map(\.size))
        copy.arrivals = ChunkedArray(zip(sizes, message.arrivals).map { Arrival(size: $0, time: $1.time) })
        return copy
    }

    func masked(_ message: StreamMessage, payload: Blob) -> (message: StreamMessage, payload: Blob) {
        // The reason for closing follows a code.
        let start = message.kind == .close ? 2 : 0
        guard payload.count > start else { return (message, payload) }
        let isText = message.kind == .text || message.kind == .close
        let fields = Fields(isText ? [("content-type", "text/plain")] : [])
        guard let masked = masked(Body(LazyBytes(payload.slice(start..<payload.count)), fields: fields)) else {
            return (message, payload)
        }
        var copy = message
        copy.size = start + masked.bytes.count
        copy.holes = masked.moving(message.holes)
        return (copy, Blob(payload.bytes(in: 0..<start) + masked.bytes))
    }

    /// Nil if it may be shown as it is.
    private func masked(_ body: Body) -> MaskedContent? {
        guard !body.isMedia else { return nil }
        let content = body.content.slice(0..<Limits.maskedBody + 1)
        guard content.count <= Limits.maskedBody else { return MaskedContent(bytes: Unsearchable.tooLarge.notice) }
        guard body.content.failure == nil else { return MaskedContent(bytes: Unsearchable.coded.notice) }
        allow(for: content.count)
        return content.bytes().withView { bytes in
            let findings = findings(in: body, bytes).merged()
            return findings.isEmpty ? nil : MaskedContent(bytes: findings.applied(to: bytes), findings: findings)
        }
    }

    /// `bytes` are the content of `body`.
    func findings(in body: Body, _ bytes: ByteView) -> [Finding] {
        do {
            return try search(body, bytes)
        } catch {
            return [Finding(range: 0..<bytes.count, replacement: error.notice)]
        }
    }

    private func search(_ body: Body, _ bytes: ByteView) throws(Unsearchable) -> [Finding] {
        guard body.depth < Limits.layerNesting else { throw .tooDeep }
        if let parts = PartReader(body.content, fields: body.fields) { return self.parts(parts, of: body, bytes) }
        if body.callFraming == .webText {
            return [Finding(range: 0..<bytes.count, replacement: try textForm(of: body))]
        }
        if body.callFraming != nil { return try frames(of: body, bytes) }
        if body.isMedia { return [] }
        if body.isBinaryPropertyList { return try propertyList(bytes) }
        if body.isMessagePack, !body.looksLikeJSON { return messagePack(body.content, bytes) }
        if body.isProtobuf, !body.looksLikeJSON {
            guard let type = body.protoType else { return protobuf(body.content, bytes) }
            return try protobuf(bytes, of: type)
        }
        guard !body.mediaType.hasPrefix("application/grpc-web-text") else { throw .coded }
        guard body.text !== body.content else { return try characters(of: body, bytes) }

        let transcoded = body.text.slice(0..<Int.max).bytes()
        let masked = try transcoded.withView { (text) throws(Unsearchable) in
            try characters(of: body, text).applied(to: text)
        }
        // The charset may be misnamed, and then the bytes as sent are the ones that can be read.
        guard masked != transcoded else { return text(bytes) + knownValues(in: bytes) }
        let encoded = body.encode(masked).withView { (text($0) + knownValues(in: $0)).applied(to: $0) }
        return [Finding(range: 0..<bytes.count, replacement: encoded)]
    }

    private func characters(of body: Body, _ characters: ByteView) throws(Unsearchable) -> [Finding] {
        guard body.isText, !body.startsAsBinary else { return try unknownBinary(body, characters) }
        guard !body.isTable || !hasSecretColumn(characters) else { throw .table }
        if body.isEventStream { return events(of: body, characters) + knownValues(in: characters) }
        return (body.isForm ? form(characters) : text(characters)) + knownValues(in: characters)
    }

    private func hasSecretColumn(_ table: ByteView) -> Bool {
        let rows = table.from(table.end(from: 0, while: \.isWhitespace))
        let heading = rows.upTo(rows.find(.lineFeed) ?? rows.find(.carriageReturn) ?? 0).array
        return heading.split { $0.isOne(of: ",;\t") }.contains { Array($0).withView(namesSecret) }
    }

    /// The data of an event is one text, though it is sent in lines.
    private func events(of body: Body, _ stream: ByteView) -> [Finding] {
        var findings: [Finding] = []
        var searched = 0
        for event in IteratorSequence(EventReader(body.text)) {
            let inData = event.data?.withView { text($0) }.merged() ?? []
            var offset = 0
            for line in event.dataLines {
                findings += text(stream[searched..<line.lowerBound]).shifted(by: searched)
                findings += inData.within(offset..<offset + line.count).shifted(by: line.lowerBound)
                offset += line.count + 1
                searched = line.upperBound
            }
        }
        return findings + text(stream.from(searched)).shifted(by: searched)
    }

    private func parts(_ parts: PartReader, of body: Body, _ bytes: ByteView) -> [Finding] {
        var findings: [Finding] = []
        var searched = 0
        // Delimiters and header sections.
        func searchFrame(upTo end: Int) {
            let frame = bytes[searched..<end]
            findings += (text(frame) + knownValues(in: frame)).shifted(by: searched)
        }
        for part in IteratorSequence(parts) {
            searchFrame(upTo: part.range.lowerBound)
            findings += content(of: part, bytes[part.range], depth: body.depth + 1).shifted(by: part.range.lowerBound)
            searched = part.range.upperBound
        }
        searchFrame(upTo: bytes.count)
        return findings
    }

    private func content(of part: Part, _ bytes: ByteView, depth: Int) -> [Finding] {
        if part.name?.withView({ isSecret($0, isParameter: true) }) == true {
            return [hide(0..<bytes.count, in: bytes)]
        }
        let codings = part.fields.list("content-transfer-encoding") + part.fields.list("content-encoding")
        guard codings.allSatisfy(["7bit", "8bit", "binary", "identity"].contains) else {
            return [Finding(range: 0..<bytes.count, replacement: Unsearchable.coded.notice)]
        }
        let body = Body(LazyBytes(part.content), fields: part.fields)
        body.depth = depth
        return findings(in: body, bytes)
    }

    /// gRPC-Web in Base64 is always written anew, so whatever follows the digits is dropped unread.
    private func textForm(of body: Body) throws(Unsearchable) -> [UInt8] {
        let framed = GRPCFrames(body).content.slice(0..<Limits.maskedBody).bytes()
        let masked = try framed.withView { (bytes) throws(Unsearchable) in
            try frames(of: body, bytes).applied(to: bytes)
        }
        return Array(Data(masked).base64EncodedString().utf8)
    }

    /// A message that changes is framed anew, without its compression.
    private func frames(of body: Body, _ bytes: ByteView) throws(Unsearchable) -> [Finding] {
        var findings: [Finding] = []
        var room = Limits.maskedBody
        for frame in IteratorSequence(GRPCFrames(body)) where !frame.payload.isEmpty || frame.isCompressed {
            room -= frame.payload.count
            guard room >= 0 else { throw .tooLarge }
            guard !frame.isCompressed || frame.coding != nil else { throw .coded }
            let message = Body(LazyBytes(frame.payload), fields: Fields([("content-type", frame.mediaType)]))
            if frame.isComplete { message.protoType = body.protoType }
            allow(for: frame.payload.count)
            let payload = frame.payload.bytes()
            let masked = payload.withView { self.findings(in: message, $0).applied(to: $0) }
            guard masked != payload || frame.isCompressed else { continue }
            let size = frame.isComplete ? masked.count : max(frame.range.count, masked.count + 1)
            let prefix = GRPCFrames.prefix(flags: frame.flags & ~1, size: size)
            let sent = frame.range.lowerBound - GRPCFrames.prefixSize..<min(frame.range.upperBound, bytes.count)
            findings.append(Finding(range: sent, replacement: prefix + masked))
        }
        return findings
    }
}

extension Body {
    /// Pictures, sound and fonts hold no named values. An error sent under such a type is text.
    fileprivate var isMedia: Bool {
        let isNamed = ["image/", "audio/", "video/", "font/"].contains(where: mediaType.hasPrefix)
        return (isNamed || imageFormat != nil) && !mediaType.hasSuffix("xml") && !isText
    }

    fileprivate var isTable: Bool { mediaType == "text/csv" || mediaType == "text/tab-separated-values" }

    /// Servers answer with JSON, under the binary type that was asked for, when a request fails.
    fileprivate var looksLikeJSON: Bool { content.view(at: 0, count: 2).equals("{\"") && isText }

    /// Long strings can make a binary format pass for text.
    fileprivate var startsAsBinary: Bool {
        let start = text.view(at: 0, count: 4096)
        let startsWithCharacter = start[0] >= 0xC2 && start[1] & 0xC0 == 0x80
        let startsOddly = start[0] < 9 || (start[0] >= 0x80 && !startsWithCharacter)
        return start.find(0) != nil || (startsOddly && !mediaType.hasPrefix("text/"))
    }
}
