import Engine
import Formats
import HTTP
import Model
import Screen
import Store

/// What is remembered of the resends from one source.
final class ResendHistory {
    /// Nothing goes to a server before the user has agreed to it by name.
    fileprivate var approved: [Origin] = []
    /// Edits that were not sent, by row, to be taken up again.
    fileprivate var drafts: [Int: [UInt8]] = [:]
    /// The last new row that the cursor was moved to.
    fileprivate var shownRow: Int?

    func keep(_ draft: [UInt8], ofRow id: Int) { drafts[id] = draft }
}

/// Sends captured requests again, as they were or after an edit.
final class Resending {
    private let browser: Browser
    private let presenter: Presenter
    private let resender: (any Resender)?
    private let typedSender: TypedSender?
    private let history: ResendHistory

    init(
        _ browser: Browser, _ presenter: Presenter, resender: (any Resender)?, typedSender: TypedSender?,
        history: ResendHistory
    ) {
        self.typedSender = typedSender
        self.browser = browser
        self.presenter = presenter
        self.resender = resender
        self.history = history
    }

    private var keys: Keymap { presenter.keys }

    /// Says how the batch is going, and moves to the new row of a single resend.
    func refresh() {
        guard let news = resender?.takeNews() else { return }
        let isSingle = news.total == 1
        if isSingle, let row = news.row, row != history.shownRow {
            history.shownRow = row
            browser.select(id: row)
        }
        if !news.isFinished {
            presenter.say("sending \(news.done + 1) of \(news.total); \(keys[.resend]) stops")
        } else if let failure = news.failures.first {
            let count = isSingle ? "" : "\(news.failures.count) of \(news.total) failed; the first: "
            presenter.say(count + failure, .bad)
        } else if isSingle {
            presenter.say("resent; \(keys[.compare]) compares it with the original")
        } else {
            presenter.say("resent \(news.done) of \(news.total)")
        }
    }

    /// The marked rows, or else the selected one.
    func resend() {
        guard let selected = selectedRowIfFree() else { return }
        let marked = browser.store.markedIDs
        let ids = marked.isEmpty ? [selected] : marked
        let remedy = "press \(keys[.edit]) to complete it"
        var batch: [Resend] = []
        for id in ids {
            guard let (exchange, connection) = browser.store.detail(id) else { continue }
            do {
                let request = try OutgoingRequest(exchange, on: connection, remedy: remedy)
                batch.append(resend(request, of: id))
            } catch {
                return presenter.say("row \(id): \(error)", .bad)
            }
        }
        send(batch, unexpected: ids == [selected] ? nil : Quantity.count(batch.count, "marked row"))
    }

    /// An edit that is given up, or not sent, comes back at the next edit of that row.
    func edit() {
        guard let id = selectedRowIfFree() else { return }
        guard let (exchange, connection) = browser.store.detail(id), let form = RequestText(exchange, on: connection)
        else { return presenter.say("this row has no request", .bad) }
        let editor = Editor(console: presenter.console, fileName: "request.http")
        switch editor.edit(form.text, draft: &history.drafts[id], read: form.request) {
        case .read(let request, let isChanged):
            send([resend(request, of: id)], unexpected: isChanged ? nil : "it unchanged")
        case .emptied: presenter.say("the request is empty; nothing was sent")
        case .failed(let failure):
            presenter.say("nothing was sent", after: failure, draftReturnsWith: history.drafts[id] == nil ? nil : .edit)
        }
    }

    /// A typed request went to the server that the user named, whatever its Host says. So does its resend, unless an edit
    /// names another.
    private func resend(_ request: OutgoingRequest, of id: Int) -> Resend {
        var resend = Resend(request: request, original: id)
        guard let typed = typedSender?.origin(ofRow: id), let (exchange, connection) = browser.store.detail(id)
        else { return resend }
        if exchange.url(on: connection).flatMap(AbsoluteURL.init)?.origin == request.origin {
            resend.request.origin = typed
        }
        return resend
    }

    /// Nil if nothing can be sent now. A batch that is under way can then be stopped.
    private func selectedRowIfFree() -> Int? {
        guard let resender, let id = browser.list.selectedID else {
            presenter.say("there is no request to send")
            return nil
        }
        guard resender.isBusy else { return id }
        let question = Question("a resend is under way; stop it?") { isYes in
            if isYes { resender.cancel() }
        }
        presenter.present(question)
        return nil
    }

    /// Asks first if a server is new, or if the batch is something that the user may not expect.
    private func send(_ batch: [Resend], unexpected: String?) {
        var toConfirm: [Origin] = []
        for origin in batch.map(\.request.origin) where !history.approved.contains(origin) {
            if !toConfirm.contains(origin) { toConfirm.append(origin) }
        }
        if toConfirm.isEmpty, unexpected != nil, let first = batch.first { toConfirm = [first.request.origin] }
        send(batch, called: unexpected ?? batch.first?.request.method ?? "", afterConfirming: toConfirm[...])
    }

    private func send(_ batch: [Resend], called name: String, afterConfirming origins: ArraySlice<Origin>) {
        guard let origin = origins.first else {
            for resend in batch { history.drafts[resend.original] = nil }
            resender?.resend(batch)
            return
        }
        let question = Question("send \(name) to \(origin)?") { [unowned self] isYes in
            guard isYes else { return presenter.say("nothing was sent") }
            history.approved.append(origin)
            send(batch, called: name, afterConfirming: origins.dropFirst())
        }
        presenter.present(question)
    }
}
