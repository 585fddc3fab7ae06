import Formats
import Model

/// Finds the secrets in any text. It scans rather than parses, so a document that is damaged, cut off or wrapped in
/// another is masked all the same. JSON, tags and URLs go to their readers wherever they stand.
struct TextMasker {
    let text: ByteView
    let search: SecretSearch
    var index = 0
    var findings: [Finding] = []
    var pair = NameValuePair()
    var markup = MarkupState()
    /// The end of the latest URL. The scan goes on inside it, but reads no other there.
    private(set) var urlEnd = 0
    /// The end of the latest JSON, whose strings have been searched without their escapes.
    private var jsonEnd = 0

    private static let longestKey = 32 << 10

    init(_ text: ByteView, search: SecretSearch) {
        self.text = text
        self.search = search
    }

    mutating func findSecrets() -> [Finding] {
        while index < text.count {
            let byte = text[index]
            if byte.isNameByte {
                readWord()
                continue
            }
            if byte.isOne(of: "{}<") { pair = NameValuePair() }
            if byte.isOne(of: "{["), startsJSON {
                readJSON()
            } else if byte == UInt8(ascii: "<") {
                readTag()
            } else {
                if byte == UInt8(ascii: "/"), startsPath { readURL(from: index) }
                index += 1
            }
        }
        searchEscapes(upTo: text.count)
        return findings
    }

    mutating func hide(_ range: Range<Int>, as reason: SecretSearch.Reason = .named) {
        findings.append(search.hide(range, in: text, as: reason))
    }

    private mutating func searchEscapes(upTo end: Int) {
        findings += search.disguisedSecrets(in: text[jsonEnd..<end]).shifted(by: jsonEnd)
    }

    // MARK: Words

    private mutating func readWord() {
        let word = index..<text.end(from: index, while: \.isNameByte)
        let spelling = text[word]
        let rest = text.from(word.upperBound)
        index = word.upperBound
        if rest.hasPrefix("://") {
            readURL(from: word.lowerBound)
        } else if spelling.hasPrefix("eyJ"), rest.hasPrefix(".") {
            // A JSON Web Token.
            index = text.end(from: index) { $0.isNameByte || $0 == UInt8(ascii: ".") }
            hide(word.lowerBound..<index)
        } else if spelling.matches("bearer"), rest.hasPrefix(" ") {
            readBearerToken()
        } else if spelling.from(spelling.count - 10).equals("-----BEGIN") {
            readPEM()
        } else if spelling.equals("-") {
            // An item of a list in YAML.
            pair = NameValuePair()
        } else if spelling.hasPrefix("-"), rest.hasPrefix(" ") {
            readArgument(of: spelling)
        } else if let user = userJoined(to: word) {
            hideArgument(user)
        } else {
            readAssignment(to: word)
        }
    }

    private mutating func readBearerToken() {
        let token = index + 1..<text.end(from: index + 1) { $0 > .space && !$0.isOne(of: "\"'`<,&\\") }
        // A challenge goes on with `realm=`, and a sentence with a word.
        let isWord = token.count < 20 && text[token].allSatisfy { $0.isLetter || $0.isOne(of: "=.") }
        guard !isWord else { return }
        hide(token)
        index = token.upperBound
    }

    /// RFC 7468. Certificates and public keys stay.
    private mutating func readPEM() {
        let line = text.slice(index, 64)
        guard let labelEnd = line.find(ByteView("-----")), line.upTo(labelEnd).find(ByteView("PRIVATE KEY")) != nil
        else { return }
        let start = index + labelEnd + 5
        let content = text.slice(start, Self.longestKey)
        index = start + (content.find(ByteView("-----END")) ?? content.count)
        hide(text.trimming(start..<index))
    }

    /// What follows an option of a command, such as `--password` or curl's `-u`.
    private mutating func readArgument(of option: ByteView) {
        let endsInUser = option[1].isLetter && option.count <= 6 && option.from(option.count - 1).matches("u")
        let isUser = endsInUser || option.equals("--user") || option.equals("--proxy-user")
        guard isUser || (option.hasPrefix("--") && search.isSecret(option)) else { return }
        let value = argument(at: index + 1)
        guard text[index + 1] != UInt8(ascii: "-"), !isUser || hasPassword(value) else { return }
        hideArgument(value)
    }

    /// As in `-ume:pw` and `--user=me:pw`.
    private func userJoined(to option: Range<Int>) -> Range<Int>? {
        guard text[option.lowerBound] == UInt8(ascii: "-"), text[option.lowerBound - 1].isWhitespace else { return nil }
        let rest = text.from(option.lowerBound)
        let names: [StaticString] = ["-u", "-U", "--user=", "--proxy-user="]
        guard let name = names.first(where: { rest.hasPrefix($0) }) else { return nil }
        let value = argument(at: option.lowerBound + name.utf8CodeUnitCount)
        return hasPassword(value) ? value : nil
    }

    private func argument(at start: Int) -> Range<Int> {
        text[start].isQuote ? quotedValue(at: start) : start..<text.end(from: start) { $0 > .space }
    }

    private func hasPassword(_ user: Range<Int>) -> Bool { text[user].find(UInt8(ascii: ":")) != nil }

    private mutating func hideArgument(_ value: Range<Int>) {
        hide(value, as: .suspected)
        index = value.upperBound
    }

    // MARK: URLs

    private var startsPath: Bool {
        let standsAlone = index == 0 || text[index - 1].isWhitespace || text[index - 1].isOne(of: "\"'`(=>")
        return standsAlone && (text[index + 1].isAlphanumeric || text[index + 1].isOne(of: "/#"))
    }

    private mutating func readURL(from start: Int) {
        guard start >= urlEnd else { return }
        urlEnd = text.end(from: start) { $0 > .space && !$0.isOne(of: "\"'`<>\\") }
        // The sentence around a URL may go on at once.
        while text[urlEnd - 1].isOne(of: ".,;)") { urlEnd -= 1 }
        findings += search.url(text[start..<urlEnd]).shifted(by: start)
    }

    // MARK: JSON

    private var startsJSON: Bool {
        let next = text[text.end(from: index + 1, while: \.isWhitespace)]
        guard text[index] == UInt8(ascii: "[") else { return next == UInt8(ascii: "\"") }
        let isSubscript = text[index - 1].isLetter || text[index - 1].isOne(of: "_])")
        return next.isOne(of: "\"{[") && !isSubscript
    }

    /// Reads one value. Where that stops being JSON, the scan takes over.
    private mutating func readJSON() {
        searchEscapes(upTo: index)
        var reader = JSONReader(at: index)
        var tree = TreeSearch(text, search: search)
        var isReading = true
        while isReading {
            let token = reader.next(text.from(reader.offset))
            switch token {
            case .space, .comma, .colon, .firstMember: continue
            case .key(isWhole: true):
                tree.key(TreeSearch.Scalar(kind: .jsonString, range: reader.tokenStart + 1..<reader.offset - 1))
                // If no value follows, the scan starts with this name.
                index = reader.tokenStart
                continue
            case .key, .invalid, .tooDeep:
                isReading = false
                continue
            case .open: tree.open(isMap: reader.stack.last?.isObject == true)
            case .close: tree.close()
            case .literal: break
            case .number: tree.value(TreeSearch.Scalar(kind: .jsonNumber, range: reader.tokenStart..<reader.offset))
            case .string where reader.isInScalar:
                let damaged = reader.tokenStart + 1..<closingQuote(of: reader.tokenStart)
                tree.value(TreeSearch.Scalar(kind: .jsonString, range: damaged))
                index = min(damaged.upperBound + 1, text.count)
                isReading = false
                continue
            case .string:
                tree.value(TreeSearch.Scalar(kind: .jsonString, range: reader.tokenStart + 1..<reader.offset - 1))
            }
            index = reader.offset
            isReading = tree.depth > 0
        }
        jsonEnd = index
        hideContainers(open: tree.secretDepth)
        findings += tree.finish()
    }
}

extension UInt8 {
    var isNameByte: Bool { isAlphanumeric || isOne(of: "-_") }
    var isQuote: Bool { isOne(of: "\"'`") }
}
