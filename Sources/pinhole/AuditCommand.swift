// `pinhole audit`: shows the user's own app one certificate after another, and reports which it accepts.

import Audit
import Capture
import Engine
import Export
import Interface
import Model
import Relay

extension Option {
    static let auditedHost = Option("host", "GLOB", help: "audit the connections to these hosts; repeatable")
    static let requirePin = Option("require-pin", help: "fail unless the client has a pin")
    static let runTimeout = Option("timeout", "SECONDS", help: "end each run of the command then (default: 30)")
}

extension Command {
    static let audit = Command(
        name: "audit", operands: "--host GLOB [[--] COMMAND...]",
        summary: "test your app's certificate checks and pins",
        options: [.auditedHost, .requirePin, .report, .runTimeout, .transparent]
            + Option.proxyOptions.filter { ![.format, .bodies, .handshake].contains($0) },
        examples: [
            "pinhole audit --host api.example.com --require-pin -- ./client",
            "pinhole audit --host '*.example.com' --listen 0.0.0.0:8080 --allow 10.0.0.0/8",
        ],
        optionsEndAtOperand: true
    ) { (arguments) throws(Failure) in try AuditCommand(arguments).run() }
}

private struct AuditCommand {
    private let arguments: Arguments
    private let format: ReportFormat
    private let timeout: Int
    private let auditor: Auditor

    private var hasCommand: Bool { !arguments.operands.isEmpty }

    init(_ arguments: Arguments) throws(Failure) {
        self.arguments = arguments
        format = try arguments.choice(.report) ?? .text
        timeout = try arguments.timeout(.runTimeout, default: 30)
        let hasCommand = !arguments.operands.isEmpty
        for option in [Option.transparent, .runTimeout] where arguments.isTyped(option) && !hasCommand {
            throw Failure("--\(option.name) is about a command; name one after --")
        }
        if try arguments.reverseOrigin()?.usesTLS == false, let url = arguments[.reverse] {
            throw Failure("--reverse \(url): an audit needs an https:// server")
        }
        let schedule = Schedule(
            hosts: try Self.patterns(in: arguments), except: arguments.all(.passthrough),
            pace: hasCommand ? .byRuns : .byConnections)
        auditor = Auditor(schedule, requiresPin: arguments.has(.requirePin))
    }

    /// A host may have been pasted with its port, or as a URL.
    private static func patterns(in arguments: Arguments) throws(Failure) -> [String] {
        var patterns: [String] = []
        for text in arguments.all(.auditedHost) {
            let host = Authority(AbsoluteURL(text)?.authority ?? text).host.lowercased()
            guard host.allSatisfy(\.isASCII) else { throw Failure("--host \(text): write the name in its xn-- form") }
            guard (1...255).contains(host.utf8.count), !host.contains(where: ", /".contains) else {
                throw Failure("--host \(text): not one name or pattern, such as api.example.com or '*.example.com'")
            }
            if !patterns.contains(host) { patterns.append(host) }
        }
        guard !patterns.isEmpty else { throw Failure("name the hosts to audit, as in --host api.example.com") }
        return patterns
    }

    func run() throws(Failure) -> Int32 {
        let client = try arguments.client()
        let proxy = try arguments.proxy(
            listen: hasCommand ? "127.0.0.1:0" : "127.0.0.1:8080",
            following: hasCommand ? ProcessInfo.processInfo.environment : [:], auditor: auditor)
        defer {
            proxy.finish()
            if auditor.current.hasLeftHostsOut {
                Messages.post("only the first \(Schedule.hostLimit) hosts were audited; narrow --host")
            }
        }
        guard !arguments.opensInspector else {
            let status = try show(proxy.loader, client: client, arguments, proxy: proxy, auditor: auditor)
            try File.standardOutput.write(AuditLines(auditor.report).text)
            return status == 0 ? auditor.report.exitStatus : status
        }

        var settings = try arguments.outputSettings(for: proxy.loader, proxy: proxy)
        settings.rows =
            arguments[.output].map { OutputFile(path: $0, format: .rows) } ?? OutputFile(.standardOutput, format: .rows)
        let outputs = try Outputs(settings)
        let runs = try prepareRuns(through: proxy)
        defer { runs?.finish() }
        signal(SIGPIPE, SIG_IGN)
        Shutdown.shared.catchSignals(takingIgnoredInterrupts: true)
        let inspection = Inspection(
            proxy.loader, outputs: outputs, resending: ResendSettings(), spoolLimit: try arguments.spoolLimit())
        inspection.start()
        defer { inspection.finish() }
        if let runs { try make(runs) } else { awaitClients(of: proxy) }
        let report = auditor.report
        for notice in proxy.server.progress.notices { Messages.post(notice) }
        Messages.flush()
        try? outputs.rows?.write(format == .json ? report.json : AuditLines(report).text)
        outputs.rows?.drain()
        if let failure = outputs.rows?.failure, failure.code != EPIPE { throw failure }
        // Without a command, a signal is the usual way to end.
        guard hasCommand, let signal = Shutdown.shared.signal else { return report.exitStatus }
        return 128 + signal
    }

    private func prepareRuns(through proxy: Proxy) throws(Failure) -> AuditRuns? {
        guard hasCommand else { return nil }
        var settings = RunSettings(words: arguments.operands)
        settings.isTransparent = arguments.has(.transparent)
        return try AuditRuns(settings, through: proxy, auditor: auditor, timeout: timeout)
    }

    private func make(_ runs: AuditRuns) throws(Failure) {
        var progress = Progress()
        while try runs.runNext() { progress.tell(auditor.report) }
        guard auditor.report.hosts.allSatisfy(\.isUntouched), Shutdown.shared.signal == nil else { return }
        let words = Masker().masked(lines: runs.lastWords, wrapWidth: Transcript.lengthLimit)
        Messages.quote(words.map { String(decoding: $0, as: UTF8.self) })
        let advice = runs.mayIgnoreProxy ? ", or try --transparent if it ignores https_proxy" : ""
        Messages.post("the command made no TLS connection to a host of --host; check the name" + advice)
    }

    private func awaitClients(of proxy: Proxy) {
        Messages.post("listening on \(proxy.server.endpoint); clients must trust \(proxy.ca.certificatePath)")
        Messages.post(
            "make the app connect once for each of \(AuditTrial.allCases.count) trials; Ctrl-C ends the audit")
        var progress = Progress()
        while !auditor.update({ $0.isOver(at: .now) }), !Shutdown.shared.interruption.wait(milliseconds: 50) {
            progress.tell(auditor.report)
        }
        progress.tell(auditor.report)
    }
}

/// Says each outcome once, on standard error.
private struct Progress {
    private var said: Set<String> = []

    mutating func tell(_ report: AuditReport) {
        for host in report.hosts {
            for row in host.rows {
                if let line = AuditLines.progress(row, on: host.host), said.insert(line).inserted {
                    Messages.post(line)
                }
            }
        }
    }
}
