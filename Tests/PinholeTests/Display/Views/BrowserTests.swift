import Foundation
import Model
import Screen
import Testing
import Views

/// pinhole's word on what a browser does, against what Chromium did. The tables are in Tests/Browser.
@Suite struct BrowserTests {
    private struct Fetch: Decodable {
        let request: String
        let response: String
        let hasCredentials: Bool
        let isAllowed: Bool
    }

    private func observe<Case: Decodable>(_ table: String) throws -> [Case] {
        let namespace = try Namespace()
        let outcome = try namespace.shell("python3 -B '\(Paths.root)/Tests/Browser/\(table).py'")
        withExtendedLifetime(namespace) {}
        try #require(outcome.status == 0, "\(outcome.errors)")
        return try JSONDecoder().decode([Case].self, from: Data(outcome.bytes))
    }

    @Test func corsVerdictsAreThoseOfChromium() throws {
        let fetches: [Fetch] = try observe("cors")
        #expect(fetches.count { $0.isAllowed } > 50 && fetches.count { !$0.isAllowed } > 50)
        for fetch in fetches {
            let (exchange, connection) = try decodedRow(fetch.request, fetch.response)
            let verdict = try #require(CORSVerdict(exchange, on: connection))
            // The one known departure from the standard, which the verdict itself mentions.
            if verdict.line?.text.contains("Chromium still lets it pass") == true, !fetch.hasCredentials { continue }
            let isAllowed =
                switch verdict.outcome {
                case .allowed: true
                case .allowedWithoutCredentials: !fetch.hasCredentials
                case .blocked, .undecided: false
                case .exempt, .notCrossOrigin: !fetch.request.contains("Sec-Fetch-Mode: no-cors")
                }
            #expect(isAllowed == fetch.isAllowed, "\(fetch.request)\(fetch.response)\(verdict)")
        }
    }
}

/// The row that one request and its response make.
func decodedRow(_ request: String, _ response: String) throws -> (exchange: Exchange, connection: Connection) {
    var dialogue = Dialogue()
    dialogue.send(.client, request)
    dialogue.send(.server, response)
    dialogue.close(first: .server)
    return try #require(decode(dialogue.segments).rows.first)
}
