import Model
import Packets
import Pipeline
import Store
import TLS

/// Decodes the packets of one connection of typed requests into the store, and keeps them for saving.
final class TypedRows {
    private let sink: SentRowSink
    private let pipeline: Pipeline
    private let journal: Journal
    private let recording: CaptureWriter?
    private var opening: (client: Endpoint, server: Endpoint, time: Timestamp)?
    private var highestBeforeSend = 0

    init(
        store: Store, options: Recorder.Options, journal: Journal, recording: CaptureWriter?,
        onRow: @escaping (Int) -> Void
    ) {
        self.journal = journal
        self.recording = recording
        sink = SentRowSink(store: store)
        sink.willAdd = onRow
        pipeline = Pipeline(sink: sink, options: options)
        pipeline.keyring.log.ownSource = .resending
        pipeline.onOwnSecrets { lines in
            journal.add(keyLog: lines)
            recording?.add(keyLog: lines)
        }
    }

    /// The newest row of the latest send.
    var latest: Int? { sink.highest > highestBeforeSend ? sink.highest : nil }

    /// The rows from now on are tied to `original`.
    func beginSend(from original: Int?) {
        sink.original = original
        highestBeforeSend = sink.highest
    }

    func add(_ record: CaptureRecord) {
        if case .packet(let packet) = record {
            journal.add(packet)
            recording?.add(packet)
            if opening == nil, case .tcp(let segment) = Dissector().transport(of: packet) {
                opening = (segment.source, segment.destination, packet.time)
            }
        }
        pipeline.feed(record)
    }

    func flush() { pipeline.recorder.flush() }

    /// The decoder makes no row of a connection on which neither side spoke HTTP, but this one is the user's own.
    func finish() {
        pipeline.finish()
        guard sink.highest == 0, let opening else { return }
        let conversation = Conversation(
            recorder: pipeline.recorder, client: opening.client, server: opening.server, opened: opening.time,
            isFromStart: true)
        conversation.showAsRow(at: opening.time, problems: [Problem(.notHTTP, "neither side sent an HTTP start line")])
        conversation.finish()
    }
}
