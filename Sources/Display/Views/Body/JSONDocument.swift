import Formats
import Model
import Screen

/// JSON that folds and answers queries. Both only choose among the scanner's lines, so no token changes, and both
/// read in slices, so that neither holds up the keys.
package final class JSONDocument: Document {
    private struct Fold {
        /// Among the selected lines, from the opening bracket to the closing one.
        let lines: ClosedRange<Int>
        let summary: Line
    }

    /// Looks for the closing bracket of a container, a slice at a time.
    package struct FoldSearch {
        fileprivate var container: JSONReader.Container
        fileprivate let depth: Int
        /// From the number of a selected line to that of the same line in the source.
        fileprivate let shift: Int
        /// Lines of the source: the one to read next, and the container's last so far.
        fileprivate var next: Int
        fileprivate var last: Int
        fileprivate var isClosed = false
        fileprivate var isFinished = false

        fileprivate mutating func readOn(in source: ScannedDocument<JSONScanner>) {
            let progress = source.scan(from: next) { scanner in
                if scanner.hasStopped { return true }
                last = scanner.linesRead - 1
                isClosed = scanner.stack.count <= depth
                container = isClosed ? scanner.closed ?? container : scanner.stack[depth]
                return isClosed
            }
            next = progress.next
            isFinished = progress.isDone
        }
    }

    private let source: ScannedDocument<JSONScanner>
    private var selection: JSONSelection?
    /// By first line. Folds inside a fold are kept for when it opens.
    private var folds: [Int: Fold] = [:] {
        didSet {
            outermost = []
            for (first, fold) in folds.sorted(by: { $0.key < $1.key }) where first > outermost.last?.upperBound ?? -1 {
                outermost.append(fold.lines)
            }
        }
    }
    private var outermost: [ClosedRange<Int>] = []
    /// As it was typed; empty while the whole document shows.
    package private(set) var query = ""

    /// What shows in place of the values while there is no query, such as the messages that they came in.
    private let overview: (any Document)?
    private let values: (reader: MessageValues, text: LazyBytes)?

    init(_ text: LazyBytes, from offset: Int = 0) {
        source = ScannedDocument(JSONScanner(text, from: offset))
        overview = nil
        values = nil
    }

    init(_ reader: MessageValues, overview: any Document) {
        let text = LazyBytes(produce: reader.next)
        source = ScannedDocument(JSONScanner(text))
        self.overview = overview
        values = (reader, text)
    }

    var shownOverview: (any Document)? { selection == nil ? overview : nil }

    /// Takes over the query and the open messages of the same body when it was shorter.
    package func resume(from earlier: JSONDocument) {
        if let list = overview as? MessageList, let shorter = earlier.overview as? MessageList {
            list.resume(from: shorter)
        }
        guard let steps = earlier.selection?.steps else { return }
        query = earlier.query
        selection = JSONSelection(steps)
        catchUp()
    }

    package func grow(by extend: () -> Void) -> Bool {
        let wasSearching = isSearching
        if let values { values.text.reopen(keeping: values.reader.rewind()) }
        let settledLines = source.forgetEnd()
        selection?.rewind(toLine: settledLines)
        folds = [:]
        if let overview {
            guard overview.grow(by: extend) else { return false }
        } else {
            extend()
        }
        if !wasSearching { catchUp() }
        return true
    }

    /// Enough for most streams, so that their results do not blink. The rest is found in slices.
    private func catchUp() {
        for _ in 0..<128 where isSearching { selection?.readOn(in: source) }
    }

    package func stretch(_ length: Stretch.Length, at index: Int) -> Stretch? {
        guard shownOverview == nil, (0..<Int.max / 2).contains(index) else { return nil }
        let line = unfolded(index)
        guard folds[line] == nil, var stretch = sourceLine(line).flatMap({ source.stretch(length, at: $0) }) else {
            return nil
        }
        if let selection { stretch.lines = selection.lines(among: stretch.lines) }
        let start = outermost.last { $0.upperBound < line }.map { $0.upperBound + 1 } ?? 0
        let end = outermost.first { $0.lowerBound > line }?.lowerBound ?? .max
        stretch.lines = stretch.lines.clamped(to: start..<end)
        return stretch.moved(by: index - line)
    }

    func string(at index: Int) -> String? {
        if let shownOverview { return (shownOverview as? MessageList)?.string(at: index) }
        return scanner(after: unfolded(index))?.string
    }

    package var json: (document: JSONDocument, firstLine: Int)? { (self, 0) }

    package func line(at index: Int) -> Line? {
        guard (0..<Int.max / 2).contains(index) else { return nil }
        if let shownOverview { return shownOverview.line(at: index) }
        let index = unfolded(index)
        guard var line = selectedLine(at: index) else { return nil }
        if let fold = folds[index] { line.runs += fold.summary.runs }
        return line
    }

    package func hasLine(at index: Int) -> Bool {
        guard (0..<Int.max / 2).contains(index) else { return false }
        return shownOverview?.hasLine(at: index) ?? (sourceLine(unfolded(index)).map(source.hasLine) == true)
    }

    package func lineCount() -> Int { shownOverview?.lineCount() ?? folded(selection?.lineCount ?? source.lineCount()) }

    package func readOn() -> Int? {
        if let shownOverview { return shownOverview.readOn() }
        guard selection != nil else { return source.readOn().map(folded) }
        if isSearching { selection?.readOn(in: source) }
        return isSearching ? lineCount() : nil
    }

    /// Nil on a line that is not JSON.
    package func path(at index: Int) -> String? { scanner(after: unfolded(index))?.path }

    /// Shows only what `text` selects, as `readOn` finds it. A mistake changes nothing.
    package func select(_ text: String) throws(JSONPath.Mistake) {
        let path = try JSONPath(text)
        query = path.steps.isEmpty ? "" : text
        guard path.steps != selection?.steps ?? [] else { return }
        selection = path.steps.isEmpty ? nil : JSONSelection(path.steps)
        folds = [:]
    }

    package var isSearching: Bool { selection?.isFinished == false }

    /// What the query has found.
    package var outcome: String? {
        guard let selection else { return nil }
        var text = Quantity.count(selection.matches.count, "result")
        if selection.isFull { text = "the first " + text }
        if !selection.isFinished { return text + " so far" }
        return selection.isCutShort ? text + " before the JSON breaks off" : text
    }

    /// Prepares to fold the innermost open container at a line; nil if there is none.
    package func foldSearch(at index: Int) -> FoldSearch? {
        let index = unfolded(index)
        guard let scanner = scanner(after: index), let shift = sourceLine(index).map({ $0 - index }) else { return nil }
        let around = scanner.stack + [scanner.closed].compactMap { $0?.count == 0 ? nil : $0 }
        guard let depth = around.lastIndex(where: { folds[$0.line - shift] == nil }),
            depth >= selection?.steps.count ?? 0
        else { return nil }
        let start = index + shift
        return FoldSearch(container: around[depth], depth: depth, shift: shift, next: start, last: start)
    }

    /// Reads a slice in search of the closing bracket. Gives the line of the fold once it is made.
    package func advance(_ search: inout FoldSearch) -> Int? {
        if !search.isFinished { search.readOn(in: source) }
        guard search.isFinished else { return nil }
        // A query has to have come as far.
        if isSearching { selection?.readOn(in: source) }
        if let selection, !selection.isFinished, selection.linesRead <= search.last { return nil }

        let container = search.container
        let first = container.line - search.shift
        let last = search.last - search.shift
        var summary = Line("…", .dim)
        if search.isClosed { summary.runs += selectedLine(at: last)?.runs.filter { $0.role != .text } ?? [] }
        summary.append("  " + Quantity.count(container.count, container.isObject ? "key" : "item"), .dim)
        folds[first] = Fold(lines: first...last, summary: summary)
        return folded(first)
    }

    /// Whether there was a fold to open.
    package func unfold(at index: Int) -> Bool { folds.removeValue(forKey: unfolded(index)) != nil }

    private func unfolded(_ index: Int) -> Int {
        var line = index
        for fold in outermost where fold.lowerBound < line { line += fold.count - 1 }
        return line
    }

    private func folded(_ index: Int) -> Int {
        var hidden = 0
        for fold in outermost { hidden += max(min(fold.upperBound, index) - fold.lowerBound, 0) }
        return index - hidden
    }

    private func sourceLine(_ index: Int) -> Int? {
        guard let selection else { return index }
        return selection.match(at: index).map { $0.source + index - $0.start }
    }

    private func scanner(after index: Int) -> JSONScanner? {
        guard shownOverview == nil, index >= 0 else { return nil }
        return sourceLine(index).flatMap(source.scanner(after:)).flatMap { $0.hasStopped ? nil : $0 }
    }

    /// A result stands alone: without its indent, its key and the comma after it.
    private func selectedLine(at index: Int) -> Line? {
        guard var line = sourceLine(index).flatMap(source.line(at:)) else { return nil }
        guard let match = selection?.match(at: index), !line.runs.isEmpty else { return line }
        let indent = line.runs.removeFirst().text.dropFirst(2 * match.depth)
        if indent.isEmpty {
            if let colon = line.runs.firstIndex(where: { $0.role == .punctuation && $0.text == ":" }) {
                line.runs = Array(line.runs.dropFirst(colon + 2))
            }
            if line.runs.last?.role == .punctuation, line.runs.last?.text == "," { line.runs.removeLast() }
        }
        line.runs = Line(String(indent)).runs + line.runs
        return line.hanging(indent.count + 2)
    }
}
