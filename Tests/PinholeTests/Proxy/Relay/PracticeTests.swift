import Model
import Relay
import Testing

@Suite struct PracticeTests {
    private static let login = "Authorization: Basic c3R1ZGVudDpwcmFjdGljZQ==\r\n"
    private static let chunked = "POST /echo HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
    private static let upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
    private static let modified = "Wed, 01 Jan 2025 00:00:00 GMT"

    private static func ask(_ method: String, _ path: String, _ headers: String = "", body: String? = nil) -> String {
        let length = body.map { "Content-Length: \($0.utf8.count)\r\n" } ?? ""
        return "\(method) \(path) HTTP/1.1\r\nHost: a\r\n\(headers)\(length)\r\n\(body ?? "")"
    }

    private func output(for input: [UInt8], every size: Int = .max, closes: Bool = true) -> [UInt8] {
        let connection = PracticeConnection()
        var output: [UInt8] = []
        for offset in stride(from: 0, to: input.count, by: min(size, input.count + 1)) {
            output += input.withView { connection.receive($0.slice(offset, size), at: Dialogue.start) }
        }
        return closes ? output + connection.receiveEnd(at: Dialogue.start) : output
    }

    /// The answer, which must be the same at every split.
    private func answer(_ request: String, closes: Bool = true) -> String {
        let whole = output(for: Array(request.utf8), closes: closes)
        for size in request.utf8.count < 1000 ? [1, 2, 7] : [997] {
            #expect(output(for: Array(request.utf8), every: size, closes: closes) == whole)
        }
        return String(decoding: whole, as: UTF8.self)
    }

    private func statuses(in answer: String) -> [Int] {
        answer.matches(of: /HTTP\/1\.1 (\d\d\d)\s/).compactMap { Int($0.1) }
    }

    private static let site: [(String, Int, String)] = [
        (get("/"), 200, "/alphabet.txt  ranges"), (get("/nothing"), 404, "GET / lists"),
        (get("/hello%2Etxt?a=1"), 200, "Hello, world!"), (get("http://a.test/hello.txt"), 200, "Hello, world!"),
        (get("http://a.test"), 200, "practice server"), (ask("OPTIONS", "*"), 204, "Allow: GET, HEAD, POST"),
        (ask("OPTIONS", "/hello.txt"), 204, "Allow: GET, HEAD, OPTIONS\r\n"),
        (ask("DELETE", "/hello.txt"), 405, "Allow: GET, HEAD, OPTIONS\r\n"), (ask("BREW", "/"), 501, "\"BREW\""),
        (ask("CONNECT", "a.test:443"), 501, "no proxy"), (ask("BREW", "/echo"), 200, "method: BREW"),
        (ask("PUT", "/echo", body: "<b>"), 200, "nosniff"), (ask("PUT", "/echo", body: "<b>"), 200, "3 bytes\n\n<b>"),
        (chunked + "2;a=b\r\nhi\r\n1\r\n!\r\n0\r\nSum: 1\r\n\r\n", 200, "Sum: 1\nbody: 3 bytes, sent in chunks\n\nhi!"),
        (get("/status/418"), 418, "418"), (get("/status/600"), 404, "599"), (get("/status/N"), 404, "599"),
        (get("/redirect/307"), 307, "Location: /echo\r\n"), (get("/redirect/304"), 404, "308"),
        (ask("POST", "/login", body: "password=pr%61ctice&user=student"), 303, "session=k7f3a9; HttpOnly\r\n"),
        (ask("POST", "/login", body: "user=student&password=x"), 403, "password=practice"),
        (ask("POST", "/login", "Content-Type: application/json\r\n", body: "{}"), 415, "urlencoded"),
        (get("/account"), 403, "/login"), (get("/account", "Cookie: a=b; session=k7f3a9\r\n"), 200, "student"),
        (get("/account", "Cookie: oldsession=k7f3a9\r\n"), 403, "Cookie"), (get("/logout"), 200, "Max-Age=0"),
        (get("/basic"), 401, "Basic realm="), (get("/basic", login), 200, "Welcome"), (get("/token"), 401, "Base64"),
        (get("/token", login), 200, "\"t0k3n-42\""), (get("/bearer", login), 401, "Bearer realm=\"practice\"\r\n"),
        (get("/bearer", "Authorization: Bearer x\r\n"), 401, "invalid_token"),
        (get("/bearer", "Authorization: bearer t0k3n-42\r\n"), 200, "Welcome"),
        (get("/style.css"), 200, "Last-Modified: \(modified)"),
        (get("/style.css", "If-None-Match: \"a\", W/\"v1\"\r\n"), 304, "ETag: \"v1\"\r\nCache-Control: max-age=60"),
        (get("/style.css", "If-None-Match: v1\r\n"), 200, "teal"),
        (get("/style.css", "If-None-Match: *\r\n"), 304, "v1"),
        (get("/style.css", "If-None-Match: \"v0\"\r\nIf-Modified-Since: \(modified)\r\n"), 200, "teal"),
        (get("/style.css", "If-Modified-Since: \(modified)\r\n"), 304, "v1"),
        (get("/style.css", "If-Modified-Since: Wednesday, 01-Jan-25 00:00:00 GMT\r\n"), 304, "v1"),
        (get("/style.css", "If-Modified-Since: Wed Jan  1 00:00:00 2025\r\n"), 304, "v1"),
        (get("/style.css", "If-Modified-Since: Tue, 31 Dec 2024 23:59:59 GMT\r\n"), 200, "teal"),
        (get("/style.css", "If-Modified-Since: tomorrow\r\n"), 200, "teal"),
        (get("/style.css", "If-Match: W/\"v1\"\r\n"), 412, "ETag"),
        (get("/style.css", "If-Match: \"v1\"\r\n"), 200, "teal"),
        (get("/style.css", "If-Unmodified-Since: Sunday, 06-Nov-94 08:49:37 GMT\r\n"), 412, modified),
        (get("/alphabet.txt", "Range: bytes=2-4\r\n"), 206, "bytes 2-4/26\r\nContent-Length: 3\r\n\r\ncde"),
        (get("/alphabet.txt", "Range: bytes=0-0, 90-, -2\r\n"), 206, "bytes 24-25/26\r\n\r\nyz\r\n--PART--"),
        (get("/alphabet.txt", "Range: bytes=26-\r\n"), 416, "bytes */26"),
        (get("/alphabet.txt", "Range: lines=1-2\r\n"), 200, "xyz"),
        (get("/alphabet.txt", "Range: bytes=25-\r\nIf-Range: \"a1\"\r\n"), 206, "\r\nz"),
        (get("/alphabet.txt", "Range: bytes=25-\r\nIf-Range: W/\"a1\"\r\n"), 200, "abc"),
        (get("/chunks"), 200, "\r\n0\r\nContent-Digest: sha-256=:"),
        ("GET /chunks HTTP/1.0\r\n\r\n", 200, "Connection: close\r\n\r\nThis body comes"),
        (get("/story.txt"), 200, "little client"), (get("/story.txt", "Accept-Encoding: br, *\r\n"), 200, ": gzip"),
        (get("/story.txt", "Accept-Encoding: gzip;q=0, *\r\n"), 200, "little client"),
        (get("/story.txt", "Accept-Encoding: br, *;q=0\r\n"), 406, "Vary: Accept-Encoding"),
        (get("/api/orders", "Origin: https://shop.test\r\n"), 200, "Allow-Origin: https://shop.test"),
        (get("/api/orders", "Origin: https://other.test\r\n"), 200, "Vary: Origin\r\nContent-Length"),
        (
            ask("OPTIONS", "/api/orders", "Origin: https://shop.test\r\nAccess-Control-Request-Method: PUT\r\n"), 204,
            "Allow-Methods: GET, POST, PUT, DELETE"
        ),
        (get("/events", "Last-Event-ID: 2\r\n"), 200, "\r\n\r\n13\r\nid: 3\ndata: three\n\n\r\n0\r\n\r\n"),
        (get("/events", "Last-Event-ID: 3\r\n"), 204, "Date"), (get("/socket"), 426, "Upgrade: websocket"),
        (get("/socket", upgrade + "Sec-WebSocket-Key: c2hvcnQ=\r\n"), 400, "16 bytes"),
        // The example of RFC 6455, 1.3.
        (
            get("/socket", upgrade + "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"), 101,
            "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="
        ),
    ]

    @Test(arguments: site) func theSiteAnswers(request: String, status: Int, part: String) {
        let answer = answer(request)
        #expect(statuses(in: answer) == [status])
        #expect(Array(answer.utf8).withView { bytes in part.withView { bytes.find($0) } } != nil, "\(answer)")
    }

    @Test func everyAnswerIsWholeAndEarnsNoNote() throws {
        let chosen = ReasonPhrase.standard.keys.map { get("/status/\($0)") }
        for request in Self.site.map(\.0) + chosen {
            var dialogue = Dialogue()
            dialogue.send(.client, request)
            dialogue.send(.server, output(for: Array(request.utf8)))
            dialogue.close()
            let rows = decodeWithWire(dialogue.segments)
            let row = try #require(rows.first)
            #expect(
                rows.count == 1 && row.exchange.response?.isComplete == true && row.exchange.problems == [],
                "\(request)")
            #expect(notes(on: .server, of: row).filter { !$0.contains("Secure") } == [], "\(request)")
        }
    }

    private static let refusals: [(String, Int, String)] = [
        (
            get("/a b"), 400,
            "A space in the target must be written %20, since spaces divide the request line (RFC 9112, 3.2)."
        ),
        (get("hello.txt"), 400, "begin with /"), (get("/a#b"), 400, "fragment"), (get("/é"), 400, "%C3"),
        (get("/100%"), 400, "%25"), (get("*"), 400, "Only OPTIONS"), (ask("CONNECT", "/"), 400, "host and a port"),
        ("GET HTTP/1.1\r\n", 400, "A target"), ("GET  / HTTP/1.1\r\n", 400, "One space"),
        ("GET / HTTP/1.1 \r\n", 400, "One space"), ("GET /\tHTTP/1.1\r\n", 400, "One space"),
        (" GET / HTTP/1.1\r\n", 400, "begin with a method"), ("\u{16}\u{3}\u{1}", 400, "begin with a method"),
        ("GET / http/1.1\r\n", 400, "upper case"), ("GET /\r\n", 400, "end with a version"),
        ("GET / HTTP/1\r\n", 400, "no version"), ("GET / HTTP/2.0\r\n", 505, "HTTP/2.0"),
        ("get / HTTP/1.1\r\n", 501, "get is not GET"), ("GET / HTTP/1.1\n", 400, "bare LF"),
        (get("/", "A: b\n"), 400, "bare LF"), ("GET / HTTP/1.1\r\nHost: a\r\n\n", 400, "bare LF"),
        (get("/", "A: b\rc\r\n"), 400, "a CR"), (get("/", "A : b\r\n"), 400, "its colon (RFC 9112, 5.1)"),
        (get("/", "A b\r\n"), 400, "no colon"), (get("/", "A: b\r\n c\r\n"), 400, "folded"),
        ("GET / HTTP/1.1\r\n Host: a\r\n\r\n", 400, "first header"), (get("/", " \r\n"), 400, "empty line"),
        (get("/", "A b: c\r\n"), 400, "no header name"), (get("/", ":path: /\r\n"), 400, "no header name"),
        (get("/", "A: \0\r\n"), 400, "control"), ("GET / HTTP/1.1\r\n\r\n", 400, "No Host"),
        (get("/", "host: b\r\n"), 400, "2 Host"), ("GET / HTTP/1.0\r\nHost: http://a/\r\n\r\n", 400, "Host must"),
        (get("/", "Content-Length: -1\r\n"), 400, "whole number"),
        (get("/", "Content-Length:\r\n"), 400, "whole number"),
        (get("/", "Content-Length: 1\r\nContent-Length: 2\r\n"), 400, "disagree"),
        (get("/", "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n"), 400, "Both"),
        (get("/", "Transfer-Encoding: identity\r\n"), 400, "end in chunked"),
        (get("/", "Transfer-Encoding: chunked, chunked\r\n"), 400, "only once"),
        ("GET / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n", 400, "HTTP/1.0 has no"),
        (get("/", "Transfer-Encoding: gzip, chunked\r\n"), 501, "but chunked"), (get("/", "Expect: x\r\n"), 417, "100"),
        (chunked + "hello\r\n", 400, "in hex"), (chunked + "2 \r\n", 400, "in hex"), (chunked + "2\n", 400, "bare LF"),
        (chunked + "2\r\nhello\r\n", 400, "size is wrong"), (chunked + "0\r\nSum\r\n\r\n", 400, "no colon"),
        (chunked + "100001\r\n", 413, "1048576"), (get("/", "Content-Length: 1048577\r\n"), 413, "1048576"),
        (get("/", "Content-Length: 99999999999999999999999\r\n"), 413, "1048576"),
    ]

    @Test(arguments: refusals) func aRefusalNamesTheRuleAtOnce(request: String, status: Int, part: String) {
        let answer = answer(request + get("/"), closes: false)
        #expect(statuses(in: answer) == [status])
        #expect(
            answer.contains(part) && answer.contains("(RFC 911") && answer.contains("Connection: close"), "\(answer)")
        #expect(self.answer(request, closes: false) == answer)
    }

    @Test func limitsHoldToTheByte() {
        func filler(_ count: Int) -> String { String(repeating: "a", count: count) }
        let line = 8192 - "GET /? HTTP/1.1\r\n".utf8.count
        let head = 65536 - get("/", "A: \r\n").utf8.count
        #expect([0, 1].flatMap { statuses(in: answer(get("/?" + filler(line + $0)))) } == [200, 414])
        #expect([0, 1].flatMap { statuses(in: answer(get("/", "A: \(filler(head + $0))\r\n"))) } == [200, 431])
        #expect(answer(Self.ask("GET", "/", body: filler(1 << 20))).hasPrefix("HTTP/1.1 200"))
    }

    @Test(arguments: [
        ("GET / HT", "end of the request line"), ("GET / HTTP/1.1\r\nHost: a\r\n", "empty line"),
        (get("/", "Content-Length: 9\r\n") + "hello", "Content-Length is 9, but the client closed after 5 bytes"),
        (chunked + "2\r\nhi\r\n", "chunk of size 0"),
    ])
    func anUnfinishedRequestWaitsUntilTheClose(request: String, part: String) {
        #expect(answer(request, closes: false) == "")
        #expect(statuses(in: answer(request)) == [400] && answer(request).contains(part))
    }

    @Test(arguments: ["hello world", "helloworld", "hello=1\r\n", "helloworld" + get("/"), "helloWORLD" + get("/")])
    func theRestOfALongerBodyIsABrokenRequest(body: String) {
        let answer = answer(get("/echo", "Content-Length: 5\r\n") + body)
        #expect(statuses(in: answer) == [200, 400] && answer.contains("Content-Length is probably wrong"))
    }

    @Test func aConnectionLastsAsItsVersionAndItsHeadersSay() {
        let old = "GET / HTTP/1.0\r\n"
        #expect(
            statuses(in: answer(get("/") + "\r\n" + get("/x") + Self.ask("BREW", "/") + get("/"))) == [
                200, 404, 501, 200,
            ])
        #expect(statuses(in: answer(get("/", "Connection: close\r\n") + get("/"))) == [200])
        #expect(statuses(in: answer(old + "\r\n" + get("/"))) == [200])
        let kept = answer(old + "Connection: keep-alive\r\n\r\n" + get("/"))
        #expect(statuses(in: kept) == [200, 200] && kept.contains("Connection: keep-alive"))
    }

    @Test func headGetsTheHeadOfGet() {
        let head =
            "HTTP/1.1 200 OK\r\nDate: Fri, 15 Jan 2027 08:00:00 GMT\r\nContent-Type: text/plain\r\nContent-Length: 14\r\n\r\n"
        #expect(answer(Self.ask("HEAD", "/hello.txt") + get("/hello.txt")) == head + head + "Hello, world!\n")
        #expect(answer("HEAD / HTTP/1.1\r\n\r\n").hasSuffix("\r\n\r\n"))
    }

    @Test func onlyHTTP11GetsInterimResponses() {
        let fields = "Host: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
        #expect(answer("PUT /echo HTTP/1.1\r\n" + fields, closes: false) == "HTTP/1.1 100 Continue\r\n\r\n")
        #expect(statuses(in: answer("PUT /echo HTTP/1.0\r\n" + fields + "hi")) == [200])
        #expect(statuses(in: answer(get("/status/103") + "GET /status/103 HTTP/1.0\r\n\r\n")) == [103, 200, 200])
    }

    @Test func damagedRequestsGetTheSameAnswerAtEverySplit() {
        var random = SeededRandom(18)
        let requests = Self.site.map(\.0) + Self.refusals.map(\.0)
        let marks = Array(" \t\r\n:,;%/0aG\0".utf8)
        for _ in 0..<400 {
            var input = (0..<3).flatMap { _ in requests[.random(in: requests.indices, using: &random)].utf8 }
            input[.random(in: input.indices, using: &random)] = marks[.random(in: marks.indices, using: &random)]
            let whole = output(for: input)
            #expect(whole.starts(with: "HTTP/1.1 ".utf8))
            #expect(output(for: input, every: .random(in: 1...20, using: &random)) == whole)
        }
    }

    @Test func answersOutliveAHalfCloseAndAClientThatGoesOnSending() throws {
        let server = try PracticeServer()
        defer { server.stop() }
        let script = #"""
            import re, socket
            def ask(request):
                with socket.create_connection(("127.0.0.1", \#(server.origin.port))) as client:
                    client.sendall(request)
                    client.shutdown(socket.SHUT_WR)
                    return re.findall(rb"HTTP/1.1 (\d+)", client.makefile("rb").read())
            idle = socket.create_connection(("127.0.0.1", \#(server.origin.port)))
            idle.sendall(b"GET /hel")
            put = b"PUT /echo HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n"
            print(ask(put % 9 + b"hello"), ask(put % 2000000 + bytes(2000000)), ask(b""))
            print(ask((put % 10000 + bytes(10000)) * 200).count(b"200"))
            print(sum(len(ask(put % 0)) for _ in range(300)))
            idle.sendall(b"lo.txt HTTP/1.0\r\n\r\n")
            print(idle.makefile().readlines()[-1])
            """#
        let outcome = try run(["python3", "-c", script])
        #expect(outcome.lines == ["[b'400'] [b'413'] []", "200", "300", "Hello, world!"], "\(outcome.errors)")
    }

    @Test func realClientsUseIt() throws {
        let server = try PracticeServer()
        let scratch = try Scratch()
        let script = """
            U=http://\(server.origin)
            c() { curl -sS --noproxy '*' "$@"; }
            c -w '%{num_connects}\\n' $U/hello.txt $U/hello.txt
            c -L -c jar -d user=student -d password=practice $U/login
            c --anyauth -u student:practice $U/basic
            c -o /dev/null --etag-save tag $U/style.css; c --etag-compare tag -w '%{http_code}\\n' $U/style.css
            c -r -3 -w '\\n' $U/alphabet.txt
            c -H 'Accept-Encoding: gzip' $U/story.txt | gzip -d | cmp - <(c $U/story.txt) && echo same
            c $U/chunks
            head -c 1000000 /dev/zero | c -T - $U/echo | grep -a ^body
            /usr/bin/python3 -c '
            import asyncio, websockets
            async def main():
                async with websockets.connect("ws://\(server.origin)/socket") as socket:
                    print([message async for message in socket], socket.close_code)
            asyncio.run(main())'
            """
        let outcome = try run(["bash", "-c", script], in: scratch.path, environment: ["no_proxy": "*"])
        #expect(outcome.errors == "")
        #expect(
            outcome.lines == [
                "Hello, world!", "1", "Hello, world!", "0", "This is the account of student.", "Welcome, student.",
                "304",
                "xyz", "same", "This body comes in three chunks, and a trailer follows.",
                "body: 1000000 bytes, sent in chunks", "['Hello, socket!'] 1000",
            ])
        #expect(server.origin.host == "127.0.0.1")
        server.stop()
    }
}
