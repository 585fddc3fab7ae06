import Capture
import Export
import Filter
import Formats
import Model
import Pipeline

/// Streams a load's rows to an output, and sums up on standard error what was lost.
package final class Dump {
    private let loader: Loader
    private let outputs: Outputs
    private let command: Supervisor?
    private let queue: OutputQueue
    private let rows: any RowFormat
    private let chosen: ChosenPackets?
    private let skipped: SkippedRows?
    private let filtered: FilteredRows?
    private let assertions: Assertions?
    private let ignored: IgnoreList?
    private let sink: DumpSink
    private let diagnosing: DiagnosingSink
    private let options: Recorder.Options
    /// Of `--format pcapng` and of `--write`.
    private var writers: [CaptureWriter] = []
    private var said: Set<String> = []
    private var hasCaughtSignals = false

    /// `otherOutputs` are all but that of the rows. A `command` keeps standard output, and its end ends the load.
    package init(_ loader: Loader, settings: Settings, otherOutputs: Outputs.Settings, command: Supervisor?)
        throws(Failure)
    {
        self.loader = loader
        outputs = try settings.outputs(beside: otherOutputs, of: loader, hasCommand: command != nil)
        self.command = command
        queue = outputs.rows ?? OutputQueue(OutputFile(.standardOutput, format: settings.format.fileFormat))
        let isPcapng = settings.format == .pcapng
        let ignored = IgnoreList(settings.ignored)
        self.ignored = ignored
        let choosesPackets = isPcapng && (settings.filter != nil || ignored != nil)
        let chooser = settings.filter == nil ? "--ignore" : "--filter"
        chosen = choosesPackets ? try ChosenPackets(loader, for: chooser) : nil
        rows = settings.makeRows() ?? chosen ?? Unprinted()
        skipped = loader.servesClients && !isPcapng ? SkippedRows(rows, before: queue) : nil
        let matching: any RowFormat = skipped ?? rows
        filtered = settings.filter.map { FilteredRows(matching, filter: $0) }
        sink = DumpSink(
            format: filtered ?? matching, output: Output(queue), keepsOrder: settings.format != .jsonl && !isPcapng)
        assertions = settings.assertions.isEmpty ? nil : Assertions(settings.assertions)
        sink.check = assertions
        sink.isMasking = settings.isMasking
        if let ignored { sink.isIgnored = { ignored.matches($0, on: $1) } }
        sink.keepsBodies = settings.needsBodies
        diagnosing = DiagnosingSink(sink, judge: settings.judge, keepsOrder: !loader.traits.isLive)
        let allowance = SpoolAllowance(limit: loader.traits.isLive ? settings.spoolLimit : .max, isRenewable: true)
        var options = Recorder.Options(keepsBodies: settings.needsBodies, spool: Spool(allowance: allowance))
        options.reportsReflection = true
        options.keepsWire = settings.format == .wire || settings.showsHandshakes
        self.options = options
        if isPcapng, chosen == nil { writers.append(loader.save(to: queue)) }
        if let recording = outputs.recording { writers.append(loader.save(to: recording)) }
    }

    package func run() throws(Failure) {
        // A closed pipe then shows as a failed write, which is no error of ours.
        signal(SIGPIPE, SIG_IGN)
        try start()
        let learning: any ExchangeSink = ReflectionSink(before: diagnosing, passesOpenRows: false)
        let background = BackgroundSink(options.keepsBodies ? learning : diagnosing)
        var first: any ExchangeSink = background
        if let allowance = options.spool?.allowance, allowance.limit != .max {
            first = RoomKeeper(before: background, printer: sink, allowance: allowance)
        }
        let pipeline = Pipeline(sink: first, options: options, patience: loader.traits.patience)
        loader.run(pipeline) { [self] in
            background.drain()
            return pause()
        }
        background.drain()
        diagnosing.releaseAll()
        for writer in writers { writer.finish() }
        if let failure = loader.failure {
            outputs.finish()
            throw failure
        }
        try finishOutputs(isUnreadable: pipeline.isUnreadable)
        if !loader.traits.isLive, Shutdown.shared.signal != nil {
            Messages.report("a signal stopped the reading, so the output may lack the end of \(loader.title)")
            Shutdown.shared.obeySignal()
        }
        if let failure = printingFailure {
            guard command == nil, failure.code != EPIPE else { return }
            throw failure
        }
        if pipeline.isUnreadable { throw Failure("\(loader.title): \(pipeline.notices.joined(separator: "; "))") }
        for line in summary(packetCount: pipeline.packetCount) { say(line) }
    }

    /// After `run`. Names the rows that broke `--fail-on` or `--expect`, and returns whether all of those hold.
    package func reportAssertions() throws(Failure) -> Bool { try assertions?.report() ?? true }

    private var printingFailure: Failure? { queue.failure ?? filtered?.failure }

    /// Opens the outputs last, so that a start which fails costs no file.
    private func start() throws(Failure) {
        if let command {
            let end = Interruption()
            loader.interruption = end
            try command.start(onEnd: end.trigger)
        } else {
            loader.interruption = Shutdown.shared.interruption
            if loader.traits.isLive { Shutdown.shared.catchSignals(takingIgnoredInterrupts: true) }
        }
        // The rows of a stored capture wait for their first byte, since it may yet prove unreadable.
        for output in outputs.all where output !== queue || loader.traits.isLive {
            // Once a command runs, an output's failure is only reported.
            do { try output.open() } catch { if command == nil { throw error } }
        }
        for writer in writers { writer.start() }
        if let greeting = loader.greeting { say(greeting) }
        sayNews()
    }

    /// Returns whether the load should go on.
    private func pause() -> Bool {
        if loader.traits.isLive {
            diagnosing.releaseOverdue()
            sink.flush()
        } else if outputs.namesFiles, !hasCaughtSignals {
            // No sooner, since a key log in a pipe may keep the start waiting.
            Shutdown.shared.catchSignals()
            hasCaughtSignals = true
        }
        sayNews()
        // A command needs the proxy whatever becomes of the rows, and assertions need all of a stored capture.
        return printingFailure == nil || command != nil || (assertions != nil && !loader.traits.isLive)
    }

    private func finishOutputs(isUnreadable: Bool) throws(Failure) {
        sink.finish()
        defer {
            outputs.finish()
            sayNews()
        }
        guard printingFailure == nil, !isUnreadable else { return }
        try queue.open()
        try chosen?.save(to: queue)
    }

    private func sayNews() {
        for notice in outputs.notices { say(notice) }
        if let failure = ignored?.failure { say(failure.description) }
        if let failure = options.spool?.causeOfLoss { say("large bodies are cut short: \(failure)") }
        guard command != nil, let failure = printingFailure, failure.code != EPIPE else { return }
        say("rows are no longer printed: \(failure)")
    }

    private func say(_ line: String) {
        if said.insert(line).inserted { Messages.post(line) }
    }

    private func summary(packetCount: Int) -> [String] {
        let progress = loader.progress
        var lines = progress.notices + sink.summary
        if let notice = rows.notice { lines.append(notice) }
        if let notice = skipped?.summary { lines.append(notice) }
        if sink.ignoredCount > 0 { lines.append("\(Quantity.count(sink.ignoredCount, "row")) ignored") }
        if progress.droppedPackets > 0 {
            let dropped = Quantity.count(progress.droppedPackets, "packet")
            lines.append("\(dropped) dropped by the kernel; capture less with --bpf")
        }
        if sink.rowCount == 0, loader.traits.holdsHAR {
            lines.append("\(loader.title): has no entries")
        } else if sink.rowCount == 0, let command {
            let advice = command.adviceOnSilence.map { ": " + $0 } ?? ""
            lines.append("the command sent no request through the proxy" + advice)
        } else if sink.rowCount == 0 {
            lines.append("no HTTP or TLS in \(Quantity.count(packetCount, "packet"))")
        } else if filtered?.count == 0 {
            lines.append("the filter matches none of \(Quantity.count(sink.rowCount, "row"))")
        }
        return lines
    }
}

/// With pcapng the rows only go into the summary.
private final class Unprinted: RowFormat {
    func write(_ exchange: Exchange, on connection: Connection, to output: Output) {}
    func finish(to output: Output) {}
}
