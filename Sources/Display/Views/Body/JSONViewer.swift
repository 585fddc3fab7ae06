import Formats
import Model
import Screen

/// JSON and JSON Lines, indented and coloured. Only the space between tokens changes.
enum JSONViewer: Viewer {
    /// What servers put in front of JSON so that it cannot run as a script. Of two that start alike, the longer is first.
    private static let guards = [
        ")]}',", ")]}'", ")]}", "while(1);", "while (1);", "while(true);", "for(;;);", "for (;;);", "{}&&", "{} &&",
        "&&&START&&&", "throw 1; < don't be evil' >",
    ]

    static var canGrow: Bool { true }

    static func fit(_ body: Body) -> Fit? {
        guard body.isText else { return nil }
        if ["json", "jsonl", "jsonlines"].contains(where: body.mediaType.hasSuffix) { return .mediaType }
        let prefix = guardPrefix(of: body)
        guard prefix != nil || "{[".utf8.contains(body.text.view(at: 0, count: 4096).trimmed[0]) else { return nil }
        var scanner = JSONScanner(body.text, from: prefix?.end ?? 0)
        for _ in 0..<32 { _ = scanner.next(isShown: false) }
        guard !scanner.hasFoundOtherText else { return nil }
        return prefix == nil ? .content : .mediaType
    }

    static func render(_ body: Body) -> any Document {
        guard let prefix = guardPrefix(of: body) else { return JSONDocument(body.text) }
        let note = Line.note("after the guard prefix \(prefix.text)", .dim)
        return NotedDocument(JSONDocument(body.text, from: prefix.end), notes: [note])
    }

    private static func guardPrefix(of body: Body) -> (text: String, end: Int)? {
        let start = body.text.view(at: 0, count: 256)
        let gap = start.end(from: 0, while: \.isWhitespace)
        return guards.first { start.from(gap).starts(with: $0.utf8) }.map { ($0, gap + $0.utf8.count) }
    }
}
