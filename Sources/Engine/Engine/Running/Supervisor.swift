import Platform
import Relay
import Synchronization

/// Starts the command of `pinhole run`, passes our signals on to it, and sees that none of it outlives us.
package final class Supervisor: RunningCommand, Sendable {
    /// What the signal handler touches.
    private final class Caught: Sendable {
        let wakeup = Wakeup()
        let latest = Atomic<Int32>(0)
        /// A bit for each signal that the command has yet to get.
        let undelivered = Atomic<Int>(0)
    }

    private static let caught = Caught()
    private static let signals = [SIGINT, SIGQUIT, SIGHUP, SIGTERM]

    package let transcript = Transcript()
    private let words: [String]
    private let environment: RunEnvironment
    private let steering: Steering?
    private let child = Lock<ChildProcess?>(nil)

    /// Makes the files that point the command at the proxy. They last until `finish`.
    package init(_ settings: RunSettings, through proxy: Proxy) throws(Failure) {
        words = settings.words
        steering = settings.isTransparent ? try proxy.server.steer() : nil
        environment = try RunEnvironment(settings, for: proxy)
    }

    package var title: String { words.joined(separator: " ") }
    package var adviceOnSilence: String? { environment.adviceOnSilence }
    package var ending: ChildProcess.Ending? { child.withLock { $0 }?.ending }

    package func interrupt() { child.withLock { $0 }?.send(SIGINT) }
    package func end() { child.withLock { $0 }?.end() }

    /// As a shell reports it. A command that still runs is about to be ended.
    package var exitStatus: Int32 { (ending ?? .signal(SIGTERM)).status }

    /// Ends the command and removes its files.
    package func finish() {
        end()
        environment.remove()
    }

    /// The command shares our standard streams and our terminal.
    func start(onEnd: @escaping @Sendable () -> Void) throws(Failure) {
        try start(output: nil, onEnd: onEnd)
    }

    /// The command writes to the transcript. `wakeup` is signalled when it does and when it ends.
    func start(notifying wakeup: Wakeup) throws(Failure) {
        let (reader, writer) = try File.terminalPair()
        try start(output: writer, onEnd: wakeup.signal)
        transcript.follow(reader, onOutput: wakeup.signal)
    }

    private func start(output: File?, onEnd: @escaping @Sendable () -> Void) throws(Failure) {
        Self.catchSignals()
        let process = try environment.launch(under: steering, output: output, onEnd: onEnd)
        child.withLock { $0 = process }
        let sharesTerminal = output == nil
        startThread {
            while true { Self.passOnNextSignals(to: process, sharesTerminal: sharesTerminal) }
        }
    }

    private static func catchSignals() {
        // Made now, since a handler may not allocate.
        caught.wakeup.clear()
        for number in signals {
            ph_catch_signal(number) { number, info, _ in
                let interrupted = errno
                // The terminal's Ctrl-C has reached the command already, and a second one often means "abort".
                if number == SIGHUP || !ph_signal_is_from_terminal(info) {
                    Supervisor.caught.undelivered.bitwiseOr(1 << Int(number), ordering: .relaxed)
                }
                Supervisor.caught.latest.store(number, ordering: .relaxed)
                Supervisor.caught.wakeup.signal()
                errno = interrupted
            }
        }
    }

    /// Waits for them first.
    private static func passOnNextSignals(to process: ChildProcess, sharesTerminal: Bool) {
        caught.wakeup.wait()
        caught.wakeup.clear()
        let latest = caught.latest.load(ordering: .relaxed)
        // On a shared terminal, an interrupt is the command's business for as long as that runs.
        let isForCommandAlone = sharesTerminal && isInterrupt(latest) && process.ending == nil
        if !isForCommandAlone { Shutdown.shared.request(by: latest) }
        let numbers = caught.undelivered.exchange(0, ordering: .relaxed)
        for number in signals where numbers & 1 << Int(number) != 0 {
            // A command may take an interrupt in its stride, but not a request to end.
            if isInterrupt(number) { process.send(number) } else { process.end(with: number) }
        }
    }

    private static func isInterrupt(_ signal: Int32) -> Bool { signal == SIGINT || signal == SIGQUIT }

    /// The code of the failure to start the command. No `errno` is negative.
    package static let cannotStart: Int32 = -1
}
