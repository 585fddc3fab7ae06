import Export
import Formats
import HTTP
import Model
import Screen
import Store
import Trust
import Views

enum ExportAction: String, Action {
    case har = "export-har"
    case curl = "export-curl"
    case mermaid = "export-mermaid"
    case mermaidWithHandshakes = "export-mermaid-tls"
    case ladder = "export-ladder"
    case body = "export-body"
    case pager = "export-to-pager"
    case part = "export-part"

    var defaultKeys: [Key] {
        switch self {
        case .har: ["h"]
        case .curl: ["c"]
        case .mermaid: ["m"]
        case .mermaidWithHandshakes: ["M"]
        case .ladder: ["l"]
        case .body: ["b"]
        case .pager: ["o"]
        case .part: ["p"]
        }
    }
}

/// Writes the listed rows, a handshake, a body or a part to a file, or opens a body or a part in the user's pager.
final class Exporting {
    /// A body, or one part of it.
    private struct Piece: Sendable {
        let message: Message
        let noun: String
        let fileName: String
        /// What the sender called a part.
        var title: String?

        var items: [KeyMenu<ExportAction>.Item] { [(.body, "save the \(noun)"), (.pager, "open it in $PAGER")] }
    }

    /// Keys that were typed ahead would stop the work, and here more keys usually follow.
    private static let patience = Duration.milliseconds(200)

    private let browser: Browser
    private let presenter: Presenter
    private let files: FileWriter

    init(_ browser: Browser, _ presenter: Presenter, files: FileWriter) {
        self.browser = browser
        self.presenter = presenter
        self.files = files
    }

    func offer() {
        guard let detail = browser.detail else { return presenter.say("no row to export", .bad) }
        var items: [KeyMenu<ExportAction>.Item] = [
            (.har, "HAR"), (.curl, "curl"), (.mermaid, "Mermaid"), (.mermaidWithHandshakes, "with TLS"),
        ]
        if detail.connection.tls?.trace.steps.isEmpty == false { items.append((.ladder, "ladder")) }
        guard let message = detail.exchange[browser.shownSide], !message.body.isEmpty else {
            return offer("export", items, for: nil)
        }
        let body = Piece(message: message, noun: "body", fileName: browser.bodyFileName)
        items += [(.body, "body"), (.pager, "$PAGER")]
        if message.head.mediaType?.hasPrefix("multipart/") == true { items.append((.part, "a part")) }
        offer("export", items, for: body)
    }

    private func offer(_ title: String, _ items: [KeyMenu<ExportAction>.Item], for piece: Piece?) {
        let menu = KeyMenu<ExportAction>(title, items) { [unowned self] in perform($0, on: piece) }
        menu.onAbsent = { [unowned self] in presenter.refusePrompt("there is no such thing to export here") }
        presenter.present(menu)
    }

    private func perform(_ action: ExportAction, on piece: Piece?) {
        switch (action, piece) {
        case (.har, _): exportRows(name: "traffic.har") { HARWriter() }
        case (.curl, _): exportRows(name: "requests.sh") { CurlCommands() }
        case (.mermaid, _): exportRows(name: "traffic.mmd", isDiagram: true) { MermaidDiagram(showsHandshakes: false) }
        case (.mermaidWithHandshakes, _):
            exportRows(name: "traffic-tls.mmd", isDiagram: true) { MermaidDiagram(showsHandshakes: true) }
        case (.ladder, _): exportLadder()
        case (.body, let piece?): files.ask("save the \(piece.noun)", name: piece.fileName, contentOf: piece.message)
        case (.pager, let piece?): page(piece.message)
        case (.part, let piece?): findParts(of: piece.message)
        case (_, nil): break
        }
    }

    private var bodyAdvice: String { "\(presenter.keys[.export]) \(presenter.keys.name(of: ExportAction.body)) saves" }

    // MARK: Rows

    /// A diagram takes the rows by their numbers, however the list is ordered, and says who refused a connection.
    private func exportRows(name: String, isDiagram: Bool = false, makeFormat: @escaping @Sendable () -> any RowFormat)
    {
        let listing = browser.list.listing
        guard listing.progress == nil else { return presenter.refusePrompt("the filter is still running") }
        let ids = isDiagram ? listing.ids.sorted() : listing.ids
        let read = browser.masking.rowReader
        let store = browser.store
        let rows = Quantity.count(ids.count, browser.masking.isOn ? "masked row" : "row")
        files.ask("export \(rows)", name: name) { output in
            let format = makeFormat()
            var notes: [Int: String] = [:]
            for id in ids where output.failure == nil {
                guard case (var exchange, let connection)? = read(id) else { continue }
                if isDiagram { exchange.diagnosis = store.diagnosis(of: exchange, on: connection)?.brief }
                format.write(exchange, on: connection, to: output)
                if exchange.request != nil { notes[id] = exchange.annotation?.note }
                output.flushIfFull()
            }
            format.finish(to: output)
            output.flush()
            if format is HARWriter, output.failure == nil { store.noteSaved(notes) }
            return format.notice
        }
    }

    private func exportLadder() {
        guard let detail = browser.detail, let text = detail.connection.ladderText else { return }
        files.ask("save the ladder", name: "handshake-\(detail.exchange.id).txt") { output in
            output.buffer.append(text: text)
            return nil
        }
    }

    // MARK: Parts

    private func findParts(of message: Message) {
        presenter.runInBackground("reading the parts", waitingAtMost: Self.patience) { _ -> [Piece] in
            Self.parts(of: message)
        } then: { [unowned self] parts in
            guard !parts.isEmpty else {
                return presenter.refusePrompt("no parts can be read; \(bodyAdvice) the whole body")
            }
            askForPart(among: parts)
        }
    }

    private static func parts(of message: Message) -> [Piece] {
        zip(1..., BodyParts.all(in: message.markingHoles())).map { number, part in
            var content = Message(head: Head(version: .http11), started: message.started)
            content.body = part.content
            content.isComplete = message.isComplete
            let title = part.fileName ?? part.name
            let fileName = harmlessFileName(title, fallback: "part-\(number)")
            return Piece(message: content, noun: "part", fileName: fileName, title: title)
        }
    }

    private func askForPart(among parts: [Piece]) {
        let prompt = Prompt(" part, 1 to \(parts.count): ") { [unowned self] text in
            guard let part = parts.element(numbered: text) else {
                return presenter.refusePrompt("there is no part \(text)")
            }
            offer(part.fileName, part.items, for: part)
        }
        prompt.onChange = { $0.remark = Line(parts.element(numbered: $0.text)?.title ?? "", .dim) }
        presenter.present(prompt)
    }

    // MARK: The pager

    private func page(_ message: Message) {
        let advice = "\(bodyAdvice) the body"
        presenter.runInBackground("preparing for the pager", waitingAtMost: Self.patience) { _ in
            Result { () throws(Failure) in try PagerCopy(of: message, adviceIfTooLarge: advice) }
        } then: { [unowned self] (copy: Result<PagerCopy, Failure>) in
            do throws(Failure) {
                try copy.get().show(on: presenter.console)
            } catch {
                presenter.say(error.description, .bad)
            }
        }
    }
}
