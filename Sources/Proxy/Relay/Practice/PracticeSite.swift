import HTTP
import Model

/// What the practice server answers to one request. It keeps no state, so that a lesson can quote every value.
struct PracticeSite {
    private struct Page: Sendable {
        /// One that ends in `/N` stands for every path with a number there.
        let path: String
        /// Besides OPTIONS. Nil for any method at all.
        let methods: [String]?
        let summary: String
        let answer: @Sendable (PracticeSite) -> PracticeResponse

        init(
            _ path: String, _ summary: String, methods: [String]? = ["GET", "HEAD"],
            answer: @escaping @Sendable (PracticeSite) -> PracticeResponse
        ) {
            self.path = path
            self.methods = methods
            self.summary = summary
            self.answer = answer
        }
    }

    private static let knownMethods = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "TRACE", "OPTIONS"]
    private static let pages = [
        Page("/", "this list") { $0.index },
        Page("/hello.txt", "a greeting") { $0.hello },
        Page("/echo", "your request, as it was understood", methods: nil) { $0.echo },
        Page("/status/N", "the status N", methods: nil) { $0.chosenStatus },
        Page("/redirect/N", "to /echo, by 301, 302, 303, 307 or 308", methods: nil) { $0.redirect },
        Page("/login", "POST a form here to get a cookie", methods: ["GET", "HEAD", "POST"]) { $0.login },
        Page("/account", "wants that cookie") { $0.account },
        Page("/logout", "deletes that cookie", methods: ["GET", "HEAD", "POST"]) { $0.logout },
        Page("/basic", "wants Basic authentication") { $0.basic },
        Page("/token", "gives a token for that login") { $0.token },
        Page("/bearer", "wants that token") { $0.bearer },
        Page("/style.css", "caching, with ETag and Last-Modified") { $0.style },
        Page("/alphabet.txt", "ranges") { $0.alphabet },
        Page("/chunks", "a chunked body with a trailer") { $0.chunks },
        Page("/story.txt", "gzip, if you accept it") { $0.story },
        Page("/api/orders", "CORS, for https://shop.test", methods: ["GET", "HEAD", "POST", "PUT", "DELETE"]) {
            $0.orders
        },
        Page("/events", "server-sent events") { $0.events },
        Page("/socket", "the WebSocket handshake", methods: ["GET"]) { $0.socket },
    ]

    let request: PracticeRequest
    let now: Timestamp
    let method: String
    private let path: String

    init(_ request: PracticeRequest, at now: Timestamp) {
        self.request = request
        self.now = now
        method = request.head.methodText
        path = request.path
    }

    var response: PracticeResponse {
        if method == "CONNECT" { return PracticeResponse(501, text: "This server is no proxy, and opens no tunnels.") }
        if request.head.targetText == "*" { return options(allowing: Self.knownMethods.joined(separator: ", ")) }
        let pattern = number == nil ? path : path.dropLast(3) + "N"
        let page = Self.pages.first { $0.path == pattern }
        if let page, page.methods == nil { return page.answer(self) }
        guard Self.knownMethods.contains(method) else {
            let name = method.withView(\.quotedStart)
            return PracticeResponse(501, text: "This server knows no method \(name). Try GET, or send it to /echo.")
        }
        guard let page, let methods = page.methods else {
            let name = path.withView(\.quotedStart)
            return PracticeResponse(404, text: "There is nothing at \(name). GET / lists the paths.")
        }
        if methods.contains(method) { return page.answer(self) }
        let allowed = (methods + ["OPTIONS"]).joined(separator: ", ")
        let response =
            method == "OPTIONS"
            ? options(allowing: allowed)
            : PracticeResponse(405, text: "\(path) does not take \(method). Try one of \(allowed).")
                .adding("Allow", allowed)
        return path == "/api/orders" ? sharing(response) : response
    }

    /// The three digits that end the path.
    private var number: Int? {
        path.withView { $0[$0.count - 4] == UInt8(ascii: "/") ? $0.from($0.count - 3).decimal : nil }
    }

    private func options(allowing methods: String) -> PracticeResponse {
        PracticeResponse(204).adding("Allow", methods)
    }

    private var index: PracticeResponse {
        let lines = Self.pages.map { $0.path + String(repeating: " ", count: 15 - $0.path.count) + $0.summary }
        return serve(PracticeResponse(200, text: "pinhole's practice server\n\n" + lines.joined(separator: "\n")))
    }

    private var hello: PracticeResponse {
        serve(PracticeResponse(200, type: "text/plain", body: Array("Hello, world!\n".utf8)))
    }

    private var echo: PracticeResponse {
        let head = request.head
        var lines = ["method: \(method)", "target: \(head.targetText)", "version: \(head.version.name)"]
        lines += head.fields.pairs.map { "header: \($0.name): \($0.value)" }
        lines += request.trailers.pairs.map { "trailer: \($0.name): \($0.value)" }
        let framing = request["transfer-encoding"] == nil ? "" : ", sent in chunks"
        let size = Quantity.count(request.body.count, "byte")
        lines.append(request.body.isEmpty ? "body: none" : "body: \(size)\(framing)\n")
        var response = PracticeResponse(200, text: lines.joined(separator: "\n"))
        response.body += request.body
        return response
    }

    private var redirect: PracticeResponse {
        guard let status = number, Head.redirectStatuses.contains(status) else {
            return PracticeResponse(404, text: "Try /redirect/301, or 302, 303, 307 or 308.")
        }
        return PracticeResponse(status, text: "Go on to /echo.").adding("Location", "/echo")
    }

    /// With the fields that RFC 9110, 15 asks of each status.
    private var chosenStatus: PracticeResponse {
        guard let status = number, (100...599).contains(status) else {
            return PracticeResponse(404, text: "Try a status from 100 to 599, as in /status/503.")
        }
        var response = PracticeResponse(status, text: "This is the status \(status), as you asked.")
        switch status {
        case 101: return socket
        case ..<200:
            response = PracticeResponse(200, text: "A \(status) is not final, so this response follows it.")
            response.interim = status
            return response
        case 204, 205, 304: return PracticeResponse(status)
        case 206:
            let size = response.body.count
            return response.adding("Content-Range", ByteRanges.contentRange(0..<size, ofSize: size))
        case 201, 300...303, 307, 308: return response.adding("Location", "/hello.txt")
        case 401: return response.adding("WWW-Authenticate", Self.basicChallenge)
        case 405: return response.adding("Allow", "")
        case 407: return response.adding("Proxy-Authenticate", Self.basicChallenge)
        case 408:
            response.endsConnection = true
            return response
        case 416: return response.adding("Content-Range", ByteRanges.contentRange(0..<0, ofSize: 0))
        case 426: return response.adding("Upgrade", "websocket")
        case 429, 503: return response.adding("Retry-After", "5")
        default: return response
        }
    }
}
