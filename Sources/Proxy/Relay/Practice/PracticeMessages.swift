import HTTP
import Model

/// A whole request that keeps the rules.
struct PracticeRequest {
    var head: Head
    var body: [UInt8] = []
    var trailers = Fields()

    /// Percent-decoded. A whole URL without a path stands for `/` (RFC 9110, 4.2.3).
    var path: String {
        head.pathText.isEmpty ? "/" : head.pathText.withView(\.percentDecoded).withView(\.fieldText)
    }

    /// The values of all lines with this lower-case name, as one (RFC 9110, 5.3).
    subscript(name: StaticString) -> String? {
        var values: [String] = []
        head.fields.forEachField { if $0.matches(name) { values.append($1.fieldText) } }
        return values.isEmpty ? nil : values.joined(separator: name.description == "cookie" ? "; " : ", ")
    }
}

/// An answer of the practice site. Date, the framing and Connection are added as it is written.
struct PracticeResponse {
    var status: Int
    var fields: [(name: String, value: String)] = []
    var body: [UInt8] = []
    /// If there are any, they are the body, and go as one chunk each.
    var chunks: [String] = []
    var trailers: [(name: String, value: String)] = []
    /// The status of a 1xx that goes first.
    var interim: Int?
    var endsConnection = false

    init(_ status: Int) { self.status = status }

    init(_ status: Int, type: String, body: [UInt8]) {
        self.status = status
        self.body = body
        fields = [("Content-Type", type)]
    }

    /// Text that may quote the request, so no browser is to take it for a page.
    init(_ status: Int, text: String) {
        self.init(status, type: "text/plain; charset=utf-8", body: Array((text + "\n").utf8))
        fields.append(("X-Content-Type-Options", "nosniff"))
    }

    func adding(_ name: String, _ value: String) -> PracticeResponse {
        var response = self
        response.fields.append((name, value))
        return response
    }

    func write(answering request: Head, at time: Timestamp, to output: inout ByteBuffer) {
        // HTTP/1.0 knows neither interim responses nor chunks (RFC 9110, 15.2; RFC 9112, 6.1).
        let isOld = request.version == .http10
        if let interim, !isOld { HTTP1Output.write(responseHead: Head(status: interim), to: &output) }
        let isChunked = !chunks.isEmpty && !isOld
        let content = isChunked ? chunkedBody : body + chunks.joined().utf8
        var head = Head(status: status)
        var all = [(name: "Date", value: HTTPDate.text(of: time.seconds))] + fields
        if isChunked {
            if !trailers.isEmpty { all.append(("Trailer", trailers.map(\.name).joined(separator: ", "))) }
            all.append(("Transfer-Encoding", "chunked"))
        } else if ![101, 204, 304].contains(status) {
            all.append(("Content-Length", String(content.count)))
        }
        let options = connectionOptions(isOld: isOld)
        if !options.isEmpty { all.append(("Connection", options.joined(separator: ", "))) }
        head.fields = Fields(all)
        HTTP1Output.write(responseHead: head, to: &output)
        if status == 101 || head.mayHaveBody(after: request) { content.withView { output.append($0) } }
    }

    private func connectionOptions(isOld: Bool) -> [String] {
        let upgrade = fields.contains { $0.name == "Upgrade" } ? ["Upgrade"] : []
        if status == 101 { return upgrade }
        if endsConnection { return upgrade + ["close"] }
        return isOld ? upgrade + ["keep-alive"] : upgrade
    }

    private var chunkedBody: [UInt8] {
        let framed = chunks.map { "\(String($0.utf8.count, radix: 16))\r\n\($0)\r\n" }
        let lines = trailers.map { "\($0.name): \($0.value)\r\n" }
        return Array("\(framed.joined())0\r\n\(lines.joined())\r\n".utf8)
    }
}
