import HTTP
import Model
import Packets
import Relay

/// Sends one typed request and prints what passes, as it comes.
package final class SingleSend {
    private let origin: Origin
    private let settings: ResendSettings
    private let sender: Sender
    private let outputs: Outputs
    private let printed: OutputQueue
    private let writer: CaptureWriter?

    /// Fails if a setting or an output cannot be used. Nothing has been sent or written by then.
    package init(to origin: Origin, settings: ResendSettings, otherOutputs: Outputs.Settings) throws(Failure) {
        let standardOutput = OutputFile(.standardOutput, format: .rows)
        var all = otherOutputs
        all.rows = standardOutput
        self.origin = origin
        self.settings = settings
        sender = try settings.makeSender()
        outputs = try Outputs(all)
        printed = outputs.rows ?? OutputQueue(standardOutput)
        writer = outputs.recording.map { CaptureWriter($0) }
    }

    /// `news` gives the text that a reply adds to what is printed, and is told if it is the last.
    /// Gives nil if a signal came or the reader left before the outcome was known.
    package func run(_ request: TypedRequest, news: (Reply, _ isLast: Bool) -> String) throws(Failure) -> Reply? {
        Shutdown.shared.catchSignals()
        let stop = Shutdown.shared.interruption
        var hasOpened = false
        defer {
            if hasOpened { writer?.finish() }
            outputs.finish()
            for notice in outputs.notices { Messages.post(notice) }
        }
        // A start that fails before any packet costs no file.
        func record(_ record: CaptureRecord) {
            if !hasOpened { writer?.start() }
            hasOpened = true
            if case .packet(let packet) = record { writer?.add(packet) }
            if case .secrets(let lines) = record { writer?.add(keyLog: lines.string) }
        }
        let opened = try Dialogue(with: origin, by: sender, settings: settings, record: record) { stop.isTriggered }
        guard let dialogue = opened else { return nil }
        dialogue.send(request)
        while dialogue.reply.isAwaited, !stop.isTriggered, printed.failure == nil {
            try? printed.write(news(dialogue.reply, false))
            dialogue.advance()
        }
        dialogue.close()
        try? printed.write(news(dialogue.reply, true))
        printed.drain()
        if let failure = printed.failure, failure.code != EPIPE, !stop.isTriggered { throw failure }
        return dialogue.reply.isAwaited ? nil : dialogue.reply
    }
}
