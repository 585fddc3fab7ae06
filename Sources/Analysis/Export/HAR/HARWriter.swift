import HTTP
import Model

/// Writes an HTTP Archive (HAR 1.2), an entry to a line, without holding a body whole. What HAR has no member for
/// goes in members that start with an underscore, which `HAREntry` reads back.
package final class HARWriter: RowFormat {
    private var entryCount = 0
    private var leftOut = 0

    package init() {}

    package var notice: String? {
        leftOut == 0 ? nil : "\(Quantity.count(leftOut, "row")) left out: HAR has no entry without a request"
    }

    package func write(_ exchange: Exchange, on connection: Connection, to output: Output) {
        guard let request = exchange.request, let url = exchange.url(on: connection) else {
            leftOut += 1
            return
        }
        if entryCount == 0 { open(output) }
        output.buffer.append(entryCount == 0 ? "\n{" : ",\n{")
        entryCount += 1
        output.buffer.append("\"startedDateTime\":\"")
        output.buffer.append(time: exchange.started)
        output.buffer.append("\"")
        writeTimes(of: exchange, to: output)
        if let server = connection.upstream?.address ?? connection.server {
            output.member("serverIPAddress", server.address.description)
            output.member("_serverPort", Int(server.port))
        }
        output.member("connection", String(connection.id))
        if let process = connection.process {
            output.buffer.append(",\"_process\":")
            output.buffer.append(process: process)
        }
        if let note = exchange.annotation?.note, !note.isEmpty { output.member("comment", note) }
        if exchange.annotation?.isMarked == true { output.member("_marked", 1) }
        write(request.markingHoles(), as: "request", url: url, to: output)
        writeResponse(of: exchange, to: output)
        output.buffer.append(",\"cache\":{},\"_problems\":")
        output.buffer.append(problems: exchange.problems)
        if !exchange.messages.isEmpty { writeMessages(of: exchange, to: output) }
        if exchange.isChanged, let changes = exchange.changes { write(changes, on: connection, to: output) }
        output.buffer.append("}")
    }

    package func finish(to output: Output) {
        if entryCount == 0 { open(output) }
        output.buffer.append("\n]")
        if let notice { output.member("comment", notice) }
        output.buffer.append("}}\n")
    }

    private func open(_ output: Output) {
        output.buffer.append(#"{"log":{"version":"1.2","creator":{"name":"pinhole""#)
        output.member("version", programVersion)
        output.buffer.append("},\"pages\":[],\"entries\":[")
    }

    /// In whole microseconds, so that the phases add up to `time` as they are printed.
    private func writeTimes(of exchange: Exchange, to output: Output) {
        let total = max(exchange.ended - exchange.started, 0) / 1000
        func offset(_ time: Timestamp?) -> Int {
            time.map { min(max($0 - exchange.started, 0) / 1000, total) } ?? total
        }
        let answered = offset(exchange.response?.started)
        let sent = min(offset(exchange.request?.ended), answered)
        let members = [
            (",\"time\":", total), (",\"timings\":{\"send\":", sent), (",\"wait\":", answered - sent),
            (",\"receive\":", total - answered),
        ]
        for (opening, microseconds) in members {
            output.buffer.append(text: opening)
            output.buffer.append(milliseconds: microseconds * 1000)
        }
        output.buffer.append("}")
    }

    private func write(_ request: Message, as name: String, url: String, to output: Output) {
        output.buffer.append(text: ",\"\(name)\":{\"method\":")
        output.buffer.append(json: request.head.methodText)
        let isTunnel = request.head.hasMethod("CONNECT")
        let uri = Self.uri(isTunnel && AbsoluteURL(url) == nil ? "https://" + url : url)
        output.member("url", uri)
        if uri != url, !isTunnel { output.member("_url", url) }
        output.member("queryString", url.withView { Self.fields(in: $0[URLParts($0).query ?? 0..<0]) })
        output.member("cookies", request.head.fields.values(named: "cookie").flatMap(Self.cookies))
        writeShared(request, to: output)
        if !request.body.isEmpty {
            // A request's body is kept as it was sent, so that it can be sent again.
            var sent = request
            sent.isDecoded = true
            output.buffer.append(",\"postData\":{\"mimeType\":")
            output.buffer.append(json: request.head.fields["content-type"] ?? "")
            writeText(
                of: sent, asText: BodyDigest(of: sent, checksText: true).isText && Self.meansUTF8(sent), to: output)
        }
        output.buffer.append("}")
    }

    /// Status 0 stands for no response, as it does in browsers.
    private func writeResponse(of exchange: Exchange, to output: Output) {
        let absent = Message(head: Head(version: exchange.version ?? .http11), started: exchange.ended)
        let error = exchange.response == nil ? exchange.problems.first?.detail ?? "no response" : nil
        write(exchange.response?.markingHoles() ?? absent, as: "response", error: error, to: output)
    }

    private func write(_ response: Message, as name: String, error: String?, to output: Output) {
        let fields = response.head.fields
        output.buffer.append(text: ",\"\(name)\":{\"status\":\(response.head.status)")
        output.member("statusText", response.head.reasonText)
        output.member("redirectURL", fields["location"] ?? "")
        output.member("cookies", fields.values(named: "set-cookie").compactMap { Self.cookies(in: $0).first })
        if let error { output.member("_error", error) }
        writeShared(response, to: output)
        let digest = BodyDigest(of: response, checksText: true)
        output.buffer.append(text: ",\"content\":{\"size\":\(digest.size)")
        output.member("mimeType", fields["content-type"] ?? "")
        writeText(of: response, asText: digest.isText && Self.meansUTF8(response), to: output)
        output.buffer.append("}")
    }

    private func writeShared(_ message: Message, to output: Output) {
        output.member("httpVersion", message.head.version == .http2 ? "HTTP/2.0" : message.head.version.name)
        output.member("headers", message.head.fields.pairs)
        output.member("headersSize", -1)
        output.member("bodySize", message.wireSize)
        if !message.trailers.isEmpty { output.member("_trailers", message.trailers.pairs) }
        guard !message.isComplete else { return }
        output.member("_incomplete", 1)
        output.member("comment", "not captured whole")
    }

    private func writeText(of message: Message, asText: Bool, to output: Output) {
        output.buffer.append(asText ? ",\"text\":" : ",\"encoding\":\"base64\",\"text\":")
        output.writeContent(of: message, asText: asText)
        output.buffer.append("}")
    }

    private func writeMessages(of exchange: Exchange, to output: Output) {
        output.buffer.append(",\"_resourceType\":\"websocket\",\"_webSocketMessages\":[")
        for (index, message) in exchange.messages.enumerated() {
            output.buffer.append(index == 0 ? "{" : ",{")
            write(message, payload: exchange.payload(of: message), to: output)
        }
        output.buffer.append("]")
    }

    /// The members of a WebSocket message, and the end of its object.
    private func write(_ message: StreamMessage, payload: Blob, to output: Output) {
        let microseconds = max(message.time.nanoseconds, 0) / 1000
        output.buffer.append(text: "\"opcode\":\(message.kind.rawValue)")
        output.member("type", message.sender == .client ? "send" : "receive")
        if !message.isComplete { output.member("_incomplete", 1) }
        output.buffer.append(
            text: ",\"time\":\(microseconds / 1_000_000).\((microseconds % 1_000_000).padded(to: 6)),\"data\":")
        output.writeContent(of: message.content(payload).markingHoles(), asText: message.kind == .text)
        output.buffer.append("}")
    }

    private func write(_ changes: Changes, on connection: Connection, to output: Output) {
        output.buffer.append(",\"_changes\":")
        output.buffer.append(rules: changes.rules)
        if changes.isMocked { output.member("_mocked", 1) }
        if let request = changes.upstream.client {
            var url = ByteBuffer()
            url.append(urlOf: request.head, on: connection)
            write(request.markingHoles(), as: "_upstreamRequest", url: url.view.fieldText, to: output)
        }
        if let response = changes.upstream.server {
            write(response.markingHoles(), as: "_upstreamResponse", error: nil, to: output)
        }
        guard !changes.upstreamMessages.isEmpty else { return }
        output.buffer.append(",\"_upstreamMessages\":[")
        for (index, changed) in changes.upstreamMessages.enumerated() {
            output.buffer.append(text: (index == 0 ? "" : ",") + "{\"number\":\(changed.number),")
            write(changed.message, payload: changes.payload(of: changed.message), to: output)
        }
        output.buffer.append("]")
    }

    /// Readers take `text` for UTF-8, so bytes that are valid as that but mean something else go as Base64.
    private static func meansUTF8(_ message: Message) -> Bool {
        let type = message.head.fields["content-type"]?.lowercased() ?? ""
        guard !message.isTranscoded, type.contains("charset"), !type.contains("utf-8") else { return true }
        var isPlainASCII = true
        Content(of: message).read { piece in
            isPlainASCII = piece.buffer.allSatisfy { (0x20...0x7E).contains($0) || $0.isWhitespace }
            return isPlainASCII
        }
        return isPlainASCII
    }

    /// The schema asks for a URI (RFC 3986), and clients send more than that allows.
    private static func uri(_ url: String) -> String {
        url.withView { url in
            let parts = URLParts(url, form: .address)
            let pathStart = parts.rest.lowerBound
            let fragmentStart = parts.fragment?.lowerBound
            return url.indices.map { index in
                var marks = "-._~:/?@!$&'()*+,;="
                if index < pathStart { marks += "[]" }
                if url[index + 1].hexValue != nil, url[index + 2].hexValue != nil { marks += "%" }
                if index + 1 == fragmentStart { marks += "#" }
                return [url[index]].percentEncoded(keeping: marks)
            }.joined()
        }
    }

    private static func fields(in query: ByteView) -> [(name: String, value: String)] {
        func decoded(_ range: Range<Int>?) -> String { query[range ?? 0..<0].formDecoded.withView(\.fieldText) }
        return FormFields(query).map { (decoded($0.name), decoded($0.value)) }
    }

    /// Quotes are a part of a cookie's value (RFC 6265, 4.1.1).
    private static func cookies(in field: String) -> [(name: String, value: String)] {
        field.withView { field in
            HeaderParameters(field).filter { !$0.name.isEmpty || $0.value != nil }.map { cookie in
                let value = field[cookie.value ?? 0..<0].string
                return (field[cookie.name].string, cookie.isQuoted ? "\"\(value)\"" : value)
            }
        }
    }
}

/// Members that follow another in their object.
extension Output {
    fileprivate func member(_ name: String, _ number: Int) { buffer.append(text: ",\"\(name)\":\(number)") }

    fileprivate func member(_ name: String, _ text: String) {
        buffer.append(text: ",\"\(name)\":")
        buffer.append(json: text)
    }

    fileprivate func member(_ name: String, _ pairs: [(name: String, value: String)]) {
        buffer.append(text: ",\"\(name)\":")
        buffer.append(array: pairs) { json, pair in
            json.append("{\"name\":")
            json.append(json: pair.name)
            json.append(",\"value\":")
            json.append(json: pair.value)
            json.append("}")
        }
    }
}
