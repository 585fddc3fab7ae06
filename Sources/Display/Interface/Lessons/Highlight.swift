import Screen
import Views

/// Texts to point at in a document. Each is marked once, where it first shows after the one before it.
struct Highlight {
    /// Bounds the search in a body of any size.
    static let searchedLines = 20_000

    var texts: [String]
    /// The search starts at the line that holds this.
    var after: String?
    /// Where it starts otherwise.
    var firstLine = 0

    /// The marked lines by their index, and how many of `texts` were found.
    func find(in document: any Document) -> (lines: [Int: Line], count: Int) {
        var lines: [Int: Line] = [:]
        guard var start = after.map({ document.firstLine(holding: $0) }) ?? firstLine else { return (lines, 0) }
        for (count, text) in texts.enumerated() {
            guard let index = document.firstLine(holding: text, from: start) else { return (lines, count) }
            lines[index] = (lines[index] ?? document.line(at: index))?.marking(text)
            start = index
        }
        return (lines, texts.count)
    }
}

extension Document {
    func firstLine(holding text: String, from start: Int = 0) -> Int? {
        for index in stride(from: start, to: Highlight.searchedLines, by: 1) {
            guard let line = line(at: index) else { break }
            if line.holds(text) { return index }
        }
        return nil
    }
}

extension Line {
    func holds(_ sought: String) -> Bool { text.words.contains(sought.words) }

    /// Gives the first `text` the role of a match. Any run of spaces stands for any other, since columns are padded.
    fileprivate func marking(_ text: String) -> Line {
        let all = runs.flatMap { run in run.text.map { (character: $0, run: run) } }
        // The text with each run of spaces made one, and where each of its characters stands in `all`.
        var squeezed: [Character] = []
        var kept: [Int] = []
        for (index, each) in all.enumerated() {
            let character = each.character.isWhitespace ? " " : each.character
            if character == " ", squeezed.last == " " { continue }
            squeezed.append(character)
            kept.append(index)
        }
        guard let found = squeezed.firstRange(of: Array(text.words)), !found.isEmpty else { return self }
        let range = kept[found.lowerBound]...kept[found.upperBound - 1]
        var line = self
        line.runs = all.enumerated().map { index, each in
            var run = each.run
            run.text = String(each.character)
            if range.contains(index) { run.role = .match }
            return run
        }
        return line
    }
}
