import Screen

/// Lines for a pane, which wraps them. A large document formats only the lines that are asked for.
package protocol Document: AnyObject {
    /// Nil past the end.
    func line(at index: Int) -> Line?
    /// Quicker than formatting the line.
    func hasLine(at index: Int) -> Bool
    /// May have to scan the whole document, so ask only to jump to its end.
    func lineCount() -> Int
    /// Reads a slice towards the end. Gives how many lines are known, or nil once `lineCount` would be quick.
    func readOn() -> Int?
    /// The lines around one, if the bytes that they are made from are known.
    func stretch(_ length: Stretch.Length, at index: Int) -> Stretch?
    /// Forgets what rests on the end of its content, which `extend` then makes longer. False if it cannot.
    func grow(by extend: () -> Void) -> Bool
    /// The JSON in it that can be folded and queried.
    var json: (document: JSONDocument, firstLine: Int)? { get }
}

extension Document {
    package func hasLine(at index: Int) -> Bool { line(at: index) != nil }
    package func readOn() -> Int? { nil }
    package func stretch(_ length: Stretch.Length, at index: Int) -> Stretch? { nil }
    package func grow(by extend: () -> Void) -> Bool { false }
    package var json: (document: JSONDocument, firstLine: Int)? { nil }

    /// The events or messages in it that open and close, unless a query's results show in their place.
    package var messages: (list: MessageList, firstLine: Int)? {
        guard let json, let list = json.document.shownOverview as? MessageList else { return nil }
        return (list, json.firstLine)
    }

    /// The text of the string value on a line.
    package func string(onLine index: Int) -> String? {
        if let json, index >= json.firstLine, let text = json.document.string(at: index - json.firstLine) {
            return text
        }
        guard let line = line(at: index), line.runs.contains(where: { $0.role == .string }) else { return nil }
        return line.value
    }
}

/// A document short enough to be built whole.
package final class LinesDocument: Document {
    package let lines: [Line]

    package init(_ lines: [Line]) { self.lines = lines }

    package func line(at index: Int) -> Line? { lines.indices.contains(index) ? lines[index] : nil }
    package func lineCount() -> Int { lines.count }
}
