import Model
import Pipeline
import Screen
import Testing
import Views

typealias WireRow = (exchange: Exchange, connection: Connection)

func decodeWithWire(_ segments: [TestSegment]) -> [WireRow] {
    let collector = Collector()
    var options = Recorder.Options(keepsBodies: true)
    options.keepsWire = true
    collector.pipeline = Pipeline(sink: collector, options: options)
    for segment in segments { collector.pipeline.feed(segment) }
    collector.pipeline.finish()
    return collector.rows
}

func notes(on side: Side, of row: WireRow) -> [String] {
    RuleNotes.notes(on: side, row.exchange, row.connection).map(\.text)
}

@Suite struct MistakeTests {
    private static func post(length: Int, _ body: String) -> String {
        "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: \(length)\r\n\r\n\(body)"
    }

    /// The notes of each row, which must be the same at every split, and on the Wire tab too.
    private func noted(_ dialogue: Dialogue) -> [String] {
        func texts(_ segments: [TestSegment]) -> [String] {
            decodeWithWire(segments).map { row in
                let all = Side.allCases.flatMap { notes(on: $0, of: row) }
                let sheet = WireSheet(row.exchange, on: row.connection).lines.map(\.text).filter {
                    $0.hasPrefix("note ")
                }
                #expect(sheet.count == all.count && zip(sheet, all).allSatisfy { $0.contains($1) })
                return all.joined(separator: " | ")
            }
        }
        let whole = texts(dialogue.segments)
        for size in [1, 7] { #expect(texts(dialogue.segments.flatMap { $0.split(every: size) }) == whole) }
        return whole
    }

    private func dialogue(_ turns: String...) -> Dialogue {
        var dialogue = Dialogue()
        for (index, text) in turns.enumerated() { dialogue.send(index.isMultiple(of: 2) ? .client : .server, text) }
        return dialogue
    }

    @Test(arguments: [
        (get("/a b"), ok(""), "%20"), ("GET / http/1.1\r\nHost: a\r\n\r\n", ok(""), "upper case"),
        ("GET / HTTP/1.1\nHost: a\n\n", ok(""), "bare LF"), (get("/", "Accept : */*\r\n"), ok(""), "its colon"),
        (get("/"), "http/1.1 204 OK\r\n\r\n", "upper case"), (get("/"), "HTTP/1.1 204 OK\n\n", "bare LF"),
        (get("/"), "HTTP/1.1 204 OK\r\nServer : a\r\n\r\n", "its colon"),
        (get("/"), "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\n0\r\n\r\n", "bare LF"),
    ])
    func aMistakeIsNotedOnItsRowAlone(request: String, response: String, part: String) {
        let notes = noted(dialogue(request, response, get("/"), ok(""), request, response))
        #expect(notes.map { $0.contains(part) } == [true, false, true])
        #expect(notes[1] == "" && !notes[0].contains(" | "))
    }

    @Test(arguments: [" world", "world", "=1\r\n", String(repeating: "x", count: 100)])
    func aRequestLongerThanItsLengthIsNotedOnBothRows(rest: String) {
        let notes = noted(dialogue(Self.post(length: 5, "hello" + rest), ok("") + ok("")))
        #expect(notes.count == 2 && notes[0].contains("Content-Length is 5, but more bytes follow"))
        #expect(notes.last?.contains("previous request") == true)
    }

    @Test func theRestOfABodyCanRunIntoTheNextMethod() {
        let notes = noted(dialogue(Self.post(length: 5, "helloworld"), ok(""), get("/"), ok("")))
        #expect(notes.count == 2 && notes[0].contains("is 5") && notes[1].contains("previous request"))
    }

    @Test func aBodyWithoutALengthIsNoted() {
        let notes = noted(dialogue("POST / HTTP/1.1\r\nHost: a\r\n\r\na=1", ok("")))
        #expect(notes.count == 2 && notes[0].contains("without Content-Length"))
    }

    @Test func headersAfterALineWithoutAVersionAreNoBody() {
        let notes = noted(dialogue("GET /\r\nHost: a\r\n\r\n", "hello"))
        #expect(notes.first?.contains("end with a version") == true && !notes.joined().contains("Content-Length"))
    }

    @Test func whatFollowsAResponseIsNotedWhereItIsShown() throws {
        let dialogue = dialogue(get("/"), ok("hello") + " world", get("/"), ok(""))
        #expect(noted(dialogue).map { $0.contains("previous response") } == [false, true, false])
        let row = decodeWithWire(dialogue.segments)[1]
        #expect(
            WireSheet(row.exchange).lines.map(\.text).prefix(2) == [
                "Not a response  from the server", "stray bytes   world",
            ])
        let pipelined = self.dialogue(get("/") + get("/"), ok("hello") + " world" + ok(""))
        #expect(noted(pipelined).map { $0.contains("previous response") } == [false, true])
    }

    @Test func pipelinedRequestsAfterABodyGetNoNote() {
        let post = Self.post(length: 2, "hi")
        let rare = "PROPPATCH / HTTP/1.1\r\nHost: a\r\n\r\n"
        #expect(
            noted(dialogue(post + "\r\n" + post + "PROP", ok("") + ok(""), String(rare.dropFirst(4)), ok(""))) == [
                "", "", "",
            ])
    }

    @Test func aLengthTooLargeIsToldFromATransferBrokenOff() {
        var refused = dialogue(Self.post(length: 9, "hello"), ok(""))
        refused.close(first: .server)
        #expect(noted(refused) == ["Content-Length is 9, but the server closed after 5 bytes"])
        for seconds in [0, 2] {
            var download = dialogue(get("/"), String(ok("hello").dropLast()))
            download.wait(seconds: seconds)
            download.close(first: .client)
            #expect(noted(download) == [seconds == 0 ? "" : "Content-Length is 5, but the client closed after 4 bytes"])
        }
    }

    @Test func aTargetWithASpaceIsFoundAfterOtherBytes() {
        let rows = decodeWithWire(dialogue(get("/"), ok(""), "{}\r\n" + get("/a b")).segments)
        #expect(rows.map { $0.exchange.request?.head.targetText } == ["/", nil, "/a b"])
    }
}
