import Formats
import Platform

/// Reads the configuration file: a JSON object, which may have comments and trailing commas.
///
/// Those are overwritten with spaces, so the strict reader does the rest and every offset stays true.
package struct SettingsReader {
    package static let sizeLimit = 1 << 20
    /// The file, a command's object and a list.
    private static let depthLimit = 3

    private let text: ByteView
    private let source: String
    private var reader = JSONReader()
    /// Places are asked for in order, so lines are counted only once.
    private var counted = (offset: 0, line: 1, column: 1)

    /// The members of the outermost object. `source` names the file in places.
    package static func members(in bytes: [UInt8], source: String) throws(Failure) -> [Setting] {
        var text = try utf8(bytes, source: source)
        blankCommentsAndTrailingCommas(in: &text)
        return try text.withView { (view) throws(Failure) in
            var file = SettingsReader(text: view, source: source)
            return try file.readDocument()
        }
    }

    private init(text: ByteView, source: String) {
        self.text = text
        self.source = source
    }

    private static func utf8(_ bytes: [UInt8], source: String) throws(Failure) -> [UInt8] {
        var text = bytes
        if bytes.startsAsUTF16 {
            text = String(data: Data(bytes), encoding: .utf16).map { Array($0.utf8) } ?? [0]
        }
        guard !text.contains(0) else { throw Failure("\(source): is not text; save it as UTF-8") }
        return Array(text.withoutByteOrderMark)
    }

    /// A comment that never ends is left, for the reader to stop at.
    private static func blankCommentsAndTrailingCommas(in text: inout [UInt8]) {
        let original = text
        original.withView { view in
            var index = 0
            var comma: Int?
            while index < view.count {
                let rest = view.from(index)
                var length = 1
                if rest.hasPrefix("//") || rest.hasPrefix("/*") {
                    guard let end = commentLength(rest) else { return }
                    length = end
                    for offset in index..<index + end where !view[offset].isWhitespace { text[offset] = .space }
                } else if !rest[0].isWhitespace {
                    if let comma, rest[0].isOne(of: "]}") { text[comma] = .space }
                    comma = rest.hasPrefix(",") ? index : nil
                    if rest.hasPrefix("\"") { length = rest.jsonString?.length ?? rest.count }
                }
                index += length
            }
        }
    }

    private static func commentLength(_ comment: ByteView) -> Int? {
        if comment.hasPrefix("//") { return comment.firstIndex { $0.isOne(of: "\r\n") } ?? comment.count }
        return comment.find(ByteView("*/"), from: 2).map { $0 + 2 }
    }

    private mutating func readDocument() throws(Failure) -> [Setting] {
        if ahead.trimmed.isEmpty { return [] }
        let document = try readValue(named: "", at: nil)
        guard case .members(let members) = document.value else {
            throw document.mistake(#"write one object, such as {"theme": "light"}"#)
        }
        skipSpace()
        guard ahead.isEmpty else { throw mistake("there is more after the closing brace") }
        return members
    }

    private mutating func readValue(named name: String, at namePlace: String?) throws(Failure) -> Setting {
        skipSpace()
        let start = reader.offset
        let place = namePlace ?? currentPlace()
        let value: Setting.Value
        switch try next(expecting: "a value; text goes in double quotes") {
        case .open:
            guard reader.stack.count <= Self.depthLimit else { throw mistake("no setting is nested this deeply") }
            value = text[start] == UInt8(ascii: "{") ? .members(try readMembers()) : .list(try readItems(of: name))
        case .string: value = .text(try string(from: start))
        case .number: value = .text(text[start..<reader.offset].string)
        default: value = text[start] == UInt8(ascii: "n") ? .null : .flag(text[start] == UInt8(ascii: "t"))
        }
        return Setting(name: name, place: place, value: value)
    }

    private mutating func readMembers() throws(Failure) -> [Setting] {
        var members: [Setting] = []
        var names: Set<String> = []
        while true {
            if case .close = try next(expecting: "a comma or }") { return members }
            skipSpace()
            let start = reader.offset
            let place = currentPlace()
            _ = try next(expecting: "a name in double quotes")
            let name = try string(from: start).lowercased()
            _ = try next(expecting: "a colon")
            let member = try readValue(named: name, at: place)
            guard names.insert(name).inserted else { throw member.mistake("\(name) is set twice; keep one") }
            members.append(member)
        }
    }

    private mutating func readItems(of name: String) throws(Failure) -> [Setting] {
        var items: [Setting] = []
        while true {
            if case .close = try next(expecting: "a comma or ]") { return items }
            items.append(try readValue(named: name, at: nil))
        }
    }

    /// The string that has just been read.
    private mutating func string(from start: Int) throws(Failure) -> String {
        let spelled = text[start..<reader.offset]
        guard let string = spelled.jsonString?.text else {
            throw mistake(ahead.hasPrefix("\\") ? #"write a backslash as \\"# : "a closing quote is missing")
        }
        guard String(validating: spelled.buffer, as: UTF8.self) != nil else {
            throw mistake("this text is not UTF-8; save the file as UTF-8")
        }
        guard !string.utf8.contains(0) else { throw mistake(#"no setting can hold \u0000"#) }
        return string
    }

    private var ahead: ByteView { text.from(reader.offset) }

    private mutating func skipSpace() {
        if ahead[0].isWhitespace { _ = reader.next(ahead) }
    }

    private mutating func next(expecting expected: String) throws(Failure) -> JSONReader.Token {
        skipSpace()
        let token = reader.next(ahead)
        guard case .invalid = token else { return token }
        if ahead.isEmpty { throw mistake("the file ends too soon; check its braces and brackets") }
        if ahead.hasPrefix("/*") { throw mistake("this comment never ends") }
        if ahead.hasPrefix("#") { throw mistake("start a comment with //") }
        throw mistake("expected \(expected)")
    }

    private mutating func mistake(_ text: String) -> Failure { Failure("\(currentPlace()): \(text)") }

    private mutating func currentPlace() -> String {
        for offset in counted.offset..<reader.offset {
            if text[offset] == .lineFeed {
                counted.line += 1
                counted.column = 1
            } else if text[offset] & 0xC0 != 0x80 {
                counted.column += 1
            }
        }
        counted.offset = reader.offset
        return "\(source):\(counted.line):\(counted.column)"
    }
}
