import Model
import Screen
import Testing
import Views

/// A view that has grown in place shows what a new one would, wherever the stream was cut on the way.
@Suite struct GrowthTests {
    private static let types = [
        "application/x-ndjson", "text/event-stream", "application/grpc+json", "application/grpc-web-text+json",
        "text/plain",
    ]

    private func content(_ type: String, using json: inout RandomJSON) -> [UInt8] {
        let values = (0..<400).map { Array(#"{"a":[\#($0),true],"b":"é\u00e9 \#(json.below(1000))"}"#.utf8) }
        let frames = values.flatMap { value -> [UInt8] in [0] + bigEndian(UInt32(value.count)) + value }
        switch type {
        case "text/event-stream": return values.flatMap { Array("data: ".utf8) + $0 + Array("\r\n\r\n".utf8) }
        case "application/grpc+json": return frames
        case "application/grpc-web-text+json": return Array(Data(frames).base64EncodedString().utf8)
        case "text/plain": return values.flatMap { Array("line ".utf8) + $0 + [13, 10] }
        default:
            json.write(records: 400, isSeries: true)
            return json.bytes
        }
    }

    private func tail(of document: any Document, count: Int) -> [Line] {
        while document.readOn() != nil {}
        let end = document.lineCount()
        return [Line("\(end) lines")] + (max(end - count, 0)..<end).compactMap(document.line(at:))
    }

    /// Returns how often the view grew in place.
    private func compare(_ states: [Exchange], mode: BodyMode = .pretty, query: String) throws -> Int {
        func make(_ exchange: Exchange) throws -> BodyView {
            let view = BodyView(of: .server, exchange, mode: mode)
            try view.document.json?.document.select(query)
            return view
        }
        var view = try make(states[0])
        var growths = 0
        for state in states {
            if view.grow(to: state) { growths += 1 } else { view = try make(state) }
            let count = state.isOpen ? 8 : 5000
            #expect(tail(of: view.document, count: count) == tail(of: try make(state).document, count: count))
        }
        return growths
    }

    @Test(arguments: types, [("identity", "."), ("identity", ".a"), ("gzip", ".")])
    func aBody(type: String, variant: (coding: String, query: String)) throws {
        var json = RandomJSON(seed: type.count)
        var bytes = content(type, using: &json)
        let sizes = (0..<4).map { _ in bytes.count / 2 + json.below(bytes.count / 2 - 4) }
        var cuts = sizes.flatMap { [$0, $0 + 1, $0 + 3] }.sorted() + [bytes.count]
        if variant.coding == "gzip" {
            let packed = try piped(bytes, through: "gzip")
            cuts = cuts.map { $0 * packed.count / bytes.count }
            bytes = packed
        }
        var exchange = Exchange(id: 1, started: Timestamp(seconds: 0))
        let fields = [("content-type", type), ("content-encoding", variant.coding)]
        exchange.response = Message(body: [], fields: fields, isComplete: false)
        let states = cuts.enumerated().map { number, size in
            exchange.response?.body = Blob(Array(bytes.prefix(size)))
            exchange.response?.wireSize = size
            exchange.response?.arrivals.append(Arrival(size: size, time: Timestamp(seconds: number)))
            exchange.response?.isComplete = size == bytes.count
            exchange.isOpen = size < bytes.count
            return exchange
        }
        #expect(try compare(states, query: variant.query) == states.count)
    }

    @Test(arguments: [(BodyMode.pretty, "."), (.pretty, ".a"), (.hex, ".")])
    func aWebSocket(mode: BodyMode, query: String) throws {
        var exchange = Exchange(id: 1, started: Timestamp(seconds: 0))
        exchange.response = Message(body: [], fields: [])
        let states = [1, 63, 64, 64, 65, 128, 700, 701].map { count in
            for number in exchange.messages.count..<count {
                let payload = Blob(Array(#"{"a":\#(number)}"#.utf8))
                var message = StreamMessage(sender: .server, kind: .text, time: Timestamp(seconds: number))
                message.size = payload.count
                exchange.append(message, payload: payload, spillingTo: nil)
            }
            exchange.isOpen = count < 701
            return exchange
        }
        #expect(try compare(states, mode: mode, query: query) == states.count)
    }

    @Test func openEventsAndTheAnswerFollowTheStream() throws {
        let stream = AnswerTests.stream((0..<200).map { AnswerTests.chunk(#"{"content":"w\#($0) "}"#) })
        func state(lacking count: Int) -> Exchange {
            var exchange = Exchange(id: 1, started: Timestamp(seconds: 0))
            let body = Array(stream.utf8.dropLast(count))
            exchange.response = Message(body: body, fields: [("content-type", "text/event-stream")], isComplete: false)
            return exchange
        }
        func openFirstAndLast(in view: BodyView) throws {
            let list = try #require(view.document.messages?.list)
            list.open(at: list.lineCount() - 1)
            list.open(at: list.leadCount)
        }
        let grown = BodyView(of: .server, state(lacking: 20), mode: .pretty)
        try openFirstAndLast(in: grown)
        #expect(grown.grow(to: state(lacking: 0)))
        let fresh = BodyView(of: .server, state(lacking: 0), mode: .pretty)
        try openFirstAndLast(in: fresh)
        let lines = MessageViewTests().lines(grown.document)
        #expect(lines == MessageViewTests().lines(fresh.document) && lines.contains { $0.hasSuffix("w198 w199 ") })
    }
}
