import Crypto
import Export
import HTTP
import Model
import Screen
import Trust
import Views

extension Limits {
    /// As Base64 this stays under 100,000 bytes, past which some terminals drop an OSC 52 sequence.
    package static var clipboard: Int { 74_000 }
}

enum CopyAction: String, Action {
    case curl = "copy-curl"
    case url = "copy-url"
    case body = "copy-body"
    case pin = "copy-pin"
    case value = "copy-value"

    var defaultKeys: [Key] {
        switch self {
        case .curl: ["c"]
        case .url: ["u"]
        case .body: ["b"]
        case .pin: ["p"]
        case .value: ["y"]
        }
    }

    var text: String {
        switch self {
        case .curl: "curl"
        case .url: "URL"
        case .body: "body"
        case .pin: "pin"
        case .value: "this value"
        }
    }
}

/// What goes to the clipboard is whole, and is text. Anything else is offered as a file.
final class Copying {
    /// What was on the screen when the menu opened, since rows go on arriving under it.
    private struct Subject {
        let exchange: Exchange
        let connection: Connection
        let value: String?
    }

    private static let tooLarge = "too large to copy; save"

    private let browser: Browser
    private let presenter: Presenter
    private let files: FileWriter

    init(_ browser: Browser, _ presenter: Presenter, files: FileWriter) {
        self.browser = browser
        self.presenter = presenter
        self.files = files
    }

    func offer() {
        guard let detail = browser.detail else { return presenter.say("no row to copy from", .bad) }
        let value = browser.focus == nil ? detail.exchange.url(on: detail.connection) : valueUnderCursor
        let subject = Subject(exchange: detail.exchange, connection: detail.connection, value: value)
        let items = CopyAction.allCases.map { (choice: $0, text: $0.text) }
        presenter.present(KeyMenu<CopyAction>("copy", items) { [unowned self] in perform($0, on: subject) })
    }

    private var valueUnderCursor: String? {
        guard let line = browser.focusedLine else { return nil }
        return line.value ?? line.text.trimmed
    }

    private func perform(_ action: CopyAction, on subject: Subject) {
        switch action {
        case .curl: copyCommand(subject.exchange, on: subject.connection)
        case .url: copy(subject.exchange.url(on: subject.connection), as: "URL")
        case .body: copyBody(of: subject.exchange)
        case .pin: copy(leafPin(of: subject.connection), as: "pin")
        case .value: copy(subject.value, as: "value")
        }
    }

    private func leafPin(of connection: Connection) -> String? {
        browser.examiner.chain(of: connection).first.flatMap(Certificate.parse)?.key.pin
    }

    private func copyCommand(_ exchange: Exchange, on connection: Connection) {
        guard let request = exchange.request else { return presenter.say("no request to copy", .bad) }
        // Not every interactive shell knows comments, so a command that must not run is not copied.
        guard CurlCommands.canRepeat(request) else {
            return presenter.say("the request was not captured whole, so a command would send other bytes", .bad)
        }
        let name = "request-\(exchange.id).sh"
        guard request.body.count <= Limits.clipboard else {
            return files.ask(Self.tooLarge, name: name) { output in
                CurlCommands().write(exchange, on: connection, to: output)
                return nil
            }
        }
        let output = Output(nil)
        CurlCommands().write(exchange, on: connection, to: output)
        // Without its line end, a pasted command waits for Enter.
        let text = String(output.buffer.view.string.dropLast())
        let isOnlyComment = text.hasPrefix("#") && !text.contains("\n")
        if isOnlyComment { return presenter.say(String(text.dropFirst(2)), .bad) }
        copy(text, as: "curl command", name: name)
    }

    private func copyBody(of exchange: Exchange) {
        guard let message = exchange[browser.shownSide], !message.body.isEmpty else {
            return presenter.say("no body to copy", .bad)
        }
        let (bytes, problem) = Content(of: message.markingHoles()).bytes(limit: Limits.clipboard + 1)
        if let label = Self.obstacle(toCopying: bytes) {
            return files.ask(label, name: browser.bodyFileName, contentOf: message)
        }
        if message.isComplete, problem == nil { return putOnClipboard(bytes, as: "body") }
        putOnClipboard(bytes, as: message.holes.isEmpty ? "body as far as it goes" : "body with its gaps marked")
    }

    private func copy(_ text: String?, as noun: String, name: String = "copy.txt") {
        guard let text, !text.isEmpty else { return presenter.say("no \(noun) to copy", .bad) }
        let bytes = Array(text.utf8)
        guard let label = Self.obstacle(toCopying: bytes) else { return putOnClipboard(bytes, as: noun) }
        files.ask(label, name: name) { output in
            output.buffer.append(text: text)
            return nil
        }
    }

    /// The label of the prompt that offers a file instead; nil if the bytes can be copied.
    private static func obstacle(toCopying bytes: [UInt8]) -> String? {
        guard bytes.count <= Limits.clipboard else { return tooLarge }
        let isText = String(validating: bytes, as: UTF8.self) != nil
        // An escape could end a bracketed paste, and the rest would be taken as typed.
        return isText && !bytes.hasControls ? nil : "not plain text; save"
    }

    private func putOnClipboard(_ bytes: [UInt8], as noun: String) {
        presenter.console?.copy(bytes)
        let advice = environment("TMUX") == nil ? "" : "; tmux needs set-clipboard on"
        presenter.say("copied the \(noun), \(Quantity.size(bytes.count))\(advice)")
    }
}
