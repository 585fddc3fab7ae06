import Formats
import Model

/// What is wrong with a hook's line, as words that can follow the hook's name.
package struct HookFault: Error, Equatable {
    package let clause: String

    init(_ clause: String) { self.clause = clause }
}

/// A JSON value in a hook's reply, which knows its place there.
struct HookValue {
    typealias Member = (name: String, value: HookValue)

    /// Such as `response.status`.
    let path: String
    let json: [UInt8]

    var isNull: Bool { json.withView { $0.equals("null") } }
    var isObject: Bool { json.first == UInt8(ascii: "{") }
    var isArray: Bool { json.first == UInt8(ascii: "[") }

    /// Those of an object, or the items of an array.
    var members: [Member] { json.withView { Self.members(in: $0, at: path) } }

    static func members(in json: ByteView, at path: String) -> [Member] {
        let isArray = json.hasPrefix("[")
        return JSONMember.all(in: json).enumerated().map { index, member in
            let step = isArray ? "[\(index)]" : "." + member.name.prefix(60)
            let place = path.isEmpty ? String(step.dropFirst()) : path + step
            return (member.name, HookValue(path: place, json: member.value))
        }
    }

    func object(of known: [String], ignoring ignored: [String]) throws(HookFault) -> [String: HookValue] {
        guard isObject else { throw fault("must be an object with \(known.joined(separator: " or "))") }
        return try Self.object(with: members, of: known, ignoring: ignored)
    }

    /// The members by their names, each of which must be one of `known`. One that is null counts as absent.
    static func object(with members: [Member], of known: [String], ignoring ignored: [String]) throws(HookFault)
        -> [String: HookValue]
    {
        var found: [String: HookValue] = [:]
        for (name, value) in members where !ignored.contains(name) {
            guard known.contains(name) else { throw value.fault("is not one of \(known.joined(separator: ", "))") }
            found[name] = value.isNull ? nil : value
        }
        return found
    }

    func text() throws(HookFault) -> String {
        guard let text = json.withView({ $0.jsonString?.text }) else { throw fault("must be a string") }
        return text
    }

    func number() throws(HookFault) -> Int {
        guard let number = json.withView(\.decimal) else { throw fault("must be a whole number") }
        return number
    }

    func fault(_ complaint: String) -> HookFault { HookFault("wrote a reply in which \(path) \(complaint)") }
}
