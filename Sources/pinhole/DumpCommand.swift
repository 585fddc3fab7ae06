import Engine
import Export
import Filter
import Model
import Trust
import Views

extension Command {
    static let dump = Command(
        name: "dump", operands: "FILE... | - | -i NAME", summary: "print a capture's exchanges",
        options: [
            .interface, .bpf, .follow, .keylog, .key, .cacert, .filter, .ignore, .format, .bodies, .output, .write,
            .spoolLimit, .redact, .handshake, .verdicts, .proto,
        ]
            + Option.assertionOptions + Option.pinOptions,
        examples: ["pinhole dump api.pcap --keylog keys.log --format jsonl | jq .request.url"]
    ) { (arguments) throws(Failure) in
        let judge = ChainJudge(client: try arguments.client())
        let dump = try arguments.dump(Loader(arguments.captureInput()), judge: judge)
        try dump.run()
        return try dump.reportAssertions() ? 0 : 1
    }
}

extension Arguments {
    /// Fails if an option or an output cannot be used. Nothing has been written by then.
    func dump(_ loader: Loader, judge: ChainJudge, proxy: Proxy? = nil, command: Supervisor? = nil)
        throws(Failure) -> Dump
    {
        var settings = try dumpSettings(judge: judge)
        settings.showsVerdicts = wantsVerdicts
        let otherOutputs = try outputSettings(for: loader, proxy: proxy)
        return try Dump(loader, settings: settings, otherOutputs: otherOutputs, command: command)
    }

    private func dumpSettings(judge: ChainJudge) throws(Failure) -> Dump.Settings {
        var settings = Dump.Settings(judge: judge, wireRows: WireRows.init, diagram: MermaidDiagram.init)
        settings.outputPath = self[.output]
        let namesDiagram = self[.output]?.lowercased().hasSuffix(".mmd") == true
        settings.format = try choice(.format) ?? (namesDiagram ? .mermaid : .text)
        if isTyped(.handshake), settings.format != .mermaid {
            throw Failure("--handshake: only a diagram shows it; add --format mermaid")
        }
        settings.showsHandshakes = has(.handshake) && settings.format == .mermaid
        settings.bodies = try choice(.bodies) ?? .none
        settings.assertions = try assertions()
        settings.isMasking = has(.redact)
        settings.spoolLimit = try spoolLimit()
        if settings.format == .pcapng { try refuseToRedactPackets("--format pcapng") }
        if settings.format == .wire, settings.isMasking {
            throw Failure("--redact: the bytes of --format wire cannot be masked; use --format text")
        }
        settings.filter = try filter()
        settings.ignored = try ignoredFilters()
        if settings.filter?.needsInspector == true {
            throw Failure("--filter: only the inspector has ~replay rows")
        }
        return settings
    }

}
