import Export
import Model
import Rules
import Testing

@Suite struct HookReplyTests {
    private static func wait(for sender: Side, hasBody: Bool = true) throws -> Wait {
        var request = Message(body: [0xFF, 0], fields: [("Accept", "*/*"), ("Cookie", "a"), ("cookie", "b")])
        request.head.status = 0
        request.head.method = request.head.fields.store(ByteView("POST"))
        request.head.target = request.head.fields.store(ByteView("https://a.test/x"))
        [0xE9].withView { request.head.fields.append(name: ByteView("X-Latin"), value: $0) }
        var exchange = Exchange(id: 7, started: request.started)
        exchange.request = request
        exchange.changes = Changes()
        exchange.changes?.rules = ["~all => hook cat"]
        exchange.changes?.upstream.client = request
        if sender == .server {
            let gzip = try piped(Array("h\u{E9}llo\n".utf8), through: "gzip")
            let response = Message(body: gzip, fields: [("content-encoding", "gzip")])
            exchange.response = response
            exchange.changes?.upstream.server = response
        }
        var connection = Connection(id: 1, client: nil, server: nil, opened: request.started)
        connection.upstream = Upstream(host: "a.test")
        connection.upstream?.address = Endpoint("127.0.0.1:443")
        connection.upstream?.version = "TLS 1.3"
        connection.upstream?.hostField = "a.test"
        connection.process = ClientProcess(pid: 1, name: "curl")
        return Wait(hook: nil, sender: sender, exchange: exchange, connection: connection, hasBody: hasBody)
    }

    /// The changes as text, or the fault.
    private func outcome(of line: String, about wait: Wait) -> String {
        func words(_ side: String, _ amendment: Amendment?) -> [String] {
            func text(_ fields: Fields) -> String { fields.pairs.map { "\($0)=\($1)" }.joined(separator: ",") }
            let parts = [
                amendment?.method, amendment?.url, amendment?.status.map(String.init), amendment?.headers.map(text),
                amendment?.trailers.map { "trailers " + text($0) }, amendment?.body.map { "body " + $0.hex() },
            ]
            return amendment == nil ? [] : [side] + parts.compactMap { $0 }
        }
        do {
            guard case .change(let request, let response) = try decision(of: line, about: wait) else { return "go" }
            return (words("request", request) + words("response", response)).joined(separator: " ")
        } catch {
            return error.clause
        }
    }

    private func decision(of line: String, about wait: Wait) throws(HookFault) -> Decision {
        try Array(line.utf8).withView { (line) throws(HookFault) in try HookReply(line).decision(about: wait) }
    }

    @Test(arguments: [
        (Side.client, ".", "go"), (.server, ".", "go"),
        (.server, ".response.status = 500", "response 500"),
        (.server, ".response.body.text = \"a\"", "response body 61"),
        (.client, ".request.body.text = \"a\"", "request body 61"),
        (.client, ".request.method = \"PUT\"", "request PUT"),
        (.server, ".request.method = \"PUT\"", "wrote a reply in which request is changed, though it has been sent"),
    ])
    func whatAnEchoLeavesEqualIsUnchanged(sender: Side, edit: String, expected: String) throws {
        let wait = try Self.wait(for: sender)
        let row = Output(nil)
        JSONLines(bodies: .full).write(wait.exchange, on: wait.connection, to: row)
        let echo = try piped(row.buffer.view.array, through: "jq -caS '\(edit)'")
        #expect(outcome(of: String(decoding: echo, as: UTF8.self), about: wait) == expected)
    }

    @Test(arguments: [
        (#""request":{"url":"http://b.test/"}"#, "request http://b.test/"),
        (#""request":{"headers":[["A","1"],["A","2"]]}"#, "request A=1,A=2"),
        (#""request":{"headers":{"COOKIE":"c","X-Latin":null,"B":["1","2"]}}"#, "request Accept=*/*,Cookie=c,B=1,B=2"),
        (#""request":{"headers":{"accept":"*/*"}}"#, "go"),
        (#""request":{"body":{"base64":"/wA=","decoded":[{}]}}"#, "go"),
        (#""request":{"trailers":{"a":"1"},"body":{"base64":"AQI="}}"#, "request trailers a=1 body 0102"),
        (#""request":{"body":{"text":""}}"#, "request body "),
        (#""response":{"status":418,"body":{"text":"tea"}}"#, "response 418 body 746561"),
        (#""response":{"body":{"text":"\ud83d\ude00"}}"#, "response 200 body f09f9880"),
    ])
    func membersChangeTheirParts(members: String, expected: String) throws {
        #expect(outcome(of: "{\(members),\"id\":7}\r", about: try Self.wait(for: .client)) == expected)
    }

    @Test func aHeaderThatIsNotUTF8KeepsItsBytesBesideAChangedOne() throws {
        let line = #"{"id":7,"request":{"headers":[["X-Latin","é"],["B","é"]]}}"#
        guard case .change(let request, _) = try decision(of: line, about: Self.wait(for: .client)) else {
            throw Failure("nothing changed")
        }
        #expect(request?.headers?.bytes == Array("X-Latin".utf8) + [0xE9] + "Bé".utf8)
    }

    @Test(arguments: [
        (#""respnse":{}"#, "respnse is not one of id, stage, request, response"),
        (#""stage":"response""#, #"stage is not "request""#),
        (#""response":{"status":"500"}"#, "response.status must be a whole number"),
        (#""response":{"status":101}"#, "response.status is not between 200 and 999"),
        (#""response":{"body":"tea"}"#, "response.body must be an object with text or base64"),
        (#""response":{"body":{"base64":"?"}}"#, "response.body.base64 is not Base64"),
        (#""response":{"body":{"text":"a","base64":"AA=="}}"#, "response.body has both a new text and a new base64"),
        (#""request":{"method":"A B"}"#, "request.method is not a method"),
        (#""request":{"url":"/x"}"#, "request.url is not an http:// or https:// URL without spaces"),
        (#""request":{"headers":[["A"]]}"#, "request.headers[0] must be a pair of a name and a value"),
        (#""request":{"headers":{"A":1}}"#, "request.headers.A must be a string"),
        (#""request":{"headers":{"A:":""}}"#, #"request.headers has "A:", which is not a header name"#),
        (#""request":{"headers":{"A":"1\r\nB: 2"}}"#, "request.headers has a line break or a zero in the value of A"),
    ])
    func aWrongMemberIsNamed(members: String, expected: String) throws {
        let said = outcome(of: "{\"id\":7,\(members)}", about: try Self.wait(for: .client))
        #expect(said == "wrote a reply in which " + expected)
    }

    @Test(arguments: ["hello", "{", "{}", "[7]", #"{"id":7} {"id":8}"#, #"{"id":7,}"#])
    func aLineWithoutAnIDIsQuoted(line: String) throws {
        let said = outcome(of: line, about: try Self.wait(for: .client))
        #expect(said == "wrote a line that is not a JSON object with an id: " + line)
    }

    @Test func aByteOrderMarkIsPassedOver() throws {
        #expect(outcome(of: "\u{FEFF}{\"id\":7,\"response\":{}}", about: try Self.wait(for: .client)) == "response 200")
    }

    @Test func aLineIsBoundedInItsValuesAndItsURL() throws {
        let wait = try Self.wait(for: .client)
        // The object, its id and the list are three more.
        func list(of count: Int) -> String { #"{"id":7,"tls":[0\#(String(repeating: ",0", count: count - 1))]}"# }
        #expect(outcome(of: list(of: 499_997), about: wait) == "go")
        #expect(outcome(of: list(of: 499_998), about: wait) == "wrote a line with more than 500000 values")
        let url = #"{"id":7,"request":{"url":"http://a.test/\#(String(repeating: "a", count: 2 << 20))"}}"#
        #expect(outcome(of: url, about: wait) == "wrote a reply in which request.url is larger than 2 MiB")
    }

    @Test func aBodyThatIsNotHeldCannotBeChanged() throws {
        let wait = try Self.wait(for: .client, hasBody: false)
        #expect(outcome(of: #"{"id":7,"request":{"body":{"text":"a"}}}"#, about: wait).hasPrefix("changed a body"))
        #expect(outcome(of: #"{"id":7,"response":{"body":{"text":"a"}}}"#, about: wait) == "response 200 body 61")
    }
}
