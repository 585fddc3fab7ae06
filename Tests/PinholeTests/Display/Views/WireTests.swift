import Capture
import HTTP
import Model
import Pipeline
import Screen
import TLS
import Testing
import Views

@Suite struct WireTests {
    private func rows(_ segments: [TestSegment], keys: String = "") -> [(exchange: Exchange, connection: Connection)] {
        let collector = Collector()
        var options = Recorder.Options(keepsBodies: true)
        options.keepsWire = true
        collector.pipeline = Pipeline(sink: collector, options: options)
        keys.withView(collector.pipeline.keyring.add)
        for segment in segments { collector.feed(segment.packet, at: segment.time) }
        collector.pipeline.finish()
        return collector.rows
    }

    /// The labelled ranges in order, which must follow one another without a hole or an overlap.
    private func labelled(_ sheet: WireSheet, from side: Side) -> [UInt8] {
        var bytes: [UInt8] = []
        for (_, span) in sheet.spans.sorted(by: { $0.key < $1.key }) where span.side == side {
            #expect(span.range.lowerBound == bytes.count && !span.range.isEmpty)
            bytes += sheet.bytes(from: side, in: span.range)
        }
        return bytes
    }

    @Test(arguments: [
        "h1-chunked", "h1-content-codings", "h1-forms-and-charsets", "h1-interim-and-bodyless", "h1-methods",
        "h1-nginx-ipv6",
        "h1-old-style", "h1-pipelining", "h1-proxy", "h1-aborted", "h1-port-reuse",
    ])
    func labelsCoverEachByteOfHTTP1Once(name: String) throws {
        let segments = try recording(name + ".pcap").segments
        var random = SeededRandom(1)
        let rows = rows(segments.flatMap { $0.split(every: .random(in: 1...200, using: &random)) })
        for client in Set(rows.compactMap(\.connection.client)) {
            for side in Side.allCases {
                let sent = segments.filter { (side == .client ? $0.source : $0.destination) == client }.flatMap(
                    \.payload)
                let covered = rows.filter { $0.connection.client == client }.flatMap {
                    labelled(WireSheet($0.exchange), from: side)
                }
                #expect(!sent.isEmpty || side == .server)
                #expect(covered.elementsEqual(sent), "\(covered.count) of \(sent.count) bytes from the \(side.name)")
            }
        }
    }

    @Test func aChunkedExchangeReadsAsItWasSent() throws {
        var dialogue = Dialogue()
        dialogue.send(.client, get("/a"))
        dialogue.send(
            .server, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nb\r\nhello world\r\n0\r\nSum: 1\r\n\r\n")
        let sheet = WireSheet(try #require(rows(dialogue.segments).first).exchange)
        #expect(
            sheet.lines.map(\.text).joined(separator: "\n") == """
                Request  from the client, HTTP/1.1
                method       GET SP
                target       /a SP
                version      HTTP/1.1 CR LF
                header       Host: a.test CR LF
                empty line   CR LF
                body ends    at once: a request with no length has no body
                Response  from the server, HTTP/1.1
                version      HTTP/1.1 SP
                status       200 SP
                reason       OK CR LF
                header       Transfer-Encoding: chunked CR LF
                empty line   CR LF
                body ends    at a chunk of size 0: Transfer-Encoding is chunked
                chunk size   b CR LF  hex for 11 bytes
                chunk data   hello world
                chunk end    CR LF
                last chunk   0 CR LF  no more chunks
                trailer      Sum: 1 CR LF
                empty line   CR LF
                """)
        #expect(sheet.hex(ofLine: 2).flatMap(\.runs).filter { $0.role == .match }.map(\.text) == ["2f 61 20", "/a "])
    }

    @Test func everyLabelledFrameOfHTTP2WasSent() throws {
        let segments = try recording("h2c-push-and-padding.pcap").segments
        for (exchange, connection) in rows(segments) {
            let sheet = WireSheet(exchange)
            for (line, span) in sheet.spans {
                let sender = span.side == .client ? connection.client : connection.server
                let sent = segments.filter { $0.source == sender }.flatMap(\.payload)
                #expect(
                    sent.withView { sent in sheet.bytes(from: span.side, in: span.range).withView { sent.find($0) } }
                        != nil, "\(sheet.lines[line].text)")
            }
        }
    }

    /// The lines of an exchange's fields, each after the hex of its bytes.
    private func fieldLines(_ exchange: Exchange) -> [String] {
        let sheet = WireSheet(exchange)
        return sheet.spans.sorted { $0.key < $1.key }.filter { sheet.lines[$0.key].text.hasPrefix("  ") }.map {
            sheet.bytes(from: $1.side, in: $1.range).hex() + " " + sheet.lines[$0].text.dropFirst(13)
        }
    }

    private func requests(_ frames: [UInt8]) -> [Exchange] {
        var dialogue = Dialogue()
        dialogue.send(.client, TestFrames.opening(from: .client) + frames)
        return rows(dialogue.segments).map(\.exchange)
    }

    private func block(_ hex: String) -> [UInt8] { hex.withView { [UInt8](hex: $0) } ?? [] }

    /// The first two requests of RFC 7541, C.4, and the field of C.2.3.
    @Test func eachFieldOfHPACKHasItsBytesAndItsEntry() {
        let first = block("828684418cf1e3c2e5f23a6ba0ab90f4ff")
        let second = block("3fe11f828684be5886a8eb10649cbf100870617373776f726406736563726574")
        let exchanges = requests(
            TestFrames.frame(.headers, flags: 5, on: 1, first) + TestFrames.frame(.headers, flags: 5, on: 3, second))
        let start = [
            "82 :method: GET  [static entry 2]", "86 :scheme: http  [static entry 6]", "84 :path: /  [static entry 4]",
        ]
        let host = ":authority: www.example.com  "
        let added = "Huffman value, added to the table]"
        let spelled = ["418cf1e3c2e5f23a6ba0ab90f4ff \(host)[name of static entry 1, \(added)"]
        let later = [
            "be \(host)[dynamic entry 62]",
            "5886a8eb10649cbf cache-control: no-cache  [name of static entry 24, \(added)",
            "100870617373776f726406736563726574 password: secret  [plain name, plain value, never to be added]",
        ]
        let resizing = ["3fe11f the dynamic table may hold 4096 bytes"]
        #expect(exchanges.map(fieldLines) == [start + spelled, resizing + start + later])
    }

    @Test(arguments: 0...17) func aBlockIsLabelledWhereverItsFramesCutIt(cut: Int) throws {
        let whole = block("828684418cf1e3c2e5f23a6ba0ab90f4ff")
        let padded: [UInt8] = [2, 0, 0, 0, 0, 9] + whole[..<cut] + [0, 0]
        let frames =
            TestFrames.frame(.headers, flags: 0x29, on: 1, padded) + TestFrames.frame(.continuation, on: 1, [])
            + TestFrames.frame(.continuation, flags: 4, on: 1, Array(whole[cut...]))
        let exchange = try #require(requests(frames).first)
        #expect(labelled(WireSheet(exchange), from: .client) == TestFrames.opening(from: .client) + frames)
        let lines = fieldLines(exchange)
        #expect(lines.map { $0.prefix { $0 != " " } }.joined() == whole.hex())
        #expect(lines.count == ((4...16).contains(cut) ? 5 : 4))
        #expect(lines.dropFirst(3).allSatisfy { $0.contains(" :authority") })
    }

    @Test func fieldsThatCannotBeReadKeepTheirBytes() {
        let exchanges = requests(
            TestFrames.frame(.headers, flags: 5, on: 1, block("82be86"))
                + TestFrames.frame(.headers, flags: 5, on: 3, block("82c0410161bfbe")))
        #expect(
            exchanges.map { fieldLines($0).dropFirst() } == [
                ["be86 2 bytes that could not be decoded"],
                [
                    "c0 not in the capture  [dynamic entry 64]",
                    "410161 :authority: a  [name of static entry 1, plain value, added to the table]",
                    "bf not in the capture  [dynamic entry 63]", "be :authority: a  [dynamic entry 62]",
                ],
            ])
    }

    @Test(arguments: [
        (
            "h2c-push-and-padding.pcap",
            ["PRI * HTTP/2.0", "PUSH_PROMISE  from the server, stream", "PADDED", ":status: 200", "of HPACK for"]
        ),
        (
            "h3-simple.pcap --keylog h3-simple.keys",
            ["HEADERS  from the client, QUIC stream 0", ":method: GET", "of QPACK for", "DATA  from the server"]
        ),
        (
            "ws-plain.pcap",
            ["another protocol follows a 101", "WebSocket frame  from the client, text", "\nmask ", "  unmasked"]
        ),
    ])
    func dumpShowsFrames(source: String, texts: [String]) throws {
        let output = try shell("$PINHOLE dump \(source) --format wire").output
        #expect(texts.filter { !output.contains($0) } == [])
    }
}
