import Bytes
import Formats

/// The lines of a JSON document that a path selects, found in one pass that can pause after any line.
struct JSONSelection {
    struct Match {
        /// Its first line in the document, and among the selected lines.
        let source: Int
        let start: Int
        let depth: Int
    }

    /// How things stood before a slice.
    private struct Mark {
        let matchCount: Int
        let lineCount: Int
        let linesRead: Int
        let agreed: Int
        let isInMatch: Bool
    }

    private static let mostMatches = 1_000_000

    let steps: [JSONPath.Step]
    private(set) var matches: [Match] = []
    private(set) var lineCount = 0
    private(set) var linesRead = 0
    private(set) var isFinished = false
    /// The document stopped being JSON, so there may have been more.
    private(set) var isCutShort = false
    /// There are more results than are kept.
    private(set) var isFull = false
    /// How many steps lead to the value being read.
    private var agreed = 0
    private var isInMatch = false
    private var marks: [Mark] = []

    init(_ steps: [JSONPath.Step]) { self.steps = steps }

    mutating func readOn(in lines: ScannedDocument<JSONScanner>) {
        marks.append(
            Mark(
                matchCount: matches.count, lineCount: lineCount, linesRead: linesRead, agreed: agreed,
                isInMatch: isInMatch))
        let progress = lines.scan(from: linesRead) { scanner in
            isCutShort = scanner.hasStopped
            if !isCutShort { take(scanner) }
            return isCutShort || isFull
        }
        isFinished = progress.isDone
    }

    /// Forgets at least what it found after so many lines of the document.
    mutating func rewind(toLine line: Int) {
        guard let index = marks.lastIndex(where: { $0.linesRead <= line }) else { return }
        let mark = marks[index]
        marks.removeSubrange(index...)
        matches.removeSubrange(mark.matchCount...)
        lineCount = mark.lineCount
        linesRead = mark.linesRead
        agreed = mark.agreed
        isInMatch = mark.isInMatch
        isFinished = false
        isCutShort = false
        isFull = false
    }

    /// The selected lines that lie among some of the document's.
    func lines(among source: Range<Int>) -> Range<Int> {
        func count(before line: Int) -> Int {
            let next = matches.partitionPoint { $0.source >= line }
            guard next > 0 else { return 0 }
            let end = next < matches.count ? matches[next].start : lineCount
            return min(matches[next - 1].start + line - matches[next - 1].source, end)
        }
        return count(before: source.lowerBound)..<count(before: source.upperBound)
    }

    /// The match that holds a selected line.
    func match(at index: Int) -> Match? {
        guard (0..<lineCount).contains(index) else { return nil }
        return matches[max(matches.partitionPoint { $0.start > index } - 1, 0)]
    }

    private mutating func take(_ scanner: JSONScanner) {
        if !isInMatch, let depth = scanner.begunDepth, (1...steps.count).contains(depth) {
            agreed = min(agreed, depth - 1)
            if agreed == depth - 1, scanner.takes(steps[agreed], at: agreed) { agreed = depth }
            isFull = agreed == steps.count && matches.count == Self.mostMatches
            isInMatch = agreed == steps.count && !isFull
            if isInMatch { matches.append(Match(source: linesRead, start: lineCount, depth: depth)) }
        }
        linesRead += 1
        guard isInMatch else { return }
        lineCount += 1
        isInMatch = scanner.stack.count > steps.count || scanner.isInToken
    }
}
