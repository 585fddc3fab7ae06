import Model
import Screen
import Testing
import Views

/// The words of the verdict, and the cases that BrowserTests cannot make Chromium show.
@Suite struct CORSTests {
    private static let origin = "Origin: https://shop.test\r\n"
    private static let allow = "Access-Control-Allow-"
    private static let shared = allow + "Origin: https://shop.test\r\n"
    private static let read = get("/", origin)

    private static func preflight(_ method: String, _ headers: String = "") -> String {
        "OPTIONS / HTTP/1.1\r\nHost: a.test\r\n\(origin)Access-Control-Request-Method: \(method)\r\n"
            + "Access-Control-Request-Headers: \(headers)\r\n\r\n"
    }

    private static func reply(_ headers: String, status: Int = 200) -> String {
        "HTTP/1.1 \(status) X\r\n\(headers)Content-Length: 0\r\n\r\n"
    }

    private static let cases: [(request: String, response: String, words: String?)] = [
        (read, reply(""), "blocked, because Access-Control-Allow-Origin is missing"),
        (read, reply(shared), "with credentials blocked, because Access-Control-Allow-Credentials is missing"),
        (read, reply(allow + "Origin: https://shop.test/\r\n"), "Allow-Origin ends in a slash"),
        (read, reply(allow + "Origin: https://Shop.test:443\r\n"), "must be spelled https://shop.test,"),
        (read, reply(allow + "Origin: http://shop.test\r\n"), "names http://shop.test, not https://shop.test"),
        (read, reply(shared + shared), "is sent 2 times"),
        (get("/", origin + "Cookie: a=b\r\n"), reply(allow + "Origin: *\r\n"), "blocked, because the request has cook"),
        (read, reply("", status: 304), "the stored response decides"),
        (read, reply(allow + "Origin: null\r\n", status: 304), "blocked"),
        (preflight("PUT"), reply(shared, status: 307), "PUT blocked, because a preflight's status must be 2xx"),
        (preflight("patch"), reply(shared + allow + "Methods: PATCH\r\n"), "lists PATCH, not patch"),
        (preflight("POST", "x-a,x-b"), reply(shared + allow + "Headers: X-A\r\n"), "Allow-Headers lacks x-b"),
        (preflight("GET", "authorization"), reply(shared + allow + "Headers: *\r\n"), "GET blocked, because"),
        (get("/", origin + "Sec-Fetch-Mode: navigate\r\n"), reply(""), "does not apply to a navigation"),
        (get("/", origin + "Upgrade-Insecure-Requests: 1\r\n"), reply(""), "does not apply to a navigation"),
        (get("/", origin + "Sec-WebSocket-Version: 13\r\n"), reply("", status: 403), "does not apply to a WebSocket"),
        (get("/", origin + "Sec-Fetch-Site: same-origin\r\n"), reply(""), nil),
        (get("/", "Origin: http://a.test\r\n"), reply(""), nil), (get("/"), reply(shared), nil),
        (read, reply("", status: 407), nil), (read, "HTTP/1.1 200 OK\r\nServer: a\r\nAcc", nil),
    ]

    private func paneLines(_ exchange: Exchange, _ connection: Connection) -> [Line] {
        let pane = MessageView.head(of: .server, exchange, connection, trustSummary: nil)
        return (0..<pane.lineCount()).compactMap(pane.line)
    }

    @Test func thePaneNamesWhatDecides() throws {
        for (request, response, words) in Self.cases {
            let (exchange, connection) = try decodedRow(request, response)
            let verdict = paneLines(exchange, connection).first { $0.text.hasPrefix("CORS: ") }?.text
            #expect(words.map { verdict?.contains($0) == true } ?? (verdict == nil), "\(request)\(verdict ?? "none")")
        }
    }

    @Test func theStatusTheVerdictAndTheHeadersExplainIt() throws {
        let (exchange, connection) = try decodedRow(Self.preflight("PUT", "x-a"), Self.reply(Self.shared))
        let explaining = paneLines(exchange, connection).filter { line in
            let text = Explanation.lines(for: line, in: exchange, on: connection)?.map(\.text).joined() ?? ""
            return text.contains("Allow-Methods is missing") && text.contains("Allow-Headers lacks x-a")
        }
        #expect(explaining.map(\.term) == ["200", "CORS", "Access-Control-Allow-Origin"])
    }
}
