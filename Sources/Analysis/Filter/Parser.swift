import Model

/// Reads a filter. From tightest to loosest: `!`, `&`, `|`, adjacency. Whatever it does not understand is a `Mistake`.
struct Parser {
    private static let lengthLimit = 16 << 10

    private let bytes: [UInt8]
    private var position = 0
    private var nesting = 0
    private var patterns = PatternAllowance()
    /// In the order of the text.
    private(set) var terms: [Filter.Term] = []

    init(_ text: String) throws(Mistake) {
        bytes = Array(text.utf8)
        guard bytes.count <= Self.lengthLimit else { throw Mistake("longer than 16 KiB", at: Self.lengthLimit) }
    }

    mutating func whole() throws(Mistake) -> Filter.Node {
        guard peek() != nil else { return .test(.flag(.all)) }
        let node = try sequence()
        guard peek() == nil else { throw Mistake("this ) closes nothing", at: position) }
        return node
    }

    private mutating func sequence() throws(Mistake) -> Filter.Node {
        var nodes = [try alternatives()]
        while let next = peek(), next != ")" { nodes.append(try alternatives()) }
        return joined(nodes, by: Filter.Node.all)
    }

    private mutating func alternatives() throws(Mistake) -> Filter.Node {
        var nodes = [try conjunction()]
        while take("|") { nodes.append(try conjunction()) }
        return joined(nodes, by: Filter.Node.any)
    }

    private mutating func conjunction() throws(Mistake) -> Filter.Node {
        var nodes = [try term()]
        while take("&") { nodes.append(try term()) }
        return joined(nodes, by: Filter.Node.all)
    }

    /// The cheapest first, so that a body is read only when the rest has not decided.
    private func joined(_ nodes: [Filter.Node], by join: ([Filter.Node]) -> Filter.Node) -> Filter.Node {
        guard nodes.count > 1 else { return nodes[0] }
        let ranked = nodes.map { (node: $0, depth: $0.depth) }.sorted { $0.depth < $1.depth }
        return join(ranked.map(\.node))
    }

    private mutating func term() throws(Mistake) -> Filter.Node {
        guard let next = peek(), !isAt("&|)") else { throw Mistake("a condition is missing", at: position) }
        let start = position
        guard nesting <= Limits.documentNesting else {
            throw Mistake("nested more than \(Limits.documentNesting) deep", at: start)
        }
        nesting += 1
        defer { nesting -= 1 }
        if take("!") { return .not(try term()) }
        if take("(") {
            let node = try sequence()
            guard take(")") else { throw Mistake("this ( is not closed", at: start) }
            return node
        }
        let test = next == "~" ? try namedTest() : try operand(of: .url)
        try patterns.spend(test.patternSize, at: start)
        terms.append(Filter.Term(test: test, offset: start))
        return .test(test)
    }

    private mutating func namedTest() throws(Mistake) -> Test {
        let start = position
        position += 1
        while position < bytes.count, bytes[position].isLetter || bytes[position].isDigit { position += 1 }
        let name = String(decoding: bytes[start + 1..<position], as: UTF8.self)
        if name == Operator.note.name, peek() != nil, !isAt("~&|()!") { return try operand(of: .note) }
        if let flag = Test.Flag(rawValue: name) { return .flag(flag) }
        guard let known = Operator.all.first(where: { $0.name == name }) else {
            throw Mistake("~\(name) is not an operator", at: start)
        }
        if let alone = known.alone, peek() == nil || isAt("()&|!~") { return alone }
        return try operand(of: known)
    }

    private mutating func operand(of owner: Operator) throws(Mistake) -> Test {
        _ = peek()
        let start = position
        let isQuoted = isAt("'\"")
        let text = isQuoted ? try quoted() : try word(isPattern: owner.takesPattern)
        do {
            if isQuoted || !text.isEmpty, let test = try owner.read(text) { return test }
        } catch {
            throw Mistake(error.message, at: min(start + (isQuoted ? 1 : 0) + error.offset, position))
        }
        throw Mistake("~\(owner.name) needs \(owner.operand)", at: start)
    }

    private mutating func word(isPattern: Bool) throws(Mistake) -> String {
        let start = position
        guard !isAt("&|") else { return "" }
        while position < bytes.count, !bytes[position].isWhitespace, !isAt(isPattern ? "()~'\"" : "()~'\"&|") {
            // Pasted from a web page, it looks like a space, and would make the filter match nothing.
            guard !bytes[position...].starts(with: "\u{A0}".utf8) else {
                throw Mistake("this is a no-break space; type a plain one, or quote the pattern", at: position)
            }
            position += 1
        }
        guard isPattern, position > start else { return String(decoding: bytes[start..<position], as: UTF8.self) }
        // In `a|~s` and `a| b` the bar joins conditions. Left in the pattern, it would match everything.
        let tail = bytes[start..<position].reversed().drop { $0 == UInt8(ascii: "!") && isAt("~(") }
        if "&|".utf8.contains(tail.first ?? 0), tail.dropFirst().first != UInt8(ascii: "\\") {
            position = start + tail.count - 1
        } else if isAt("(~'\"") {
            throw Mistake("quote a pattern that holds \(Unicode.Scalar(bytes[position]))", at: position)
        }
        return String(decoding: bytes[start..<position], as: UTF8.self)
    }

    /// Backslashes are left to the pattern, where `\"` means a quote as well.
    private mutating func quoted() throws(Mistake) -> String {
        let start = position
        position += 1
        while position < bytes.count, bytes[position] != bytes[start] { position += isAt("\\") ? 2 : 1 }
        guard position < bytes.count else { throw Mistake("this quote is not closed", at: start) }
        position += 1
        return String(decoding: bytes[start + 1..<position - 1], as: UTF8.self)
    }

    /// Passes over white space.
    private mutating func peek() -> Unicode.Scalar? {
        while position < bytes.count, bytes[position].isWhitespace { position += 1 }
        return position < bytes.count ? Unicode.Scalar(bytes[position]) : nil
    }

    private mutating func take(_ symbol: Unicode.Scalar) -> Bool {
        guard peek() == symbol else { return false }
        position += 1
        return true
    }

    private func isAt(_ symbols: String) -> Bool { position < bytes.count && symbols.utf8.contains(bytes[position]) }
}
