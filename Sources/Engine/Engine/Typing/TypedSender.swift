import HTTP
import Model
import Packets
import Pipeline
import Relay
import Store
import TLS

/// Sends the inspector's typed requests in the background, and keeps the connection open from one to the next.
/// Their rows are decoded from their own packets. It signals the store's wake-up when there is news.
package final class TypedSender: @unchecked Sendable {
    package struct News: Sendable {
        /// What `send` returned.
        package let number: Int
        package let reply: Reply
    }

    private struct Orders {
        var latest = 0
        /// The sends up to this one are given up, with their connection.
        var dropped = 0
        var origins: [Int: Origin] = [:]
    }

    /// How long a reply is still awaited once the next request has been ordered.
    private static let grace = Duration.seconds(1)

    private let store: Store
    private let options: Recorder.Options
    private let settings: ResendSettings
    private let journal: Journal
    private let recording: CaptureWriter?
    private let worker: Worker<News>
    private let orders = Lock(Orders())

    // These belong to the worker's thread.
    private var sender: Sender?
    private var dialogue: Dialogue?
    private var rows: TypedRows?

    /// `options` are those of the load, so that rows are numbered as one series.
    init(store: Store, options: Recorder.Options, settings: ResendSettings, journal: Journal, recording: CaptureWriter?)
    {
        self.store = store
        self.options = options
        self.settings = settings
        self.journal = journal
        self.recording = recording
        worker = Worker(waking: store.wakeup)
    }

    /// `original` is the row that the request was taken from. Returns the number that its news will have.
    package func send(_ request: TypedRequest, to origin: Origin, original: Int? = nil) -> Int {
        let number = orders.withLock { orders in
            orders.latest += 1
            return orders.latest
        }
        worker.submit { _ in self.converse(number, request, with: origin, original: original) }
        return number
    }

    /// Stops waiting, and closes the connection.
    package func hangUp() { orders.withLock { $0.dropped = $0.latest } }

    package func takeNews() -> News? { worker.takeNews() }

    /// Where a typed row went, whatever its Host says. A resend that kept that Host went there too.
    package func origin(ofRow id: Int) -> Origin? {
        if let origin = orders.withLock({ $0.origins[id] }) { return origin }
        guard let original = store.original(of: id), let server = store.detail(id)?.connection.server else {
            return nil
        }
        let isAlike = store.detail(original)?.connection.server == server && host(ofRow: id) == host(ofRow: original)
        return isAlike ? origin(ofRow: original) : nil
    }

    /// Returns once the connection is closed and its last row recorded.
    func finish() {
        hangUp()
        worker.wait()
    }

    private func host(ofRow id: Int) -> String? { store.detail(id)?.exchange.request?.head.fields["host"] }

    private func isDropped(_ number: Int) -> Bool { orders.withLock { $0.dropped >= number } }

    /// Lasts until the connection ends or the next request is due.
    private func converse(_ number: Int, _ request: TypedRequest, with origin: Origin, original: Int?) -> News? {
        var deadline: ContinuousClock.Instant?
        func isOver(isAwaited: Bool) -> Bool {
            if isDropped(number) { return true }
            guard orders.withLock({ $0.latest > number }) else { return false }
            let end = deadline ?? .now + Self.grace
            deadline = end
            return !isAwaited || end < .now
        }

        var reply = Reply()
        do {
            try connect(to: origin, original: original) { isOver(isAwaited: true) }
            reply.stage = .unsent("stopped before it was sent")
        } catch {
            reply.stage = .unsent(error.description)
        }
        if let dialogue, !isDropped(number) {
            dialogue.send(request)
            repeat {
                dialogue.advance()
                rows?.flush()
                let isNews = dialogue.reply.differs(from: reply) || rows?.latest != reply.row
                reply = dialogue.reply
                reply.row = rows?.latest
                if isNews, dialogue.isOpen { worker.post(News(number: number, reply: reply)) }
            } while dialogue.isOpen && !isOver(isAwaited: reply.isAwaited)
            if dialogue.isOpen {
                guard isDropped(number) else { return nil }
                reply.ending = "you closed the connection"
                if reply.isAwaited { reply.stage = .unanswered("stopped before the response was whole") }
            }
        }
        reply.row = closeConnection() ?? reply.row
        return News(number: number, reply: reply)
    }

    /// Leaves `dialogue` nil if it fails or is cancelled.
    private func connect(to origin: Origin, original: Int?, isCancelled: () -> Bool) throws(Failure) {
        // The server may have closed since the last look.
        dialogue?.exchange(waitingAtMost: 0)
        if let dialogue, dialogue.origin == origin, dialogue.isReusable {
            rows?.beginSend(from: original)
            return
        }
        closeConnection()
        guard !isCancelled() else { return }
        if sender == nil { sender = try settings.makeSender() }
        guard let sender else { return }
        let rows = TypedRows(store: store, options: options, journal: journal, recording: recording) { [orders] row in
            orders.withLock { $0.origins[row] = origin }
        }
        self.rows = rows
        rows.beginSend(from: original)
        dialogue = try Dialogue(
            with: origin, by: sender, settings: settings, record: rows.add, isCancelled: isCancelled)
    }

    /// Returns the newest row of the latest send.
    @discardableResult private func closeConnection() -> Int? {
        dialogue.take()?.close()
        let rows = self.rows.take()
        rows?.finish()
        return rows?.latest
    }
}

extension Reply {
    fileprivate func differs(from other: Reply) -> Bool {
        stage != other.stage || count != other.count || ending != other.ending
    }
}
