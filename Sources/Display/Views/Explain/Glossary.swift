import Embedded
import Platform
import Screen

/// The terms that pinhole explains, read from the files in Sources/Display/Embedded/glossary.
/// Names match without regard to case, and `-`, `_` and space are alike; among equals, the exact spelling wins.
package struct Glossary: Sendable {
    package struct Entry: Equatable, Sendable {
        /// The file that holds it, such as `headers`.
        package let topic: String
        package let title: String
        package let aliases: [String]
        package let reference: String
        package let text: String

        var names: [String] { [title] + aliases }
    }

    package static let builtIn = Glossary(EmbeddedFile.all(in: ph_glossary_files()))

    package let entries: [Entry]
    private var index: [String: [Entry]] = [:]

    private init(_ files: [EmbeddedFile]) {
        entries = files.flatMap { file in
            let lines = file.bytes.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
            return lines.map { String(decoding: $0, as: UTF8.self) }.split(separator: "").compactMap {
                Entry(lines: Array($0), topic: file.name)
            }
        }
        for entry in entries {
            for key in Set(entry.names.map(Self.key)) { index[key, default: []].append(entry) }
        }
    }

    package subscript(term: String) -> Entry? { matches(term).first }

    /// Every entry of this name, the best first.
    package func matches(_ term: String) -> [Entry] {
        let key = Self.key(term)
        func rank(_ entry: Entry) -> Int {
            if entry.title == term { return 0 }
            return Self.key(entry.title) == key ? 1 : 2
        }
        return index[key]?.sorted { rank($0) < rank($1) } ?? []
    }

    /// A name from the wire must not be taken for a term of another kind: `priority` is no frame there.
    package func entry(_ name: String, in topic: String) -> Entry? {
        matches(name).first { $0.topic == topic }
    }

    /// The names that are a few slips of the hand away from `term`, or hold it; the nearest first.
    package func suggestions(for term: String) -> [String] {
        let wanted = Array(Self.key(term).utf8)
        guard (1...64).contains(wanted.count) else { return [] }
        var scored: [(score: Int, name: String)] = []
        for entry in entries {
            let names = entry.names.compactMap { name in Self.score(of: name, for: wanted).map { ($0, name) } }
            if let best = names.min(by: { $0 < $1 }) { scored.append(best) }
        }
        return scored.sorted { $0 < $1 }.prefix(5).map(\.name)
    }

    /// Lower is nearer. Nil if `name` is not worth suggesting.
    private static func score(of name: String, for wanted: [UInt8]) -> Int? {
        let key = Array(Self.key(name).utf8)
        let tolerance = min(3, (wanted.count + 2) / 4)
        if abs(key.count - wanted.count) <= tolerance {
            let slips = editDistance(wanted, key)
            if slips <= tolerance { return slips }
        }
        let isPart = wanted.count > 2 && key.firstRange(of: wanted) != nil
        return isPart ? tolerance + key.count : nil
    }

    private static func key(_ name: String) -> String {
        let words = name.lowercased().split { $0 == "-" || $0 == "_" || $0.isWhitespace }.joined(separator: " ")
        // The cookie prefix __Host- is not the header Host.
        return name.hasPrefix("__") ? "__" + words : words
    }
}

extension Glossary.Entry {
    /// `= Title | alias`, `@ reference`, then the text.
    fileprivate init?(lines: [String], topic: String) {
        guard lines.count > 2, lines[0].hasPrefix("= "), lines[1].hasPrefix("@ ") else { return nil }
        let names = lines[0].dropFirst(2).items(separator: "|")
        guard let title = names.first else { return nil }
        self.init(
            topic: topic, title: title, aliases: Array(names.dropFirst()), reference: String(lines[1].dropFirst(2)),
            text: lines.dropFirst(2).joined(separator: " "))
    }
}

extension StringProtocol {
    /// The parts between separators outside quotes, without the space around them, and none empty (RFC 9110, 5.6.1).
    func items(separator: Character) -> [String] {
        var isQuoted = false
        let parts = split {
            if $0 == "\"" { isQuoted.toggle() }
            return $0 == separator && !isQuoted
        }
        return parts.map { String($0).trimmed }.filter { !$0.isEmpty }
    }
}
