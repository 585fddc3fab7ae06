import Formats
import Model
import Rules
import Screen
import Store
import Views

/// Decides about the messages that the proxy holds for the user. None goes on unless a key says so.
final class Pausing {
    private let browser: Browser
    private let presenter: Presenter
    private let desk: Desk?
    private let resendHistory: ResendHistory
    /// Those that were paused at the last look, less those decided here. One that goes missing has lost its client.
    private var tickets: Set<Int> = []
    /// The rows of the paused messages, oldest first.
    private var rowIDs: [Int] = []
    /// Edits that did not go, by ticket, to be taken up again.
    private var drafts: [Int: [UInt8]] = [:]

    init(_ browser: Browser, _ presenter: Presenter, desk: Desk?, resendHistory: ResendHistory) {
        self.browser = browser
        self.presenter = presenter
        self.desk = desk
        self.resendHistory = resendHistory
    }

    private var keys: Keymap { presenter.keys }

    var count: Int { tickets.count }
    var hasOtherRow: Bool { rowIDs.contains { $0 != browser.list.selectedID } }

    /// As the last frame showed it, so that a key means what the user saw.
    var selectedPause: Pause? {
        guard desk != nil, let detail = browser.detail else { return nil }
        let exchange = detail.isPending ? browser.store.detail(detail.exchange.id)?.exchange : detail.exchange
        return exchange?.changes?.pause
    }

    func refresh() {
        guard let desk else { return }
        let paused = Set(desk.paused)
        let lost = tickets.subtracting(paused).count
        if lost > 0 { presenter.say("\(Quantity.count(lost, "client")) gave up while paused", .warning) }
        tickets = paused
        drafts = drafts.filter { paused.contains($0.key) }
        rowIDs = paused.isEmpty ? [] : browser.store.pausedIDs
        browser.list.waitingID = rowIDs.first
    }

    /// For the selected row: what is paused, and the keys that apply.
    var banner: Line? {
        guard let pause = selectedPause, tickets.contains(pause.ticket) else { return nil }
        var hints = [
            Hint(keys[.letGo], "let go"), Hint(keys[.edit], "edit and let go"), Hint(keys[.drop], "drop"),
        ]
        if count > 1 { hints.append(Hint(keys[.letAllGo], "let all go")) }
        return Line(" \(ChangeMark.paused) Paused \(pause.sender.message) ", .warning).adding(hints: hints)
    }

    // MARK: Keys

    /// Goes round, and to rows that the filter hides too.
    func showNext() {
        guard desk != nil else { return presenter.sayThatAProxyIsNeeded(to: "pause messages") }
        let selectedID = browser.list.selectedID ?? 0
        guard let id = rowIDs.first(where: { $0 > selectedID }) ?? rowIDs.first else { return sayThatNoneIsPaused() }
        browser.select(id: id)
    }

    func letGo() {
        guard let (ticket, wait) = selectedMessage() else { return }
        decide(ticket, .go)
        presenter.say("let the \(wait.sender.message) go")
    }

    /// Only those that the last frame counted.
    func letAllGo() {
        guard desk != nil else { return presenter.sayThatAProxyIsNeeded(to: "pause messages") }
        guard count > 0 else { return sayThatNoneIsPaused() }
        presenter.say("let \(Quantity.count(count, "message")) go")
        for ticket in tickets.sorted() { decide(ticket, .go) }
    }

    func drop() {
        guard let (ticket, wait) = selectedMessage() else { return }
        decide(ticket, .drop("the user dropped the paused \(wait.sender.message)"))
        presenter.say("dropped the \(wait.sender.message)")
    }

    /// So that no client is left waiting for an inspector that has gone.
    func dropAll() {
        for ticket in desk?.paused ?? [] { decide(ticket, .drop("the inspector quit while it was paused")) }
    }

    func edit() {
        guard let (ticket, wait) = selectedMessage(), let id = browser.list.selectedID else { return }
        let form = PausedText(
            wait.sender, of: wait.exchange, on: wait.connection, hasBody: wait.hasBody, bodyLimit: Treatment.bodyLimit)
        guard let form else { return presenter.say("this message cannot be edited", .bad) }
        let editor = Editor(console: presenter.console, fileName: wait.sender.message + ".http")
        let outcome = editor.edit(form.text, draft: &drafts[ticket]) { (text) throws(Failure) -> Amendment? in
            let edit = try form.edit(from: text)
            guard !edit.isEmpty else { return nil }
            let amendment = Amendment(edit)
            if let fault = wait.fault(of: amendment) { throw Failure(fault) }
            return amendment
        }
        guard desk?.pausedMessage(ticket) != nil else { return noteLoss(of: ticket, wait, inRow: id) }
        switch outcome {
        case .read(nil, _):
            decide(ticket, .go)
            presenter.say("let the \(wait.sender.message) go unchanged")
        case .read(let amendment?, _):
            var sides = Sides<Amendment?>(nil)
            sides[wait.sender] = amendment
            decide(ticket, .change(request: sides.client, response: sides.server))
            presenter.say("let the edited \(wait.sender.message) go; \(keys[.compare]) compares before and after")
            if tickets.isEmpty { stay(on: id) }
        case .emptied: presenter.say("the file was empty, so the \(wait.sender.message) is still paused")
        case .failed(let failure):
            presenter.say("still paused", after: failure, draftReturnsWith: drafts[ticket] == nil ? nil : .edit)
        }
    }

    // MARK: Deciding

    /// Says why, if there is none.
    private func selectedMessage() -> (ticket: Int, wait: Wait)? {
        guard let desk else {
            presenter.sayThatAProxyIsNeeded(to: "pause messages")
            return nil
        }
        if let ticket = selectedPause?.ticket {
            if let wait = desk.pausedMessage(ticket) { return (ticket, wait) }
            presenter.say("this message is no longer paused", .warning)
        } else if count > 0 {
            presenter.say("this row is not paused; \(keys[.nextPaused]) goes to one that is")
        } else {
            sayThatNoneIsPaused()
        }
        return nil
    }

    private func sayThatNoneIsPaused() {
        presenter.say(
            "nothing is paused; \(keys[.pauseRequests]) pauses requests and \(keys[.pauseResponses]) responses")
    }

    private func decide(_ ticket: Int, _ decision: Decision) {
        tickets.remove(ticket)
        desk?.decide(ticket, decision)
    }

    /// The user wants to see what came of an edit, and not the rows that arrived meanwhile.
    private func stay(on id: Int) {
        if browser.store.status.rows > id { browser.list.isFollowing = false }
    }

    /// The edit of a request can still be sent as a new one.
    private func noteLoss(of ticket: Int, _ wait: Wait, inRow id: Int) {
        tickets.remove(ticket)
        stay(on: id)
        guard wait.sender == .client, let draft = drafts[ticket] else {
            return presenter.say("the client gave up meanwhile, so nothing was sent", .bad)
        }
        resendHistory.keep(draft, ofRow: id)
        presenter.say("the client gave up meanwhile; nothing was sent; \(keys[.edit]) resends your edit", .bad)
    }
}

extension Amendment {
    fileprivate init(_ edit: PausedText.Edit) {
        self.init()
        method = edit.method
        url = edit.url
        status = edit.status
        headers = edit.headers
        body = edit.body
    }
}
