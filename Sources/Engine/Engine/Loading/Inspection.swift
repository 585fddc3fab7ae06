import Capture
import Filter
import Formats
import Model
import Pipeline
import Store
import TLS

/// Runs a load into a store, with all that the inspector may ask for: saving, sending and the outputs.
///
/// After `start`, the loader belongs to the loading thread. All else here is safe to share.
package final class Inspection: @unchecked Sendable {
    package let store: Store
    package let resender: any Resender
    package let typedSender: TypedSender
    package var saver: any RowSaver { backgroundSaver }
    private let backgroundSaver: BackgroundSaver
    private let loader: Loader
    private let isLive: Bool
    /// Typed requests stand in for the capture, so they are what `--write` records.
    private let isTypedOnly: Bool
    private let outputs: Outputs
    private let writer: CaptureWriter?
    private let options: Recorder.Options
    private let stop = Interruption()
    private let loaded = Interruption()
    /// The loading thread's own.
    private var published = Store.Status()

    /// `spoolLimit` binds only a live source, since a stored one has an end.
    package init(
        _ loader: Loader, outputs: Outputs, resending: ResendSettings, spoolLimit: Int = .max,
        ignoring ignored: [Filter] = []
    ) {
        let traits = loader.traits
        self.loader = loader
        self.outputs = outputs
        isLive = traits.isLive
        isTypedOnly = loader.source is NoCapture
        store = Store(
            spool: Spool(allowance: SpoolAllowance(limit: traits.isLive ? spoolLimit : .max)), ignoring: ignored)
        store.update { status in
            status.isLoading = true
            status.isLive = traits.isLive
            status.totalBytes = traits.totalBytes
        }
        var options = Recorder.Options(keepsBodies: true, spool: store.spool, reportsProgress: true)
        options.keepsWire = true
        self.options = options
        writer = outputs.recording.map { loader.save(to: $0, expectsNotes: true) }
        backgroundSaver = BackgroundSaver(loader, store: store, outputs: outputs, recording: writer)
        resender = BackgroundResender(
            store: store, options: options, journal: backgroundSaver.resent, settings: resending)
        typedSender = TypedSender(
            store: store, options: options, settings: resending, journal: backgroundSaver.resent,
            recording: isTypedOnly ? writer : nil)
        // Time enough to find a key log and copy it over.
        loader.keyPatience = .seconds(600)
        loader.interruption = stop
    }

    /// Its output goes to its transcript.
    package func start(_ command: Supervisor) throws(Failure) { try command.start(notifying: store.wakeup) }

    /// Opens the outputs and loads on another thread. An output that fails becomes a notice.
    package func start() {
        for output in outputs.all { try? output.open() }
        if let writer {
            writer.start()
            backgroundSaver.journal.rely(on: writer)
        }
        startThread { self.load() }
    }

    /// Loads on this thread.
    package func load() {
        let storing = ReflectionSink(before: store, passesOpenRows: true)
        // A live source's rows come no faster than one thread stores them, and are wanted at once.
        let background = isLive ? nil : BackgroundSink(storing)
        if let background { loader.observers.append(background) }
        let pipeline = Pipeline(sink: background ?? storing, options: options, patience: loader.traits.patience)
        loader.run(pipeline) { [self] in
            publish(pipeline, through: background, isLoading: true)
            return true
        }
        loader.observers.removeAll { $0 === background }
        if !isTypedOnly {
            writer?.finish()
            outputs.recording?.finish()
        }
        publish(pipeline, through: background, isLoading: false)
        loaded.trigger()
    }

    /// Completes every file. A stored capture is read to its end for `--write`, unless a signal has come.
    package func finish() {
        typedSender.finish()
        if !outputs.all.isEmpty { awaitLoad() }
        writer?.finish()
        outputs.finish()
        backgroundSaver.finish()
        for notice in outputs.notices { Messages.post(notice) }
        Messages.flush()
    }

    private func awaitLoad() {
        if isLive { stop.trigger() }
        var hasSaidSo = false
        while !loaded.wait(milliseconds: 500) {
            if let requested = Shutdown.shared.requested {
                if !stop.isTriggered { Messages.post("a signal stopped the reading, so the saved file lacks the end") }
                stop.trigger()
                // A source that waits on a pipe does not see the request.
                guard monotonicNanoseconds() - requested < 2_000_000_000 else { return }
            } else if !hasSaidSo, let name = outputs.recording?.target.name {
                Messages.post("finishing \(name); Ctrl-C gives it up")
                hasSaidSo = true
            }
        }
    }

    private func publish(_ pipeline: Pipeline, through background: BackgroundSink?, isLoading: Bool) {
        if let offset = loader.clockOffset { store.setClock(offset: offset) }
        pipeline.recorder.flush()
        background?.drain()
        store.adoptAnnotations(from: loader.notebook, at: loader.lateNotes)
        loader.lateNotes = []
        let progress = loader.progress
        var notices = outputs.notices
        // The proxy reports a failure of the key log too.
        notices += progress.notices.filter { [notices] in !notices.contains($0) }
        func apply(to status: inout Store.Status) {
            status.isLoading = isLoading
            status.bytesRead = progress.bytesRead
            status.droppedPackets = progress.droppedPackets
            status.notices = notices
            status.skipped = pipeline.skipped
            status.tlsConnections = pipeline.keyring.encryptedConnections
            status.keyedConnections = pipeline.keyring.decryptedConnections
            status.keyLogs = pipeline.keyring.usedLogs
        }
        let before = published
        apply(to: &published)
        // An update redraws the screen.
        if published != before || !isLoading { store.update(apply) }
    }
}
