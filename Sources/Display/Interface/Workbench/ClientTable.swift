import Screen
import Trust

/// The right side of the workbench: every client, with its verdict in a word.
struct ClientTable {
    /// Where the clients were last drawn, and the index of the first in view.
    private var area = Rect()
    private var top = 0

    static func width(within total: Int) -> Int {
        switch total {
        case ..<60: 0
        case ..<110: 29
        default: 42
        }
    }

    /// The index among all profiles of the one under the pointer.
    func index(x: Int, y: Int) -> Int? {
        let index = top + y - area.y
        return area.contains(x: x, y: y) && index < Profile.allCases.count ? index : nil
    }

    mutating func draw(_ verdicts: Verdicts, selected: Profile, in whole: Rect, on grid: inout Grid) {
        area = whole
        grid.fill(area.takeLeft(1), with: "│", .dim)
        grid.draw(Line(" All clients", .heading), in: area.takeTop(1))
        let profiles = Array(Profile.allCases)
        top = max(0, (profiles.firstIndex(of: selected) ?? 0) - area.height + 1)
        for (index, profile) in profiles.dropFirst(top).enumerated() {
            var row = area.row(index)
            let name = Line(profile == selected ? ">" : " ", .heading).adding(profile.rawValue)
            grid.draw(name, in: row.takeLeft(20))
            grid.draw(Self.words(for: verdicts[profile], width: row.width), in: row)
            if profile == selected { grid.highlight(area.row(index), .selection) }
        }
        grid.draw(Line(" x rejects  ! warning", .dim), in: area.row(profiles.count + 1))
    }

    /// A narrow table names the step that fails, and a wide one the reason.
    private static func words(for outcome: Verdicts.Outcome?, width: Int) -> Line {
        guard let outcome else { return Line("…", .dim) }
        guard case .success(let verdict) = outcome else { return Line("n/a", .dim) }
        if verdict.isAccepted { return verdict.fix.isEmpty ? Line("ok", .good) : Line("ok !", .warning) }
        let step = verdict.failedStep?.name ?? ""
        return Line("x " + (width < 18 ? step : verdict.reason.rawValue), .bad)
    }
}
