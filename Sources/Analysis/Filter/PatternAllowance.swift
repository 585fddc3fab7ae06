import CPCRE2

/// Bounds the memory of patterns that are kept together. A few bytes such as `(a|b){500}` compile to tens of kilobytes,
/// so the length of a text says little.
package struct PatternAllowance: Sendable {
    private static let limit = 128 << 20

    /// In bytes.
    package private(set) var spent = 0

    package init() {}

    /// `offset` is where the mistake is said to be.
    package mutating func spend(_ size: Int, at offset: Int = 0) throws(Mistake) {
        spent += size
        guard spent > Self.limit else { return }
        throw Mistake("once compiled, the patterns up to here pass the limit of \(Self.limit >> 20) MiB", at: offset)
    }
}

extension Pattern {
    /// The memory that it takes, with an estimate for PCRE2's own records and ours.
    package var size: Int {
        var total = 1024
        for case let code? in [code, watchedCode] {
            for name in [PCRE2_INFO_SIZE, PCRE2_INFO_JITSIZE] {
                var size = 0
                pcre2_pattern_info_8(code, UInt32(name), &size)
                total += size
            }
        }
        return total
    }
}

extension Test {
    var patternSize: Int {
        switch self {
        case .url(let pattern), .host(let pattern), .method(let pattern), .process(let pattern), .note(let pattern),
            .header(let pattern, _), .contentType(let pattern, _), .body(let pattern, _), .address(let pattern, _):
            pattern.size
        case .flag, .status, .size, .duration, .problem, .cause, .grpc: 0
        }
    }
}

extension Filter {
    package var patternSize: Int { terms.reduce(0) { $0 + $1.test.patternSize } }
    package var conditionCount: Int { terms.count }
}
