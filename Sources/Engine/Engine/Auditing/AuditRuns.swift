import Audit
import Platform
import Relay

/// Runs a command once for each step of an audit, with the set-up of `pinhole run`.
package final class AuditRuns {
    /// How long the connections of a command that has ended may take to show their outcome.
    private static var settlingTime: Duration { .seconds(2) }

    private let environment: RunEnvironment
    private let steering: Steering?
    private let auditor: Auditor
    private let timeout: Int
    /// Of the latest run.
    private var transcript = Transcript()

    /// Makes the files that point the command at the proxy. They last until `finish`.
    package init(_ settings: RunSettings, through proxy: Proxy, auditor: Auditor, timeout: Int) throws(Failure) {
        steering = settings.isTransparent ? try proxy.server.steer() : nil
        environment = try RunEnvironment(settings, for: proxy)
        self.auditor = auditor
        self.timeout = timeout
    }

    package func finish() { environment.remove() }

    /// The end of what the command last wrote.
    package var lastWords: [[UInt8]] { transcript.contents.lines.suffix(5) }
    package var mayIgnoreProxy: Bool { environment.proxyEndpoint != nil }

    /// Makes the next run. Returns false if there was none to make, or a signal has come.
    package func runNext() throws(Failure) -> Bool {
        guard Shutdown.shared.signal == nil, auditor.update({ $0.beginRun() }) != nil else { return false }
        let process = try start()
        defer { process.end() }
        wait(atMost: .seconds(timeout)) { process.ending != nil }
        let ending = process.ending
        if ending != nil { wait(atMost: Self.settlingTime) { auditor.current.openCount == 0 } }
        let isConnected = auditor.current.openCount > 0
        var silence = isConnected ? "the client neither sent data nor refused" : "the command did not connect"
        if Shutdown.shared.signal != nil {
            silence = "the audit was interrupted"
        } else if let ending {
            silence += " (exit status \(ending.status))"
        } else {
            silence += " within \(timeout) s"
        }
        auditor.update { $0.endRun(silence: silence) }
        if ending == nil, Shutdown.shared.signal == nil {
            Messages.post("the command was ended after \(timeout) s; --timeout changes that")
        }
        return true
    }

    private func start() throws(Failure) -> ChildProcess {
        let (reader, writer) = try File.terminalPair()
        transcript = Transcript()
        transcript.follow(reader) {}
        return try environment.launch(under: steering, output: writer, onEnd: {})
    }

    private func wait(atMost limit: Duration, until isDone: () -> Bool) {
        let end = ContinuousClock.now + limit
        while !isDone(), ContinuousClock.now < end, !Shutdown.shared.interruption.wait(milliseconds: 10) {}
    }
}
