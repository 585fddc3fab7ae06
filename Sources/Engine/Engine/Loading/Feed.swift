import Capture
import Model
import Packets
import Pipeline
import TLS

/// Takes the records of one run of a loader into its pipeline, and keeps the clock that the pipeline lacks.
final class Feed: RecordConsumer {
    /// In milliseconds. Changed rows are reported this often, and no more.
    private static var reportInterval: Int { 20 }
    /// The same while nothing is expected to change.
    private static var idleInterval: Int { 250 }
    /// The same for a stored capture, after its first report. Each makes its two threads wait for each other.
    private static var storedInterval: Int { 100 }

    private let loader: Loader
    private let pipeline: Pipeline
    private let report: () -> Bool
    private let observers: [any LoadObserver]
    private let interruption: Interruption?
    private var har: HARReader?
    private var isRefused = false
    private var hasLookedAhead = false
    private var notesReadAhead: Set<RowAddress> = []
    private var lastPause = ContinuousClock.now
    private var interval = Feed.reportInterval
    private var latest = Timestamp(nanoseconds: 0)
    /// Milliseconds slept since the latest packet. Added to its time, they make a clock that suits a remote
    /// machine or an old file as well as an interface.
    private var quiet = 0
    /// How far the capture had come at recent pauses. The wait for a key is in real time, since a pipe can
    /// bring hours of traffic in a second.
    private var marks = Queue<(at: ContinuousClock.Instant, reached: Timestamp)>()
    private var newest = Timestamp(nanoseconds: 0)
    private var packetsAtLastPause = 0

    init(loader: Loader, pipeline: Pipeline, report: @escaping () -> Bool) {
        self.loader = loader
        self.pipeline = pipeline
        self.report = report
        observers = loader.observers
        interruption = loader.interruption
    }

    var isStopped: Bool { isRefused || interruption?.isTriggered == true }

    func receive(_ record: CaptureRecord) {
        if case .har(let text, let name) = record { return read(har: text, name: name) }
        if !observers.isEmpty { for observer in observers { observer.observe(record) } }
        if case .packet(let packet) = record, !packet.notes.isEmpty {
            readNotes(of: packet)
            if packet.isOnlyNotes { return }
        }
        pipeline.feed(record)
        guard case .packet(let packet) = record else { return }
        latest = packet.time
        newest = max(newest, packet.time)
        quiet = 0
        loader.packetBytes &+= packet.bytes.count
        guard pipeline.packetCount.isMultiple(of: 64) else { return }
        if !hasLookedAhead, pipeline.keyring.isNearLimit { lookAhead() }
        if loader.traits.isLive, pipeline.keyring.isWaiting { readKeyLogs(isLast: false) }
        if untilPause <= 0 { pause() }
    }

    func idle(watching descriptor: Int32?, atMost milliseconds: Int) {
        if quiet > 0 { pipeline.advance(to: Timestamp(nanoseconds: latest.nanoseconds &+ quiet * 1_000_000)) }
        var timeout = untilPause
        if timeout <= 0 {
            pause()
            let expectsChange = quiet < Self.idleInterval || pipeline.keyring.isWaiting
            timeout = expectsChange ? Self.reportInterval : Self.idleInterval
        }
        timeout = min(timeout, milliseconds)
        guard timeout > 0, !isStopped else { return }
        var watched = [descriptor, interruption?.descriptor].map {
            pollfd(fd: $0 ?? -1, events: Int16(POLLIN), revents: 0)
        }
        if poll(&watched, 2, Int32(timeout)) == 0 { quiet += timeout }
    }

    func lookAhead() {
        hasLookedAhead = true
        loader.source.lookAheadForSecrets { receive(.secrets($0)) }
    }

    func lookAheadForNotes() {
        loader.source.lookAheadForNotes { note in
            notesReadAhead.insert(note.address)
            add(note)
        }
    }

    private func readNotes(of packet: Packet) {
        for note in packet.rowNotes where !notesReadAhead.contains(note.address) {
            add(note)
            if packet.isOnlyNotes { loader.lateNotes.insert(note.address.started) }
        }
    }

    private func add(_ note: RowNote) {
        loader.notebook.add(note)
        pipeline.recorder.notebook = loader.notebook
    }

    func finishHAR() {
        guard let har = har.take(), !isStopped else { return }
        do { loader.closingNotices += try har.finish() } catch {
            loader.closingNotices.append(error.description)
            // Of several files, the others still count.
            if har.name.hasSuffix(loader.title) { loader.failure = error }
        }
    }

    private func read(har text: ByteView, name: String) {
        if text.isEmpty || har?.name != name { finishHAR() }
        guard !text.isEmpty else { return }
        if har == nil { har = HARReader(name: name, recorder: pipeline.recorder) }
        har?.feed(text)
        if untilPause <= 0 { pause() }
    }

    func readKeyLogs(isLast: Bool) {
        for log in loader.keyLogs {
            let source = loader.source(of: log)
            log.read(isLast: isLast) { pipeline.keyring.add($0, from: source) }
        }
    }

    private var untilPause: Int { interval - Int(lastPause.duration(to: .now) / .milliseconds(1)) }

    private func pause() {
        interval = loader.traits.isLive ? Self.reportInterval : Self.storedInterval
        lastPause = .now
        if loader.traits.isLive {
            readKeyLogs(isLast: false)
            giveUpOnOldKeys()
            setClock()
        }
        if !report() { isRefused = true }
    }

    /// A pipe or a followed file may bring another machine's time, or last year's.
    private func setClock() {
        guard pipeline.packetCount > packetsAtLastPause else { return }
        packetsAtLastPause = pipeline.packetCount
        loader.clockOffset = loader.isRealTime ? 0 : newest - Timestamp.now
    }

    private func giveUpOnOldKeys() {
        if pipeline.keyring.isWaiting { marks.append((lastPause, newest)) }
        while let mark = marks.first, mark.at + loader.keyPatience < lastPause {
            _ = marks.popFirst()
            pipeline.keyring.stopWaiting(since: Timestamp(nanoseconds: mark.reached.nanoseconds &+ 1))
        }
    }
}
