import Filter
import Interface
import Model
import Screen
import Testing
import Views

/// A search passes most lines by their bytes. It has to stop where formatting every line would.
@Suite struct SiftingTests {
    private let viewer = MessageViewTests()

    @Test(arguments: 0..<8) func jumpingToALineGivesWhatReadingUpToItDoes(seed: Int) throws {
        var json = RandomJSON(seed: seed)
        json.write(records: 200, isSeries: seed.isMultiple(of: 2))
        if seed >= 3 { json.damage() }
        let read = try #require(viewer.document(json.bytes).json?.document)
        // Reading in order formats each line, and so skims none.
        let lines = viewer.lines(read)
        #expect(viewer.document(json.bytes).lineCount() == lines.count)
        let skimmed = try #require(viewer.document(json.bytes).json?.document)
        #expect(skimmed.lineCount() == lines.count)
        for index in stride(from: 0, to: lines.count, by: 64).reversed() {
            #expect(skimmed.line(at: index) == read.line(at: index) && skimmed.path(at: index) == read.path(at: index))
        }
    }

    @Test(arguments: 0..<8) func aSearchStopsAtTheNextLineThatShowsItsText(seed: Int) throws {
        var json = RandomJSON(seed: seed)
        json.write(records: 150, isSeries: seed % 4 == 1)
        if seed >= 4 { json.damage() }
        let driver = try InspectorDriver(width: 100, height: 12)
        driver.add(1) {
            $0.response?.body = Blob(json.bytes)
            if seed == 7 { $0.response?.head.fields = Fields([("Content-Type", "text/plain")]) }
        }
        driver.settle()
        driver.press(.enter)
        if seed == 7 { driver.press("v") }
        if seed % 4 == 2 {
            driver.type(".[].a")
            driver.press(.enter)
            driver.settle()
        }
        let pane = try #require(driver.browser.focusedPane)
        #expect((pane.document.json?.document.query == ".[].a") == (seed % 4 == 2))
        for _ in 0..<(seed == 7 ? 0 : 6) {
            pane.cursorLine = 1 + json.below(pane.document.lineCount() / 2)
            let line = pane.document.line(at: pane.cursorLine)?.text ?? ""
            if line.hasPrefix("    ") { driver.press("h") }
            driver.settle()
        }
        let shown = (0..<pane.document.lineCount()).compactMap(pane.document.line(at:)).map { line in
            ([line] + line.footnotes).map(\.text)
        }
        var texts = ["\u{FFFD}", " key", "sub: \"ANN\"", "not valid", ": {}", "éTÉ 1", "   "]
        for _ in 0..<10 {
            let line = shown[json.below(shown.count)][0]
            texts.append(String(line.suffix(4 + json.below(14)).dropLast(json.below(3))).uppercased())
        }
        for text in texts where !text.isEmpty && !text.contains(where: { $0.isNewline || $0 == "\t" || $0 < " " }) {
            let pattern = try Pattern(text, isLiteral: true)
            let matcher = Matcher()
            let matches = shown.indices.filter { shown[$0].contains { matcher.finds(pattern, in: $0) } }
            let start = json.below(shown.count)
            try follow(text, from: start, to: matches, in: driver)
        }
    }

    private func follow(_ text: String, from start: Int, to matches: [Int], in driver: InspectorDriver) throws {
        let pane = try #require(driver.browser.detail?.pane(.body(.server)))
        func cursorLine(from line: Int, after keys: () -> Void) -> Int? {
            driver.browser.focus = .body(.server)
            pane.cursorLine = line
            keys()
            driver.settle()
            let isAbsent = driver.lines.last?.contains("is not in this row") == true
            return isAbsent || driver.browser.focus != .body(.server) ? nil : pane.cursorLine
        }
        // On its way round, a search may stop in another part of the row.
        func expect(_ found: Int?, ahead: Int?, round: Int?) {
            let isElsewhere = ahead == nil && driver.browser.focus != .body(.server)
            #expect(isElsewhere || found == ahead ?? round, "\(text) from line \(start)")
        }
        let first = cursorLine(from: start) {
            driver.inspector.handle(.key("/"))
            for scalar in text.unicodeScalars { driver.inspector.handle(.key(Key(typed: scalar))) }
            driver.press(.enter)
        }
        expect(first, ahead: matches.first { $0 >= start }, round: matches.first)
        expect(cursorLine(from: start) { driver.press("n") }, ahead: matches.first { $0 > start }, round: matches.first)
        expect(cursorLine(from: start) { driver.press("N") }, ahead: matches.last { $0 < start }, round: matches.last)
    }
}
