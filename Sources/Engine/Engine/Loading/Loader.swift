import Capture
import Crypto
import Model
import Packets
import Pipeline
import TLS

/// Sees a load as it happens, on the loader's thread. Append one to `Loader.observers` before `run`.
protocol LoadObserver: AnyObject {
    func start(_ pipeline: Pipeline)
    /// Each record of the source that passed `--bpf`, before the pipeline gets it. The bytes are borrowed.
    func observe(_ record: CaptureRecord)
}

/// Runs a source and its key logs into a pipeline.
package final class Loader {

    var observers: [any LoadObserver] = []
    /// Said on standard error when printing starts.
    var greeting: String?
    package var serverKeys: [RSAKey] = []
    /// Holding the load up would hold up the proxy's clients.
    var servesClients = false
    /// The packets are made on this machine as things happen, and cannot wait for a slow output.
    var isRealTime = false
    /// Nothing else keeps the packets, as a file does that is being followed.
    private(set) var isFleeting: Bool
    /// Makes the source again, if it gives the same packets then.
    private(set) var reopen: Journal.Reopen?
    /// How long a connection of a live source waits for its secrets.
    var keyPatience = Duration.seconds(5)
    /// Embedded secrets are all read before the first packet, where the source allows it.
    var readsSecretsFirst = false
    /// Ends the load early when it is triggered.
    var interruption: Interruption?
    /// Why nothing could be read, if that showed only in `run`.
    package internal(set) var failure: Failure?
    /// Nanoseconds from this machine's clock to the capture's, once that is known.
    var clockOffset: Int?
    package let traits: SourceTraits
    let source: any CaptureSource
    var keyLogs: [KeyLogFile]
    /// The one of them that `run --observe` has its command write.
    var commandsKeyLog: KeyLogFile?
    var closingNotices: [String] = []
    var packetBytes = 0
    let notebook = Notebook()
    /// When the rows started whose notes were read only after them.
    var lateNotes: Set<Timestamp> = []

    package init(_ source: any CaptureSource, keyLogs: [KeyLogFile] = []) {
        self.source = source
        self.keyLogs = keyLogs
        traits = source.traits
        isFleeting = traits.isLive
    }

    /// Opens the capture and its keys. What cannot be used at all fails here, before any output.
    package convenience init(_ input: CaptureInput) throws(Failure) {
        let source = try input.open()
        self.init(source, keyLogs: try input.openKeyLogs(areWatched: source.traits.isLive))
        serverKeys = try input.serverKeys.map(RSAKey.init)
        adopt(input)
    }

    package var title: String { traits.title }

    func source(of log: KeyLogFile) -> KeySource { log === commandsKeyLog ? .command : .file(log.path) }

    /// Takes on what follows from the way in which its source was made.
    private func adopt(_ input: CaptureInput) {
        switch input.origin {
        case .interface(let name):
            greeting = "capturing on \(name); Ctrl-C ends it"
            isRealTime = true
        case .followed:
            isFleeting = false
        case .files(let paths):
            guard traits.totalBytes != nil, !paths.contains("-") else { return }
            reopen = { () throws(Failure) in try input.open() }
        }
    }

    /// The source's progress, with everyone's notices.
    var progress: SourceProgress {
        var progress = source.progress
        // The proxy reads no file, so its packets are all that there is to count.
        if servesClients { progress.bytesRead = packetBytes }
        progress.notices += closingNotices
        for failure in keyLogs.compactMap(\.failure) {
            if failure.code != ENOENT { progress.notices.append(failure.description) }
        }
        return progress
    }

    /// Reads to the end. `report` is called at each pause, and stops the load by returning false.
    func run(_ pipeline: Pipeline, report: @escaping () -> Bool) {
        pipeline.keyring.mayGrow = traits.mayHoldSecrets || (traits.isLive && !keyLogs.isEmpty)
        pipeline.keyring.sources = keyLogs.map { $0 === commandsKeyLog ? KeySource.command.description : $0.path }
        if servesClients { pipeline.keyring.log.ownSource = .proxy }
        if isRealTime { pipeline.keyring.retention = KeyRetention() }
        pipeline.keyring.log.serverKeys = serverKeys
        for observer in observers { observer.start(pipeline) }
        let feed = Feed(loader: self, pipeline: pipeline, report: report)
        feed.readKeyLogs(isLast: !traits.isLive)
        if readsSecretsFirst, traits.mayHoldSecrets { feed.lookAhead() }
        if traits.mayHoldLateNotes { feed.lookAheadForNotes() }
        do {
            try source.run(into: feed)
        } catch {
            if error.isUnusableInput, pipeline.packetCount == 0 { failure = error }
            // Stopping cuts the last record short.
            if !feed.isStopped {
                let read = traits.holdsHAR ? "entries" : Quantity.count(pipeline.packetCount, "packet")
                closingNotices.append("\(error); the \(read) before that were read")
            }
        }
        feed.finishHAR()
        if traits.isLive { feed.readKeyLogs(isLast: true) }
        pipeline.finish()
        closingNotices += pipeline.notices
        for log in keyLogs where log.failure?.code == ENOENT && pipeline.keyring.encryptedConnections > 0 {
            closingNotices.append("the key log \(log.path) never appeared; check the path")
        }
    }
}
