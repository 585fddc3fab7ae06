import Model
import Store
import Testing

@Suite struct GrowingStorageTests {
    @Test func aCopyOfAChunkedArrayKeepsItsElements() {
        var numbers = ChunkedArray<Int>()
        var copies: [ChunkedArray<Int>] = []
        let counts = [0, 1, 1023, 1024, 1025, 2048, 3000]
        for number in 0...3000 {
            if counts.contains(number) { copies.append(numbers) }
            numbers.append(number)
        }
        #expect(copies.map { Array($0) } == counts.map { Array(0..<$0) })
    }

    @Test func aBlobThatSharesItsSpoolReadsAnyRange() {
        var random = SeededRandom(1)
        let spool = Spool()
        let pattern = (0..<100_000).map { _ in UInt8.random(in: 0...255, using: &random) }
        var blob = Blob()
        var other = Blob()
        var bytes: [UInt8] = []
        for _ in 0..<30 {
            let piece = Array(pattern.suffix(Int.random(in: 0...pattern.count, using: &random)))
            piece.withView { blob.append($0, spillingTo: spool) }
            if Bool.random(using: &random) { pattern.withView { other.append($0, spillingTo: spool) } }
            bytes += piece
        }
        #expect(blob.extents.count > 4)
        for _ in 0..<60 {
            let start = Int.random(in: 0...bytes.count + 1000, using: &random)
            let range = start..<start + Int.random(in: 0...300_000, using: &random)
            let expected = Array(bytes[range.clamped(to: bytes.indices)])
            #expect(blob.bytes(in: range) == expected && blob.slice(range).bytes() == expected)
        }
    }

    @Test func longRowsComeBackWholeAndAsLastRecorded() throws {
        let store = Store(spool: Spool())
        func record(_ id: Int, messages count: Int) {
            var exchange = Exchange(id: id, started: Timestamp(seconds: 1))
            exchange.isOpen = false
            for number in 0..<count {
                let message = StreamMessage(sender: .server, kind: .text, time: Timestamp(seconds: number))
                exchange.append(message, payload: Blob(), spillingTo: nil)
            }
            store.record(exchange, on: Connection(id: 1, client: nil, server: nil, opened: exchange.started))
        }
        record(1, messages: 30_000)
        record(2, messages: 30_001)
        #expect(try #require(store.detail(1)).exchange.messages.map(\.time.seconds) == Array(0..<30_000))
        record(1, messages: 30_002)
        #expect([1, 1, 2].map { store.detail($0)?.exchange.messages.count } == [30_002, 30_002, 30_001])
    }
}
