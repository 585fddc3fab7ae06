import HTTP
import Model
import Testing
import Views

@Suite struct TypedRequestTests {
    private static let post = "POST / HTTP/1.1\nContent-Length: 5\n\n"
    private static let chunked = "POST / HTTP/1.1\nTransfer-Encoding: chunked\n\n"

    private func typed(_ text: String) -> TypedRequest { TypedRequest(text: Array(text.utf8)) }

    @Test func aMisspeltVersionIsNoPartOfTheTarget() {
        let mistakes = WireMistake.inRequestLine(ByteView("GET / HTPP/1.1\r\n"))
        #expect(mistakes.map(\.subject) == ["HTTP version"])
    }

    @Test(arguments: [
        "GET / HTTP/1.1\nHost: a\n\n", "\nGET /\n", "GET /1 HTTP/1.1\n\n\nget /2 http/1.1\nHost: a\n\n\n",
    ])
    func headsAreTheSameHoweverTheFileWasSaved(text: String) {
        let crlf = text.replacing("\n", with: "\r\n")
        for saved in [text, crlf, "\u{FEFF}" + crlf] { #expect(typed(saved).bytes == Array(crlf.utf8)) }
    }

    @Test(
        arguments: [
            ("GET / HTTP/1.1\nHost: a\n", "no empty line ends it", nil),
            ("GET /\n", nil, nil),
            ("\n\n", "no request line", nil),
            (post + "hello\n", nil, nil),
            (post + "hi", "has 2 bytes, but Content-Length is 5", nil),
            (post + "hello, you", nil, "leaves 5 bytes over"),
            ("POST / HTTP/1.1\n\nhi", nil, "without Content-Length"),
            (chunked + "5\r\nhi", "3 bytes short", nil),
            (chunked + "2\r\nhi\r\n", "no chunk of size 0", nil),
            (chunked + "2\r\nhi\r\n0\r\n", "no empty line follows", nil),
            (chunked + "1\r\nhi\r\n0\r\n\r\n", nil, "does not fit its framing"),
        ] as [(String, String?, String?)])
    func whatIsMissingOrLeftOverIsNamed(text: String, shortfall: String?, surplus: String?) {
        let request = typed(text)
        #expect(shortfall.map { request.shortfall?.contains($0) == true } ?? (request.shortfall == nil))
        #expect(surplus.map { request.surplus?.contains($0) == true } ?? (request.surplus == nil))
    }

    @Test(arguments: 0..<4) func everyByteIsInOnePartAtAnySplit(seed: Int) {
        var random = SeededRandom(seed)
        let words = [
            "GET / HTTP/1.1\r\n", "HTTP/1.1 200 OK\r\n", "HTTP/1.1 100 Go\r\n", "Content-Length: 3\r\n", "\r\n", "\r\n",
            "Transfer-Encoding: chunked\r\n", "\n", "\r", "2\r\nhi\r\n", "0\r\n", "é\0", " ", "GET /\n", "abc",
        ]
        for _ in 0..<300 {
            let bytes = (0..<Int.random(in: 0...12, using: &random)).flatMap { _ in
                words[Int.random(in: words.indices, using: &random)].utf8
            }
            let split = Int.random(in: 0...bytes.count, using: &random)
            for side in Side.allCases {
                var cutter = MessageCutter(from: side)
                var joined: [UInt8] = []
                for (end, isLast) in [(split, false), (bytes.count, true)] {
                    Array(bytes[joined.count..<end]).withView { rest in
                        _ = cutter.cut(rest, isLast: isLast) { _, range, _ in joined.append(view: rest[range]) }
                    }
                }
                #expect(joined == bytes)
                let sheet = RawSheet(from: side)
                sheet.catchUp(with: Array(bytes[..<split]), of: split, isLast: false)
                sheet.catchUp(with: bytes, of: bytes.count, isLast: true)
                #expect(sheet.labelledBytes == bytes)
            }
        }
    }
}
