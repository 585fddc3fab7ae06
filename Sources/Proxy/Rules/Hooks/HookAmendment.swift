// From the `request` or `response` of a hook's reply to the parts in which it differs from the message.

import HTTP
import Model

extension Amendment {
    private static let contentMembers = ["headers", "trailers", "body"]

    init(request value: HookValue, over original: Message?, url originalURL: String?) throws(HookFault) {
        let members = try value.object(of: ["method", "url"] + Self.contentMembers, ignoring: ["complete"])
        try self.init(members, over: original)
        for name in ["method", "url"] { try members[name]?.checkSize() }
        if let member = members["method"], case let text = try member.text(), text != original?.head.methodText {
            guard !text.isEmpty, text.utf8.allSatisfy(\.isToken) else { throw member.fault("is not a method") }
            method = text
        }
        if let member = members["url"], case let text = try member.text(), text != originalURL {
            guard AbsoluteURL(text)?.origin != nil, text.utf8.allSatisfy({ $0 > .space }) else {
                throw member.fault("is not an http:// or https:// URL without spaces")
            }
            url = text
        }
    }

    init(response value: HookValue, over original: Message?) throws(HookFault) {
        let members = try value.object(of: ["status"] + Self.contentMembers, ignoring: ["complete"])
        try self.init(members, over: original)
        if let member = members["status"], case let number = try member.number(), number != original?.head.status {
            guard (200...999).contains(number) else { throw member.fault("is not between 200 and 999") }
            status = number
        }
    }

    private init(_ members: [String: HookValue], over original: Message?) throws(HookFault) {
        self.init()
        headers = try members["headers"]?.fields(ifNot: original?.head.fields ?? Fields())
        trailers = try members["trailers"]?.fields(ifNot: original?.trailers ?? Fields())
        body = try members["body"]?.content(ifNotThatOf: original)
    }

    var changesNothing: Bool {
        method == nil && url == nil && status == nil && headers == nil && trailers == nil && body == nil
    }
}

/// A header or trailer as a row prints it.
private struct PrintedField: Hashable {
    var name: String
    var value: String
}

extension HookValue {
    fileprivate func content(ifNotThatOf original: Message?) throws(HookFault) -> [UInt8]? {
        let members = try object(of: ["text", "base64"], ignoring: ["wire_size", "size", "sha256", "gaps", "decoded"])
        var versions: [[UInt8]] = []
        if let text = try members["text"]?.text() { versions.append(Array(text.utf8)) }
        if let member = members["base64"] {
            let digits = try member.text().utf8.filter { !$0.isWhitespace }
            guard let bytes = Data(base64Encoded: Data(digits)) else { throw member.fault("is not Base64") }
            versions.append(Array(bytes))
        }
        guard let longest = versions.map(\.count).max() else { return nil }
        // A hook that sets one of the two in a row that has the other means the one that it set.
        let printed = original.map { Content(of: $0).bytes(limit: longest + 1).bytes }
        versions.removeAll { $0 == printed }
        guard versions.first == versions.last else { throw fault("has both a new text and a new base64") }
        return versions.first
    }

    fileprivate func fields(ifNot original: Fields) throws(HookFault) -> Fields? {
        let printed = original.pairs.map { PrintedField(name: $0.name, value: $0.value) }
        let wanted = isObject ? try applied(to: printed) : try pairs()
        guard wanted != printed else { return nil }

        // A value that is not UTF-8 was printed as Latin-1, and keeps its bytes.
        var sentValues: [PrintedField: [UInt8]] = [:]
        original.forEachField { sentValues[PrintedField(name: $0.fieldText, value: $1.fieldText)] = $1.array }
        var fields = Fields()
        for field in wanted {
            if sentValues[field] == nil { try check(field) }
            let value = sentValues[field] ?? Array(field.value.utf8)
            field.name.withView { name in value.withView { fields.append(name: name, value: $0) } }
        }
        return fields
    }

    private func check(_ field: PrintedField) throws(HookFault) {
        guard !field.name.isEmpty, field.name.utf8.allSatisfy(\.isToken) else {
            throw fault("has \"\(field.name.prefix(60))\", which is not a header name")
        }
        guard !field.value.utf8.contains(where: { $0 == 0 || $0 == .lineFeed || $0 == .carriageReturn }) else {
            throw fault("has a line break or a zero in the value of \(field.name.prefix(60))")
        }
    }

    fileprivate func checkSize() throws(HookFault) {
        guard json.count <= 2 * Limits.headerSection else { throw fault("is larger than 2 MiB") }
    }

    private func pairs() throws(HookFault) -> [PrintedField] {
        guard isArray else { throw fault("must be a list of pairs, or an object") }
        try checkSize()
        var fields: [PrintedField] = []
        for (_, item) in members {
            let parts = item.members
            guard item.isArray, parts.count == 2 else { throw item.fault("must be a pair of a name and a value") }
            fields.append(PrintedField(name: try parts[0].value.text(), value: try parts[1].value.text()))
        }
        return fields
    }

    /// An object sets the fields that it names, in their places, and removes those that it makes null.
    private func applied(to fields: [PrintedField]) throws(HookFault) -> [PrintedField] {
        try checkSize()
        let settings = members
        var pending: [String: [String]] = [:]
        for (name, value) in settings { pending[name.lowercased()] = try value.fieldValues() }
        var result: [PrintedField] = []
        for field in fields {
            guard let values = pending[field.name.lowercased()] else {
                result.append(field)
                continue
            }
            result += values.map { PrintedField(name: field.name, value: $0) }
            pending[field.name.lowercased()] = []
        }
        for (name, _) in settings {
            let values = pending.removeValue(forKey: name.lowercased()) ?? []
            result += values.map { PrintedField(name: name, value: $0) }
        }
        return result
    }

    private func fieldValues() throws(HookFault) -> [String] {
        if isNull { return [] }
        guard isArray else { return [try text()] }
        return try members.map { (member) throws(HookFault) in try member.value.text() }
    }
}
