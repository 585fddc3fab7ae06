import Model
import Testing

@testable import Export

@Suite struct MaskerTests {
    private let masker = Masker()
    private let token = "Zk3vQ9xT1bLm8RwY2cHd7NpA4sEu6JgV"

    private func masked(_ message: Message) throws -> Message {
        var exchange = Exchange(id: 1, started: Timestamp(seconds: 0))
        exchange.response = message
        return try #require(masker.masked(exchange).response)
    }

    private func masked(body: String, type: String = "application/json") throws -> String {
        try masked(Message(body: Array(body.utf8), fields: [("content-type", type)])).body.bytes().withView(\.string)
    }

    @Test(arguments: [
        (
            #"{"pin":1234,"a":"{\"otp\":5}","token":null}"#,
            #"{"pin":"REDACTED","a":"{\"otp\":\"REDACTED\"}","token":null}"#
        ),
        (#"{"a":"x\npassword: y","b":"\u00e9"}"#, #"{"a":"x\npassword: REDACTED","b":"\u00e9"}"#),
        ("> Authorization: Bearer abc\n> Accept: */*", "> Authorization: Bearer REDACTED\n> Accept: */*"),
        (
            "curl -u me:pw -H 'Cookie: a=1; b=2' --token x y",
            "curl -u REDACTED -H 'Cookie: REDACTED' --token REDACTED y"
        ),
        (
            "curl -ume:pw -U'me:p w' -su me:pw --user=me:pw -unique",
            "curl -uREDACTED -U'REDACTED' -su REDACTED --user=REDACTED -unique"
        ),
        ("see https://me:pw@a.test/?sig=1&b=2#code=3.", "see https://REDACTED@a.test/?sig=REDACTED&b=2#code=REDACTED."),
    ]) func onlyTheSecretChanges(text: String, expected: String) {
        #expect(masker.masked(text: text) == expected)
    }

    @Test(arguments: [
        #"{"code":"invalid_request","token_type":"Bearer","error":{"code":404},"required":["password","a","b"]}"#,
        "query($token: String!) { a(token: $token) { id } }", "let token = next(); f({token:e.token}); Array<Token> a",
        #"<a xmlns:auth="urn:a"><auth:User12345>b</auth:User12345></a>"#, "http://auth:8080/a", "Bearer realm=\"a\"",
        #"<div id="session-list">a</div><form name="auth"><p>b</p></form>"#,
    ]) func whatOnlyMentionsASecretStays(text: String) {
        #expect(masker.masked(text: text) == text)
    }

    @Test(arguments: [
        "https://hooks.test/services/T01/B02/TOKEN", "https://a.test/api/webhooks/123456789012345678/TOKEN?wait=1",
        "/reset-password/TOKEN/", "https://a.test/#/invite/TOKEN", "/TOKEN",
    ]) func aTokenInAPathIsMasked(place: String) throws {
        let url = place.replacing("TOKEN", with: token)
        let expected = place.replacing("TOKEN", with: "REDACTED")
        #expect(Masker().masked(url: url) == expected)
        #expect(
            Masker().masked(text: #"{"a":"\#(url)"} <a href='\#(url)'>"#)
                == #"{"a":"\#(expected)"} <a href='\#(expected)'>"#)
        #expect(try masked(Message(body: [], fields: [("Location", url)])).head.fields["location"] == expected)
    }

    @Test func anIdIsATokenOnlyWhereOneIsExpected() {
        for id in ["3f2a1b9c-8d7e-4f5a-9b0c-1d2e3f4a5b6c", "507f1f77bcf86cd799439011", "x7Kp2mQ9"] {
            #expect(Masker().masked(url: "/verify-email/\(id)") == "/verify-email/REDACTED")
            #expect(Masker().masked(url: "/users/\(id)") == "/users/\(id)")
        }
    }

    @Test(arguments: [
        "/blog/how-to-reset-your-password-in-2024", "/orders/12345678901234567890", "/auth/reset/confirmation-page",
        "/static/main.3f2a1b9c8d7e6f5a4b3c.js", "/pkg.UserService/GetUserProfileV2Request", "/hooks/123456789012",
        "/p/rtx4090-24gb-gddr6x-oc-v2", "/commit/3f1b305a9c8d7e6f5a4b3c2d1e0f9a8b7c6d5e4f",
        "/wiki/Caf%C3%A9_de_l%27Op%C3%A9ra",
        "/auth/oauth2/v2.0/authorize", "/login/internationalization",
    ]) func slugsAndNumbersStay(path: String) {
        #expect(masker.masked(url: path) == path)
    }

    @Test func aMaskedValueIsKnownInEverySpelling() throws {
        _ = try masked(body: #"{"password":"a/b c+d\"é&9xyz"}"#)
        let spellings = [
            "a/b c+d\"é&9xyz", "a%2Fb%20c%2Bd%22%C3%A9%269xyz", "a%2fb+c%2bd%22%c3%a9%269xyz",
            #"a\/b c+d\"\u00e9&9xyz"#,
            "a/b c+d&quot;&#233;&amp;9xyz",
        ]
        for spelling in spellings {
            #expect(try masked(body: "/a?b=\(spelling) c", type: "text/plain") == "/a?b=REDACTED c", "\(spelling)")
        }
    }

    @Test func everyNewCookieInAFieldIsMasked() throws {
        let fields = try masked(Message(body: [], fields: [("Set-Cookie", "a=1; Path=/\nb=\"2\"; Secure")])).head.fields
        #expect(fields["set-cookie"] == "a=REDACTED; Path=/\nb=\"REDACTED\"; Secure")
    }

    @Test func aSecretIsKnownBeforeThePartThatNamesIt() throws {
        #expect(try masked(body: #"{"a":"hunter2x9","pw":"hunter2x9"}"#) == #"{"a":"REDACTED","pw":"REDACTED"}"#)
    }

    @Test func shortAndCommonValuesAreNotSought() throws {
        _ = try masked(body: #"{"pin":"1","auth":"true","token":"undefined","session":{"at":"2024-01-02T03:04:05Z"}}"#)
        _ = try masked(Message(body: [], fields: [("cookie", "tz=Europe/Berlin; t=1700000000; mode=same-origin")]))
        _ = masker.masked(text: "fetch(u, {credentials: 'same-origin'})\npassword: function( elem ) {")
        let later = "function( elem ) { 1 true undefined 2024-01-02T03:04:05Z Europe/Berlin 1700000000 same-origin"
        #expect(masker.masked(text: later) == later)
    }

    @Test func theValuesMaskedLastAreKnown() {
        var known = KnownSecrets()
        func isKnown(_ number: Int) -> Bool { "a value-\(number)!".withView { !known.find(in: $0).isEmpty } }
        for number in 0...2 * KnownSecrets.capacity {
            _ = "value-\(number)!".withView { known.insert($0) }
            if number == KnownSecrets.capacity { #expect(isKnown(7)) }
        }
        #expect(isKnown(7) && !isKnown(8) && isKnown(KnownSecrets.capacity + 1))
    }

    @Test func aRowWithoutItsBodyStillTeachesLaterRows() throws {
        var dialogue = Dialogue()
        dialogue.send(.client, Array("GET /a HTTP/1.1\r\nHost: a.test\r\n\r\n".utf8))
        dialogue.send(.server, Array("HTTP/1.1 200 OK\r\nContent-Length: 21\r\n\r\n{\"token\":\"hunter2x9\"}".utf8))
        dialogue.send(.client, Array("GET /me/hunter2x9 HTTP/1.1\r\nHost: a.test\r\n\r\n".utf8))
        let scratch = try Scratch()
        let path = try scratch.write("in.pcap", pcapFile(dialogue.segments.map { ($0.time, $0.packet) }))
        for format in ["text", "jsonl", "har", "curl"] {
            let output = try pinhole("dump", path, "--format", format, "--redact").output
            #expect(output.contains("/me/REDACTED") && !output.contains("hunter"), "\(format)")
        }
    }

    @Test func holesAndTimesKeepTheirPlaces() throws {
        var message = Message(body: Array("pw=1&a=23".utf8), fields: [], isComplete: false)
        message.holes = [Hole(offset: 8, count: 5)]
        message.arrivals = [Arrival(size: 9, time: Timestamp(seconds: 1))]
        let shown = try masked(message)
        #expect(shown.markingHoles().body.bytes().withView(\.string) == "pw=REDACTED&a=2[pinhole:gap:5-bytes]3")
        #expect(shown.arrivals.map(\.size) == [16])
    }

    @Test func whatCannotBeSearchedIsWithheld() throws {
        let zipped = try piped(Array("password=hunter2, and a good deal more than that".utf8), through: "gzip")
        let notice = try masked(Message(body: zipped, fields: [])).body.bytes().withView(\.string)
        #expect(notice == "REDACTED: the body is in a binary format that cannot be searched")
        #expect(try masked(Message(body: zipped, fields: [("content-type", "font/woff")])).body.bytes() == zipped)
    }

    @Test(arguments: 0..<4) func damagedContentIsSurvived(seed: Int) throws {
        var random = SeededRandom(seed)
        for row in try SecretPlanter.rows(seed: seed) where !row.body.isEmpty {
            let type = row.headers.split(separator: "\r\n").first?.dropFirst("Content-Type: ".count) ?? ""
            for _ in 0..<10 {
                var body = Array(row.body.prefix(Int.random(in: 1...row.body.count, using: &random)))
                body[Int.random(in: body.indices, using: &random)] = row.body.randomElement(using: &random) ?? 0
                let shown = try masked(Message(body: body, fields: [("content-type", String(type))]))
                #expect(!shown.body.isEmpty)
            }
        }
    }
}
