import Export
import HTTP
import Model
import Rules
import Testing

@testable import Relay

/// What each side is sent under rules, when a server is dialled, and who the rows say has failed.
@Suite struct MessagePathTests {
    private static let splits = [1, 7, Int.max]
    private let pki: RelayPKI

    init() throws { pki = try RelayPKI() }

    private func get(_ target: String) -> String { "GET \(target) HTTP/1.1\r\nHost: a.test\r\n\r\n" }
    private func ok(_ body: String) -> String { "HTTP/1.1 200 OK\r\nContent-Length: \(body.utf8.count)\r\n\r\n\(body)" }

    /// The rules come once the server is connected.
    private func tunnel(_ rules: String..., split: Int = .max) throws -> SimulatedRelay {
        let relay = try SimulatedRelay(pki, split: split) { $0.rules = Rulebook(mayChange: true) }
        relay.openTunnel()
        for rule in rules { try relay.add(rule: rule) }
        return relay
    }

    private func http2(_ rules: String..., split: Int = .max) throws -> SimulatedRelay {
        let relay = try tunnel(split: split)
        try relay.beginTLS(.client, alpn: "h2")
        try relay.beginTLS(.server, alpn: "h2")
        for rule in rules { try relay.add(rule: rule) }
        for side in Side.allCases { relay.send(side, TestFrames.opening(from: side)) }
        return relay
    }

    /// A tunnel that is confirmed without a server.
    private func serverless(_ rule: String) throws -> SimulatedRelay {
        let relay = try SimulatedRelay(pki, rules: [rule])
        relay.send(.client, "CONNECT a.test:443 HTTP/1.1\r\n\r\n")
        #expect(relay.client.take().hasPrefix("HTTP/1.1 200") && relay.dials.isEmpty)
        return relay
    }

    // MARK: When a server is dialled

    @Test func aMockDialsNothingAndTheNextRequestDoes() throws {
        let relay = try serverless("~u /mock => respond 201 made")
        try relay.beginTLS(.client)
        relay.wait(seconds: 10)
        relay.send(.client, get("/mock"))
        #expect(relay.client.take().hasSuffix("\r\n\r\nmade") && relay.dials.isEmpty)
        relay.send(.client, get("/real"))
        relay.connect()
        try relay.beginTLS(.server)
        #expect(relay.server.text == get("/real"))
        relay.send(.server, ok("real"))
        #expect(relay.finishOutline().rows == ["GET /mock -> 201 made", "GET /real -> 200 real"])
    }

    @Test func aServerThatCannotBeReachedCostsOnlyItsOwnExchange() throws {
        let relay = try serverless("~u /mock => respond 200 made")
        relay.send(.client, get("/real") + get("/mock"))
        relay.failDial(.cannotConnect(code: ECONNREFUSED))
        let refusal = "cannot connect to a.test:443: Connection refused"
        let (rows, details) = relay.finishOutline()
        #expect(rows == ["GET /real -> 502 pinhole: \(refusal)\n [upstream-failed]", "GET /mock -> 200 made"])
        #expect(details == ["pinhole gave up: \(refusal)"])
    }

    @Test(arguments: ["reset", "hang"]) func aBrokenResponseNeedsNoServerEither(action: String) throws {
        let relay = try serverless("~all => \(action)")
        relay.send(.client, get("/"))
        relay.failDial(.noAddress("no such host"))
        #expect(relay.client.text == "" && relay.client.wasReset == (action == "reset"))
    }

    @Test func aServerThatSpeaksFirstIsDialledForASilentClient() throws {
        let relay = try serverless("~u /mock => respond 200")
        relay.wait(seconds: 2)
        relay.connect()
        relay.send(.server, "220 ready\r\n")
        relay.send(.client, "QUIT")
        #expect(relay.client.text == "220 ready\r\n" && relay.server.text == "QUIT")
    }

    @Test(arguments: ["\u{0}binary", "PING", "hello there"]) func otherProtocolsPass(words: String) throws {
        let relay = try serverless("~u /mock => respond 200")
        relay.send(.client, words)
        relay.wait(seconds: 2)
        relay.connect()
        relay.wait(seconds: 2)
        relay.send(.server, "pong")
        #expect(relay.server.text == words && relay.client.text == "pong")
    }

    @Test func aHostWithoutRulesKeepsItsBytes() throws {
        let relay = try tunnel("~d other.test => respond 200")
        let odd = "POST /  HTTP/1.1\nHost:a.test\nTransfer-Encoding: chunked\n\n1;x=y\nz\n0\n\n"
        relay.send(.client, odd)
        #expect(relay.server.text == odd)
    }

    @Test func behindAnAddressTheFirstRequestTellsWhetherItsHostHasRules() throws {
        let relay = try SimulatedRelay(pki, rules: ["~d other.test => respond 200"])
        let odd = "POST / HTTP/1.1\nHost:a.test\nTransfer-Encoding: chunked\n\n1;x=y\nz\n0\n\n"
        relay.send(.client, "CONNECT 192.0.2.1:80 HTTP/1.1\r\n\r\n" + odd)
        relay.connect()
        #expect(relay.server.text == odd)
    }

    @Test func aHeadThatNoRuleChangesKeepsItsBytes() throws {
        let relay = try tunnel("~u /other => delay 1s")
        let request = "GET /  HTTP/1.1\nHost:a.test \nX-Folded: a\r\n b\r\n\r\n"
        let response = "HTTP/1.1 200 \r\ncontent-LENGTH:  0\r\n\r\n"
        relay.send(.client, request)
        relay.send(.server, response)
        #expect(relay.server.text == request && relay.client.text == response)
    }

    @Test(arguments: splits) func theHostFieldBringsItsRules(split: Int) throws {
        let relay = try tunnel("~d other.test => set request.header.X-Note a", split: split)
        relay.send(.client, get("/"))
        relay.send(.server, ok("one"))
        relay.server.take()
        relay.send(.client, "GET / HTTP/1.1\r\nHost: other.test\r\n\r\n")
        #expect(relay.server.text == "GET / HTTP/1.1\r\nHost: other.test\r\nX-Note: a\r\n\r\n")
    }

    // MARK: Rules that come later

    @Test(arguments: splits) func http1IsTakenOverBetweenExchanges(split: Int) throws {
        let relay = try tunnel(split: split)
        relay.send(.client, get("/1"))
        try relay.add(rule: "~all => set response.status 418")
        relay.send(.client, get("/2"))
        #expect(relay.server.take() == get("/1"))
        relay.send(.server, ok("one"))
        #expect(relay.server.take() == get("/2"))
        relay.send(.server, ok("two"))
        let rows = relay.finishRecord()
        #expect(rows.map { $0.response?.head.status } == [200, 418] && relay.servers.count == 1)
        #expect(rows.map { $0.changes?.upstream.server?.head.status } == [nil, 200])
    }

    @Test func aRequestThatWaitsForTheTakeoverNeverPassesWithoutItsRules() throws {
        let relay = try tunnel()
        relay.send(.client, get("/1"))
        try relay.add(rule: "~u /2 => respond 200")
        relay.send(.client, get("/2"))
        relay.reset(.client)
        #expect(relay.server.text == get("/1") && relay.isFinished)
    }

    @Test(arguments: splits) func http2IsRetiredAfterItsOpenStreams(split: Int) throws {
        let relay = try http2(split: split)
        relay.send(.client, TestFrames.request("/1", on: 1))
        let response = TestFrames.response("one", on: 1)
        relay.send(.server, Array(response.dropLast(11)))
        try relay.add(rule: "~all => set response.status 418")
        relay.send(.client, TestFrames.request("/too-late", on: 3))
        #expect(relay.client.leg.ending == nil)
        relay.send(.server, Array(response.suffix(11)))
        #expect(TestFrames.all(.goAway, in: relay.client.leg.inbox.view).map(\.payload) == [[0, 0, 0, 1, 0, 0, 0, 0]])
        #expect(TestFrames.endedStreams(in: relay.server.leg.inbox.view) == [1])
        #expect(relay.client.leg.ending == .closed(isClean: true))
        #expect(relay.finishOutline().rows == ["GET /1 -> 200 one", "GET /too-late -> - [proxy-ended]"])
    }

    // MARK: Waiting

    @Test func aPauseOutlastsEveryTimeLimit() throws {
        let relay = try tunnel("~all => pause request")
        relay.send(.client, get("/"))
        relay.wait(seconds: 7200)
        relay.close(.server)
        #expect(relay.server.text == "" && !relay.isFinished)
        try relay.decide(.go)
        relay.connect()
        #expect(relay.server.text == get("/"))
    }

    @Test(arguments: [false, true]) func aPausedRequestGoesNowhereOnceItsClientHasLeft(resets: Bool) throws {
        let relay = try tunnel("~all => pause request")
        relay.send(.client, get("/"))
        if resets { relay.reset(.client) } else { relay.close(.client) }
        #expect(relay.isFinished && relay.server.text == "" && relay.settings.desk.paused.isEmpty)
    }

    @Test func theRowOfAWaitingMessageDescribesItsConnection() throws {
        let relay = try tunnel("~all => pause request")
        relay.send(.client, get("/"))
        let desk = relay.settings.desk
        let ticket = try #require(desk.paused.first)
        let wait = try #require(desk.pausedMessage(ticket))
        let output = Output(nil)
        JSONLines(bodies: .full).write(wait.exchange, on: wait.connection, to: output)
        let row = output.buffer.view.string
        #expect(row.contains(#""client":""#) && row.contains(#""tls":null"#))
    }

    @Test func aPausedStreamStallsNoOther() throws {
        let relay = try http2("~u /held => pause response")
        relay.send(.client, TestFrames.request("/held", on: 1) + TestFrames.request("/free", on: 3))
        relay.send(.server, TestFrames.response("held", on: 1) + TestFrames.response("free", on: 3))
        #expect(TestFrames.endedStreams(in: relay.client.leg.inbox.view) == [3])
        try relay.decide(.go)
        #expect(relay.finishOutline().rows == ["GET /held -> 200 held", "GET /free -> 200 free"])
    }

    @Test func aDelayAndARateAreKeptToTheMoment() throws {
        let relay = try tunnel("~all => delay 2s; throttle 1kB/s")
        relay.send(.client, get("/"))
        relay.send(.server, ok(String(repeating: "x", count: 3000)))
        relay.wait(milliseconds: 1990)
        #expect(relay.client.text == "")
        relay.wait(milliseconds: 1510)
        #expect((1460...1500).contains(relay.client.text.count { $0 == "x" }))
        relay.wait(milliseconds: 1510)
        #expect(relay.client.text.count { $0 == "x" } == 3000)
    }

    @Test func aClientThatReadsNothingHoldsItsServerBack() throws {
        let relay = try tunnel("~all => set request.header.X-Note a")
        relay.send(.client, get("/"))
        relay.client.window = 0
        relay.send(.server, ok(String(repeating: "x", count: 1_000_000)))
        #expect(relay.server.undeliveredCount > 800_000)
        relay.client.window = .max
        relay.settle()
        #expect(relay.client.text.utf8.count > 1_000_000)
    }

    @Test func aHeldBodyIsInvitedOnce() throws {
        let relay = try tunnel("~all => replace request.body a bb")
        relay.send(.client, "PUT / HTTP/1.1\r\nHost: a.test\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n")
        #expect(relay.client.take() == "HTTP/1.1 100 Continue\r\n\r\n" && relay.server.text == "")
        relay.send(.client, "a")
        #expect(relay.server.text.hasSuffix("Content-Length: 2\r\n\r\nbb"))
        relay.send(.server, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\n\r\n" + ok(""))
        #expect(relay.client.text == "HTTP/1.1 103 Early Hints\r\n\r\n" + ok(""))
    }

    // MARK: Failures

    @Test(arguments: ["set request.header.X-Note a", "replace response.body x y"])
    func aServerThatStopsShortIsToBlame(action: String) throws {
        let relay = try tunnel("~all => \(action)")
        relay.send(.client, get("/"))
        relay.send(.server, String(ok("xxxx").dropLast(2)))
        relay.close(.server)
        #expect(relay.client.text == ok("xxxx").dropLast(2) && relay.client.leg.ending != nil)
        let (rows, details) = relay.finishOutline()
        #expect(rows == ["GET / -> 200 xx… [reset]"])
        #expect(details.allSatisfy { $0.hasPrefix("the server closed") }, "\(details)")
    }

    @Test(arguments: [("cut 2", "200 ab…"), ("reset", "-")]) func aRuleThatBreaksIsToBlame(action: String, got: String)
        throws
    {
        let first = try tunnel("~all => \(action)")
        first.send(.client, get("/"))
        first.send(.server, ok("abcd"))
        let second = try http2("~all => \(action)")
        second.send(.client, TestFrames.request("/", on: 1))
        second.send(.server, TestFrames.response("abcd", on: 1))
        for relay in [first, second] {
            relay.wait(seconds: 1)
            let (rows, details) = relay.finishOutline()
            #expect(rows == ["GET / -> \(got) [proxy-ended]"])
            #expect(details.allSatisfy { $0.contains("rule") && !$0.contains("the server") }, "\(details)")
        }
    }

    @Test(arguments: ["hang", "delay 10s", "pause response"]) func aClientThatGivesUpOnARuleBlamesNoServer(
        action: String
    )
        throws
    {
        let relay = try tunnel("~all => \(action)")
        relay.send(.client, get("/"))
        relay.send(.server, ok("abcd"))
        relay.wait(seconds: 2)
        relay.close(.client)
        relay.wait(seconds: 20)
        let (rows, details) = relay.finishOutline()
        #expect(relay.isFinished && rows == ["GET / -> - [no-response]"])
        #expect(details.allSatisfy { $0.contains("the client gave up") && $0.contains("while") }, "\(details)")
    }

    @Test func aRequestWhoseClientHasLeftStillReachesItsServer() throws {
        let relay = try SimulatedRelay(pki, rules: ["~all => set request.header.X-Note a"])
        relay.send(.client, "POST http://a.test/ HTTP/1.1\r\nHost: a.test\r\nContent-Length: 2\r\n\r\nhi")
        relay.reset(.client)
        relay.connect()
        #expect(relay.server.text == "POST / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 2\r\nX-Note: a\r\n\r\nhi")
        #expect(relay.isFinished)
    }

    @Test func whatAServerTurnsAwayWithGoAwayIsSentAgain() throws {
        let relay = try http2("~all => set request.header.X-Note a")
        relay.send(.client, TestFrames.request("/1", on: 1) + TestFrames.request("/2", on: 3))
        relay.send(.server, TestFrames.goAway(after: 1) + TestFrames.response("one", on: 1))
        relay.connect()
        try relay.beginTLS(.server, alpn: "h2")
        relay.send(.server, TestFrames.opening(from: .server) + TestFrames.response("two", on: 1))
        #expect(relay.finishOutline().rows == ["GET /1 -> 200 one", "GET /2 -> 200 two"])
    }

    @Test func onlyASafeRequestIsRepeatedAfterAnIdleClose() throws {
        let relay = try tunnel("~all => set response.header.X-Note a")
        relay.send(.client, get("/1"))
        relay.send(.server, ok("one"))
        relay.send(.client, get("/2"))
        relay.close(.server)
        relay.connect()
        relay.send(.server, ok("two"))
        relay.send(.client, "DELETE /3 HTTP/1.1\r\nHost: a.test\r\n\r\n")
        relay.close(.server)
        #expect(!relay.isDialling)
        #expect(
            relay.finishOutline().rows == ["GET /1 -> 200 one", "GET /2 -> 200 two", "DELETE /3 -> - [no-response]"])
    }

    @Test func aCancelledStreamIsCancelledAtTheServer() throws {
        let relay = try http2("~all => set request.header.X-Note a")
        relay.send(.client, TestFrames.request("/", on: 1))
        relay.send(.client, TestFrames.frame(.rstStream, on: 1, [0, 0, 0, 8]))
        #expect(TestFrames.all(.rstStream, in: relay.server.leg.inbox.view).map(\.payload) == [[0, 0, 0, 8]])
    }

    // MARK: Between the protocols

    @Test func http2GoesToAnHTTP1ServerWithItsCookiesJoined() throws {
        let relay = try serverless("~all => route http://b.test:81")
        try relay.beginTLS(.client, alpn: "h2")
        let request = TestFrames.request("/x", on: 1, [("cookie", "a=1"), ("accept", "*/*"), ("cookie", "b=2")])
        relay.send(.client, TestFrames.opening(from: .client) + request)
        relay.connect()
        #expect(relay.server.text == "GET /x HTTP/1.1\r\nHost: b.test:81\r\ncookie: a=1; b=2\r\naccept: */*\r\n\r\n")
        relay.send(.server, "HTTP/1.0 200 OK\r\nConnection: close, X-Hop\r\nX-Hop: 1\r\nX-Kept: 2\r\n\r\nbody")
        relay.close(.server)
        let response = try #require(relay.finishRecord().first?.response)
        #expect(response.head.fields.pairs.map(\.name) == ["x-kept"] && response.isComplete)
    }

    @Test func http1GoesToAnHTTP2ServerAndGetsItsTrailers() throws {
        let relay = try SimulatedRelay(pki, rules: ["~all => route https://a.test"])
        relay.send(.client, get("http://b.test/"))
        relay.connect()
        try relay.beginTLS(.server, alpn: "h2")
        var response = TestFrames.headers([(":status", "200")], on: 1, ends: false)
        response += TestFrames.data(Array("hi".utf8), on: 1, ends: false)
        response += TestFrames.headers([("grpc-status", "0")], on: 1, ends: true)
        relay.send(.server, TestFrames.opening(from: .server) + response)
        let expected = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\ngrpc-status: 0\r\n\r\n"
        #expect(relay.client.text == expected)
    }

    @Test func theProxysOwnFieldsStopThereAndATunnelMayFollow() throws {
        let relay = try SimulatedRelay(pki, rules: ["~u /x => set request.header.X-Note a"])
        relay.send(.client, "GET http://a.test/x HTTP/1.1\r\nHost: a.test\r\nProxy-Authorization: Basic eDp5\r\n\r\n")
        relay.connect()
        #expect(relay.server.text == "GET /x HTTP/1.1\r\nHost: a.test\r\nX-Note: a\r\n\r\n")
        relay.send(.server, ok("one"))
        relay.client.take()
        try relay.openTLSTunnel()
        relay.send(.client, get("/x"))
        relay.send(.server, ok("two"))
        #expect(relay.finishRecord().map { $0.changes?.rules.count } == [1, 1])
    }
}
