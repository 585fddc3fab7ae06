import Formats
import Model
import Screen

/// Events or WebSocket messages, one to a line, below the answer that they add up to. Each opens on demand.
package final class MessageList: Document {
    private struct Opening {
        let message: Int
        let document: any Document
        let lineCount: Int
    }

    /// A line among the messages: a message's own, or one of its content.
    private struct Place {
        let message: Int
        var content: (document: any Document, line: Int)?
    }

    /// Set it before any line is read.
    package var mask: ((String) -> String)?
    private let headings: ScannedDocument<HeadingScanner>
    private var answer: AnswerLines?
    private lazy var lead = joinAnswer()
    /// In the order of the messages.
    private var openings: [Opening] = []

    init(_ source: any MessageSource, answer: AnswerLines?) {
        headings = ScannedDocument(HeadingScanner(source: source))
        self.answer = answer
    }

    /// How many lines stand above the first message.
    package var leadCount: Int { lead.lineCount() }

    package func line(at index: Int) -> Line? {
        guard let place = place(of: index) else { return lead.line(at: index) }
        guard let content = place.content else { return headings.line(at: place.message) }
        return content.document.line(at: content.line)?.indented(by: 4)
    }

    package func hasLine(at index: Int) -> Bool {
        place(of: index).map { headings.hasLine(at: $0.message) } ?? (index >= 0)
    }

    package func lineCount() -> Int { line(ofMessage: headings.lineCount()) }
    package func readOn() -> Int? { headings.readOn().map(line(ofMessage:)) }

    /// What the closed message on a line holds; nil on any other line.
    package func closedPayload(at index: Int) -> Blob? {
        guard let message = place(of: index)?.message, !openings.contains(where: { $0.message == message }) else {
            return nil
        }
        return entry(message)?.payload
    }

    package func isMessage(at index: Int) -> Bool { place(of: index).map { $0.content == nil } ?? false }

    /// Opens the closed message on a line, and gives the lines of its content.
    @discardableResult package func open(at index: Int) -> Range<Int>? {
        guard closedPayload(at: index) != nil, let message = place(of: index)?.message else { return nil }
        return open(message: message).map { index + 1..<index + 1 + $0.lineCount }
    }

    /// Closes the open message that a line belongs to, and gives the message's line.
    package func close(at index: Int) -> Int? {
        guard let message = place(of: index)?.message, let found = openings.firstIndex(where: { $0.message == message })
        else { return nil }
        openings.remove(at: found)
        return line(ofMessage: message)
    }

    func string(at index: Int) -> String? {
        guard let content = place(of: index)?.content else { return nil }
        return content.document.string(onLine: content.line)
    }

    /// Takes over from the list of the same stream when it was shorter.
    func resume(from earlier: MessageList) {
        // Masking may move what came before.
        if mask == nil, let joined = earlier.answer?.answer { answer?.answer = joined }
        adopt(earlier.openings, settled: earlier.settledOpenings)
    }

    package func grow(by extend: () -> Void) -> Bool {
        let settled = settledOpenings
        headings.forgetEnd()
        extend()
        lead = joinAnswer()
        adopt(openings, settled: settled)
        return true
    }

    private func joinAnswer() -> any Document { answer?.document(mask: mask) ?? LinesDocument([]) }

    /// Only the last message can change.
    private var settledOpenings: [Opening] { openings.filter { headings.hasLine(at: $0.message + 1) } }

    private func adopt(_ earlier: [Opening], settled: [Opening]) {
        openings = settled
        for opening in earlier.dropFirst(settled.count) { _ = open(message: opening.message) }
    }

    private func open(message: Int) -> Opening? {
        guard let entry = entry(message), !entry.payload.isEmpty else { return nil }
        let document = entry.body.document()
        let opening = Opening(message: message, document: document, lineCount: document.lineCount())
        openings.insert(opening, at: openings.firstIndex { $0.message > message } ?? openings.count)
        return opening
    }

    private func entry(_ message: Int) -> TimedEntry? {
        var source = headings.scanner(after: message - 1)?.source
        return source?.next()
    }

    private func place(of index: Int) -> Place? {
        guard index >= leadCount else { return nil }
        var rest = index - leadCount
        for opening in openings where rest > opening.message {
            let line = rest - opening.message - 1
            if line < opening.lineCount { return Place(message: opening.message, content: (opening.document, line)) }
            rest -= opening.lineCount
        }
        return Place(message: rest)
    }

    private func line(ofMessage message: Int) -> Int {
        openings.reduce(leadCount + message) { $0 + ($1.message < message ? $1.lineCount : 0) }
    }
}

private struct HeadingScanner: LineScanner {
    /// More than any screen shows of it.
    private static var longestPreview: Int { 512 }

    var source: any MessageSource

    var isSettled: Bool { true }

    mutating func next(isShown: Bool) -> Line? {
        guard isShown else { return source.skip() ? Line() : nil }
        guard let entry = source.next() else { return nil }
        var line = entry.heading
        line.isClipped = true
        guard !entry.payload.isEmpty else { return line }
        let start = entry.payload.slice(0..<Leaf.valueLimit).bytes()
        if start.count == entry.payload.count { line.value = String(validating: start, as: UTF8.self) }
        line.runs += (AnswerLines.gist(of: start) ?? start.withView(Self.preview)).runs
        return line
    }

    private static func preview(of payload: ByteView) -> Line {
        let start = payload.wholeCharacters(upTo: longestPreview)
        guard !start.hasControls, let text = String(validating: start.array, as: UTF8.self) else {
            return Line("  " + payload.upTo(16).hex(separator: " ") + (payload.count > 16 ? " …" : ""), .dim)
        }
        let joined = text.split(whereSeparator: \.isNewline).map { $0.drop(while: \.isWhitespace) }
        return Line("  " + joined.joined(separator: " ") + (start.count < payload.count ? "…" : ""), .string)
    }
}
