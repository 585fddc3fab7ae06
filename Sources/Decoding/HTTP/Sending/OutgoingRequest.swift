import Model

/// A request to be sent. Its framing is worked out afresh, and everything else goes as it is.
package struct OutgoingRequest: Sendable {
    package enum Piece: Sendable {
        case bytes(Blob)
        /// Read only while it is sent.
        case file(path: String, size: Int)
    }

    package let method: String
    package var origin: Origin
    package let authority: String
    /// The path and query.
    package var target: [UInt8]
    package let prefersHTTP2: Bool
    package var fields: Fields
    package var body: [Piece] = []

    package init(method: String, url text: String, prefersHTTP2: Bool, fields: Fields) throws(Failure) {
        guard !method.isEmpty, method.utf8.allSatisfy(\.isToken) else { throw Failure("\"\(method)\" is not a method") }
        guard method != "CONNECT" else { throw Failure("a CONNECT is not resent; choose a request inside its tunnel") }
        guard let url = AbsoluteURL(text), let origin = url.origin else {
            throw Failure("\(text) is not an http or https URL with a valid host and port")
        }
        let rest = url.pathAndQuery
        guard rest.utf8.allSatisfy({ $0 > .space }) else {
            throw Failure("the URL has a space or a control character; write it as %20 or the like")
        }
        var fault: String?
        fields.forEachField { name, value in
            if name.isEmpty || !name.allSatisfy(\.isToken) { fault = "\"\(name.fieldText)\" is not a header name" }
            if value.contains(where: { [0, .lineFeed, .carriageReturn].contains($0) }) {
                fault = "\(name.fieldText) has a line break or a zero in its value"
            }
        }
        if let fault { throw Failure(fault) }
        self.method = method
        self.origin = origin
        authority = url.authority
        target = Array((rest.hasPrefix("/") ? rest : "/" + rest).utf8)
        self.prefersHTTP2 = prefersHTTP2
        self.fields = fields
    }

    /// The request of a captured exchange. `remedy` tells the user what to do if only part of it was captured.
    package init(_ exchange: Exchange, on connection: Connection, remedy: String) throws(Failure) {
        guard let request = exchange.request, let url = exchange.url(on: connection) else {
            throw Failure("this row has no request")
        }
        guard request.isComplete, request.body.count == request.wireSize else {
            throw Failure("the request was not captured whole; \(remedy)")
        }
        let head = request.head
        try self.init(
            method: head.methodText, url: url, prefersHTTP2: !head.version.isHTTP1,
            fields: head.fields.without(request.isDecoded ? ["content-encoding"] : []))
        let sent = head.fields.bytes.withView { $0[head.target].array }
        if sent.first == UInt8(ascii: "/") || sent == [UInt8(ascii: "*")] { target = sent }
        body = [.bytes(request.body)]
    }

    package var contentLength: Int {
        body.reduce(0) { total, piece in
            switch piece {
            case .bytes(let blob): total + blob.count
            case .file(_, let size): total + size
            }
        }
    }

    /// The header fields for this version, pseudo-headers first in HTTP/2 (RFC 9113, 8.2 and 8.3).
    package func header(forHTTP2 isHTTP2: Bool) -> [(name: [UInt8], value: [UInt8])] {
        func field(_ name: String, _ value: some Sequence<UInt8>) -> (name: [UInt8], value: [UInt8]) {
            (Array(name.utf8), Array(value))
        }
        var dropped: [StaticString] = [
            "content-length", "transfer-encoding", "proxy-authorization", "proxy-connection", "http2-settings",
        ]
        if isHTTP2 || fields["upgrade"] == "h2c" { dropped += ["connection", "keep-alive", "upgrade"] }
        var header: [(name: [UInt8], value: [UInt8])] = []
        if isHTTP2 {
            header = [
                field(":method", method.utf8), field(":scheme", (origin.usesTLS ? "https" : "http").utf8),
                field(":authority", (fields["host"] ?? authority).utf8), field(":path", target),
            ]
            dropped += fields["te"] == "trailers" ? ["host"] : ["host", "te"]
        } else if fields["host"] == nil {
            header = [field("Host", authority.utf8)]
        }
        fields.without(dropped).forEachField { name, value in
            if !isHTTP2, name.matches("cookie"),
                let first = header.firstIndex(where: { $0.name.withView { $0.matches("cookie") } })
            {
                header[first].value += "; ".utf8 + value.array
            } else {
                header.append((isHTTP2 ? name.map(\.asciiLowercased) : name.array, value.array))
            }
        }
        let expectsBody = contentLength > 0 || ["POST", "PUT", "PATCH"].contains(method)
        if fields["content-length"] != nil || (!isHTTP2 && expectsBody) {
            header.append(field(isHTTP2 ? "content-length" : "Content-Length", String(contentLength).utf8))
        }
        return header
    }

    /// The request line and header section in HTTP/1.1.
    package var head: [UInt8] {
        var bytes = Array("\(method) ".utf8) + target + " HTTP/1.1\r\n".utf8
        for (name, value) in header(forHTTP2: false) { bytes += name + ": ".utf8 + value + "\r\n".utf8 }
        return bytes + "\r\n".utf8
    }
}

extension Fields {
    /// Without the pseudo-headers and the fields of these lower-case names.
    package func without(_ names: [StaticString]) -> Fields {
        var kept = Fields()
        forEachField { name, value in
            if !names.contains(where: name.matches) { kept.append(name: name, value: value) }
        }
        return kept
    }
}
