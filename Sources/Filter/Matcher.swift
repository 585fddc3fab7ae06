import CPCRE2
import HTTP
import Model

/// Runs patterns on one thread, in bounded time and memory. After a pattern has run away, nothing matches any more.
package final class Matcher {
    private static let stepLimit: UInt32 = 5_000_000
    private static let timeLimit = Duration.milliseconds(500)
    /// Content is searched a window at a time. A match no longer than the overlap is found wherever it lies.
    private static let window = 1 << 20
    private static let overlap = 64 << 10

    package private(set) var failure: Failure?
    private let isCancelled: () -> Bool
    private let data = pcre2_match_data_create_8(1, nil)
    private let context = pcre2_match_context_create_8(nil)
    private let stack = pcre2_jit_stack_create_8(32 << 10, 32 << 20, nil)
    private var attempts = 0
    private var deadline: ContinuousClock.Instant?

    package init(isCancelled: @escaping () -> Bool = { false }) {
        self.isCancelled = isCancelled
        pcre2_set_match_limit_8(context, Self.stepLimit)
        pcre2_jit_stack_assign_8(context, nil, UnsafeMutableRawPointer(stack))
        pcre2_set_callout_8(
            context,
            { _, matcher in
                let mayGoOn = matcher.map { Unmanaged<Matcher>.fromOpaque($0).takeUnretainedValue().mayAttempt() }
                return mayGoOn == true ? 0 : PCRE2_ERROR_CALLOUT
            }, Unmanaged.passUnretained(self).toOpaque())
    }

    deinit {
        pcre2_match_data_free_8(data)
        pcre2_match_context_free_8(context)
        pcre2_jit_stack_free_8(stack)
    }

    /// The first match at or after `start`.
    package func find(_ pattern: Pattern, in bytes: ByteView, from start: Int = 0, isPartial: Bool = false)
        -> Range<Int>?
    {
        guard failure == nil, start <= bytes.count else { return nil }
        (attempts, deadline) = (0, nil)
        let result = pcre2_match_8(
            pattern.code, bytes.base, bytes.count, start, isPartial ? PCRE2_NOTEOL : 0, data, context)
        if result >= 0, let ends = pcre2_get_ovector_pointer_8(data) { return min(ends[0], ends[1])..<ends[1] }
        if result != PCRE2_ERROR_NOMATCH {
            failure = Failure("the pattern \(pattern.text.escapingControls) backtracks too much; simplify it")
        }
        return nil
    }

    package func finds(_ pattern: Pattern, in text: String) -> Bool { text.withView { find(pattern, in: $0) != nil } }

    /// In any one header or trailer field, written as `name: value`.
    package func finds(_ pattern: Pattern, inFieldsOf message: Message?) -> Bool {
        guard let message else { return false }
        var line = ByteBuffer()
        return [message.head.fields, message.trailers].contains { fields in
            fields.bytes.withView { bytes in
                fields.entries.contains { entry in
                    line.removeAll()
                    line.append(bytes[entry.name])
                    line.append(": ")
                    line.append(bytes[entry.value])
                    return find(pattern, in: line.view) != nil
                }
            }
        }
    }

    /// In the body without its content codings.
    package func finds(_ pattern: Pattern, inBodyOf message: Message?) -> Bool {
        guard let message, !message.body.isEmpty else { return false }
        return finds(pattern) { Content(of: message).read($0) }
    }

    /// In any one WebSocket message that `side` sent.
    package func finds(_ pattern: Pattern, inMessagesOf exchange: Exchange, from side: Side) -> Bool {
        exchange.messages.contains { message in
            message.sender == side && !isCancelled()
                && finds(pattern) { exchange.payload(of: message).forEachPiece($0) }
        }
    }

    private func finds(_ pattern: Pattern, reading read: ((ByteView) -> Bool) -> Void) -> Bool {
        var held = ByteBuffer()
        // Later windows keep a byte in front, so that `^` does not match at their start.
        var start = 0
        var isFound = false
        read { piece in
            if held.count >= Self.window {
                isFound = find(pattern, in: held.view, from: start, isPartial: true) != nil
                held.consume(held.count - Self.overlap)
                start = 1
            }
            held.append(piece)
            return !isFound && failure == nil && !isCancelled()
        }
        return isFound || find(pattern, in: held.view, from: start) != nil
    }

    private func mayAttempt() -> Bool {
        attempts += 1
        guard attempts.isMultiple(of: 32) else { return true }
        let now = ContinuousClock.now
        deadline = deadline ?? now + Self.timeLimit
        return now < deadline ?? now && !isCancelled()
    }
}
