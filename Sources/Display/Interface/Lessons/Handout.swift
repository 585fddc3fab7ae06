import Filter
import Screen

extension LessonPlayer {
    /// Every caption, with the lines that it points at. The answers come last, where a teacher can cut them off.
    package var handout: String {
        var rows = [Line(lesson.title).cells().text]
        var answers: [String] = []
        for (index, step) in lesson.steps.enumerated() {
            rows += ["", "Step \(index + 1): \(step.place)"] + Self.paragraph(step.caption.text)
            rows += markedLines[index].map { "  > " + $0.cells().text }
            guard let exercise = step.exercise else { continue }
            rows += Self.rows(asking: exercise)
            answers += ["", "Step \(index + 1)"] + Self.rows(answering: exercise)
        }
        if !answers.isEmpty { rows += ["", "Answers"] + answers }
        return rows.map { $0.withoutPadding + "\n" }.joined()
    }

    private static func rows(asking exercise: Exercise) -> [String] {
        let choices = zip(letters, exercise.choices).map { choiceRow($0, $1) }
        let request = exercise.task.map { quoted($0.start) } ?? []
        return choices + request + (exercise.hint.map { paragraph("Hint: " + $0) } ?? [])
    }

    private static func rows(answering exercise: Exercise) -> [String] {
        let answer: [String] =
            switch exercise.kind {
            case .choice(let choices): zip(letters, choices).filter(\.1.isRight).map { choiceRow($0, $1) }
            case .pointing(let points): points.map { "  > " + $0.text }
            case .task(let task): task.solution.map(quoted) ?? ["  any exchange that matches " + task.check.text]
            }
        return answer.map { Line($0).cells().text } + (exercise.explanation.map(paragraph) ?? [])
    }

    private static let letters = "abcdef"

    private static func choiceRow(_ letter: Character, _ choice: Exercise.Choice) -> String {
        Line("  \(letter)  \(choice.text)").cells().text
    }

    private static func quoted(_ request: String) -> [String] {
        var lines = request.split(separator: "\n", omittingEmptySubsequences: false)
        if lines.last == "" { lines.removeLast() }
        return lines.map { Line("  | " + $0).cells().text }
    }

    private static func paragraph(_ text: String) -> [String] { Line(text).wrapped(to: 78).map(\.text) }
}
