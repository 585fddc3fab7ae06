import Crypto
import Formats
import HTTP
import Model
import Screen

/// How two exchanges differ. The work is bounded whatever their size, and what was left out is noted.
package struct Comparison: Sendable {
    package struct Section: Equatable, Sendable {
        package let title: String
        package var differences: [Difference]
        package var notes: [String] = []
        /// Having no differences does not mean that two things are the same.
        var isCaption = false
    }

    static let mostDifferences = 1000
    private static let mostRead = 2 << 20
    private static let mostHashed = 64 << 20

    package let sections: [Section]

    package typealias Row = (exchange: Exchange, connection: Connection)

    package init(_ old: Row, _ new: Row) {
        self.init(sections: Self.sections(of: .server, old, new) + Self.sections(of: .client, old, new))
    }

    init(sections: [Section]) {
        self.sections = sections.map {
            guard $0.differences.count > Self.mostDifferences else { return $0 }
            return Section(
                title: $0.title, differences: Array($0.differences.prefix(Self.mostDifferences)),
                notes: $0.notes + ["only the first \(Self.mostDifferences) differences are shown"])
        }
    }

    static func name(of side: Side) -> String { side.message.withCapital }

    /// The first line, the headers and the body.
    static func sections(of side: Side, _ old: Row, _ new: Row) -> [Section] {
        let name = name(of: side)
        let start = side == .client ? requestLine : outcome
        let headers = Difference.byLabel(fields(old.exchange[side]), fields(new.exchange[side]))
        return [
            Section(title: name, differences: Difference.byLabel(start(old), start(new))),
            Section(title: name + " headers", differences: headers),
            bodies(name + " body", old.exchange.readable(side), new.exchange.readable(side)),
        ]
    }

    private static func requestLine(of row: Row) -> [Difference.Item] {
        guard let head = row.exchange.request?.head else { return [] }
        return [("method", head.methodText), ("URL", row.exchange.url(on: row.connection) ?? "")]
    }

    private static func outcome(of row: Row) -> [Difference.Item] {
        let problems = row.exchange.problems.map { (label: "problem", value: $0.code.rawValue) }
        guard let head = row.exchange.response?.head else { return problems }
        return [("status", "\(head.status)"), ("version", head.version.name)] + problems
    }

    private static func fields(_ message: Message?) -> [Difference.Item] {
        guard let message else { return [] }
        return message.head.fields.pairs.map { ($0.name.lowercased(), $0.value) }
            + message.trailers.pairs.map { ("trailer " + $0.name.lowercased(), $0.value) }
    }

    /// The start of some content, and a hash of more of it.
    private struct Sample {
        let body: Body
        let summary: [Difference.Item]
        private(set) var size = 0

        init(_ message: Message?) {
            var start: [UInt8] = []
            var size = 0
            let digest = Digest(.sha256)
            message.map(Content.init(of:))?.read {
                start.append(view: $0.upTo(mostRead - start.count))
                digest.update($0.upTo(mostHashed + 1 - size))
                size = min(size + $0.count, mostHashed + 1)
                return size <= mostHashed
            }
            body = Body(LazyBytes(Blob(start)), fields: message?.contentFields ?? Fields())
            summary = [
                ("size", size > mostHashed ? "\(message?.wireSize ?? 0) bytes as sent" : Quantity.count(size, "byte")),
                ("SHA-256", digest.finish().withView { $0.hex() }),
            ]
            self.size = size
        }

        var leaves: [JSONLeaf]? { size <= mostRead ? JSONLeaf.all(in: body.text) : nil }

        var lines: [String] {
            var scanner = TextScanner(text: body.text)
            return Array(AnyIterator { scanner.next(isShown: true)?.text })
        }
    }

    private static func bodies(_ title: String, _ oldMessage: Message?, _ newMessage: Message?) -> Section {
        let old = Sample(oldMessage)
        let new = Sample(newMessage)
        let size = max(old.size, new.size)
        var section = Section(title: title, differences: Difference.byLabel(old.summary, new.summary))
        if [oldMessage, newMessage].contains(where: { $0?.isComplete == false }) {
            section.notes.append("a body is incomplete; what was captured is compared")
        }
        if size > mostHashed { section.notes.append("only the first \(mostHashed >> 20) MiB are hashed") }
        guard !section.differences.isEmpty, old.body.isText, new.body.isText else { return section }

        let found: [Difference]
        if let oldLeaves = old.leaves, let newLeaves = new.leaves {
            func items(_ leaves: [JSONLeaf]) -> [Difference.Item] { leaves.map { ($0.path, $0.spelling) } }
            found = Difference.byLabel(items(oldLeaves), items(newLeaves)).filter { !$0.isOneJSONString }
            if found.isEmpty { section.notes.append("the same JSON, but for spacing, escapes or the order of keys") }
        } else {
            found = Difference.byLine(old.lines, new.lines)
        }
        if size > mostRead {
            section.notes.append("only the first \(mostRead >> 20) MiB are compared by lines")
            section.differences += found
        } else if !found.isEmpty {
            section.differences = found
        }
        return section
    }
}

extension Exchange {
    /// Protobuf of a known type is compared as JSON: one message as itself, and a stream as an array.
    fileprivate func readable(_ side: Side) -> Message? {
        guard var message = self[side], let typed = TypedBody(message, type: protoType(of: side)),
            let values = try? typed.allMessages(limit: 2 << 20)
        else { return self[side] }
        let items = Array(values.joined(separator: ",".utf8))
        let isOne = values.count == 1 && !typed.type.isStreamed
        message.body = Blob(isOne ? items : Array("[".utf8) + items + Array("]".utf8))
        message.head.fields = Fields([("content-type", "application/json")])
        return message
    }
}

extension Difference {
    /// Both sides spell the same string.
    fileprivate var isOneJSONString: Bool {
        guard let oldSpelling = self.old, let newSpelling = self.new else { return false }
        let old = JSONLeaf(path: label, spelling: oldSpelling)
        let new = JSONLeaf(path: label, spelling: newSpelling)
        return old.isString && new.isString && old.text.utf8.elementsEqual(new.text.utf8)
    }
}
