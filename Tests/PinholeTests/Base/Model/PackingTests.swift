import Model
import Testing

@Suite struct PackingTests {
    private func plainExchange(using random: inout SeededRandom) -> Exchange {
        func number() -> Int { Int.random(in: 0...300, using: &random) }
        func flag() -> Bool { Bool.random(using: &random) }
        func message() -> Message? {
            var head = Head(version: flag() ? .http10 : .http3)
            head.fields = Fields((0..<number() % 9).map { ("name \($0)", String(repeating: "v", count: number())) })
            head.method = Fields.Extent(number(), count: number())
            head.target = Fields.Extent(number(), count: number())
            head.authority = Fields.Extent(number(), count: number())
            head.scheme = Fields.Extent(number(), count: number())
            head.reason = Fields.Extent(number(), count: number())
            head.status = number()
            var message = Message(head: head, started: Timestamp(seconds: number()))
            message.ended = Timestamp(seconds: number())
            message.wireSize = number()
            message.isDecoded = flag()
            message.isTranscoded = flag()
            message.isComplete = flag()
            if flag() { message.body = Blob(Array(repeating: UInt8(number() % 256), count: 1 + number())) }
            return number() < 50 ? nil : message
        }
        var exchange = Exchange(id: number(), started: Timestamp(seconds: number()))
        exchange.ended = Timestamp(seconds: number())
        exchange.request = message()
        exchange.response = message()
        exchange.wire = flag() ? nil : [WirePiece(.padding, from: .server, bytes: Array(0..<UInt8(number() % 9)))]
        exchange.stream = flag() ? nil : number()
        exchange.isOpen = flag()
        exchange.openedConnection = flag()
        exchange.callKind = flag() ? nil : .json
        exchange.weight = number()
        return exchange
    }

    private func dumped(_ exchange: Exchange) -> String {
        var text = ""
        dump(exchange, to: &text)
        return text
    }

    @Test func anUnpackedExchangeKeepsNothingOfTheOneBeforeAndSparesItsCopies() {
        var random = SeededRandom(1)
        var reused = plainExchange(using: &random)
        for round in 0..<100 {
            if round.isMultiple(of: 3) {
                reused.problems = [Problem(.gap, "stale")]
                reused.interim = [Head(version: .http11)]
                reused.response?.trailers = Fields([("stale", "trailer")])
                #expect(!reused.isPlain)
            }
            let kept = round.isMultiple(of: 2) ? reused : plainExchange(using: &random)
            let keptText = dumped(kept)
            let original = plainExchange(using: &random)
            var buffer = ByteBuffer()
            original.pack(into: &buffer)
            let rest = buffer.view.array.withView { bytes in
                var packed = bytes
                reused.unpack(from: &packed)
                return packed.count
            }
            #expect(original.isPlain && rest == 0)
            #expect(dumped(reused) == dumped(original))
            #expect(dumped(kept) == keptText)
        }
    }
}
