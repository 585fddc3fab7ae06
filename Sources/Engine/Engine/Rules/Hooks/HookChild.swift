import Export
import Model
import Rules

/// One run of a hook's command, and the calls that it has been sent. Each of those gets exactly one decision.
final class HookChild {
    private struct Sent {
        let call: HookCall
        /// How many bytes the child has been given once it has this row.
        let end: Int
    }

    private static let replyLimit = 64 << 20
    /// A longer line of standard error goes on in the next.
    private static let errorLineLimit = 2000
    private static let owedLimit = 100_000

    private let process: Coprocess
    private let name: String
    private let news: RuleNews
    private let rows = Output(nil)
    private var written = 0
    private let replies: PipeLines
    private let errors: PipeLines
    private var lastError: String?
    /// Oldest first.
    private var sent: [Sent] = []
    /// The exchanges that failed without their replies. One that comes after all is not taken for another stage's.
    private var owed: Set<Int> = []
    private var lastReply = monotonicNanoseconds()
    /// Why we gave up on it, as words that can follow its name.
    private var fault: String?
    private var hasClosedInput = false
    private(set) var hasReplied = false

    init(_ command: HookCommand, name: String, news: RuleNews) throws(Failure) {
        process = try Coprocess(command.line, in: command.folder)
        self.name = name
        self.news = news
        replies = PipeLines(process.output, limit: Self.replyLimit)
        errors = PipeLines(process.errors, limit: Self.errorLineLimit)
    }

    var hasFailed: Bool { fault != nil || hasClosedInput || replies.hasEnded || process.ending != nil }
    /// A row is printed only when the last has gone, since it takes more memory than its message.
    var wantsCall: Bool { rows.buffer.count < 1 << 16 && !hasFailed }
    var firstDeadline: Int? { sent.first?.call.deadline }

    var watched: [pollfd] {
        let readable = [replies.descriptor, errors.descriptor, process.ended.descriptor]
        let writable = rows.buffer.isEmpty ? -1 : process.inputDescriptor
        return readable.map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
            + [pollfd(fd: writable, events: Int16(POLLOUT), revents: 0)]
    }

    func send(_ call: HookCall) {
        var call = call
        call.leaveOutHugeBodies()
        JSONLines(bodies: .full).write(call.wait.exchange, on: call.wait.connection, to: rows)
        rows.buffer.truncate(to: rows.buffer.count - "}\n".utf8.count)
        rows.buffer.append(text: ",\"stage\":\"\(call.wait.sender.message)\"}\n")
        sent.append(Sent(call: call, end: written + rows.buffer.count))
    }

    /// Writes and reads what can be without waiting.
    func exchangeBytes() {
        writeRows()
        readErrors()
        readReplies()
    }

    func failCalls(dueBy now: Int) {
        while let first = sent.first, first.call.deadline <= now {
            let limit = "within \(HookCall.patience) s"
            let advice = "it must end each reply with a newline and flush its standard output"
            let hasRow = written >= first.end
            failOldest(hasRow ? "did not answer \(limit); \(advice)" : "did not read its input \(limit)")
            // One that still answers is only slow, and keeps what it has learnt.
            let isStuck = now - lastReply > HookCall.patience * 1_000_000_000 / 2
            if isStuck { fault = "was stopped, since it had not answered a message \(limit)" }
        }
    }

    /// Ends the child, and fails the calls that it has not answered.
    func end() {
        let isUnexpected = hasFailed
        if isUnexpected, fault == nil { _ = process.ended.wait(milliseconds: 500) }
        let ownEnding = process.ending
        process.end()
        if fault == nil { readReplies() }
        readErrors()
        let cause = isUnexpected ? fault ?? describe(ownEnding) : "was ended before it answered"
        if isUnexpected, sent.isEmpty { news.post("the hook \(name) \(cause)", isFailure: true) }
        for entry in sent { entry.call.fail("the hook \(name) \(cause)") }
        sent = []
    }

    private func describe(_ ending: ChildProcess.Ending?) -> String {
        let event =
            switch ending {
            case .exit(let status): "ended with status \(status)"
            case .signal(let number): "was killed by signal \(number)"
            case nil: "closed its standard \(hasClosedInput ? "input" : "output")"
            }
        let when = sent.isEmpty ? "" : " before it answered"
        return event + when + (lastError.map { "; it last said: \($0.prefix(200))" } ?? "")
    }

    private func writeRows() {
        guard !rows.buffer.isEmpty else { return }
        let count = write(process.inputDescriptor, rows.buffer.view.base, rows.buffer.count)
        guard count >= 0 else {
            if errno != EAGAIN, errno != EINTR { hasClosedInput = true }
            return
        }
        written += count
        rows.buffer.consume(count)
        if rows.buffer.isEmpty { rows.buffer.release() }
    }

    private func readErrors() {
        errors.read { line, _ in
            let text = (line.last == .carriageReturn ? line.upTo(line.count - 1) : line).string
            if !line.trimmed.isEmpty { lastError = text }
            news.post(errorLine: text, ofHook: name)
        }
    }

    private func readReplies() {
        replies.read { line, isWhole in
            guard fault == nil, !line.trimmed.isEmpty else { return }
            if isWhole {
                take(reply: line)
            } else {
                fault = "wrote a line of more than \(Self.replyLimit >> 20) MiB"
            }
        }
    }

    private func take(reply line: ByteView) {
        let reply: HookReply
        do {
            reply = try HookReply(line)
        } catch {
            return failOldest(error.clause)
        }
        lastReply = monotonicNanoseconds()
        guard owed.remove(reply.id) == nil else { return }
        guard let index = sent.firstIndex(where: { $0.call.id == reply.id }) else {
            return failOldest("wrote a reply for the id \(reply.id), which was not waiting for one")
        }
        let call = sent.remove(at: index).call
        hasReplied = true
        do {
            call.decide(try reply.decision(about: call.wait))
        } catch {
            call.fail("the hook \(name) \(error.clause)")
        }
    }

    /// A line that names no exchange is blamed on the oldest, since most hooks work in order.
    private func failOldest(_ clause: String) {
        guard !sent.isEmpty else {
            fault = "was stopped, since it \(clause)"
            return
        }
        let call = sent.removeFirst().call
        call.fail("the hook \(name) \(clause)")
        owed.insert(call.id)
        if owed.count > Self.owedLimit { fault = "was stopped, since it left too many messages unanswered" }
    }
}
