import Formats
import Model
import Screen

/// Lays out a series of JSON values (RFC 8259). Where they stop being JSON it gives a note, and then the rest as text.
///
/// The copy made before a line holds the containers around that line; a container's lines end when it leaves the stack.
struct JSONScanner: LineScanner {
    private enum Step {
        case goOn, endLine, invalid, tooDeep
    }

    private let text: LazyBytes
    private var reader: JSONReader
    /// Where the text goes on, once it has stopped being JSON.
    private var otherText: Int?
    private var isFinished = false
    private(set) var linesRead = 0
    /// Of the latest line: the depth of the value that began on it, the container that ended on it, and its scalar
    /// as far as that has been read.
    private(set) var begunDepth: Int?
    private(set) var closed: JSONReader.Container?
    private(set) var scalar: Range<Int>?
    /// The line being built, and how many bytes of the content it has.
    private var line = Line()
    private var length = 0
    private var isShown = false

    init(_ text: LazyBytes, from offset: Int = 0) {
        self.text = text
        reader = JSONReader(at: offset)
    }

    var stack: [JSONReader.Container] { reader.stack }
    /// At the top level.
    var valuesBegun: Int { reader.valuesBegun }
    var hasFoundOtherText: Bool { otherText != nil }
    /// The latest line was not JSON.
    var hasStopped: Bool { hasFoundOtherText || isFinished }
    /// The latest line ended inside a long scalar.
    var isInToken: Bool { !hasStopped && reader.isInScalar }

    /// Of the value on the latest line.
    var path: String {
        JSONPath.spelling(of: stack.indices.filter { stack[$0].count > 0 }.map(step(at:)), inValue: valuesBegun)
    }

    /// The step into the container at `depth`, spelled for a path.
    func step(at depth: Int) -> String {
        stack[depth].isObject ? JSONPath.spelling(ofKey: key(at: depth)) : "[\(stack[depth].count - 1)]"
    }

    func takes(_ step: JSONPath.Step, at depth: Int) -> Bool {
        switch step {
        case .each: true
        case .index(let index): !stack[depth].isObject && stack[depth].count - 1 == index
        case .key(let name): stack[depth].isObject && key(at: depth).jsonString?.text == name
        }
    }

    private func key(at depth: Int) -> ByteView {
        text.view(at: stack[depth].key.lowerBound, count: min(stack[depth].key.count, Self.longestValue))
    }

    private static let longestValue = 64 << 10

    /// A string's text, on each of its lines, or another scalar as it is spelled.
    private var value: String? {
        guard let scalar, scalar.count <= Self.longestValue else { return nil }
        let token = text.view(at: scalar.lowerBound, count: isInToken ? Self.longestValue : scalar.count)
        if token[0] == UInt8(ascii: "\"") { return token.jsonString?.text }
        return isInToken ? nil : token.string
    }

    /// The whole of the string on the latest line, if it is no longer than 16 MiB.
    var string: String? {
        guard let start = scalar?.lowerBound, text.view(at: start, count: 1).equals("\"") else { return nil }
        let size = isInToken ? 16 << 20 : reader.offset - start
        return text.slice(start..<start + size).bytes().withView { $0.jsonString?.text }
    }

    var isSettled: Bool { (otherText ?? reader.offset) + TextScanner.pieceSize + 8 <= text.knownCount }

    // The notes on a piece of a long string may come from any part of it, so a stretch takes in the whole string.
    var stretchStart: Int? {
        isInToken ? max(reader.tokenStart, reader.offset - Self.longestValue) : otherText ?? reader.offset
    }

    func stretchBytes(from start: Int) -> ByteView? {
        // The note on a fault stands where the reader has stopped.
        guard !hasStopped || (!isFinished && start > reader.offset) else { return nil }
        let end = isInToken ? max(reader.offset, reader.tokenStart + Self.longestValue) : otherText ?? reader.offset
        return text.stretch(start..<end)
    }

    mutating func skim(lines count: Int) -> Int {
        guard count > 0, !hasStopped else { return 0 }
        reader.line = linesRead
        let passed = reader.skim(text.view(at: reader.offset, count: 2 * TextScanner.pieceSize), lines: count)
        linesRead += passed
        return passed
    }

    mutating func next(isShown: Bool) -> Line? {
        if isFinished { return nil }
        if let offset = otherText {
            var rest = TextScanner(text: text, offset: offset)
            defer { otherText = rest.offset }
            return rest.next(isShown: isShown)
        }
        self.isShown = isShown
        length = 0
        begunDepth = nil
        closed = nil
        scalar = nil
        reader.line = linesRead
        defer { linesRead += 1 }
        var step = Step.goOn
        var ahead = ByteView.empty
        let start = reader.offset
        while step == .goOn, reader.offset - start - length < TextScanner.longestGap {
            ahead = text.view(at: reader.offset, count: TextScanner.pieceSize + 8)
            step = read(ahead)
        }
        // A fault consumes nothing, so after the line before it has been given it is met again.
        if length > 0 {
            guard isShown else { return Line() }
            var finished = line
            finished.value = value
            line = Line()
            return finished
        }
        if step == .goOn || step == .endLine { return Line() }
        if ahead.isEmpty {
            isFinished = true
            return reader.isBetweenValues ? nil : .note("the JSON ends early")
        }
        otherText = reader.offset
        let fault = step == .tooDeep ? "nested deeper than \(Limits.documentNesting) levels" : "not valid JSON"
        return .note("\(fault) at byte \(reader.offset); the rest is shown as text")
    }

    private mutating func read(_ ahead: ByteView) -> Step {
        // Only an empty container closes on the line that opened it.
        if length > 0, reader.endsMembers(at: ahead[0]) { return .endLine }
        let start = reader.offset
        let depth = reader.stack.count
        let goesOnWithScalar = reader.isInScalar
        let token = reader.next(ahead, longest: TextScanner.pieceSize)
        let spelling = ahead.upTo(reader.offset - start)
        switch token {
        case .space: return .goOn
        case .invalid: return .invalid
        case .tooDeep: return .tooDeep
        case .open:
            emit(spelling, .punctuation, depth: depth)
            begunDepth = depth
            return .goOn
        case .firstMember: return .endLine
        case .close(let container):
            emit(spelling, .punctuation, depth: depth - 1)
            closed = container
            return depth == 1 ? .endLine : .goOn
        case .comma:
            emit(spelling, .punctuation, depth: depth)
            return .endLine
        case .colon:
            emit(spelling, .punctuation, depth: depth)
            if isShown { line.append(" ") }
            return .goOn
        case .key(let isWhole):
            emitString(spelling, .key, depth: depth)
            return isWhole ? .goOn : .endLine
        case .string: emitString(spelling, .string, depth: depth)
        case .number: emit(spelling, .number, depth: depth)
        case .literal: emit(spelling, .keyword, depth: depth)
        }
        if !goesOnWithScalar { begunDepth = depth }
        scalar = reader.tokenStart..<reader.offset
        return reader.isInScalar || depth == 0 ? .endLine : .goOn
    }

    private mutating func emitString(_ spelling: ByteView, _ role: Role, depth: Int) {
        var rest = spelling
        while isShown, let index = rest.find(UInt8(ascii: "\\")), let escape = rest.from(index).jsonEscape {
            emit(rest.upTo(index), role, depth: depth)
            emit(escape, .escape, depth: depth)
            rest = rest.from(index + escape.count)
        }
        emit(rest, role, depth: depth)
    }

    private mutating func emit(_ token: ByteView, _ role: Role, depth: Int) {
        if isShown, !token.isEmpty {
            if length == 0 { line = Line(.spaces(2 * depth)).hanging(2 * depth + 2) }
            line.append(token.string, role)
        }
        length += token.count
    }
}
