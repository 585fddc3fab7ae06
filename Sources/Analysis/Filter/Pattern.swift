import CPCRE2
import Model

/// A compiled regular expression. It never changes, so threads may share it.
package final class Pattern: @unchecked Sendable {
    package let text: String
    let isASCII: Bool
    /// It matches a text wherever that stands, whatever is around it.
    let isPlain: Bool
    let code: OpaquePointer
    /// The same with a callout before every item: slower, but it can be stopped anywhere. Nil if it cannot backtrack.
    let watchedCode: OpaquePointer?

    /// A pattern of ASCII is matched against bytes, so that `\xff` finds that byte; any other against UTF-8.
    package init(_ text: String, isLiteral: Bool = false, ignoresCase: Bool = true) throws(Mistake) {
        let isASCII = text.utf8.allSatisfy { $0 < 0x80 }
        var options = isASCII ? 0 : PCRE2_UTF | PCRE2_MATCH_INVALID_UTF
        if ignoresCase { options |= PCRE2_CASELESS }
        isPlain = isLiteral || !text.utf8.contains(where: "\\^$.[|()?*+{".utf8.contains)
        if isPlain {
            options |= PCRE2_LITERAL
        } else {
            options |= PCRE2_DOTALL | PCRE2_NEVER_BACKSLASH_C
            if isASCII { options |= PCRE2_NEVER_UTF }
        }
        let mayBacktrack = !isPlain && text.utf8.contains(where: "*+?{(".utf8.contains)
        guard mayBacktrack else {
            code = try Self.compile(text, options: options)
            watchedCode = nil
            self.text = text
            self.isASCII = isASCII
            return
        }
        let watched = try Self.compile(text, options: options | PCRE2_AUTO_CALLOUT)
        // PCRE2's match limit starts afresh at each place in the subject. A callout there bounds the whole.
        do { code = try Self.compile("(?C)(?:\(text)\\E)", options: options) } catch {
            pcre2_code_free_8(watched)
            throw error
        }
        self.text = text
        self.isASCII = isASCII
        watchedCode = watched
    }

    deinit {
        pcre2_code_free_8(code)
        pcre2_code_free_8(watchedCode)
    }

    var groupCount: Int { Int(property(PCRE2_INFO_CAPTURECOUNT)) }
    /// It can match only at the start of a subject.
    var isAnchored: Bool { property(PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED != 0 }

    private func property(_ name: Int32) -> UInt32 {
        var value: UInt32 = 0
        pcre2_pattern_info_8(code, UInt32(name), &value)
        return value
    }

    private static func compile(_ text: String, options: UInt32) throws(Mistake) -> OpaquePointer {
        var error: Int32 = 0
        var offset = 0
        if let code = text.withView({ pcre2_compile_8($0.base, $0.count, options, &error, &offset, nil) }) {
            pcre2_jit_compile_8(code, PCRE2_JIT_COMPLETE)
            return code
        }
        var message = [UInt8](repeating: 0, count: 256)
        let length = Int(pcre2_get_error_message_8(error, &message, message.count))
        throw Mistake(String(decoding: message.prefix(max(length, 0)), as: UTF8.self), at: offset)
    }
}

/// What is wrong with a filter or a pattern, and where.
package struct Mistake: Error, Equatable {
    package let message: String
    /// In bytes.
    package let offset: Int

    package init(_ message: String, at offset: Int) {
        self.message = message
        self.offset = offset
    }

    /// The part of `text` that comes before it.
    package func lead(in text: String) -> String { String(decoding: text.utf8.prefix(offset), as: UTF8.self) }
}
