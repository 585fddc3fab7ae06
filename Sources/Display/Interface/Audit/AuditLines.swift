import Audit
import Model
import Screen

/// An audit's report as text, for the inspector and for printing.
package struct AuditLines {
    private static let nameWidth = 16
    private static let resultWidth = 14
    private static let labelWidth = 16

    private let report: AuditReport
    /// More outcomes may come.
    private let isWaiting: Bool

    package init(_ report: AuditReport, isWaiting: Bool = false) {
        self.report = report
        self.isWaiting = isWaiting
    }

    /// Wrapped to 80 columns, with controls spelled out.
    package var text: String {
        let rows = lines.flatMap { $0.wrapped(to: 80) }.map { $0.map(\.text).joined() }
        return rows.map { $0.withoutPadding + "\n" }.joined()
    }

    var lines: [Line] { Array(report.hosts.map(lines).joined(separator: [Line()])) }

    /// What a trial has come to, in a line of its own.
    package static func progress(_ row: HostReport.Row, on host: String) -> String? {
        switch row.outcome {
        case nil: nil
        case .accepted: "\(host): \(row.trial.rawValue): accepted"
        case .refused: "\(host): \(row.trial.rawValue): refused"
        case .unclear, .impossible: "\(host): \(row.trial.rawValue): \(row.detail)"
        }
    }

    private func lines(of host: HostReport) -> [Line] {
        let rows = host.rows
        let next = isWaiting ? rows.first { $0.outcome == nil }?.trial : nil
        var title = Line(" " + host.host + "  ", .heading).hanging(3)
        if next != nil, !host.hasFailure {
            title.append("\(rows.count { $0.outcome != nil }) of \(rows.count) trials made", .label)
        } else {
            title.append(host.conclusion, host.hasFailure ? .bad : .label)
        }
        guard isWaiting || !host.isUntouched else { return [title] }
        return [title] + rows.map { line($0, isNext: $0.trial == next) } + findings(of: host)
    }

    private func line(_ row: HostReport.Row, isNext: Bool) -> Line {
        let (word, role) = result(of: row, isNext: isNext)
        return Line("   " + row.trial.rawValue.leftAligned(in: Self.nameWidth), .key)
            .adding(word.leftAligned(in: Self.resultWidth), role)
            .adding(row.outcome == nil ? row.trial.summary : row.detail.shortened(to: 200), .dim)
            .hanging(3 + Self.nameWidth + Self.resultWidth)
    }

    private func result(of row: HostReport.Row, isNext: Bool) -> (String, Role) {
        if isNext { return ("waiting", .label) }
        if row.outcome == nil { return ("-", .dim) }
        if row.isFailure { return ("ACCEPTED, BAD", .bad) }
        if row.isAccepted { return ("accepted", .text) }
        guard row.isConclusive else { return ("inconclusive", .warning) }
        return ("refused", row.trial == .genuine ? .warning : .good)
    }

    private func findings(of host: HostReport) -> [Line] {
        var lines: [Line] = []
        func add(_ label: String, _ text: String, _ role: Role = .text) {
            guard !text.isEmpty else { return }
            let start = Line("   " + label.leftAligned(in: Self.labelWidth), .label)
            lines.append(start.adding(text, role).hanging(3 + Self.labelWidth))
        }
        func checks(_ answer: Bool?) -> String {
            Check.allCases.filter { host.makes($0) == answer }.map(\.noun).joined(separator: ", ")
        }
        add("Checks", checks(true))
        add("Does not check", checks(false))
        if host.isComplete || !isWaiting { add("Unknown", checks(nil)) }
        for mistake in host.mistakes {
            add("Mistake", mistake.summary, .bad)
            add("Mend", mistake.mend)
        }
        for advice in host.advice { add("Note", advice) }
        return lines.isEmpty ? [] : [Line()] + lines
    }
}
