import Model

/// One entry of a HAR file, as an exchange on a connection of its own. HAR holds no handshake, so there is no TLS.
struct HAREntry {
    private(set) var exchange: Exchange
    private(set) var connection: Connection
    let isDated: Bool
    private var callWatch = CallWatch()
    private let options: Recorder.Options

    private static let tooLong = Problem(.limit, "a header section is over the limit of 1 MiB")

    /// Nil without a URL. An entry without a readable date takes that of the one before it.
    init?(_ entry: LenientObject, after previous: Timestamp, recorder: Recorder) {
        let request = entry["request"]
        let response = entry["response"]
        guard let url = Self.url(of: request) else { return nil }
        let date = entry.text("startedDateTime").flatMap { Timestamp(iso8601: String($0.prefix(64))) }
        let started = date ?? previous
        isDated = date != nil
        let times = HARTimes(entry, started: started)
        options = recorder.options
        exchange = Exchange(id: recorder.nextExchangeID(), started: started)
        exchange.ended = times.ended
        exchange.isOpen = false
        exchange.openedConnection = times.established != nil
        connection = Connection(id: recorder.nextConnectionID(), client: nil, server: nil, opened: times.opened)
        connection.established = times.established

        let hasPseudoHeaders = request.list("headers").contains { $0.text("name")?.hasPrefix(":") == true }
        let version = Self.version(of: request) ?? Self.version(of: response) ?? (hasPseudoHeaders ? .http2 : .http11)
        let asked = read(request: request, url: url, version: version, times: times)
        connection.server = Self.server(of: entry, for: asked.head)
        exchange.request = asked
        callWatch.read(request: asked.head)
        (request["postData"].text("text") ?? "").withView { callWatch.read(body: $0) }
        exchange.callKind = callWatch.kind
        readOutcome(response, version: version, times: times)
        readEvents(of: entry)
        for stored in entry.list("_webSocketMessages") {
            guard let (message, payload) = read(webSocketMessage: stored) else { continue }
            exchange.append(message, payload: payload, spillingTo: options.spool)
        }
        readChanges(of: entry, version: version, times: times)
        readOwnMembers(of: entry)
    }

    private static func url(of request: LenientObject) -> String? {
        (request.text("_url") ?? request.text("url")).flatMap { $0.isEmpty ? nil : $0 }
    }

    private mutating func read(request: LenientObject, url: String, version: HTTPVersion, times: HARTimes) -> Message {
        var head = head(of: request, version: version)
        head.method = bounded(request.text("method")).withView { head.fields.store($0) }
        head.locate(bounded(url))
        var message = Message(head: head, started: times.sending)
        message.ended = times.sent
        fill(&message, from: request["postData"], wireSize: request.count("bodySize"))
        return message
    }

    /// What the proxy's rules did, as `HARWriter` keeps it.
    private mutating func readChanges(of entry: LenientObject, version: HTTPVersion, times: HARTimes) {
        var changes = Changes()
        changes.rules = entry.list("_changes").compactMap { $0.text("rule") }
        changes.isMocked = entry.count("_mocked") == 1
        guard changes.isMocked || !changes.rules.isEmpty else { return }
        let request = entry["_upstreamRequest"]
        if let url = Self.url(of: request) {
            let version = Self.version(of: request) ?? version
            changes.upstream.client = read(request: request, url: url, version: version, times: times)
            changes.upstream.client?.readOwnMembers(of: request)
        }
        let response = entry["_upstreamResponse"]
        changes.upstream.server = read(response: response, version: version, times: times)
        changes.upstream.server?.readOwnMembers(of: response)
        for stored in entry.list("_upstreamMessages") {
            guard let (message, payload) = read(webSocketMessage: stored) else { continue }
            let changed = UpstreamMessage(number: stored.count("number") ?? 0, message: message)
            changes.append(changed, payload: payload, spillingTo: options.spool)
        }
        exchange.changes = changes
    }

    /// What `HARWriter` adds to the format.
    private mutating func readOwnMembers(of entry: LenientObject) {
        exchange.request?.readOwnMembers(of: entry["request"])
        exchange.response?.readOwnMembers(of: entry["response"])
        let annotation = Annotation(note: entry.text("comment") ?? "", isMarked: entry.count("_marked") == 1)
        if !annotation.isEmpty { exchange.annotation = annotation }
        let stored = entry["_process"]
        if let owner = Self.process(stored) {
            connection.process = ClientProcess(owner, effective: Self.process(stored["effective"]))
        }
        var problems: [Problem] = []
        for stored in entry.list("_problems") {
            guard let code = stored.text("code").flatMap(Problem.Code.init) else { continue }
            problems.note(Problem(code, stored.text("detail") ?? ""))
        }
        if !problems.isEmpty { exchange.problems = problems }
    }

    private static func process(_ stored: LenientObject) -> ClientProcess? {
        (stored.text("name") ?? "").withView { ClientProcess(pid: stored.count("pid"), name: $0) }
    }

    /// Chrome stores an event stream as its events, without the body. That is put together again (HTML standard, 9.2).
    private mutating func readEvents(of entry: LenientObject) {
        guard var response = exchange.response, entry["response"]["content"].text("text")?.isEmpty ?? true else {
            return
        }
        var size = 0
        var lastID = ""
        for event in entry.list("_eventSourceMessages") {
            var lines: [String] = []
            if let name = event.text("eventName"), !name.isEmpty, name != "message" { lines.append("event: " + name) }
            // An event's ID is the last one that the stream gave.
            if let id = event.text("eventId"), id != lastID {
                lines.append("id: " + id)
                lastID = id
            }
            let data = (event.text("data") ?? "").utf8.split(separator: .lineFeed, omittingEmptySubsequences: false)
            lines += data.map { "data: " + String(decoding: $0, as: UTF8.self) }
            let text = lines.joined(separator: "\n") + "\n\n"
            size += text.utf8.count
            guard options.keepsBodies else { continue }
            text.withView { response.body.append($0, spillingTo: options.spool) }
            let time = event.amount("time").flatMap(Timestamp.init(unixSeconds:)) ?? exchange.ended
            response.arrivals.append(Arrival(size: size, time: time))
        }
        guard size > 0 else { return }
        response.wireSize = size
        response.isTranscoded = true
        response.isComplete = !exchange.problems.contains { $0.code == .truncated }
        exchange.response = response
    }

    /// Chrome's own member, in which a binary message is Base64 and an error has the opcode -1.
    private func read(webSocketMessage stored: LenientObject) -> (message: StreamMessage, payload: Blob)? {
        guard let opcode = stored.count("opcode").flatMap(UInt8.init(exactly:)),
            let kind = StreamMessage.Kind(rawValue: opcode)
        else { return nil }
        let text = stored.text("data") ?? ""
        let bytes = (kind == .text ? nil : Data(base64Encoded: text)).map(Array.init) ?? Array(text.utf8)
        var message = StreamMessage(
            sender: stored.text("type") == "send" ? .client : .server, kind: kind,
            time: stored.amount("time").flatMap(Timestamp.init(unixSeconds:)) ?? exchange.ended)
        message.size = bytes.count
        message.isComplete = stored.count("_incomplete") != 1
        return (message, Blob(options.keepsBodies ? bytes : []))
    }

    private mutating func readOutcome(_ response: LenientObject, version: HTTPVersion, times: HARTimes) {
        let error = (response.text("_error") ?? response.text("_errorMessage")).flatMap { $0.isEmpty ? nil : $0 }
        guard let message = read(response: response, version: version, times: times) else {
            let detail = error.map { "the request failed with \($0)" } ?? "the HAR file has no response to this request"
            return exchange.problems.note(Problem(.noResponse, detail))
        }
        if let error, !message.isComplete {
            exchange.problems.note(Problem(.truncated, "the response ended with \(error)"))
        }
        exchange.response = message
    }

    /// Nil without a status. `version` is that of the request.
    private mutating func read(response: LenientObject, version: HTTPVersion, times: HARTimes) -> Message? {
        guard let status = response.count("status"), (100...999).contains(status) else { return nil }
        let head = head(of: response, version: Self.version(of: response) ?? version)
        var message = Message(head: head, started: times.receiving)
        message.ended = times.ended
        message.head.status = status
        message.head.reason = bounded(response.text("statusText")).withView { message.head.fields.store($0) }
        // Browsers put their cached copy in a 304, though it was never sent.
        if status == 304 || exchange.request?.head.hasMethod("HEAD") == true {
            message.isComplete = true
        } else {
            fill(&message, from: response["content"], wireSize: response.count("bodySize"))
        }
        return message
    }

    /// A part of the start line, which counts towards the header section.
    private mutating func bounded(_ text: String?) -> String {
        guard let text, text.utf8.count > Limits.headerSection else { return text ?? "" }
        exchange.problems.note(Self.tooLong)
        return text.withView { $0.upTo(Limits.headerSection).string }
    }

    private mutating func head(of message: LenientObject, version: HTTPVersion) -> Head {
        var head = Head(version: version)
        for header in message.list("headers") {
            guard let name = header.text("name"), !name.isEmpty else { continue }
            // Firefox and Safari join repeated fields with line feeds.
            let joined = bounded(header.text("value"))
            for value in joined.utf8.split(separator: .lineFeed, omittingEmptySubsequences: false) {
                guard head.fields.bytes.count + name.utf8.count + value.count <= Limits.headerSection else {
                    exchange.problems.note(Self.tooLong)
                    return head
                }
                name.withView { name in Array(value).withView { head.fields.append(name: name, value: $0) } }
            }
        }
        return head
    }

    /// A body that the file leaves out keeps its size, and makes the message incomplete.
    private mutating func fill(_ message: inout Message, from content: LenientObject, wireSize: Int?) {
        var text = content.text("text") ?? ""
        var decoded: Data?
        if text.isEmpty {
            text = Self.form(content, in: message.head)
        } else if content.text("encoding")?.lowercased() == "base64" {
            decoded = text.withView(Self.base64Decoded)
            if decoded == nil {
                exchange.problems.note(
                    Problem(.badEncoding, "a body is not the Base64 that it claims; it is shown as is"))
            }
        }
        let count = decoded?.count ?? text.utf8.count
        let declared = wireSize.flatMap { $0 > 0 ? $0 : nil }
        let isCoded = message.head.fields["content-encoding"] != nil
        if count > 0 {
            message.wireSize = isCoded ? declared ?? count : count
            message.isComplete = true
        } else {
            let size = content.count("size")
            message.wireSize = declared ?? size ?? 0
            message.isComplete = (size ?? message.wireSize) == 0
        }
        // Responses are stored without their codings; a request is stored as the application handed it over.
        message.isDecoded = message.head.status != 0 || content.text("encoding") == nil
        message.isTranscoded = decoded == nil
        guard options.keepsBodies || callWatch.needsBody(of: message.head) else { return }
        // In pieces, or the body would be in memory once more on its way to the spool.
        func keep(_ bytes: ByteView) {
            for start in stride(from: 0, to: count, by: 1 << 20) {
                message.body.append(bytes.slice(start, 1 << 20), spillingTo: options.spool)
            }
        }
        guard let decoded else { return text.withView(keep) }
        decoded.withUnsafeBytes { keep(ByteView($0.baseAddress?.assumingMemoryBound(to: UInt8.self), count: count)) }
    }

    /// Some exporters wrap its lines.
    private static func base64Decoded(_ text: ByteView) -> Data? {
        let isBase64 = text.allSatisfy { $0.isAlphanumeric || $0.isWhitespace || $0.isOne(of: "+/=") }
        let borrowed = Data(
            bytesNoCopy: UnsafeMutableRawPointer(mutating: text.base), count: text.count, deallocator: .none)
        return isBase64 ? Data(base64Encoded: borrowed, options: .ignoreUnknownCharacters) : nil
    }

    /// The body that `params` stands for.
    private static func form(_ postData: LenientObject, in head: Head) -> String {
        let params = postData.list("params")
        let type = head.fields["content-type"] ?? postData.text("mimeType") ?? ""
        guard type.lowercased().hasPrefix("multipart/") else {
            let pairs = params.map { formEncoded($0.text("name")) + "=" + formEncoded($0.text("value")) }
            return pairs.joined(separator: "&")
        }
        let boundary = Fields([("content-type", type)]).parameter("boundary", of: "content-type") ?? "boundary"
        let parts = params.map { param in
            "--\(boundary)\r\nContent-Disposition: form-data; name=\"\(param.text("name") ?? "")\""
                + (param.text("fileName").map { "; filename=\"\($0)\"" } ?? "")
                + (param.text("contentType").map { "\r\nContent-Type: \($0)" } ?? "")
                + "\r\n\r\n\(param.text("value") ?? "")\r\n"
        }
        return parts.isEmpty ? "" : parts.joined() + "--\(boundary)--\r\n"
    }

    private static func formEncoded(_ text: String?) -> String { (text ?? "").utf8.formEncoded }

    private static func version(of message: LenientObject) -> HTTPVersion? {
        guard let name = message.text("httpVersion")?.lowercased() else { return nil }
        let spellings: [(HTTPVersion, [String])] = [
            (.http09, ["http/0.9"]), (.http10, ["http/1.0"]), (.http11, ["http/1"]),
            (.http3, ["http/3", "h3", "quic", "http/2+quic"]), (.http2, ["http/2", "h2", "spdy"]),
        ]
        return spellings.first { $1.contains(where: name.hasPrefix) }?.0
    }

    private static func server(of entry: LenientObject, for head: Head) -> Endpoint? {
        guard let named = entry.text("serverIPAddress").map(Authority.init), let address = IPAddress(named.host)
        else { return nil }
        let isSecure = ["https", "wss"].contains(head.fields.text(head.scheme).lowercased())
        let port = entry.count("_serverPort").flatMap(UInt16.init(exactly:)) ?? named.port
        let portInURL = Authority(head.fields.text(head.authority)).port ?? (isSecure ? 443 : 80)
        return Endpoint(address, port: port ?? portInURL)
    }
}

extension Message {
    fileprivate mutating func readOwnMembers(of stored: LenientObject) {
        trailers = Fields(stored.list("_trailers").map { ($0.text("name") ?? "", $0.text("value") ?? "") })
        if stored.count("_incomplete") == 1 { isComplete = false }
    }
}

extension Head {
    /// Takes the URL apart, so that it reads the same when put together again.
    fileprivate mutating func locate(_ url: String) {
        url.withView { url in
            let parts = URLParts(url)
            if let name = parts.scheme {
                scheme = fields.store(url[name])
            } else {
                scheme = fields.extent(of: ":scheme") ?? Fields.Extent()
            }
            // The URL that `blob:` or `view-source:` wraps is not where the request went.
            let isNested = url[parts.scheme ?? 0..<0].find(UInt8(ascii: ":")) != nil
            if let place = parts.authority, !isNested {
                authority = fields.store(url[place])
                target = fields.store(url[parts.rest])
            } else if parts.scheme != nil {
                target = fields.store(url)
            } else {
                locate(path: url)
            }
        }
    }

    /// HAR asks for absolute URLs. Where a program wrote less, the request's headers supply the rest.
    private mutating func locate(path: ByteView) {
        authority = fields.extent(of: ":authority") ?? fields.extent(of: "host") ?? Fields.Extent()
        let isRooted = path.hasPrefix("/") || path.equals("*") || hasMethod("CONNECT")
        let slash = isRooted ? [] : [UInt8(ascii: "/")]
        target = (slash + path.array).withView { fields.store($0) }
    }
}
