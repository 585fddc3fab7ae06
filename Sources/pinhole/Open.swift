import Audit
import Capture
import Embedded
import Engine
import Interface
import Model
import Relay
import Screen
import Store
import Trust

extension Command {
    static let open = Command(
        name: "", operands: Command.dump.operands,
        summary: "inspect the HTTP in a capture; without a terminal, act as dump",
        options: Command.dump.options + [.theme, .version],
        examples: [
            "pinhole demo", "pinhole traffic.pcapng --keylog keys.log", "pinhole -i any --bpf 'port 8080'",
            "ssh host tcpdump -U -w - not port 22 | pinhole -",
        ]
    ) { (arguments) throws(Failure) in
        try show(Loader(arguments.captureInput()), client: arguments.client(), arguments)
    }

    static let demo = Command(
        name: "demo", operands: "", summary: "inspect the built-in capture",
        options: [.cacert, .theme, .filter, .ignore, .format, .bodies, .output, .redact, .handshake, .verdicts]
            + Option.pinOptions
    ) { (arguments) throws(Failure) in
        if let operand = arguments.operands.first {
            throw Failure("\(operand): demo takes no file; drop the word demo")
        }
        let files = EmbeddedFile.all(in: ph_demo_files())
        let loader = try Loader(StoredCapture(files[0].bytes, name: files[0].name))
        let root = try TrustStore(pem: files[1].bytes, name: files[1].name)
        return try show(loader, client: arguments.client(roots: root), arguments)
    }
}

/// Shows the load in the inspector, or prints it if the options or the lack of a terminal call for that.
func show(
    _ loader: Loader, client: Client, _ arguments: Arguments, proxy: Proxy? = nil,
    command: Supervisor? = nil, auditor: Auditor? = nil, sending: ResendSettings? = nil,
    prepare: (Inspector) -> Void = { _ in }
) throws(Failure) -> Int32 {
    let judge = ChainJudge(client: client)
    defer { proxy?.finish() }
    guard arguments.opensInspector else {
        let dump = try arguments.dump(loader, judge: judge, proxy: proxy, command: command)
        try dump.run()
        proxy?.sumUp()
        let assertionsHold = try dump.reportAssertions()
        if let status = command?.exitStatus, status != 0 { return status }
        return assertionsHold ? 0 : 1
    }

    let filter = try arguments.filter()
    let ignored = try arguments.ignoredFilters()
    let themes = ThemeLibrary.user
    let theme = try themes.load(arguments[.theme] ?? "dark")
    let outputs = try Outputs(arguments.outputSettings(for: loader, proxy: proxy))
    let title = command?.title ?? loader.title
    let resending = sending ?? arguments.resendSettings(beside: proxy)
    let inspection = Inspection(
        loader, outputs: outputs, resending: resending, spoolLimit: try arguments.spoolLimit(), ignoring: ignored)
    proxy?.rules.news.notify(inspection.store.wakeup)
    var source = Inspector.Source(inspection, title: title, judge: judge)
    source.fetchChain = chain(of:)
    source.proxy = proxy.map(arguments.link)
    source.command = command
    source.auditor = auditor
    auditor?.notify(inspection.store.wakeup)
    source.filterHistory = .user
    let inspector = Inspector(source, themes: themes, theme: theme, keys: arguments.keys)
    inspector.adopt(filter)
    inspector.isMasking = arguments.has(.redact)
    prepare(inspector)
    try inspect(inspection, in: inspector, command: command)
    proxy?.finish()
    // `run` has files of its own to remove.
    if command == nil { Shutdown.shared.obeySignal() }
    return Shutdown.shared.signal.map { 128 + $0 } ?? 0
}

@Sendable private func chain(of server: Origin) -> Result<[[UInt8]], Failure> {
    Result { () throws(Failure) in try fetchChain(from: server, serverName: nil, timeout: 10).certificates }
}

extension Arguments {
    var opensInspector: Bool {
        let wantsPrinting = [Option.format, .report, .bodies, .output, .headless, .failOn, .expect].contains(where: has)
        let auditsCommand = has(.auditedHost) && !operands.isEmpty
        return File.standardOutput.isTerminal && !wantsPrinting && !isTyped(.handshake) && !auditsCommand
    }

    /// A resent request goes the way that the proxy's requests do.
    func resendSettings(beside proxy: Proxy?) -> ResendSettings {
        var settings = ResendSettings()
        settings.rootFiles = all(.cacert)
        settings.isInsecure = has(.insecure)
        settings.clientCertificates = clientCertificates
        if let proxy { settings.upstreamProxies = proxy.settings.upstreamProxies }
        return settings
    }
}
