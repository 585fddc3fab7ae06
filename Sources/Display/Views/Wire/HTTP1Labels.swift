// The parts of an HTTP/1 message (RFC 9112), and the rule that ends its body.

import HTTP
import Model
import Screen

extension WireSheet {
    func addHTTP1(_ exchange: Exchange, on connection: Connection?, _ pieces: [WirePiece]) {
        for side in Side.allCases where exchange[side]?.head.version.isHTTP1 != false {
            let sent = pieces.filter { $0.sender == side }
            for piece in sent where piece.kind == .stray {
                heading("Not a \(side.message)", from: side, detail: "", term: Self.startLine(of: side))
                addContent("stray bytes", Blob(piece.bytes), from: side, codings: [])
            }
            for head in side == .server ? exchange.interim : [] where head.version.isHTTP1 {
                heading("Interim response", from: side, detail: "", term: String(head.status))
                add(head, from: side)
            }
            if let message = exchange[side] { add(message, from: side, of: exchange, sent) }
            for mistake in MistakeFinder(side, of: exchange, on: connection).mistakes {
                remark(
                    "note", Line(mistake.text, .warning).adding(" (\(mistake.reference))", .dim), term: mistake.subject)
            }
        }
    }

    private static func startLine(of side: Side) -> String { side == .client ? "request line" : "status line" }

    private func add(_ message: Message, from side: Side, of exchange: Exchange, _ pieces: [WirePiece]) {
        let head = message.head
        heading(side.message.withCapital, from: side, detail: head.version.name, term: Self.startLine(of: side))
        add(head, from: side)
        remark(
            "body ends", Line(bodyRule(of: head, from: side, request: exchange.request?.head), .keyword), term: "body")
        addBody(of: message, from: side, pieces)
        guard !message.isComplete else { return }
        let length = head.fields["transfer-encoding"] == nil ? head.fields["content-length"].flatMap { UInt($0) } : nil
        let progress = length.map { ": \(message.wireSize) of the body's \($0) bytes have come" } ?? ""
        remark("", .note(exchange.isOpen ? "in progress" + progress : "the message is not complete"), term: nil)
    }

    func add(_ head: Head, from side: Side) {
        head.fields.bytes.withView { bytes in
            var scanner = HeadScanner()
            let section = bytes.upTo(scanner.length(in: bytes) ?? bytes.count)
            let start = section.firstLine
            if side == .client {
                addRequestLine(start, of: head)
            } else {
                addStatusLine(start, of: head)
            }
            addFieldLines(section.from(start.count), label: "header", from: side)
        }
    }

    /// Each part takes the space that follows it.
    private func addRequestLine(_ line: ByteView, of head: Head) {
        let target = Int(head.target.offset)
        let version = head.version == .http09 ? line.count : line.trimmed.count - "HTTP/1.1".count
        add("method", line.upTo(target), from: .client, term: head.methodText)
        add("target", line.slice(target, version - target), from: .client, term: "request target")
        add("version", line.slice(version, line.count - version), from: .client, term: "HTTP version")
    }

    private func addStatusLine(_ line: ByteView, of head: Head) {
        let status = "HTTP/1.1 ".count
        let reason = head.reason.isEmpty ? line.count : Int(head.reason.offset)
        add("version", line.upTo(status), from: .server, term: "HTTP version")
        add("status", line.slice(status, reason - status), from: .server, term: String(head.status))
        add("reason", line.from(reason), from: .server, term: "reason phrase")
    }

    func addFieldLines(_ section: ByteView, label: String, from side: Side) {
        var rest = section
        while !rest.isEmpty {
            let line = rest.firstLine
            rest = rest.from(line.count)
            if line.trimmed.isEmpty {
                add("empty line", line, from: side)
            } else if let colon = line.find(UInt8(ascii: ":")), !line[0].isWhitespace {
                var text = Line(line.upTo(colon).fieldText, .key)
                text.runs += Line(spelling: line.from(colon)).runs
                add(label, line, from: side, term: line.upTo(colon).fieldText, as: text)
            } else {
                add(line[0].isWhitespace ? "folded" : "not a header", line, from: side, term: "header field")
            }
        }
    }

    private func addBody(of message: Message, from side: Side, _ pieces: [WirePiece]) {
        let codings = Content(of: message).codings
        let label = pieces.contains { $0.kind == .chunkSize } ? "chunk data" : "body"
        var offset = 0
        for piece in pieces where [.chunkSize, .chunkEnd, .trailers, .gap].contains(piece.kind) {
            addContent(label, message.body.slice(offset..<max(piece.bodyOffset, offset)), from: side, codings: codings)
            offset = max(piece.bodyOffset, offset)
            piece.bytes.withView { addFraming(piece.kind, $0, from: side) }
        }
        addContent(label, message.body.slice(offset..<max(message.body.count, offset)), from: side, codings: codings)
    }

    func addFraming(_ kind: WirePiece.Kind, _ bytes: ByteView, from side: Side) {
        switch kind {
        case .chunkSize:
            guard let size = BodyFramer.chunkSize(in: bytes) else {
                return add("not a size", bytes, from: side, term: "chunk")
            }
            let meaning = size == 0 ? "no more chunks" : "hex for \(Quantity.count(size, "byte"))"
            let text = Line(spelling: bytes).adding("  " + meaning, .dim)
            add(
                size == 0 ? "last chunk" : "chunk size", bytes, from: side,
                term: size == 0 ? "last chunk" : "chunk", as: text)
        case .chunkEnd: add("chunk end", bytes, from: side, term: "chunk")
        case .trailers: addFieldLines(bytes, label: "trailer", from: side)
        default: remark("gap", .note("bytes are missing from the capture here"), term: "gap")
        }
    }

    /// RFC 9112, 6.3, in its order.
    func bodyRule(of head: Head, from side: Side, request: Head?) -> String {
        if head.version == .http09 {
            return side == .client ? "HTTP/0.9 has no request body" : "at the close: HTTP/0.9 has only a body"
        }
        if side == .server {
            let ignored = head.fields["content-length"] == nil ? "" : ", whatever Content-Length says"
            if request?.hasMethod("HEAD") == true { return "at once: the answer to HEAD has no body" + ignored }
            if head.status == 101 { return "at once: another protocol follows a 101" }
            if head.status == 204 || head.status == 304 { return "at once: a \(head.status) has no body" + ignored }
            if request?.hasMethod("CONNECT") == true, head.status < 300 { return "at once: the tunnel follows" }
        }
        let parsed = head.fields.bytes.withView { bytes in
            var scanner = HeadScanner()
            return ParsedHead(bytes.upTo(scanner.length(in: bytes) ?? bytes.count), from: side)
        }
        let hasLength = head.fields["content-length"] != nil
        switch BodyFramer(parsed, from: side) {
        case .chunkSize:
            return "at a chunk of size 0: Transfer-Encoding is chunked"
                + (hasLength ? ", which overrides Content-Length" : "")
        case .fixed(let length): return "after \(Quantity.count(length, "byte")): Content-Length says so"
        case .finished:
            return hasLength ? "at once: Content-Length is 0" : "at once: a request with no length has no body"
        case .untilClose: return "at the close: there is no \(hasLength ? "usable " : "")Content-Length and no chunking"
        default: return "nowhere: its length cannot be told"
        }
    }
}
