import HTTP
import Model
import Rules

/// Runs each distinct hook command as one child, which starts when it is first needed.
final class Hooks: HookRunner {
    private let book: Rulebook
    private let news: RuleNews
    /// Nil once they have been ended.
    private let workers = Lock<[HookCommand: HookWorker]?>([:])

    init(book: Rulebook, news: RuleNews) {
        self.book = book
        self.news = news
    }

    func call(_ command: HookCommand, about wait: Wait, ticket: Int, answeringAt desk: Desk) {
        let call = HookCall(wait: wait, ticket: ticket, desk: desk)
        workers.withLock { workers in
            guard workers != nil else { return call.fail("pinhole is ending, and has ended its hooks") }
            let worker = workers?[command] ?? HookWorker(command, book: book, news: news)
            workers?[command] = worker
            worker.submit(call)
        }
    }

    /// Returns once every child has gone.
    func end() {
        let all = workers.withLock { $0.take() } ?? [:]
        for worker in all.values { worker.requestEnd() }
        for worker in all.values { worker.awaitEnd() }
    }
}

/// One message that waits for a hook.
struct HookCall: Sendable {
    /// How long a hook may take over it, in seconds.
    static let patience = 10

    private(set) var wait: Wait
    let ticket: Int
    let desk: Desk
    /// In `monotonicNanoseconds`.
    let deadline = monotonicNanoseconds() + HookCall.patience * 1_000_000_000

    var id: Int { wait.exchange.id }
    var bodySize: Int { (wait.exchange.request?.body.count ?? 0) + (wait.exchange.response?.body.count ?? 0) }

    /// A small compressed body may stand for a gigabyte, which no row should have to spell out.
    mutating func leaveOutHugeBodies() {
        for side in Side.allCases {
            guard let message = wait.exchange[side], message.head.namesCoding else { continue }
            let content = Content(of: message).bytes(limit: Treatment.bodyLimit + 1)
            guard content.bytes.count > Treatment.bodyLimit else { continue }
            wait.exchange[side]?.body = Blob()
            wait.exchange[side]?.isComplete = false
            if side == wait.sender { wait.hasBody = false }
        }
    }

    func decide(_ decision: Decision) { desk.decide(ticket, decision) }
    func fail(_ sentence: String) { decide(.fail(sentence)) }
}

extension HookCommand {
    /// Any of its words may name its script.
    var possiblePaths: [String] { words.map { $0.hasPrefix("/") ? $0 : folder + "/" + $0 } }

    /// Its script, or else its program. The other words may hold secrets.
    var name: String {
        let script = possiblePaths.first { fileKind(of: $0) == S_IFREG }
        let word = script ?? words.first { !$0.contains("=") } ?? "sh"
        return String(word.split(separator: "/").last ?? "sh")
    }

    private var words: [String] { line.split { $0.isWhitespace || "'\";".contains($0) }.map(String.init) }
}
