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

    private struct Setting: Decodable {
        struct Cookie: Decodable {
            let domain: String
            let path: String
            let isSecure: Bool
            let isHTTPOnly: Bool
            let sameSite: String?
            let secondsLeft: Double?
        }

        let request: String
        let response: String
        let time: Int
        let stored: Cookie?
    }

    private struct Visit: Decodable {
        let request: String
        let response: String
        let isUpgraded: Bool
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

    @Test func cookiesAreStoredAsChromiumStoresThem() throws {
        let settings: [Setting] = try observe("cookies")
        #expect(settings.count { $0.stored == nil } > 50 && settings.count { $0.stored != nil } > 50)
        for setting in settings {
            var (exchange, connection) = try decodedRow(setting.request, setting.response)
            exchange.started = Timestamp(seconds: setting.time)
            let value = try #require(exchange.response?.head.fields["set-cookie"])
            let cookie = BrowserCookie(value, in: FieldSetting(exchange, on: connection))
            let comment: Comment = "\(setting.request.prefix(40)) \(value.prefix(100)): \(cookie.refusal ?? "accepted")"
            #expect((cookie.refusal == nil && cookie.secondsLeft ?? 1 > 0) == (setting.stored != nil), comment)
            guard let stored = setting.stored else { continue }
            #expect(cookie.domain == (stored.domain.hasPrefix(".") ? String(stored.domain.dropFirst()) : nil), comment)
            #expect(cookie.path ?? "/case" == stored.path && cookie.sameSite == stored.sameSite, comment)
            #expect(cookie.isSecure == stored.isSecure && cookie.isHTTPOnly == stored.isHTTPOnly, comment)
            // The table's lifetimes lie much further apart than a slow machine can move them.
            #expect(abs(Double(cookie.secondsLeft ?? -1000) - (stored.secondsLeft ?? -1000)) < 100, comment)
        }
    }

    @Test func strictTransportTakesHoldWhereItDoesInChromium() throws {
        let visits: [Visit] = try observe("strict_transport")
        #expect(visits.count { $0.isUpgraded } > 5 && visits.count { !$0.isUpgraded } > 5)
        for visit in visits {
            let (exchange, connection) = try decodedRow(visit.request, visit.response)
            let pane = MessageView.head(of: .server, exchange, connection, trustSummary: nil)
            let explained = (0..<pane.lineCount()).compactMap(pane.line)
                .flatMap { Explanation.lines(for: $0, in: exchange, on: connection) ?? [] }
            let takesHold = explained.contains { $0.text.contains("the browser reaches this host") }
            #expect(takesHold == visit.isUpgraded, "\(visit.request.prefix(40)) \(visit.response)")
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
