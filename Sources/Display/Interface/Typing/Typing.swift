import Engine
import HTTP
import Model
import Screen
import Store
import Views

/// Opens the request editor, and keeps it up to date while it is out of sight too.
final class Typing {
    private let browser: Browser
    private let presenter: Presenter
    private let sender: TypedSender?
    private(set) var editor: RequestEditor?

    init(_ browser: Browser, _ presenter: Presenter, sender: TypedSender?) {
        self.browser = browser
        self.presenter = presenter
        self.sender = sender
    }

    /// A response is awaited.
    var isBusy: Bool { editor?.reply?.reply.isAwaited == true }

    /// Takes in the reply, and moves to each new row.
    func refresh() {
        guard let pane = editor?.reply, let news = sender?.takeNews(), news.number == pane.number else { return }
        let earlierRow = pane.reply.row
        pane.update(news.reply)
        guard let row = news.reply.row, row != earlierRow else { return }
        browser.refreshList()
        browser.select(id: row)
    }

    /// A server keeps its history, and its connection.
    func open(to origin: Origin, bytes: [UInt8], original: Int? = nil) {
        guard let sender else { return presenter.say("no request can be sent from here", .bad) }
        if let editor { presenter.dismiss(editor) }
        if editor?.origin == origin {
            editor?.replaceText(with: bytes)
        } else {
            sender.hangUp()
            editor = RequestEditor(to: origin, bytes: bytes, sender: sender, presenter: presenter)
        }
        editor?.original = original
        if let editor { presenter.present(editor) }
    }

    /// From the row that the editor made last, or from none, it comes back as it was left.
    func openSelectedRow() {
        guard !browser.masking.isOn else {
            return presenter.say("the bytes as sent cannot be masked; unmask with \(presenter.keys[.mask])", .bad)
        }
        let id = browser.list.selectedID
        if let editor, id == nil || id == editor.reply?.reply.row { return presenter.present(editor) }
        guard let id, let (exchange, connection) = browser.store.detail(id) else {
            return presenter.say("there is no request to edit")
        }
        do throws(Failure) {
            let bytes = try requestBytes(of: exchange)
            guard
                let origin = sender?.origin(ofRow: id) ?? exchange.url(on: connection).flatMap(AbsoluteURL.init)?.origin
            else { throw Failure("this request names no http or https server to send it to") }
            open(to: origin, bytes: bytes, original: id)
            if exchange.request?.head.fields["proxy-authorization"] != nil {
                presenter.say("this goes to the server, not the proxy; Proxy-Authorization would go too", .warning)
            }
        } catch {
            presenter.say(error.description, .bad)
        }
    }

    private func requestBytes(of exchange: Exchange) throws(Failure) -> [UInt8] {
        let otherWay = "\(presenter.keys[.edit]) edits and resends it"
        guard let request = exchange.request else { throw Failure("this row has no request") }
        guard request.head.version.isHTTP1 else {
            throw Failure("\(request.head.version.name) is binary, so it cannot be typed; " + otherWay)
        }
        guard let wire = exchange.wire else { throw Failure("this row does not have the bytes as sent; " + otherWay) }
        let framing = wire.filter { $0.sender == .client && [.chunkSize, .chunkEnd, .trailers].contains($0.kind) }
        let isFramingCut = wire.count >= Limits.wirePieces && !framing.isEmpty && framing.last?.kind != .trailers
        guard request.holes.isEmpty, request.body.count == request.wireSize, !isFramingCut else {
            throw Failure("the request was not kept whole; " + otherWay)
        }
        var alone = Exchange(id: exchange.id, started: exchange.started)
        alone.request = request
        alone.wire = framing
        let bytes = WireSheet(alone, contentLimit: 0).bytes(from: .client, in: 0..<TypedBytes.limit + 1)
        guard bytes.count <= TypedBytes.limit else {
            throw Failure("the request passes the editor's \(TypedBytes.limit >> 10) KiB; " + otherWay)
        }
        return bytes
    }
}
