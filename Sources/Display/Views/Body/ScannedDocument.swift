import Model
import Screen

/// A place in some content from which lines can be read. A copy resumes from the same place.
protocol LineScanner {
    /// Passes one line, which is left empty unless `isShown`. Nil at the end.
    mutating func next(isShown: Bool) -> Line?
    /// Passes up to `count` lines if it has a quicker way than `next`, and gives their number. What it tells of its
    /// latest line is stale until `next` has been called.
    mutating func skim(lines count: Int) -> Int
    /// Where the bytes of the lines that follow start, if its lines make stretches.
    var stretchStart: Int? { get }
    /// The bytes of the lines from an earlier `stretchStart` to here, as `Stretch` describes them.
    func stretchBytes(from start: Int) -> ByteView?
    /// More content would not change how it came here, given that another line follows.
    var isSettled: Bool { get }
    /// Drops what its copies share about the end of the content.
    func forgetEnd()
}

extension LineScanner {
    mutating func skim(lines count: Int) -> Int { 0 }
    var stretchStart: Int? { nil }
    func stretchBytes(from start: Int) -> ByteView? { nil }
    var isSettled: Bool { false }
    func forgetEnd() {}
}

/// Random access to a scanner's lines in bounded memory: a few formatted pages, and copies of the scanner to resume from.
final class ScannedDocument<Scanner: LineScanner>: Document {
    private let pageSize = 64
    private let sliceSize = 512
    private var pages: [Int: [Line]] = [:]
    /// The scanner before every `spacing`th line. When there are too many, every other one goes.
    private var checkpoints: [Scanner]
    private var spacing = 64
    /// Where the last scan stopped, so that reading on costs nothing extra.
    private var scanner: Scanner
    private var position = 0
    /// Where the last slice of long work stopped, since drawing moves the scanner between slices.
    private var parked: (scanner: Scanner, position: Int)?
    /// The scanner before each of the furthest pages, so that the end of a long document is as near as a short one's.
    private var latest: [(scanner: Scanner, position: Int)] = []
    private var count: Int?
    private var furthest = 0
    private var settledCount = 0

    init(_ scanner: Scanner) {
        self.scanner = scanner
        checkpoints = [scanner]
    }

    func line(at index: Int) -> Line? {
        guard index >= 0, index < count ?? .max else { return nil }
        let (number, place) = index.quotientAndRemainder(dividingBy: pageSize)
        if pages[number] == nil {
            if pages.count >= 16 { pages = pages.filter { abs($0.key - number) < 4 } }
            seek(to: number * pageSize)
            pages[number] = (0..<pageSize).compactMap { _ in position == count ? nil : step(isShown: true) }
        }
        return pages[number]?.dropFirst(place).first
    }

    func hasLine(at index: Int) -> Bool {
        if index >= furthest, count == nil { seek(to: index + 1) }
        return (0..<furthest).contains(index)
    }

    func lineCount() -> Int {
        if count == nil { seek(to: .max) }
        return count ?? position
    }

    func readOn() -> Int? {
        guard count == nil else { return nil }
        seek(to: furthest + sliceSize)
        return count == nil ? furthest : nil
    }

    func stretch(_ length: Stretch.Length, at index: Int) -> Stretch? {
        guard scanner.stretchStart != nil, (0..<(count ?? .max)).contains(index) else { return nil }
        let size = length == .long ? max(spacing, 4 * pageSize) : pageSize
        let first = index - index % size
        seek(to: first)
        guard let start = scanner.stretchStart else { return nil }
        seek(to: first + size)
        return index < position ? Stretch(lines: first..<position, bytes: scanner.stretchBytes(from: start)) : nil
    }

    func grow(by extend: () -> Void) -> Bool {
        forgetEnd()
        extend()
        return true
    }

    /// Goes back to the furthest place that more content cannot change, and gives the number of lines before it.
    @discardableResult func forgetEnd() -> Int {
        func isSettled(_ scanner: Scanner, at position: Int) -> Bool {
            position <= settledCount || (position < furthest && scanner.isSettled)
        }
        while let last = latest.last, !isSettled(last.scanner, at: last.position) { latest.removeLast() }
        var last = checkpoints.count - 1
        while last > 0, !isSettled(checkpoints[last], at: last * spacing) { last -= 1 }
        checkpoints.removeSubrange((last + 1)...)
        scanner = checkpoints[last]
        position = last * spacing
        if let nearer = latest.last { resume(from: nearer, towards: .max) }
        scanner.forgetEnd()
        settledCount = position
        furthest = position
        count = nil
        parked = nil
        pages = [:]
        return position
    }

    /// Passes a slice of lines, showing `stops` the scanner after each. It is done at a stop or at the end.
    func scan(from index: Int, until stops: (Scanner) -> Bool) -> (next: Int, isDone: Bool) {
        seek(to: index)
        for _ in 0..<sliceSize {
            if step(isShown: false) == nil || stops(scanner) { return (position, true) }
        }
        parked = (scanner, position)
        return (position, false)
    }

    func scanner(after index: Int) -> Scanner? {
        seek(to: index + 1)
        return position > index ? scanner : nil
    }

    private func seek(to index: Int) {
        let nearest = min(index / spacing, checkpoints.count - 1)
        if position > index || position < nearest * spacing {
            scanner = checkpoints[nearest]
            position = nearest * spacing
        }
        if let parked { resume(from: parked, towards: index) }
        if let nearer = latest.last(where: { $0.position <= index }) { resume(from: nearer, towards: index) }
        while position < index {
            // `step` takes the last line of each page, after which the scanner may be kept.
            let stop = min(index, position - position % pageSize + pageSize)
            position += scanner.skim(lines: stop - position - 1)
            furthest = max(furthest, position)
            if step(isShown: false) == nil { return }
        }
    }

    private func resume(from place: (scanner: Scanner, position: Int), towards index: Int) {
        guard place.position > position, place.position <= index else { return }
        scanner = place.scanner
        position = place.position
    }

    private func step(isShown: Bool) -> Line? {
        guard let line = scanner.next(isShown: isShown) else {
            count = position
            return nil
        }
        position += 1
        furthest = max(furthest, position)
        if position.isMultiple(of: pageSize), position > latest.last?.position ?? 0 {
            if latest.count == 64 { latest.removeFirst(32) }
            latest.append((scanner, position))
        }
        if position == checkpoints.count * spacing {
            checkpoints.append(scanner)
            if checkpoints.count > 2048 {
                checkpoints = stride(from: 0, to: checkpoints.count, by: 2).map { checkpoints[$0] }
                spacing *= 2
            }
        }
        return line
    }
}
