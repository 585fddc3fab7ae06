import Export
import Model
import Pipeline

extension Command {
    static let dump = Command(
        name: "dump", operands: "FILE... | - | -i NAME", summary: "print a capture's exchanges",
        options: [.interface, .bpf, .follow, .keylog, .key, .cacert, .format, .bodies, .output],
        examples: ["pinhole dump api.pcap --keylog keys.log --format jsonl | jq .request.url"]
    ) { (arguments) throws(Failure) in
        _ = try arguments.roots()
        return try Dump(arguments).run(Loader(arguments))
    }
}

/// Streams a capture's rows to a file, and sums up on standard error what was lost.
struct Dump {
    enum Format: String, CaseIterable {
        case text, jsonl
    }

    private let format: Format
    private let bodies: BodyDetail
    private let path: String?
    private let interface: String?

    init(_ arguments: Arguments) throws(Failure) {
        format = try arguments.choice(.format) ?? .text
        bodies = try arguments.choice(.bodies) ?? .none
        path = arguments[.output]
        interface = arguments[.interface]
        if let path { try arguments.refuseToOverwriteInput(path) }
    }

    func run(_ loader: Loader) throws(Failure) -> Int32 {
        let output = Output(try path.map { (path) throws(Failure) in try File(creating: path) } ?? .standardOutput)
        let rows: any RowFormat = format == .text ? TextRows(bodies: bodies) : JSONLines(bodies: bodies)
        let sink = DumpSink(format: rows, output: output, keepsOrder: format == .text)
        let options = Recorder.Options(keepsBodies: bodies != .none, spool: Spool())
        let pipeline = Pipeline(sink: sink, options: options, patience: loader.traits.patience)
        // A closed pipe then shows as a failed write, which is no error of ours.
        signal(SIGPIPE, SIG_IGN)
        if loader.traits.isLive { loader.interruption = .install() }
        if let interface { report("capturing on \(interface); Ctrl-C ends it") }
        loader.run(pipeline) {
            if loader.traits.isLive { sink.flush() }
            return output.failure == nil
        }
        if let failure = loader.failure { throw failure }
        sink.finish()
        if let failure = output.failure {
            guard failure.code == EPIPE else { throw failure }
            return 0
        }
        if pipeline.isUnreadable { throw Failure("\(loader.title): \(pipeline.notices.joined(separator: "; "))") }
        let progress = loader.progress
        for line in progress.notices + sink.summary { report(line) }
        if progress.droppedPackets > 0 {
            let dropped = Quantity.count(progress.droppedPackets, "packet")
            report("\(dropped) dropped by the kernel; capture less with --bpf")
        }
        if sink.rowCount == 0 { report("no HTTP or TLS in \(Quantity.count(pipeline.packetCount, "packet"))") }
        return 0
    }
}

extension Arguments {
    func refuseToOverwriteInput(_ path: String) throws(Failure) {
        var (target, input) = (stat(), stat())
        guard stat(path, &target) == 0, target.st_mode & S_IFMT == S_IFREG else { return }
        for name in operands + all(.keylog) + all(.key) + all(.cacert)
        where stat(name == "-" ? "/dev/stdin" : name, &input) == 0 {
            if (input.st_dev, input.st_ino) == (target.st_dev, target.st_ino) {
                throw Failure("\(path): is also an input and would be lost; write to another file")
            }
        }
    }
}
