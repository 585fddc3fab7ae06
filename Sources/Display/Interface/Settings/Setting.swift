import Platform

/// A value in the configuration file, which knows its place there.
package struct Setting: Sendable {
    package enum Value: Sendable {
        case null
        case flag(Bool)
        /// A string, or a number as it is spelled.
        case text(String)
        case list([Setting])
        case members([Setting])
    }

    /// In lower case. An item of a list has the list's name.
    package let name: String
    /// Such as `config.json:3:5`.
    package let place: String
    package let value: Value

    package func mistake(_ text: String) -> Failure { Failure("\(place): \(text)".escapingControls) }

    /// The texts of a list, or a lone one. Null gives none.
    package func texts(expecting expected: String) throws(Failure) -> [(text: String, setting: Setting)] {
        if case .null = value { return [] }
        var items = [self]
        if case .list(let listed) = value { items = listed }
        var texts: [(text: String, setting: Setting)] = []
        for item in items {
            guard case .text(let text) = item.value else { throw item.mistake("\(name) takes \(expected)") }
            texts.append((text, item))
        }
        return texts
    }

    /// Says that the name is not among `names`, and offers the nearest of them or else `advice`.
    package func unknown(_ kind: String, among names: [String], advice: String) -> Failure {
        let shown = String(name.prefix(60))
        let remedy = nearestWord(to: name, among: names).map { "did you mean \"\($0)\"?" } ?? advice
        return mistake("\"\(shown)\" is not \(kind); \(remedy)")
    }
}
