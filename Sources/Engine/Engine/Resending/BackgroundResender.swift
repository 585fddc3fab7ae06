// Joins the sender to the inspector. A resent request is decoded from its own packets, like any other traffic.

import Capture
import Crypto
import HTTP
import Model
import Packets
import Pipeline
import Relay
import Store
import TLS

/// How resent and typed requests reach their servers.
package struct ResendSettings: Sendable {
    /// Files of roots, which are read at the first resend. None stands for the system's.
    package var rootFiles: [String] = []
    package var isInsecure = false
    package var clientCertificates: [ClientCertificate] = []
    package var upstreamProxies = UpstreamProxies()
    /// Of typed requests.
    package var patience = Patience()
    /// The command has `--insecure`, so a message may name it.
    package var offersInsecure = false

    package init() {}

    func makeSender() throws(Failure) -> Sender {
        let roots = Array(try rootFiles.map(Certificate.all(inFile:)).joined())
        let context = try TLSContext.client(
            roots: roots.isEmpty ? nil : roots, isInsecure: isInsecure, certificates: clientCertificates)
        return try Sender(context: context, through: upstreamProxies)
    }
}

final class BackgroundResender: Resender, @unchecked Sendable {
    private let store: Store
    private let options: Recorder.Options
    private let journal: Journal
    private let settings: ResendSettings
    private let worker: Worker<ResendNews>

    // These belong to the worker's thread.
    private var sender: Sender?
    private var news = ResendNews(total: 0)

    /// `options` are those of the load, so that rows are numbered as one series.
    init(store: Store, options: Recorder.Options, journal: Journal, settings: ResendSettings) {
        self.store = store
        self.options = options
        self.journal = journal
        self.settings = settings
        worker = Worker(waking: store.wakeup)
    }

    var isBusy: Bool { worker.isBusy }
    func resend(_ batch: [Resend]) { worker.submit { _ in self.send(batch) } }
    func cancel() { worker.cancel() }
    func takeNews() -> ResendNews? { worker.takeNews() }

    private func send(_ batch: [Resend]) -> ResendNews {
        news = ResendNews(total: batch.count)
        for resend in batch where !worker.isCancelled {
            worker.post(news)
            do {
                try send(resend)
            } catch {
                news.failures.append(error.description)
            }
            news.done += 1
        }
        news.isFinished = true
        return news
    }

    private func announce(row: Int) {
        news.row = row
        worker.post(news)
    }

    private func send(_ resend: Resend) throws(Failure) {
        if sender == nil { sender = try settings.makeSender() }
        guard let sender else { return }
        let sink = SentRowSink(store: store)
        sink.original = resend.original
        sink.didAdd = announce
        let pipeline = Pipeline(sink: sink, options: options)
        pipeline.keyring.log.ownSource = .resending
        pipeline.onOwnSecrets(journal.add(keyLog:))
        func drain() {
            sender.outlet.drain { record in
                if case .packet(let packet) = record { journal.add(packet) }
                pipeline.feed(record)
            }
            pipeline.recorder.flush()
        }
        let outcome = Result { () throws(Failure) in
            try sender.send(resend.request) {
                drain()
                return sink.isOver || worker.isCancelled
            }
        }
        drain()
        pipeline.finish()
        if case .failure(let failure) = outcome, sink.highest == 0 {
            record(unsent: resend.request, failure, in: pipeline.recorder)
        }
        guard !sink.hasResponse else { return }
        try outcome.get()
        throw Failure("\(resend.request.origin) gave no response")
    }

    /// No packet was exchanged, yet the attempt is a row, from which it can be edited again.
    private func record(unsent request: OutgoingRequest, _ failure: Failure, in recorder: Recorder) {
        let conversation = Conversation(recorder: recorder, client: nil, server: nil, opened: .now, isFromStart: true)
        var head = request.head.withView { ParsedHead($0, from: .client).head }
        head.scheme = head.fields.store(ByteView(request.origin.usesTLS ? "https" : "http"))
        let exchange = conversation.beginExchange(at: .now)
        exchange.begin(head, from: .client, started: .now, at: .now)
        var isWhole = true
        for piece in request.body {
            guard case .bytes(let blob) = piece else {
                isWhole = false
                break
            }
            blob.forEachPiece {
                exchange.appendBody($0, from: .client, at: .now)
                return true
            }
        }
        if isWhole {
            exchange.complete(.client, at: .now)
        } else {
            exchange.end(.client)
        }
        exchange.end(.server, problem: Problem(.upstreamFailed, failure.description))
        conversation.finish()
    }
}
