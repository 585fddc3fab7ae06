import Export
import Model
import Pipeline
import Screen
import Testing
import Views

@testable import Interface

@Suite struct DiagramTests {
    private static let lessons = Paths.root + "/Sources/Display/Embedded/lessons"
    /// What means something to Mermaid, to HTML, to Markdown or to a terminal.
    private static let pieces = [
        ";", "#", "#59;", "%%", "%%{init: {}}%%", "%20", "<br>", "<img src=x>", "&lt;", "`", "```", "~~~", "$$", "end",
        "wrap:", ":nowrap:", "style", "classDef", ":", "\n", "\r", "\0", "\u{1B}[2J", "\u{85}", "\u{2028}", "\u{202E}",
        "\u{FEFF}", "\u{FFFF}", "\u{FB02}°°60¶ß", "\u{301}", "\"", "\\", "@{", "->>", " ", "a", "é", "茶", "🍵", "7",
    ]

    private func diagram(of rows: [(exchange: Exchange, connection: Connection)]) -> [String] {
        let format = MermaidDiagram(showsHandshakes: true)
        let output = Output(nil)
        for row in rows { format.write(row.exchange, on: row.connection, to: output) }
        format.finish(to: output)
        return output.buffer.view.array.split(separator: .lineFeed).map { String(decoding: $0, as: UTF8.self) }
    }

    private func dump(_ words: String, in folder: String = Paths.captures) throws -> [String] {
        try shell("$PINHOLE dump \(words) --format mermaid", in: folder).lines.map { String($0.trimmingPrefix("    ")) }
    }

    private func randomText(_ random: inout SeededRandom) -> String {
        (0..<Int.random(in: 1...6, using: &random)).compactMap { _ in Self.pieces.randomElement(using: &random) }
            .joined()
    }

    /// What Mermaid shows for a label, or nil if it would act on any of it.
    private func shown(_ label: String) -> String? {
        let entity = #/#(\d+);/#.matchingSemantics(.unicodeScalar)
        let syntax = #/[#;<>&`$"{}~\x{FB02}¶]|%%|^\s*:?(no)?wrap:/#.matchingSemantics(.unicodeScalar)
        let colour = #/(style|classDef).*:\S*#.*;/#.matchingSemantics(.unicodeScalar)
        guard !label.replacing(entity, with: "_").contains(syntax), !label.contains(colour) else { return nil }
        guard !label.unicodeScalars.contains(where: \.isTerminalControl) else { return nil }
        return label.replacing(entity) { UInt32($0.1).flatMap { Unicode.Scalar($0) }.map { String($0) } ?? "" }
    }

    @Test func anyTextShowsAsItself() {
        var random = SeededRandom(18)
        for _ in 0..<400 {
            let text = randomText(&random)
            let visible = text.escapingControls.unicodeScalars.map {
                $0.value == 0xFEFF || $0.value == 0xFFFF ? $0.escapedSpelling : String($0)
            }
            #expect(shown(text.mermaidLabel) == visible.joined(), "\(text.mermaidLabel)")
        }
    }

    @Test func capturedTextAddsNothingToTheDiagram() throws {
        var random = SeededRandom(5)
        let statement = #/    (?:participant P\d as|Note right of P\d:|P\d--?(?:>>|x|\))P\d:) (.+)/#
        for _ in 0..<60 {
            var exchange = Exchange(id: 1, started: Dialogue.start)
            let request = Head.upstream("/" + randomText(&random), host: "h" + randomText(&random))
            var response = Head.upstream(status: 101)
            response.reason = randomText(&random).withView { response.fields.store($0) }
            exchange.request = Message(head: request, started: exchange.started)
            exchange.response = Message(head: response, started: exchange.started)
            exchange.problems = [Problem(.malformed, randomText(&random))]
            let payload = Array(randomText(&random).utf8)
            var message = StreamMessage(sender: .client, kind: .text, time: exchange.started)
            message.size = payload.count
            exchange.append(message, payload: Blob(payload), spillingTo: nil)
            let plain = Connection(id: 1, client: nil, server: nil, opened: exchange.started)
            var secure = Connection(id: 2, client: nil, server: nil, opened: exchange.started)
            secure.tls = TLSSession(started: exchange.started)
            secure.tls?.sni = randomText(&random)
            secure.process = ClientProcess(pid: 7, name: randomText(&random))

            let lines = diagram(of: [(exchange, plain), (Exchange(id: 2, started: exchange.started), secure)])
            #expect(lines.count == 10 && lines.first == "sequenceDiagram")
            for line in lines.dropFirst() {
                let label = try #require(line.wholeMatch(of: statement.matchingSemantics(.unicodeScalar)), "\(line)").1
                #expect(shown(String(label)) != nil, "\(line)")
            }
        }
    }

    @Test func overlappingExchangesAreInTheOrderOfTime() {
        var slow = Dialogue()
        slow.send(.client, get("/slow?a=1;b"))
        slow.wait(seconds: 2)
        slow.send(.server, "HTTP/1.1 200 Fine\r\nContent-Type: text/plain\r\nContent-Length: 9\r\n\r\nhalf")
        slow.reset(.server)
        var quick = Dialogue(port: 50001)
        quick.wait(seconds: 1)
        quick.send(.client, get("/quick"))
        quick.send(.server, "HTTP/1.1 204\r\n\r\n")
        quick.send(.client, get("/lost"))
        quick.close(first: .server)
        let lines = diagram(of: decode((slow.segments + quick.segments).sorted { $0.time < $1.time }).rows)
        #expect(
            lines.map { $0.split(separator: ": the server ")[0].trimmingPrefix("    ") } == [
                "sequenceDiagram", "participant P1 as client 10.0.0.1", "participant P2 as a.test:80",
                "P1->>P2: [1] GET /slow?a=1#59;b", "P1->>P2: [2] GET /quick", "P2-->>P1: [2] 204 No Content",
                "P1->>P2: [3] GET /lost", "Note right of P1: [3] no-response",
                "P2--xP1: [1] 200 Fine, text/plain, 4 B", "Note right of P1: [1] reset",
            ])
    }

    @Test func aRulesAnswerComesFromPinhole() {
        var dialogue = Dialogue.proxied()
        dialogue.send(.client, get("/a"))
        dialogue.note(1, .rule("/a => respond 200"), .mocked)
        dialogue.send(.server, ok(""))
        dialogue.close()
        let collector = Collector()
        for segment in dialogue.segments { collector.pipeline.feed(segment) }
        collector.pipeline.finish()
        #expect(
            diagram(of: collector.rows).dropFirst(2) == [
                "    participant P2 as pinhole", "    P1->>P2: [1] GET http://a.test/a",
                "    Note right of P1: [1] answered by pinhole: /a =#62; respond 200", "    P2-->>P1: [1] 200 OK",
            ])
    }

    @Test func aHandshakeIsDrawnOnRequestOnceForEachConnection() throws {
        let plain = try dump("http2.pcapng", in: Self.lessons)
        let full = try dump("http2.pcapng --handshake", in: Self.lessons)
        #expect(plain.count == 11 && plain.contains("P1->>P2: [3] GET /style.css (stream 3)"))
        #expect(full.filter(plain.contains) == plain)
        #expect(full.filter { $0.contains("ClientHello") }.map { $0.prefix(11) } == ["P1-)P2: [1]", "P1-)P2: [2]"])
        #expect(full.contains("P2-)P1: [2] Certificate (encrypted): shop.test"))
        let refusal = try shell("$PINHOLE dump http2.pcapng --handshake", in: Self.lessons)
        #expect(refusal.status == 2 && refusal.errors.contains("add --format mermaid"))
    }

    @Test(arguments: [
        ("tls-certificate-rejected", "P1-xP2: [1] refused by the client: client sent unknown_ca: CA not trusted"),
        ("h2c-upgrade", "Note right of P1: [2] carried over to HTTP/2: GET /"),
        ("h2c-push-and-padding", "] promises GET /"), ("ws-plain", "P1-)P2: [1] text, "),
        ("h3-reset", "P2--xP1: [2] 200 OK, 40 B (stream 4)"), ("h1-interim-and-bodyless", "] 100 Continue"),
    ])
    func recordedTrafficIsTold(name: String, text: String) throws {
        let lines = try dump("\(name).pcap $(test -f \(name).keys && echo --keylog \(name).keys)")
        #expect(lines.contains { $0.contains(text) }, "\(lines)")
    }

    @Test func filtersAndMaskingApplyAndTheFilesNameChoosesTheFormat() throws {
        var dialogue = Dialogue()
        for path in ["/a?token=hunter2x9", "/b"] {
            dialogue.send(.client, get(path))
            dialogue.send(.server, ok(""))
        }
        let scratch = try Scratch()
        try scratch.write("in.pcap", pcapFile(dialogue))
        let script = "$PINHOLE dump in.pcap --redact --filter '~u token' -o x.mmd && cat x.mmd"
        #expect(
            try shell(script, in: scratch.path).lines.dropFirst(3) == [
                "    P1->>P2: [1] GET /a?token=REDACTED", "    P2-->>P1: [1] 200 OK",
            ])
    }

    @Test func whatMermaidCannotDrawIsLeftOutAndCounted() throws {
        var dialogue = Dialogue()
        for number in 1...600 {
            dialogue.send(.client, get("/\(number)/" + String(repeating: ";", count: 100)))
            dialogue.send(.server, ok(""))
        }
        let scratch = try Scratch()
        let outcome = try pinhole("dump", scratch.write("in.pcap", pcapFile(dialogue)), "--format", "mermaid")
        let drawn = outcome.lines.count { $0.hasSuffix("200 OK") }
        #expect((49_000...MermaidDiagram.mostBytes).contains(outcome.bytes.count))
        #expect(outcome.lines.count { $0.contains("] GET /") } == drawn)
        #expect(outcome.lines.last?.contains("\(600 - drawn) rows left out") == true)
        #expect(outcome.errors.contains("\(600 - drawn) rows left out"))
    }

    @Test(arguments: [
        ("m", "refused by the client", "ClientHello"), ("M", "ClientHello", "application data"),
        ("l", "│─ ClientHello ─", "opens"),
    ])
    func theInspectorExports(key: String, present: String, absent: String) throws {
        let driver = try InspectorDriver(capture: "renewal", width: 80, height: 24)
        let scratch = try Scratch()
        driver.type("x")
        #expect(driver.lines.last?.hasSuffix("l ladder  b body  o $PAGER") == true)
        driver.type(key)
        driver.press(.control("u"))
        driver.type(scratch["out"] + "\r")
        driver.inspector.finishExports()
        let text = try bytes(of: scratch["out"]).withView(\.string)
        #expect(text.contains(present) && !text.contains(absent), "\(text)")
        let secrets = try #require(driver.browser.detail?.connection.tls?.trace.secrets.values)
        #expect(!secrets.isEmpty && !secrets.contains { text.contains($0.hex().prefix(12)) })
    }

    @Test(arguments: [("m", "traffic.mmd"), ("M", "traffic-tls.mmd")])
    func eachDiagramIsOfferedANameOfItsOwn(key: String, name: String) throws {
        let driver = try InspectorDriver(capture: "renewal", width: 80, height: 24)
        driver.type("x" + key)
        #expect(driver.lines.last?.hasSuffix(" to: " + name) == true)
    }

    @Test func aServersNameStaysOnItsLineInTheLadder() throws {
        var connection = Connection(id: 1, client: nil, server: nil, opened: Dialogue.start)
        connection.tls = TLSSession(started: Dialogue.start)
        connection.tls?.sni = "a\n```\u{202E}"
        connection.tls?.trace.steps = [HandshakeStep(.changeCipherSpec, from: .client, at: Dialogue.start)]
        #expect(try #require(connection.ladderText).hasPrefix("Handshake with a\\n```\\u{202e}\n"))
    }
}
