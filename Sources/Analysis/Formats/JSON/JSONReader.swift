import Model

/// Reads a series of JSON values (RFC 8259) token by token, from bytes that its caller holds. A token lies between
/// `offset` before and after it is read. A fault consumes nothing, and a copy resumes from the same place.
package struct JSONReader {
    package struct Container {
        package let isObject: Bool
        /// The reader's `line` at its opening bracket.
        package let line: Int
        /// How many of its values have begun, and where the key of the latest is, quotes included.
        package var count = 0
        package var key = 0..<0

        var closer: UInt8 { UInt8(ascii: isObject ? "}" : "]") }
    }

    package enum Token {
        case space, open, comma, colon
        /// No bytes: the container that was just opened is not empty.
        case firstMember
        case close(Container)
        case key(isWhole: Bool)
        /// A scalar or, while `isInScalar`, a piece of one.
        case string, number, literal
        case invalid, tooDeep
    }

    enum State {
        case value, key, colon, firstMember, afterValue
        case inKey, inString, inLongNumber
    }

    package internal(set) var offset: Int
    package internal(set) var stack: [Container] = []
    /// At the top level.
    package internal(set) var valuesBegun = 0
    /// Where the latest key or scalar starts.
    package private(set) var tokenStart = 0
    /// For a caller that lays the tokens out.
    package var line = 0
    var state = State.value

    package init(at offset: Int = 0) { self.offset = offset }

    package var isInScalar: Bool { state == .inString || state == .inLongNumber }
    package var isBetweenValues: Bool { stack.isEmpty && state == .value }

    /// Whether `byte` would close a container that has members.
    package func endsMembers(at byte: UInt8) -> Bool { state == .afterValue && byte == stack.last?.closer }

    /// `ahead` starts at `offset`. A token longer than `longest` comes in pieces; for that, `ahead` must hold eight
    /// bytes more, unless the text ends.
    package mutating func next(_ ahead: ByteView, longest: Int = .max) -> Token {
        guard !ahead.isEmpty else { return .invalid }
        let byte = ahead[0]
        let isQuote = byte == UInt8(ascii: "\"")
        switch state {
        case .inKey, .inString: return readString(ahead, from: 0, longest: longest, isKey: state == .inKey)
        case .inLongNumber: return readWord(ahead, longest: longest)
        case _ where byte.isWhitespace:
            offset += ahead.end(from: 0, while: \.isWhitespace)
            return .space
        case .firstMember, .afterValue: return readDelimiter(byte)
        case .key:
            tokenStart = offset
            return isQuote ? readString(ahead, from: 1, longest: longest, isKey: true) : .invalid
        case .colon:
            guard byte == UInt8(ascii: ":") else { return .invalid }
            offset += 1
            state = .value
            return .colon
        case .value where byte.isOne(of: "{["):
            guard stack.count < Limits.documentNesting else { return .tooDeep }
            offset += 1
            beginValue()
            stack.append(Container(isObject: byte == UInt8(ascii: "{"), line: line))
            state = .firstMember
            return .open
        default:
            tokenStart = offset
            let token =
                isQuote ? readString(ahead, from: 1, longest: longest, isKey: false) : readWord(ahead, longest: longest)
            if offset > tokenStart { beginValue() }
            return token
        }
    }

    private mutating func readDelimiter(_ byte: UInt8) -> Token {
        if byte == stack.last?.closer {
            let container = stack.removeLast()
            offset += 1
            endValue()
            return .close(container)
        }
        let isFirst = state == .firstMember
        guard isFirst || byte == UInt8(ascii: ",") else { return .invalid }
        if !isFirst { offset += 1 }
        state = stack.last?.isObject == true ? .key : .value
        return isFirst ? .firstMember : .comma
    }

    private mutating func readString(_ ahead: ByteView, from start: Int, longest: Int, isKey: Bool) -> Token {
        let piece = ahead.wholeCharacters(upTo: longest)
        var index = start
        while true {
            index = piece.end(from: index) { $0 >= .space && !$0.isOne(of: "\"\\") }
            guard piece[index] == UInt8(ascii: "\\"), let escape = ahead.from(index).jsonEscape else { break }
            index += escape.count
        }
        let isClosed = ahead[index] == UInt8(ascii: "\"")
        guard isClosed || index > 0 else { return .invalid }
        offset += isClosed ? index + 1 : index
        if isKey {
            stack[stack.count - 1].key = tokenStart..<offset
            state = isClosed ? .colon : .inKey
            return .key(isWhole: isClosed)
        }
        if isClosed { endValue() } else { state = .inString }
        return .string
    }

    /// A number or a literal. Of a number in pieces, only the first is checked for form.
    private mutating func readWord(_ ahead: ByteView, longest: Int) -> Token {
        let word = ahead.jsonWord
        let isNumber = state == .inLongNumber || word.isJSONNumber
        guard isNumber || word.isJSONLiteral else { return .invalid }
        offset += min(word.count, longest)
        if word.count > longest { state = .inLongNumber } else { endValue() }
        return isNumber ? .number : .literal
    }

    private mutating func beginValue() {
        if stack.isEmpty { valuesBegun += 1 } else { stack[stack.count - 1].count += 1 }
    }

    private mutating func endValue() { state = stack.isEmpty ? .value : .afterValue }
}

/// A member of an object, or an item of an array, whose name is then empty.
package struct JSONMember {
    package var name: String
    /// As it is spelled.
    package var value: [UInt8]

    /// Those of the outermost container. None unless `json` is one whole value.
    package static func all(in json: ByteView) -> [JSONMember] {
        var members: [JSONMember] = []
        var reader = JSONReader()
        var start = 0
        func add(from container: JSONReader.Container, endingAt end: Int) {
            let name = json[container.key].jsonString?.text ?? ""
            members.append(JSONMember(name: name, value: json[start..<end].trimmed.array))
        }
        while true {
            let depth = reader.stack.count
            switch reader.next(json.from(reader.offset)) {
            case .invalid, .tooDeep: return []
            case _ where depth != 1: continue
            case .firstMember, .colon: start = reader.offset
            case .comma:
                add(from: reader.stack[0], endingAt: reader.offset - 1)
                start = reader.offset
            case .close(let container):
                if container.count > 0 { add(from: container, endingAt: reader.offset - 1) }
                return json.from(reader.offset).trimmed.isEmpty && reader.valuesBegun == 1 ? members : []
            default: continue
            }
        }
    }
}
