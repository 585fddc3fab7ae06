import Engine
import HTTP
import Model
import Relay
import Screen
import Store
import Testing
import Trust

@testable import Interface

/// The request editor, with the practice server at the other end.
@Suite final class RequestEditorTests {
    private static let hello = "GET /hello.txt HTTP/1.1\nHost: practice\n\n"

    private let server: PracticeServer
    private let inspection: Inspection
    private let driver: InspectorDriver

    init() throws {
        server = try PracticeServer()
        inspection = try Inspection.withoutCapture()
        let judge = ChainJudge(roots: TrustStore([], name: "no roots"))
        driver = try InspectorDriver(
            Inspector.Source(inspection, title: "practice", judge: judge), width: 80, height: 18)
    }

    deinit {
        inspection.finish()
        server.stop()
    }

    private func open(_ text: String) { driver.inspector.typeRequest(to: server.origin, text: text) }

    private func send() {
        driver.press(.control("s"))
        driver.settle()
    }

    private func editorBytes(of driver: InspectorDriver) -> [UInt8]? {
        (driver.inspector.presenter.overlays.last as? RequestEditor)?.bytes
    }

    private var text: String? { editorBytes(of: driver).map { String(decoding: $0, as: UTF8.self) } }

    /// Without what differs from run to run.
    private var screen: String {
        driver.screen.replacing(":\(server.origin.port)", with: ":PORT").replacing(
            /\w+, \d+ \w+ \d+ [\d:]+ GMT/, with: "NOW")
    }

    @Test func bytesAreLabelledAndMistakesNotedBeforeAnythingIsSent() {
        open("POST /a b http/1.1\nHost : practice\nContent-Length: 3\n\nhello")
        driver.press(.up, .control("t"))
        #expect(
            screen == """
                 Request to http://127.0.0.1:PORT  62 bytes
                 request line POST /a b http/1.1 CR LF
                              method POST  SP  target /a b  SP  version http/1.1
                 header       Host : practice CR LF
                 header       Content-Length: 3 LF
                 empty line   CR LF
                 body         hel
                 extra        lo
                 note: a space in the target must be written %20, since spaces divide the
                   request line (RFC 9112, 3.2)
                 note: the version must be in upper case: HTTP/1.1, not http/1.1 (RFC 9112, 2.3)
                 note: no space may stand between "Host" and its colon (RFC 9112, 5.1)
                 note: a line ends in a bare LF, where CR LF is required (RFC 9112, 2.2)
                 note: Content-Length is 3, which leaves 2 bytes over for the next request
                ─ Response ─────────────────────────────────────────────────────────────────────
                 Nothing is sent until you press Ctrl-S.

                 Ctrl-S send  Esc rows  Ctrl-P previous  Ctrl-X clear  Ctrl-T bare LF
                """)
        #expect(driver.store.status.rows == 0)
    }

    @Test func theResponseShowsBelowTheRequest() {
        open(Self.hello)
        send()
        #expect(
            screen == """
                 Request to http://127.0.0.1:PORT  43 bytes
                 request line GET /hello.txt HTTP/1.1 CR LF
                              method GET  SP  target /hello.txt  SP  version HTTP/1.1
                 header       Host: practice CR LF
                 empty line   CR LF

                ─ Response: the connection stays open, after 1 send ────────────────────────────
                 version      HTTP/1.1 SP
                 status       200 SP
                 reason       OK CR LF
                 header       Date: NOW CR LF
                 header       Content-Type: text/plain CR LF
                 header       Content-Length: 14 CR LF
                 empty line   CR LF
                 body ends    after 14 bytes: Content-Length says so
                 body         Hello, world! LF

                 Ctrl-S send  Esc rows  PgDn more  Ctrl-P previous  Ctrl-X clear  Ctrl-T bare LF
                """)
    }

    @Test func onAWideScreenItShowsBesideIt() {
        driver.size = (160, 12)
        open("POST /status/204 HTTP/1.1\nHost: practice\nTransfer-Encoding: chunked\n\n")
        driver.press(.down)
        driver.type("2\rhi\r0\r\r")
        send()
        #expect(
            screen == """
                 Request to http://127.0.0.1:PORT  85 bytes
                 request line POST /status/204 HTTP/1.1 CR LF                                   ─ Response: the connection stays open, after 1 send ────────────────────────────
                              method POST  SP  target /status/204  SP  version HTTP/1.1          version      HTTP/1.1 SP
                 header       Host: practice CR LF                                               status       204 SP
                 header       Transfer-Encoding: chunked CR LF                                   reason       No Content CR LF
                 empty line   CR LF                                                              header       Date: NOW CR LF
                 chunk size   2 CR LF                                                            empty line   CR LF
                 chunk data   hi CR LF                                                           body ends    at once: a 204 has no body
                 last chunk   0 CR LF
                 empty line   CR LF

                 Ctrl-S send  Esc rows  PgDn more  Ctrl-P previous  Ctrl-X clear  Ctrl-T bare LF  Ctrl-O next  Ctrl-Q close the connection
                """)
    }

    @Test func theConnectionIsKeptUntilTheServerClosesIt() {
        open(Self.hello)
        send()
        driver.type("Connection: close\r")
        send()
        #expect(screen.contains("the next send opens a new one"), "\(screen)")
        driver.press(.control("p"))
        send()
        let rows = (1...3).compactMap(driver.store.detail)
        #expect(rows.map(\.exchange.response?.head.status) == [200, 200, 200])
        #expect(rows.map(\.exchange.openedConnection) == [true, false, true])
        #expect(rows.map { $0.exchange.request?.head.fields["connection"] } == [nil, "close", nil])
    }

    @Test func anUnfinishedRequestIsNamedAndDoesNotSpoilTheNext() {
        open("GET /hello.txt HTTP/1.1\nHost: practice\n")
        send()
        #expect(screen.contains("no empty line ends it, so the server is waiting"), "\(screen)")
        driver.press(.enter)
        send()
        #expect(screen.contains("status       200"), "\(screen)")
    }

    @Test func steppingThroughTheHistoryLosesNoText() {
        open("one")
        driver.press(.control("x"))
        driver.type("two")
        driver.press(.control("p"))
        #expect(text == "one")
        driver.press(.control("o"))
        #expect(text == "two")
    }

    @Test func editingStepsOverWholeCharactersAndLineEnds() {
        open("GET /é日 x\nA: b\n\n")
        driver.press(.up, .backspace, .control("w"), .left, .backspace, .left, .delete, .control("k"))
        #expect(text == "GET /\r\n\r\n")
    }

    @Test func aRowOpensWithItsBytesAsSentAndGoesToTheSameServer() {
        let odd =
            "POST /echo HTTP/1.1\r\nhOST:practice\r\nTransfer-Encoding: chunked\r\n\r\n3;x\r\n\0é\r\n0\r\nA: b\r\n\r\n"
        for request in [odd, Self.hello] {
            open(request)
            send()
        }
        driver.press(.escape, "g", "E")
        #expect(text == odd && driver.store.status.rows == 2)
        send()
        #expect(driver.store.original(of: 3) == 1 && driver.store.detail(3)?.exchange.response?.head.status == 200)
        driver.press(.escape, "r")
        #expect(screen.contains("send POST to 127.0.0.1:PORT? y/n"), "\(screen)")
    }

    @Test func aCapturedRequestKeepsBytesThatAreNotText() {
        let request =
            Array("PUT /a HTTP/1.1\nHost: shop.test:8080\r\nContent-Length: 3\r\n\r\n".utf8) + [0xFF, 0x1B, 0x0D]
        driver.add(1) { exchange in
            exchange.wire = []
            exchange.request?.head = Array(request.dropLast(3)).withView { ParsedHead($0, from: .client).head }
            exchange.request?.body = Blob(request.suffix(3))
            exchange.request?.wireSize = 3
        }
        driver.press("E")
        #expect(editorBytes(of: driver) == request && !driver.inspector.isBusy)
        #expect(screen.hasPrefix(" Request to http://shop.test:8080 ") && screen.contains(#" \xff\x1b\r"#), "\(screen)")
    }

    @Test func rowsThatCannotBeTypedAreRefused() throws {
        let binary = try InspectorDriver(capture: "http2")
        binary.press("G", "E")
        #expect(binary.lines.last == " HTTP/2 is binary, so it cannot be typed; e edits and resends it")
        driver.add(1)
        driver.add(2) { exchange in
            exchange.wire = []
            exchange.request?.body = Blob([UInt8](repeating: 0, count: 70_000))
            exchange.request?.wireSize = 70_000
        }
        for (key, words) in [("g", "does not have the bytes"), ("G", "passes the editor's 64 KiB"), ("*", "masked")] {
            driver.type(key + "E")
            #expect(text == nil && driver.lines.last?.contains(words) == true, "\(screen)")
        }
    }

    @Test(arguments: 0..<3) func noKeyAtAnySizeBreaksAFrame(seed: Int) {
        var random = SeededRandom(seed)
        func pick(_ range: ClosedRange<Int>) -> Int { .random(in: range, using: &random) }
        let keys =
            TypingAction.allCases.filter { $0 != .leave }.flatMap(\.defaultKeys) + [.tab]
            + "a0: é日\u{301}".unicodeScalars.map(Key.character)
        for start in [Self.hello, "PUT / HTTP/1.1\nTransfer-Encoding: chunked\n\n2\r\nhi\r\n0\r\n\r\n", "\r\r\n \n"] {
            open(start)
            for _ in 0..<150 {
                if pick(0...9) == 0 { driver.size = (pick(0...pick(0...170)), pick(0...20)) }
                driver.inspector.handle(.key(keys[pick(0...keys.count - 1)]))
                if pick(0...9) == 0 { driver.inspector.handle(.click(x: pick(0...90), y: pick(0...9))) }
                let area = Rect(width: driver.size.width, height: driver.size.height)
                var grid = Grid(width: area.width + 1, height: area.height + 1)
                driver.inspector.refresh()
                driver.inspector.draw(on: &grid, in: area)
                let isColumnBlank = (0..<area.height).allSatisfy { grid[area.width, $0] == .blank() }
                #expect(isColumnBlank && grid.lines.last == "")
            }
        }
    }
}
