import Model
import Screen

enum LessonAction: String, Action {
    case nextStep = "next-step"
    case previousStep = "previous-step"

    var defaultKeys: [Key] {
        switch self {
        case .nextStep: [" "]
        case .previousStep: [.backspace]
        }
    }
}

/// Steps through a lesson. Each step gets a fresh inspector, so it looks the same whatever was pressed before it.
package final class LessonPlayer {
    package let lesson: Lesson
    package private(set) var position = 0
    package var inspector: Inspector { stage.inspector }
    /// The highlighted lines of each step.
    private(set) var markedLines: [[Line]] = []
    /// By the positions of their steps.
    private(set) var attempts: [Int: Attempt] = [:]
    private var stage: Stage
    /// Where the last frame showed each choice.
    private var choiceAreas: [Rect] = []
    private let sources: [Inspector.Source]
    private let room: PracticeRoom
    private let themes: ThemeLibrary
    private let keys: Keymap

    /// `sources` are the lesson's captures. Fails unless every step finds its row and all that it marks.
    init(
        _ lesson: Lesson, sources: [Inspector.Source], room: PracticeRoom, themes: ThemeLibrary, theme: Theme,
        keys: Keymap
    ) throws(Failure) {
        self.room = room
        self.lesson = lesson
        self.sources = sources
        self.themes = themes
        self.keys = keys
        let source = sources.isEmpty ? try room.source(forStep: 0) : sources[0]
        let first = Inspector(source, themes: themes, theme: theme, keys: keys)
        stage = Stage(step: lesson.steps[0], lesson: lesson, captureTitle: source.title, inspector: first)
        for (position, step) in lesson.steps.enumerated() {
            markedLines.append(step.exercise?.task == nil ? try stage(at: position).set() : [])
            attempts[position] = step.exercise.map(Attempt.init)
        }
        go(to: 0)
    }

    // MARK: Input

    /// The lesson's keys come first, except where they are being typed or page through the help.
    package func handle(_ input: Input) {
        let isStepping = inspector.presenter.overlays.allSatisfy { $0 is Workbench }
        if isTyping, keys.means(input, ExerciseAction.leaveTask) { return go(to: position + 1) }
        if isTyping, keys.means(input, ExerciseAction.hint), answer(with: input) { return }
        guard isStepping else { return inspector.handle(input) }
        if answer(with: input) { return }
        switch keys.action(for: input, in: LessonAction.self) {
        case .nextStep: go(to: position + 1)
        case .previousStep: go(to: position - 1)
        case nil: inspector.handle(input)
        }
    }

    private var isTyping: Bool {
        attempts[position]?.exercise.task != nil && inspector.presenter.overlays.last is RequestEditor
    }

    /// Returns whether `input` was meant for the exercise.
    private func answer(with input: Input) -> Bool {
        guard var attempt = attempts[position] else { return false }
        if keys.means(input, ExerciseAction.hint) {
            attempt.takeHelp()
            if attempt.remark == .answer { showAnswer(to: attempt.exercise) }
        } else if let index = choice(madeBy: input, among: attempt.exercise.choices.count) {
            attempt.choose(index)
        } else if keys.means(input, MainAction.open), !attempt.isSolved, let isRight = stage.pointsAtAnswer {
            attempt.judge(isRight: isRight, otherwise: "Not that line. Try again.")
            if isRight { stage.markPointedLine() }
        } else {
            return false
        }
        attempts[position] = attempt
        return true
    }

    private func showAnswer(to exercise: Exercise) {
        guard let solution = exercise.task?.solution else { return stage.showAnswer() }
        if let origin = try? room.origin() { inspector.typing.open(to: origin, bytes: Self.typed(solution)) }
    }

    /// As if it had been typed in the editor, where Enter gives CR LF.
    private static func typed(_ request: String) -> [UInt8] {
        Array(request.replacing("\n", with: "\r\n").utf8)
    }

    private func choice(madeBy input: Input, among count: Int) -> Int? {
        if case .click(let x, let y) = input {
            return choiceAreas.prefix(count).firstIndex { $0.contains(x: x, y: y) }
        }
        return ExerciseAction.choices.prefix(count).firstIndex { keys.means(input, $0) }
    }

    // MARK: Drawing

    package func draw(on grid: inout Grid) {
        attempts[position]?.judge(rowsOf: inspector.browser.store)
        var rest = grid.bounds
        drawBar(in: rest.takeTop(1), on: &grid)
        let width = min(rest.width, 120) - 2
        let caption = Line(lesson.steps[position].caption.text).wrapped(to: width)
        let sheet = attempts[position].map { ExerciseSheet(attempt: $0, keys: keys) }
        let choices = sheet?.choiceLines.map { $0.wrapped(to: width) } ?? []
        let remark = sheet?.remarkLine.wrapped(to: width) ?? []

        // Room is kept for a longer caption or remark, so that the panes stay put.
        var height = caption.count + choices.joined().count
        if sheet != nil { height += max(remark.count, 2) }
        let share = sheet == nil ? rest.height / 2 : rest.height * 3 / 4
        var strip = rest.takeTop(min(max(height, 3), share))
        _ = strip.takeLeft(1)
        func place(_ rows: [[Cell]]) -> Rect {
            let area = strip.takeTop(rows.count)
            for (index, row) in rows.enumerated() { grid.draw(row, in: area.row(index)) }
            return area
        }
        _ = place(caption)
        choiceAreas = choices.map(place)
        _ = place(remark)
        inspector.draw(on: &grid, in: rest)
    }

    private func drawBar(in area: Rect, on grid: inout Grid) {
        var hints: [Hint] = []
        if let help = attempts[position]?.nextHelp {
            hints.append(Hint(keys.name(of: ExerciseAction.hint), help == .hint ? "hint" : "answer"))
        }
        let isLast = position == lesson.steps.count - 1
        if position > 0, !isTyping { hints.append(Hint(keys.name(of: LessonAction.previousStep), "back")) }
        let nextKey = isTyping ? keys.name(of: ExerciseAction.leaveTask) : keys.name(of: LessonAction.nextStep)
        if !isLast { hints.append(Hint(nextKey, "next")) }
        var line = Line().adding(hints: hints).adding(" ")
        if isLast { line.append(" \(ending) ") }
        var rest = area
        grid.draw(line, in: rest.takeRight(line.width))
        var title = Line(" \(position + 1)/\(lesson.steps.count) ").adding(lesson.title, .heading)
        title.isClipped = true
        grid.draw(title.wrapped(to: rest.width)[0], in: rest)
        grid.highlight(area, .bar)
    }

    private var ending: String {
        let solved = attempts.values.count(where: \.isSolved)
        return attempts.isEmpty ? "the end" : "the end: \(solved) of \(attempts.count) solved"
    }

    // MARK: Stepping

    /// With a fresh inspector, which takes over the present one's theme and terminal.
    private func stage(at position: Int) throws(Failure) -> Stage {
        let step = lesson.steps[position]
        let source: Inspector.Source
        if step.exercise?.task == nil, let capture = step.capture {
            source = sources[capture]
        } else {
            source = try room.source(forStep: position)
        }
        let fresh = Inspector(source, themes: themes, theme: inspector.theme, keys: keys)
        fresh.presenter.console = inspector.presenter.console
        return Stage(step: step, lesson: lesson, captureTitle: source.title, inspector: fresh)
    }

    private func go(to wanted: Int) {
        inspector.finishExports()
        if let draft = inspector.typing.editor?.bytes { attempts[position]?.draft = draft }
        let next = min(max(wanted, 0), lesson.steps.count - 1)
        do {
            stage = try stage(at: next)
            position = next
            choiceAreas = []
            try begin(attempts[position])
        } catch {
            inspector.presenter.say(error.description, .bad)
        }
    }

    private func begin(_ attempt: Attempt?) throws(Failure) {
        guard let task = attempt?.exercise.task else {
            _ = try stage.set()
            if attempt?.remark == .answer || attempt?.isSolved == true { stage.showAnswer() }
            return
        }
        inspector.typing.open(to: try room.origin(), bytes: attempt?.draft ?? Self.typed(task.start))
    }
}
