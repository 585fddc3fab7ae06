import CPCRE2
import HTTP
import Model

/// Runs patterns on one thread, in bounded time and memory. After a pattern has run away, nothing matches until
/// the failure is taken.
package final class Matcher {
    /// Each byte searched earns this much time, and at most `reserve` nanoseconds are saved up. So a pattern that is slow on every
    /// row is stopped as surely as one that never ends on a single row.
    private static let nanosecondsPerByte = 500
    private static let reserve = 1_000_000_000
    /// PCRE2 counts a run over the whole subject as one step, so the steps allowed at one place go by its length.
    private static let unwatchedWork = 1 << 24
    /// Content is searched a window at a time. A match no longer than the overlap is found wherever it lies.
    private static let window = 1 << 20
    private static let overlap = 64 << 10
    /// The whole match, and the groups that a replacement can name.
    private static let groups: UInt32 = 10

    package private(set) var failure: Failure?
    let isCancelled: () -> Bool
    private let data = pcre2_match_data_create_8(Matcher.groups, nil)
    private let context = pcre2_match_context_create_8(nil)
    private let stack = pcre2_jit_stack_create_8(32 << 10, 32 << 20, nil)
    private var joined = ByteBuffer()
    private var callouts = 0
    private var allowance = Matcher.reserve
    private var deadline = 0

    package init(isCancelled: @escaping () -> Bool = { false }) {
        self.isCancelled = isCancelled
        pcre2_jit_stack_assign_8(context, nil, UnsafeMutableRawPointer(stack))
        pcre2_set_callout_8(
            context,
            { _, matcher in
                let mayGoOn = matcher.map { Unmanaged<Matcher>.fromOpaque($0).takeUnretainedValue().mayGoOn() }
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
        func match(_ code: OpaquePointer, steps: Int = .max) -> Int32 {
            pcre2_set_match_limit_8(context, UInt32(clamping: steps))
            return pcre2_match_8(code, bytes.base, bytes.count, start, isPartial ? PCRE2_NOTEOL : 0, data, context)
        }
        var result: Int32
        if let watchedCode = pattern.watchedCode {
            deadline = monotonicNanoseconds() + allowance + Self.nanosecondsPerByte * (bytes.count + 16)
            result = match(pattern.code, steps: min(Self.unwatchedWork / (bytes.count + 1), 1 << 16) + 1)
            if result == PCRE2_ERROR_MATCHLIMIT { result = match(watchedCode) }
            // One search that seems long may only have been suspended.
            allowance = min(max(deadline - monotonicNanoseconds(), allowance - Self.reserve / 4), Self.reserve)
            if allowance < 0 { result = PCRE2_ERROR_CALLOUT }
        } else {
            result = match(pattern.code)
        }
        if result >= 0, let ends = pcre2_get_ovector_pointer_8(data) { return min(ends[0], ends[1])..<ends[1] }
        if result != PCRE2_ERROR_NOMATCH { failure = Self.runaway(pattern) }
        return nil
    }

    /// For a matcher that outlives one search: it works again afterwards.
    package func takeFailure() -> Failure? {
        guard let taken = failure else { return nil }
        failure = nil
        allowance = Self.reserve
        return taken
    }

    /// A group of the latest match, whose pattern must have it. Nil if it took no part.
    func group(_ number: Int) -> Range<Int>? {
        guard number < Self.groups, let ends = pcre2_get_ovector_pointer_8(data) else { return nil }
        let start = ends[2 * number]
        let end = ends[2 * number + 1]
        return start >= 0 && start <= end ? start..<end : nil
    }

    /// False only if no subject that starts with these bytes can match.
    func mayFind(_ pattern: Pattern, inSubjectStarting start: ByteView) -> Bool {
        guard pattern.isAnchored else { return true }
        deadline = monotonicNanoseconds() + Self.reserve
        pcre2_set_match_limit_8(context, 1 << 16)
        let result = pcre2_match_8(pattern.code, start.base, start.count, 0, PCRE2_PARTIAL_HARD, data, context)
        return result != PCRE2_ERROR_NOMATCH
    }

    /// The nanoseconds that all the searches through so many bytes may take together.
    static func time(forBytes count: Int) -> Int { reserve + nanosecondsPerByte * count }

    static func runaway(_ pattern: Pattern) -> Failure {
        let start = pattern.text.shortened(to: 24)
        return Failure("the pattern \(start.escapingControls) backtracks too much; simplify it")
    }

    package func finds(_ pattern: Pattern, in text: String) -> Bool { text.withView { find(pattern, in: $0) != nil } }

    /// In any one header or trailer field, written as `name: value`.
    package func finds(_ pattern: Pattern, inFieldsOf message: borrowing Message?) -> Bool {
        switch message {
        case .some(let message):
            finds(pattern, inOneOf: message.head.fields)
                || (message.hasExtras && finds(pattern, inOneOf: message.trailers))
        case .none: false
        }
    }

    func finds(_ pattern: Pattern, inOneOf fields: Fields) -> Bool {
        guard !fields.isEmpty, mayFind(pattern, inOneOf: fields) else { return false }
        var line = ByteBuffer()
        return fields.bytes.withView { bytes in
            fields.entries.contains { entry in
                line.removeAll()
                line.append(bytes[entry.name])
                line.append(": ")
                line.append(bytes[entry.value])
                // A field that is not UTF-8 is shown as Latin-1.
                return find(pattern, in: line.view) != nil
                    || (!pattern.isASCII && finds(pattern, in: line.view.fieldText))
            }
        }
    }

    /// One search through all the fields costs about as much as one through each.
    private func mayFind(_ pattern: Pattern, inOneOf fields: Fields) -> Bool {
        guard pattern.isPlain, pattern.isASCII else { return true }
        joined.removeAll()
        fields.bytes.withView { bytes in
            for entry in fields.entries {
                joined.append(bytes[entry.name])
                joined.append(": ")
                joined.append(bytes[entry.value])
            }
        }
        return find(pattern, in: joined.view) != nil
    }

    /// In the body without its content codings, or in the text that it is shown as.
    package func finds(_ pattern: Pattern, inBodyOf message: borrowing Message?) -> Bool {
        switch message {
        case .some(let message): message.hasExtras && finds(pattern, in: message.body, of: message)
        case .none: false
        }
    }

    private func finds(_ pattern: Pattern, in body: Blob, of message: Message) -> Bool {
        guard !body.isEmpty else { return false }
        var firstByte: UInt8?
        let isInBytes: Bool
        if body.extents.isEmpty, !message.head.namesCoding {
            let whole = body.tail
            firstByte = whole.first
            isInBytes = whole.withView { find(pattern, in: $0) != nil }
        } else {
            isInBytes = finds(pattern) { take in
                Content(of: message).read { piece in
                    firstByte = firstByte ?? piece.first
                    return take(piece)
                }
            }
        }
        return isInBytes || (!isCancelled() && finds(pattern, inTextOf: message, firstByte: firstByte ?? 0))
    }

    /// In any one WebSocket message that `side` sent.
    package func finds(_ pattern: Pattern, inMessagesOf exchange: Exchange, from side: Side) -> Bool {
        exchange.messages.contains { message in
            message.sender == side && !isCancelled()
                && finds(pattern) { exchange.payload(of: message).forEachPiece($0) }
        }
    }

    func finds(_ pattern: Pattern, reading read: ((ByteView) -> Bool) -> Void) -> Bool {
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

    private func mayGoOn() -> Bool {
        callouts &+= 1
        return !callouts.isMultiple(of: 32) || (monotonicNanoseconds() < deadline && !isCancelled())
    }
}
