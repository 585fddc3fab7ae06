// The secrets of XML, HTML and XML property lists. Attributes with secret names are assignments like any other.

import Formats
import Model

struct MarkupState {
    /// The end of the latest tag. No other starts inside it.
    fileprivate var tagEnd = 0
    /// The element before this one named it as a secret, as `<key>` does in a property list.
    fileprivate var isNextSecret = false
    /// A `<name>` has named a secret, so a `<value>` will hold it.
    fileprivate var namesSecret = false
    fileprivate var followsName = false
    /// The text of the element before this one, if that is a `<value>` whose `<name>` may follow.
    fileprivate var unnamedValue: Range<Int>?
    /// Where the last end tag of each name is. It is found when first needed.
    fileprivate var lastEndTags: [String: Int]?
}

private struct Tag {
    var name: ByteView
    var nameEnd: Int
    var end: Int
    var isEndTag: Bool
    var isEmpty = false
    var isWhole = false
    var attributes: [(name: ByteView, value: Range<Int>)] = []

    /// `start` is at a `<` that starts a tag. A damaged tag ends where the next one starts.
    init(in text: ByteView, at start: Int) {
        isEndTag = text[start + 1] == UInt8(ascii: "/")
        let nameStart = start + (isEndTag ? 2 : 1)
        name = Markup.name(startOf: text.from(nameStart))
        nameEnd = nameStart + name.count
        end = nameEnd
        var reader = TagReader()
        var attribute = ByteView.empty
        while end < text.count, !isWhole {
            let token = reader.next(in: text, from: end)
            switch token.kind {
            case .name where text[token.range].hasPrefix("<"): return
            case .name: attribute = text[token.range].localName
            case .bare: attributes.append((attribute, token.range))
            case .quoted: attributes.append((attribute, token.range.dropFirst().dropLast(reader.isInQuotes ? 0 : 1)))
            case .end:
                isWhole = true
                isEmpty = token.range.count == 2
            case .space, .equals: break
            }
            end = token.range.upperBound
        }
    }
}

extension TextMasker {
    /// HTML elements whose `name` labels them, and not their content.
    private static let labelledElements: [StaticString] = ["a", "form", "iframe", "button", "select", "input", "meta"]
    private static let namingAttributes: [StaticString] = ["name", "key"]
    /// These say what a `value` or `content` attribute holds, but nothing of the element's content.
    private static let hintingAttributes: [StaticString] = ["id", "type", "property", "http-equiv", "autocomplete"]

    /// `index` is at a `<`. The scan goes on with the attributes.
    mutating func readTag() {
        let start = index
        index += 1
        let rest = text.from(start)
        guard start >= markup.tagEnd, Markup.startsTag(rest), Markup.Section(startOf: rest) == nil else { return }
        let tag = Tag(in: text, at: start)
        markup.tagEnd = tag.end
        // In `a<b.token=1` that is no element's name.
        if tag.isWhole, tag.name.allSatisfy({ $0.isNameByte || $0.isOne(of: ":.") }) { index = tag.nameEnd }
        guard !tag.isEndTag else { return }

        let element = tag.name.localName
        let isNamed = hasSecretName(in: Self.namingAttributes, of: tag)
        let isPairValue = markup.namesSecret && element.matches("value")
        let isSecret = search.isSecret(element) || markup.isNextSecret || isPairValue
        markup.isNextSecret = false
        if isPairValue { markup.namesSecret = false }
        if isSecret || isNamed || hasSecretName(in: Self.hintingAttributes, of: tag) {
            for (name, value) in tag.attributes where name.matches("value") || name.matches("content") { hide(value) }
        }
        guard tag.isWhole, !tag.isEmpty else { return }
        if isSecret || (isNamed && !Self.labelledElements.contains(where: element.matches)) {
            hideContent(of: tag, at: start)
        } else {
            readText(of: tag)
        }
        markup.followsName = element.matches("name") || element.matches("key")
    }

    private func hasSecretName(in attributes: [StaticString], of tag: Tag) -> Bool {
        tag.attributes.contains { name, value in
            // An OAuth code or a key in a form is named as it would be in a query.
            let isField = tag.name.matches("input") && name.matches("name")
            return attributes.contains(where: name.matches) && search.isSecret(text[value], isParameter: isField)
        }
    }

    /// For elements whose text names a secret, or may be one.
    private mutating func readText(of tag: Tag) {
        let element = tag.name.localName
        let range = firstText(from: tag.end)
        let content = text[range]
        let isPropertyListName = element.equals("string") && followsKey("name", tag)
        let isName = element.matches("key") || element.matches("name") || isPropertyListName
        let valueBefore = markup.unnamedValue.take()
        if element.matches("key"), content.matches("value") {
            markup.isNextSecret = markup.namesSecret
            markup.namesSecret = false
        } else if isName {
            let namesSecret = search.namesSecret(content)
            if let valueBefore {
                if namesSecret { hide(valueBefore) }
            } else if element.equals("key") {
                markup.isNextSecret = namesSecret
            } else {
                markup.namesSecret = namesSecret
            }
        } else if element.matches("value"), !markup.followsName {
            markup.unnamedValue = range
        } else if element.matches("code"), Spelling.mayBeOAuthCode(content) {
            hide(range, as: .suspected)
        } else if element.equals("data"), text.upTo(512).find(ByteView("<plist")) != nil {
            let data = Data(base64Encoded: Data(content.filter { !$0.isWhitespace })) ?? Data()
            if !Array(data).withView(search.countedBytes).isEmpty { findings.append(Finding(range: range)) }
        }
    }

    /// Up to the next tag or, if a CDATA section comes first, what that holds.
    private func firstText(from start: Int) -> Range<Int> {
        let end = text.find(UInt8(ascii: "<"), from: start) ?? text.count
        let plain = text.trimming(start..<end)
        let opening = ByteView("<![CDATA[")
        guard plain.isEmpty, text.slice(end, opening.count).equals(opening) else { return plain }
        let inside = end + opening.count
        // Stopping at the next section keeps the time linear when none is closed.
        let reach = text.upTo(text.find(opening, from: inside) ?? text.count)
        return text.trimming(inside..<(reach.find(ByteView("]]>"), from: inside) ?? reach.count))
    }

    private func followsKey(_ key: StaticString, _ tag: Tag) -> Bool {
        let start = tag.nameEnd - tag.name.count - 1
        let lead = text.upTo(start).from(start - 64).trimmed
        let length = key.utf8CodeUnitCount
        return lead.from(lead.count - length - "</key>".utf8.count).upTo(length).matches(key)
    }

    /// Every text in the element but the keys of a property list.
    private mutating func hideContent(of element: Tag, at start: Int) {
        let isClosed = hasEndTag(element)
        // `Array<Token>` is no element.
        guard isClosed || !text[start - 1].isAlphanumeric else { return }
        var position = element.end
        var depth = 1
        var isInKey = false
        var reason = SecretSearch.Reason.named
        while depth > 0, position < text.count {
            let rest = text.from(position)
            if let section = Markup.Section(startOf: rest) {
                let terminator = ByteView(section.terminator())
                let end = text.find(terminator, from: position) ?? text.count
                let opening = section == .characterData ? "<![CDATA[".utf8.count : 2
                if section == .characterData { hide(text.trimming(position + opening..<end), as: reason) }
                position = end + terminator.count
            } else if Markup.startsTag(rest) {
                guard isClosed else { break }
                let tag = Tag(in: text, at: position)
                if tag.name.equals(element.name), !tag.isEmpty { depth += tag.isEndTag ? -1 : 1 }
                for (name, value) in tag.attributes where name.matches("value") { hide(value, as: .suspected) }
                isInKey = tag.name.equals("key") && !tag.isEndTag
                reason = search.isSecret(tag.name.localName) ? .named : .suspected
                position = tag.end
            } else {
                let end = text.find(UInt8(ascii: "<"), from: position + 1) ?? text.count
                if !isInKey { hide(text.trimming(position..<end), as: reason) }
                position = end
            }
        }
        markup.tagEnd = position
    }

    private mutating func hasEndTag(_ tag: Tag) -> Bool {
        if markup.lastEndTags == nil {
            var places: [String: Int] = [:]
            var position = tag.end
            while let found = text.find(ByteView("</"), from: position) {
                places[Markup.name(startOf: text.from(found + 2)).string] = found
                position = found + 2
            }
            markup.lastEndTags = places
        }
        return markup.lastEndTags?[tag.name.string] ?? -1 >= tag.end
    }
}

extension ByteView {
    /// Without the prefix of its namespace.
    fileprivate var localName: ByteView { from((lastIndex(of: UInt8(ascii: ":")) ?? -1) + 1) }
}
