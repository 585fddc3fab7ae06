import HTTP
import Model

/// Writes one message in HTTP/1, whichever protocol it came in. Fields keep their order and case, and a head that
/// nothing has changed keeps its every byte.
struct HTTP1Output {
    /// Nil until the head has been written.
    private(set) var framing: MessageFlow.Framing?

    // MARK: Heads

    /// An HTTP proxy on the `route` gets the absolute form (RFC 9112, 3.2.2).
    mutating func write(request head: Head, of flow: MessageFlow, on route: Route, to output: inout ByteBuffer) {
        let proxy = route.needsTunnel ? nil : route.proxy
        if proxy == nil, writeHeadAsSent(of: flow, to: &output) { return }
        head.fields.bytes.withView { bytes in
            output.append(bytes[head.method])
            output.append(" ")
            if proxy != nil {
                output.append("http://")
                output.append(bytes[head.authority])
            }
            output.append(bytes[head.target.isEmpty ? head.authority : head.target])
            output.append(head.version == .http10 ? " HTTP/1.0\r\n" : " HTTP/1.1\r\n")
            if let proxy { output.append(text: proxy.authorization) }
            if !head.version.isHTTP1, head.fields.extent(of: "host") == nil {
                Self.write(ByteView("Host"), bytes[head.authority], to: &output)
            }
        }
        Self.writeFields(of: head, to: &output)
        let needsLength = !head.version.isHTTP1 && ["POST", "PUT", "PATCH"].contains(where: head.hasMethod)
        finishHead(head, of: flow, needsLength: needsLength, allowsChunks: true, to: &output)
    }

    mutating func write(response head: Head, of flow: MessageFlow, to request: Head, to output: inout ByteBuffer) {
        let mayHaveBody = head.mayHaveBody(after: request)
        defer { if !mayHaveBody { framing = MessageFlow.Framing.none } }
        if writeHeadAsSent(of: flow, to: &output) { return }
        Self.writeStatusLine(of: head, to: &output)
        Self.writeFields(of: head, to: &output)
        guard mayHaveBody else { return output.append("\r\n") }
        finishHead(head, of: flow, needsLength: true, allowsChunks: request.version == .http11, to: &output)
    }

    static func write(responseHead head: Head, to output: inout ByteBuffer) {
        writeStatusLine(of: head, to: &output)
        writeFields(of: head, to: &output)
        output.append("\r\n")
    }

    /// Returns whether it could.
    private mutating func writeHeadAsSent(of flow: MessageFlow, to output: inout ByteBuffer) -> Bool {
        guard flow.hasHeadAsSent, !flow.isChanged, let head = flow.head else { return false }
        var scanner = HeadScanner()
        head.fields.bytes.withView { output.append($0.upTo(scanner.length(in: $0) ?? 0)) }
        framing = flow.framing
        return true
    }

    private static func writeStatusLine(of head: Head, to output: inout ByteBuffer) {
        output.append(head.version == .http10 ? "HTTP/1.0 " : "HTTP/1.1 ")
        output.append(decimal: head.status, width: 3)
        output.append(" ")
        if head.reason.isEmpty {
            output.append(text: ReasonPhrase.standard[head.status] ?? "")
        } else {
            head.fields.bytes.withView { output.append($0[head.reason]) }
        }
        output.append("\r\n")
    }

    /// HTTP/2 may split the cookies over several fields, and HTTP/1 may not (RFC 9113, 8.2.3).
    private static func writeFields(of head: Head, to output: inout ByteBuffer) {
        var hasWrittenCookies = false
        head.fields.forEachField { name, value in
            guard !head.version.isHTTP1, name.matches("cookie") else { return write(name, value, to: &output) }
            guard !hasWrittenCookies else { return }
            hasWrittenCookies = true
            var cookies: [[UInt8]] = []
            head.fields.forEachField { if $0.matches("cookie") { cookies.append($1.array) } }
            Array(cookies.joined(separator: "; ".utf8)).withView { write(name, $0, to: &output) }
        }
    }

    private static func write(_ name: ByteView, _ value: ByteView, to output: inout ByteBuffer) {
        output.append(name)
        output.append(": ")
        output.append(value)
        output.append("\r\n")
    }

    /// Adds the field that tells where the body ends, if the head lacks it.
    private mutating func finishHead(
        _ head: Head, of flow: MessageFlow, needsLength: Bool, allowsChunks: Bool, to output: inout ByteBuffer
    ) {
        framing = flow.outgoingFraming
        if framing == .stream, head.fields.extent(of: "content-length") != nil {
            framing = .length
        } else if framing == .stream {
            framing = allowsChunks ? .chunks : .close
            output.append(allowsChunks ? "Transfer-Encoding: chunked\r\n" : "Connection: close\r\n")
        } else if framing == MessageFlow.Framing.none, needsLength, head.fields.extent(of: "content-length") == nil {
            output.append("Content-Length: 0\r\n")
        }
        output.append("\r\n")
    }

    // MARK: The body

    /// Writes what may go now, and the body's end if that is next. Returns how the message has ended, once it has.
    func writeBody(of flow: MessageFlow, atMost limit: Int, to output: inout ByteBuffer) -> MessageFlow.End? {
        guard framing != MessageFlow.Framing.none else { return .complete }
        flow.take(atMost: limit) { content in
            if framing == .chunks, !content.isEmpty {
                output.append(text: String(content.count, radix: 16))
                output.append("\r\n")
                output.append(content)
                output.append("\r\n")
            } else {
                output.append(content)
            }
        }
        let outcome = flow.outcome
        if outcome == .complete, framing == .chunks {
            output.append("0\r\n")
            flow.outgoingTrailers.forEachField { Self.write($0, $1, to: &output) }
            output.append("\r\n")
        }
        return outcome
    }
}
