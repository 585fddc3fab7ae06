import Foundation
import Interface
import Model
import Screen
import Testing
import Trust
import Views

@Suite struct ExplanationTests {
    private let glossary = Glossary.builtIn

    private static func reply(_ status: Int, _ headers: String = "") -> String {
        "HTTP/1.1 \(status) X\r\n\(headers)Content-Length: 0\r\n\r\n"
    }

    @Test func everyEntryParsesWithAReferenceAndSentences() throws {
        let titles = try shell("cat *.txt | grep -c '^= '", in: Paths.root + "/Sources/Display/Embedded/glossary")
        #expect(titles.bytes == Array("\(glossary.entries.count)\n".utf8))
        for entry in glossary.entries {
            #expect(!entry.reference.isEmpty && entry.text.contains(/[.?]["')]? \S/), "\(entry.title)")
        }
    }

    @Test func theRegistriesAreCovered() {
        let terms =
            ReasonPhrase.standard.keys.map(String.init) + TLSAlert.Kind.allCases.map(\.name)
            + Reason.allCases.map(\.rawValue) + Problem.Code.allCases.map(\.rawValue)
        #expect(terms.filter { glossary[$0] == nil } == [])
        #expect(glossary.entries.count { $0.topic == "headers" } >= 100)
    }

    @Test(arguments: [
        ("[::1]", true), ("[0:0:0:0:0:0:0:1]", true), ("127.0.0.2", true), ("a.localhost", true), ("[::2]", false),
    ])
    func onlyLoopbackSetsASecureCookieOverPlainHTTP(host: String, isStored: Bool) throws {
        let (exchange, connection) = try decodedRow("GET / HTTP/1.1\r\nHost: \(host)\r\n\r\n", Self.reply(200))
        let cookie = BrowserCookie("a=b; Secure", in: FieldSetting(exchange, on: connection))
        #expect((cookie.refusal == nil) == isStored)
    }

    @Test func recordedTrafficIsExplainedAndGetsOnlyTheNotesItEarns() throws {
        let judge = ChainJudge(roots: TrustStore([], name: "no roots"))
        var unexplained = Set<String>()
        var noted = Set<String>()
        var terms = Set<String>()
        for name in try FileManager.default.contentsOfDirectory(atPath: Paths.captures)
        where name.contains(".pcap") && !name.hasPrefix("file-") {
            let (segments, keys) = try recording(name)
            for (exchange, connection) in decode(segments, keys: keys).rows {
                let heads = Side.allCases.map { MessageView.head(of: $0, exchange, connection, trustSummary: nil) }
                for document in heads + [TLSView.document(exchange, connection, judge: judge)] {
                    for line in (0..<document.lineCount()).compactMap(document.line) {
                        if line.text.hasPrefix("note: ") { noted.insert("\(name) \(line.term ?? "")") }
                        guard let term = line.term, terms.insert(term).inserted else { continue }
                        if Explanation.lines(for: line, in: exchange, on: connection) == nil {
                            unexplained.insert(term)
                        }
                    }
                }
            }
        }
        #expect(terms.count > 50)
        #expect(unexplained == [])
        // One server sets cookies without Secure, and another gives a 204 a length.
        #expect(noted == ["h1-methods.pcap Set-Cookie", "h1-interim-and-bodyless.pcap Content-Length"])
    }

    @Test(arguments: [
        ("cache_control: max-age=120, private=\"a, b\"", "until it is 2 minutes old"),
        ("Range: bytes=0-99, -5", "100 bytes, from 0 to 99"), ("Range: bytes=-5", "the last 5 bytes"),
        ("Content-Range: bytes 5-5/10", "1 byte, from 5 to 5 inclusive, counting from 0; the whole has 10"),
        ("Accept-Encoding: br;q=0.5, gzip, *;q=0", "gzip.\n  · Failing that: br.\n  · Refused: anything."),
        ("Set-Cookie: a=b; Max-Age=0", "deleted at once"), ("Authorization: Basic YTpi", "not encryption"),
        ("Strict-Transport-Security: max-age=86400; includeSubDomains", "For 1 day, the browser reaches this host and"),
        ("499", "treats it as 400"),
        (
            "Set-Cookie: __Host-a=b; Secure; Path=/; Domain=a.test",
            "refuses this cookie, because a __Host- cookie may not"
        ),
        ("Set-Cookie: __Host-a=b", "needs Secure and Path=/."), ("Set-Cookie: a=b; Domain=co.uk", "is a public suffix"),
        ("Set-Cookie: a=b; Domain=a.test; Secure", "goes back to a.test and its subdomains"),
        (
            "Set-Cookie: a=b; Max-Age=60; Expires=1 Jan 1970 0:0:0",
            "Max-Age wins over it.\n  · It is kept for 1 minute."
        ),
        ("Set-Cookie: a=b; Expires=2030-01-01", "not a date like"), ("Set-Cookie: a=b; Max-Age=99999999", "400 days"),
        ("Set-Cookie: a=b; Http-Only", "Http-Only is ignored"), ("Set-Cookie: a=b; Secure=false", "Secure is on"),
        ("ETag: abc", "not a valid ETag, because it is not in double quotes"), ("ETag: w/\"a\"", "must be a capital"),
        ("ETag: \"a b\"", "has a space"), ("ETag: W/\"\"", "A weak tag"),
        ("If-None-Match: \"a\", b", "b is not a valid"),
        ("If-Match: W/\"a\"", "never matches"), ("Expires: 0", "already past"),
        ("Last-Modified: Sun, 6 Nov 1994 08:49:37 +0100", "must be sent in the form"),
        ("Cache-Control: max-age=1h", "should treat its copy as stale"), ("Cache-Control: max-age=-1", "not a whole"),
        ("Cache-Control: max-age=5; public", "commas must separate"), ("Cache-Control: maxage=5", "not a standard"),
        ("Cache-Control: no-store, max-age=5", "no-store leaves max-age without effect"),
        ("Strict-Transport-Security: includeSubDomains", "has no max-age"),
        ("Access-Control-Allow-Origin: https://*.a.test", "allows no origin"),
        ("Access-Control-Allow-Origin: null", "any site can get"),
        ("Access-Control-Allow-Credentials: True", "Only true"),
        ("Access-Control-Allow-Methods: put", "put does not allow PUT"),
        ("Access-Control-Allow-Headers: *", "any header but Authorization"),
        ("Content-Range: bytes 0-10/10", "has no byte 10"), ("Content-Range: bytes=0-1/10", "not in the form"),
    ])
    func valuesAreExplained(text: String, expected: String) throws {
        #expect(try #require(Explanation.lines(for: text)).map(\.text).joined(separator: "\n").contains(expected))
    }

    @Test(arguments: ["bytes=9-1", "bytes=0-1, 9-1", "bytes=--5", "bytes=-", "bytes=+1-2", "bytes=", "0-9", "=", "\""])
    func aBadRangeIsCalledSo(value: String) throws {
        let lines = try #require(Explanation.lines(for: "Range: " + value))
        #expect(lines.count == 3 && lines[2].text.contains("not a valid range"))
    }

    @Test(arguments: [
        "If-None-Match: W/\"a,b\", \"c\"", "If-Match: *", "If-Range: Sun, 06 Nov 1994 08:49:37 GMT",
        "Date: Tue, 29 Feb 2028 23:59:59 GMT", "Range: bytes=0-9223372036854775807", "ETag:",
    ])
    func aSoundValueGetsNoComplaint(text: String) { #expect(Explanation.lines(for: text)?.count == 2) }

    @Test func anyValueGetsAnAnswer() {
        let pieces =
            [
                "bytes", "max-age", "Expires", "Domain", "__Host-", "W/", "http://", "Jan", "9223372036854775807",
                "1:2:3",
            ]
            + "=;,-/*\"\\. 09é\u{301}\0".unicodeScalars.map { String($0) }
        let names = [
            "Set-Cookie", "Cache-Control", "Range", "Content-Range", "ETag", "If-Range", "Expires", "Age",
            "Strict-Transport-Security", "Access-Control-Allow-Origin", "Access-Control-Allow-Methods",
        ]
        var random = SeededRandom(18)
        for _ in 0..<300 {
            let value = (0..<Int.random(in: 1...9, using: &random)).compactMap { _ in
                pieces.randomElement(using: &random)
            }
            for name in names { #expect(Explanation.lines(for: "\(name): \(value.joined())") != nil) }
        }
    }

    @Test func theWordsOfStudentsAreFound() {
        let words = """
            cors, preflight, safe, safe methods, idempotent, url, cache, caching, redirect, samesite, same site, http/2, \
            http2, HTTP/3, h3, tcp, dns, ca, certificate authority, intermediate, leaf, san, ecdhe, rsa, 1xx, 2xx, 3XX, \
            4xx, 5xx, status classes, quic, qpack, hpack, websocket, server-sent events, event stream, basic, bearer, \
            downgrade marker, __Host-, TLS 1.3, root CA
            """
        for term in words.split(separator: ", ") {
            let lookup = GlossaryLookup(words: term.split(separator: " ").map(String.init))
            #expect(lookup.complaints == [] && !lookup.text(width: 80).contains("\n\n"), "\(term)")
        }
    }

    @Test func aConceptHidesNoFieldOfItsName() {
        func titles(_ word: String) -> [String] {
            (Explanation.lines(for: word) ?? []).compactMap { $0.runs.first }.filter { $0.role == .heading }.map(\.text)
        }
        #expect(titles("origin") == ["Origin", "same-origin policy"])
        #expect(titles("cookie") == ["Cookie", "HTTP cookie", "cookie"])
        #expect(glossary.entries.filter { glossary[$0.title] != $0 }.map(\.title) == [])
    }

    @Test func aNotModifiedIsTracedToItsTag() throws {
        let (exchange, connection) = try decodedRow(
            get("/", "If-None-Match: W/\"a\"\r\n"), Self.reply(304, "ETag: \"a\"\r\n"))
        #expect(Explanation.lines(for: exchange, on: connection).last?.text.contains("ETag is still \"a\"") == true)
    }

    @Test(
        arguments: [
            ("GET / HTTP/1.1\r\n\r\n", ok(""), ["Host"]), ("GET / HTTP/1.0\r\n\r\n", ok(""), []),
            (get("/"), reply(200, "Transfer-Encoding: chunked\r\n") + "0\r\n\r\n", ["Transfer-Encoding"]),
            (get("/"), String(ok("abc").dropLast()), ["Content-Length"]),
            ("HEAD / HTTP/1.1\r\nHost: a\r\n\r\n", String(ok("a").dropLast()), []),
            (get("/"), "HTTP/1.1 304 X\r\nContent-Length: 9\r\n\r\n", []),
            (get("/"), reply(401), ["WWW-Authenticate"]), (get("/"), reply(401, "WWW-Authenticate: Basic\r\n"), []),
            (get("/"), reply(302), ["Location"]), (get("/"), reply(302, "location: /a\r\n"), []),
            (get("/", "Authorization: Basic YTpi\r\n"), ok(""), ["Authorization"]),
            ("GET / HTTP/1.1\r\nHost: localhost:80\r\nAuthorization: Basic YTpi\r\n\r\n", ok(""), []),
            (get("/?a=1&password=x"), ok(""), ["query"]), (get("/a@b?q=password"), ok(""), []),
            (get("http://u:p@a.test/"), ok(""), ["request target"]),
            (get("/"), reply(200, "Set-Cookie: a=secure\r\n"), ["Set-Cookie"]),
            (get("/"), reply(200, "Set-Cookie: a=b; SECURE\r\nSet-Cookie: c=; Max-Age=0\r\n"), []),
        ] as [(String, String, [String])])
    func notesMarkWhatBreaksARule(request: String, response: String, terms: [String]) throws {
        let (exchange, connection) = try decodedRow(request, response)
        #expect(Side.allCases.flatMap { RuleNotes.notes(on: $0, exchange, connection) }.map(\.term) == terms)
    }

    @Test func misreadingsArePutRightWhereTheyArise() throws {
        let (exchange, connection) = try decodedRow(get("/a%20b", "Authorization: Basic YTpi\r\n"), ok(""))
        let head = MessageView.head(of: .client, exchange, connection, trustSummary: nil)
        let text = (0..<head.lineCount()).compactMap(head.line).map(\.text).joined()
        #expect(text.contains("%20 is percent-encoding, not Base64") && text.contains("Base64 is not encryption"))
    }

    @Test func theCommandSuggestsNearMatches() throws {
        let outcome = try pinhole("explain", "cache-contorl")
        #expect(outcome.status == 2 && outcome.bytes.isEmpty)
        #expect(outcome.errors.hasPrefix("pinhole: no explanation of \"cache-contorl\"; near matches: Cache-Control"))
        #expect(try pinhole("explain", "404", "Not", "Found").bytes == pinhole("explain", "404").bytes)
    }

    @Test func theKeyExplainsWithoutHidingTheLine() throws {
        let driver = try InspectorDriver(width: 80, height: 24)
        driver.add(1)
        driver.press("i")
        #expect(driver.screen.contains("GET  RFC 9110") && driver.screen.contains("200 OK  RFC 9110"))
        driver.press("q")
        driver.browser.focus = .head(.server)
        driver.press("j", "i")
        #expect(driver.screen.contains("Content-Type: application/json") && driver.screen.contains("The body is JSON"))
        for size in [(1, 1), (20, 4), (3, 30)] {
            driver.size = size
            #expect(driver.lines.count == size.1)
        }
    }
}
