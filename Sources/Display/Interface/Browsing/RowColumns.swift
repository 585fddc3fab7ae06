import Model
import Screen
import Store
import Trust
import Views

/// Lays out the rows in view. Narrow screens lose the least telling columns first; a failure is always marked `!`.
struct RowColumns {
    /// What the list adds to a row's own words.
    struct Remarks {
        /// One column, which goes after the id.
        var badge: String
        var operation: String?
        var note: String?
    }

    static let noteMark = ";"
    private static let clockThreshold = 110
    /// Enough for a zone's name of five letters.
    private static let clockWidth = 15
    /// Other columns give way until paths have this much, if they need it.
    private static let pathWidth = 28

    /// Widths include the space after the column; zero hides it.
    private let id: Int
    private let change: Int
    private let clock: Int
    private let process: Int
    private let method: Int
    private let host: Int
    private let type: Int
    private let size: Int
    private let duration: Int
    /// By the capture's clock. Nil unless the source is live.
    private let now: Timestamp?
    /// The time of a row in view is running.
    let showsRunningTime: Bool

    /// The widths rest on `extent` alone. `rows` are those in view.
    init(width: Int, extent: RowExtent, rows: [Row], now: Timestamp?) {
        id = width < 30 ? 0 : String(extent.lastID).count + 2
        change = extent.hasChanges ? 1 : 0
        clock = width < Self.clockThreshold ? 0 : Self.clockWidth
        method = min(extent.method, width < 40 ? 4 : 7) + 1
        host = width < 40 ? 0 : min(extent.host, width / 4) + 2
        duration = width < 60 ? 0 : 8
        var process = extent.process > 0 && width >= 70 ? min(extent.process, width / 9, 16) + 1 : 0
        var type = width < 70 ? 0 : 7
        var size = width < 50 ? 0 : 8
        // The cursor, the `!`, the status and the right margin take seven.
        let fixed = [7, id, change, clock, method, host, duration].reduce(0, +)
        let spare = width - fixed - min(extent.path, Self.pathWidth)
        if process + type + size > spare, !extent.hasSeveralProcesses { process = 0 }
        if process + type + size > spare { type = 0 }
        if process + size > spare { size = 0 }
        self.process = process
        self.type = type
        self.size = size
        self.now = now
        let hasOpenExchange = rows.contains { $0.isRunning && ($0.hasRequest || $0.hasResponse) }
        showsRunningTime = now != nil && duration > 0 && hasOpenExchange
    }

    func draw(
        _ row: Row, _ text: RowText, _ remarks: Remarks, diagnosis: Diagnosis?, in area: Rect, on grid: inout Grid
    ) {
        var rest = area
        func put(_ line: Line, _ width: Int) {
            var column = rest.takeLeft(width)
            grid.draw(line, in: column.takeLeft(width - 1))
        }
        grid.drawRightAligned(Line("\(row.id)", .dim).adding(remarks.badge, .warning), in: rest.takeLeft(id))
        if clock > 0 { grid.draw(Line(" " + ClockTime(row.started).timeOfDay, .dim), in: rest.takeLeft(clock)) }
        let change = Self.change(of: row)
        grid.draw(Line(change?.mark ?? "", change?.role ?? .text), in: rest.takeLeft(self.change))
        grid.draw(Line(row.isFailure ? "!" : "", .bad), in: rest.takeLeft(1))
        put(Line(text.process, .dim), process)
        put(Self.status(of: row), 4)
        if text.method == "CONNECT" {
            put(Line(text.method, .method), max(method, 8))
            put(Line(text.host), max(host, min(Line(text.host).width + 2, rest.width / 2)))
        } else {
            put(Line(text.method, .method), row.hasRequest || host > 0 ? method : 0)
            put(Self.line(host: text.host, width: host - 1), host)
        }
        guard row.hasRequest || row.hasResponse else {
            let name = Line(host == 0 ? text.host + " " : "")
            // Where both do not fit, what it means matters more than what happened.
            let words = diagnosis.map { name.width + $0.summary.count <= rest.width ? $0.summary : $0.conclusion }
            var line = name.adding(words ?? text.detail, row.isFailure ? .bad : .dim)
            if let pin = diagnosis?.realPin.map({ "  real pin " + $0 }), line.width + pin.count <= rest.width {
                line.append(pin, .dim)
            }
            return grid.draw(line, in: rest)
        }
        _ = rest.takeRight(1)
        grid.drawRightAligned(Line(time(of: row), .dim), in: rest.takeRight(duration))
        let subjectWidth = Line(text.path).width + (remarks.operation.map { Line($0).width + 1 } ?? 0)
        if row.isPaused {
            grid.drawRightAligned(Line("PAUSED", .warning), in: rest.takeRight(max(size + type, 7)))
        } else if let failure = FailedCall(row, text, room: rest.width - subjectWidth) {
            grid.draw(failure.line, in: rest.takeRight(failure.width))
        } else {
            grid.drawRightAligned(Line(row.hasResponse ? Quantity.size(row.size) : "", .dim), in: rest.takeRight(size))
            grid.draw(Line(" " + text.mediaType, .dim), in: rest.takeRight(type))
        }
        if let problem = row.problems.first, rest.width > 2 * problem.rawValue.count {
            grid.draw(Line(" " + problem.rawValue, .bad), in: rest.takeRight(problem.rawValue.count + 1))
        } else if let change, !row.isPaused, rest.width > subjectWidth + change.word.count {
            grid.draw(Line(change.word, change.role), in: rest.takeRight(change.word.count))
        }
        guard row.hasRequest else {
            let isLost = row.problems.contains(.gap) || row.problems.contains(.noKey)
            let isStray = row.problems.contains(.malformed) && !isLost
            return grid.draw(Line(isStray ? "(stray bytes)" : "(request not captured)", .dim), in: rest)
        }
        var subject = RowSubject(path: text.path, operation: remarks.operation).cells(width: rest.width)
        if let note = remarks.note, rest.width - subject.width >= 10 {
            subject += Line("  \(Self.noteMark) \(note)", .label).cells(limit: rest.width)
        }
        grid.draw(subject, in: rest)
    }

    /// A host that is cut keeps its port, which may be all that tells two servers apart.
    private static func line(host: String, width: Int) -> Line {
        let port = host.suffix(6).drop { $0 != ":" }
        guard host.count > width, width >= 12, port.dropFirst().allSatisfy(\.isNumber) else { return Line(host) }
        return Line(String(host.prefix(width - port.count - 1))).adding("…", .dim).adding(String(port))
    }

    private static func change(of row: Row) -> (mark: String, word: String, role: Role)? {
        if row.isPaused { return (ChangeMark.paused, "paused", .warning) }
        if row.isMocked { return (ChangeMark.mocked, "mock", .label) }
        if row.isChanged { return (ChangeMark.changed, "changed", .label) }
        if row.hasWeakServer { return (ChangeMark.weakServer, "weak TLS", .warning) }
        return row.hasSentCertificate ? (ChangeMark.sentCertificate, "client cert", .label) : nil
    }

    private func time(of row: Row) -> String {
        guard row.isRunning else { return Quantity.duration(nanoseconds: row.duration) }
        guard let now else { return "…" }
        return Quantity.duration(nanoseconds: max(now - row.started, row.duration)) + "…"
    }

    private static func status(of row: Row) -> Line {
        guard row.hasRequest || row.hasResponse else { return Line(row.isTLS ? "TLS" : "TCP", .label) }
        if row.hasFailedCall { return Line(String(row.status), .bad) }
        switch row.status {
        case 400...: return Line(String(row.status), .bad)
        case 300...: return Line(String(row.status), .warning)
        case 1...: return Line(String(row.status), .good)
        default: break
        }
        if row.hasResponse { return Line("???", .dim) }
        return Line(row.isOpen ? "..." : "---", .dim)
    }
}
