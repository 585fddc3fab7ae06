import HTTP
import Model
import Testing

/// The scanner and the parser look at 32 bytes at a time, so every length and place has to be tried.
@Suite struct HeadScannerTests {
    @Test(arguments: 1...4) func aHeadEndsAtItsFirstEmptyLineHoweverItArrives(seed: Int) {
        var random = SeededRandom(seed)
        for _ in 0..<300 {
            let alphabet = Array("\r\n".utf8) + [UInt8](repeating: 97, count: 6 * seed)
            let bytes = (0..<Int.random(in: 0...130, using: &random)).compactMap { _ in
                alphabet.randomElement(using: &random)
            }
            let lines = bytes.split(separator: 10, omittingEmptySubsequences: false).dropLast()
            let expected = lines.first { $0.isEmpty || $0 == [13] }.map { $0.endIndex + 1 }
            var scanner = HeadScanner()
            let cut = Int.random(in: 0...bytes.count, using: &random)
            let found = bytes.withView { scanner.length(in: $0.upTo(cut)) ?? scanner.length(in: $0) }
            #expect(found == expected, "\(bytes)")
        }
    }

    /// Or tiny, unanswered requests could each hold a large head's arrays, unseen by the limit on memory.
    @Test func aReusedHeadCountsAllItsRoom() {
        var fields = Fields()
        _ = String(repeating: "a:\n", count: 600).withView { fields.parse($0) }
        let large = fields.weight
        _ = "a:\n".withView { fields.parse($0) }
        #expect(fields.entries.count == 1 && fields.weight == large)
    }

    /// Names are compared eight bytes at a time, and a carriage return is a hyphen but for the bit of letter case.
    @Test func onlyLetterCaseIsIgnoredInAName() {
        let name = Array("content-length".utf8)
        for place in name.indices {
            for byte in UInt8.min...UInt8.max {
                var spelling = name
                spelling[place] = byte
                let isSame = byte == name[place] || (byte == name[place] - 32 && name[place] != UInt8(ascii: "-"))
                #expect(spelling.withView { $0.matches("content-length") } == isSame, "\(spelling)")
            }
        }
    }

    @Test func fieldsOfAnyLengthAreLocated() {
        for nameLength in 1...66 {
            for valueLength in 0...66 {
                let name = String(repeating: "n", count: nameLength)
                let value = String(repeating: ":", count: valueLength)
                var fields = Fields([("stale", "field")])
                let problem = "\(name)\r\n\(name): \(value)\r\nb:\(value)\n\r\n".withView { fields.parse($0) }
                #expect(fields.pairs.map { [$0.name, $0.value] } == [[name, value], ["b", value]])
                #expect(problem?.detail == "a header line without a name and colon: " + name.prefix(60))
            }
        }
    }
}
