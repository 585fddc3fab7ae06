import HTTP
import Model
import Screen

/// Labels the frames of HTTP/2 (RFC 9113), HTTP/3 (RFC 9114) and WebSocket (RFC 6455), in the order they were sent.
final class FrameLabeller {
    private static let http2Names = [
        "DATA", "HEADERS", "PRIORITY", "RST_STREAM", "SETTINGS", "PUSH_PROMISE", "PING", "GOAWAY", "WINDOW_UPDATE",
        "CONTINUATION",
    ]
    private static let settingNames = [
        1: "HEADER_TABLE_SIZE", 2: "ENABLE_PUSH", 3: "MAX_CONCURRENT_STREAMS", 4: "INITIAL_WINDOW_SIZE",
        5: "MAX_FRAME_SIZE",
        6: "MAX_HEADER_LIST_SIZE", 8: "ENABLE_CONNECT_PROTOCOL", 9: "NO_RFC7540_PRIORITIES",
    ]

    private let exchange: Exchange
    private let sheet: WireSheet
    /// The decoded sections that each side's blocks gave, in order.
    private var sections: Sides<ArraySlice<Fields>>
    /// The HPACK block that the frames at hand carry.
    private var block: HeaderBlock?
    private var namelessFields: Set<Int> = []

    init(_ exchange: Exchange, sheet: WireSheet) {
        self.exchange = exchange
        self.sheet = sheet
        func sections(_ side: Side) -> [Fields] { exchange[side].map { [$0.head.fields, $0.trailers] } ?? [] }
        self.sections = Sides(
            client: sections(.client)[...], server: (exchange.interim.map(\.fields) + sections(.server))[...])
    }

    func add(_ pieces: [WirePiece]) {
        for (index, piece) in pieces.enumerated() {
            piece.bytes.withView { bytes in
                switch piece.kind {
                case .preface:
                    sheet.heading(
                        "Preface", from: .client, detail: "it opens every HTTP/2 connection", term: "connection preface"
                    )
                    sheet.add("magic", bytes, from: .client, term: "connection preface")
                case .namelessFields: namelessFields = Set((bytes.elements() as [UInt32]).map { Int($0) })
                case .http2Frame:
                    openBlock(FrameHeader(bytes), piece, before: pieces[(index + 1)...])
                    addHTTP2(bytes, piece)
                case .http3Frame: addHTTP3(bytes, piece)
                case .padding: add("padding", bytes, piece, Quantity.count(bytes.count, "byte"))
                case .webSocketFrame: addWebSocket(bytes, piece)
                case .gap where exchange[piece.sender]?.head.version.isHTTP1 != true:
                    sheet.remark(
                        "gap", .note("bytes of the \(piece.sender.name) are missing from the capture here"), term: "gap"
                    )
                default: break
                }
            }
        }
    }

    private func add(_ label: String, _ bytes: ByteView, _ piece: WirePiece, _ meaning: String, term: String? = nil) {
        sheet.add(label, bytes, from: piece.sender, term: term, as: Line(meaning))
    }

    /// A block is read whole at its first frame. The decoder keeps its CONTINUATION frames right behind that one.
    private func openBlock(_ header: FrameHeader, _ piece: WirePiece, before later: ArraySlice<WirePiece>) {
        guard header.kind == .headers || header.kind == .pushPromise else { return }
        let isPromise = header.kind == .pushPromise
        var bytes = piece.bytes.withView { header.content(of: $0.from(FrameHeader.size)).from(isPromise ? 4 : 0).array }
        for next in later {
            guard next.kind == .http2Frame, next.bytes.withView({ FrameHeader($0).kind }) == .continuation else {
                break
            }
            bytes += next.bytes.dropFirst(FrameHeader.size)
        }
        let fields = sections[isPromise ? .client : piece.sender].popFirst()
        block = bytes.withView { HeaderBlock($0, fields: fields, nameless: namelessFields, room: sheet.room) }
        namelessFields = []
    }

    private func addHTTP2(_ bytes: ByteView, _ piece: WirePiece) {
        let header = FrameHeader(bytes)
        let name = header.kind.map { Self.http2Names[Int($0.rawValue)] } ?? "Frame type \(bytes[3])"
        let term = header.kind == nil ? "frame" : name
        let isAcknowledgment = header.kind == .settings || header.kind == .ping
        var flags: [String] = []
        if header.endsStream { flags.append(isAcknowledgment ? "ACK" : "END_STREAM") }
        if header.endsHeaders { flags.append("END_HEADERS") }
        if header.isPadded { flags.append("PADDED") }
        if header.hasPriority { flags.append("PRIORITY") }
        let flagNames = flags.isEmpty ? "none" : flags.joined(separator: " ")
        let stream = header.stream == 0 ? "stream 0: the whole connection" : "stream \(header.stream)"
        sheet.heading(name, from: piece.sender, detail: stream, term: term)
        let summary = "length \(header.length), type \(bytes[3]), flags \(flagNames), stream \(header.stream)"
        add("frame header", bytes.upTo(FrameHeader.size), piece, summary, term: "frame")

        var payload = ByteReader(bytes.from(FrameHeader.size))
        func field(_ label: String, _ size: Int, _ meaning: (ByteView) -> String) {
            let bytes = payload.bytes(min(size, payload.rest.count))
            add(label, bytes, piece, meaning(bytes), term: label.hasPrefix("pad") ? "padding" : term)
        }
        let isPaddable = [.data, .headers, .pushPromise].contains(header.kind)
        let padding = isPaddable && header.isPadded ? Int(payload.rest[0]) : 0
        if isPaddable, header.isPadded { field("pad length", 1) { _ in String(padding) } }
        if header.kind == .priority || (header.kind == .headers && header.hasPriority) {
            field("priority", 5) { "depends on stream \($0.u32(0) & 0x7FFF_FFFF), weight \(Int($0[4]) + 1)" }
        }
        switch header.kind {
        case .data:
            addContent(of: piece, count: header.length - padding - (header.isPadded ? 1 : 0))
        case .headers, .pushPromise, .continuation:
            if header.kind == .pushPromise { field("promised", 4) { "stream \($0.u32(0) & 0x7FFF_FFFF)" } }
            let fragment = payload.bytes(max(payload.rest.count - padding, 0))
            block?.add(fragment, from: piece.sender, to: sheet)
            field("padding", padding) { Quantity.count($0.count, "byte") }
        case .settings:
            while !payload.isAtEnd {
                field("setting", 6) { "\(Self.settingNames[$0.u16(0)] ?? "number \($0.u16(0))") = \($0.u32(2))" }
            }
        case .windowUpdate: field("increment", 4) { "the peer may send \($0.u32(0) & 0x7FFF_FFFF) more bytes" }
        case .rstStream: field("error", 4) { FrameHeader.errorName($0.u32(0)) }
        case .goAway:
            field("error", 8) { "\(FrameHeader.errorName($0.u32(4))), after stream \($0.u32(0) & 0x7FFF_FFFF)" }
        default: break
        }
        field("payload", .max) { Quantity.count($0.count, "byte") }
    }

    private func addHTTP3(_ bytes: ByteView, _ piece: WirePiece) {
        var reader = ByteReader(bytes)
        let type = reader.quicInteger()
        let length = reader.quicInteger()
        let name = type == 0 ? "DATA" : "HEADERS"
        let stream = exchange.stream.map { $0 < 0 ? "push \(~$0)" : "QUIC stream \($0)" } ?? ""
        sheet.heading(name, from: piece.sender, detail: stream, term: name)
        add(
            "frame header", bytes.upTo(bytes.count - reader.rest.count), piece,
            "type \(type), length \(length); flags and streams are QUIC's job", term: "frame")
        if type == 0 {
            addContent(of: piece, count: length)
        } else {
            addQPACK(reader.rest, piece)
        }
    }

    private func addContent(of piece: WirePiece, count: Int) {
        guard let message = exchange[piece.sender], count > 0 else { return }
        let content = message.body.slice(piece.bodyOffset..<piece.bodyOffset + min(count, message.body.count))
        sheet.addContent("data", content, from: piece.sender, codings: Content(of: message).codings)
    }

    private func addQPACK(_ block: ByteView, _ piece: WirePiece) {
        guard let fields = sections[piece.sender].popFirst() else {
            return add("header block", block, piece, "\(Quantity.count(block.count, "byte")) of QPACK", term: "QPACK")
        }
        add("header block", block, piece, fields.compression(to: block.count, by: "QPACK"), term: "QPACK")
        for entry in fields.entries {
            let name = fields.text(entry.name)
            sheet.remark(name.hasPrefix(":") ? "  pseudo" : "  header", Line(field: entry, of: fields), term: name)
        }
    }

    private func addWebSocket(_ bytes: ByteView, _ piece: WirePiece) {
        guard let frame = WebSocketFrame(bytes) else { return }
        let term = "WebSocket frame"
        let kind = frame.kind.map { "\($0)" } ?? "continuation"
        sheet.heading("WebSocket frame", from: piece.sender, detail: kind, term: term)
        var bits = [frame.isFinal ? "FIN" : "more fragments follow"]
        if frame.isCompressed { bits.append("RSV1 (compressed)") }
        add("flags", bytes.upTo(1), piece, "\(bits.joined(separator: ", ")), opcode \(frame.opcode)", term: term)
        let lengthEnd = frame.headerSize - (frame.mask == nil ? 0 : 4)
        add(
            "length", bytes.slice(1, lengthEnd - 1), piece,
            "\(frame.length), \(frame.mask == nil ? "not masked" : "masked")", term: term)
        let key = bytes.slice(lengthEnd, frame.headerSize - lengthEnd)
        add("mask", key, piece, key.hex(separator: " "), term: "masking key")
        let sent = bytes.from(frame.headerSize)
        let plain = sent.enumerated().map { $1 ^ key[$0 % 4] }
        let rest = sent.count < frame.length ? "  the first \(sent.count) of \(frame.length) bytes" : ""
        let text =
            frame.kind == .text && !frame.isCompressed
            ? String(decoding: plain, as: UTF8.self) : plain.prefix(16).hex(separator: " ")
        let shown = frame.mask == nil ? text : sent.upTo(16).hex(separator: " ")
        sheet.add("payload", sent, from: piece.sender, term: term, as: Line(shown).adding(rest, .dim))
        if frame.mask != nil, !sent.isEmpty { sheet.remark("  unmasked", Line(text, .string), term: "masking key") }
    }
}
