import Filter
import Platform

/// The lines below a `question:` or a `task:`. They make an exercise once the whole step has been read.
struct ExerciseLines {
    static let questionWords = ["choice", "answer", "point"]
    static let taskWords = ["start", "check", "solution"]
    static let words = questionWords + taskWords + ["hint", "why"]
    /// Each of these gives a line of a request, which may be an empty one.
    static let requestWords = ["start", "solution"]
    private static let singleWords = ["check", "hint", "why"]
    private static let usualStart = ["GET / HTTP/1.1", "Host: practice", ""]

    let isTask: Bool
    private var entries: [Lesson.Entry] = []

    init(isTask: Bool) { self.isTask = isTask }

    mutating func add(_ entry: Lesson.Entry, in lesson: Lesson) throws(Failure) {
        let line = entry.value.line
        if isTask, Self.questionWords.contains(entry.word) {
            throw lesson.mistake(line, "\(entry.word): belongs to a question:, not to a task:")
        }
        if !isTask, Self.taskWords.contains(entry.word) {
            throw lesson.mistake(line, "\(entry.word): belongs to a task:, not to a question:")
        }
        if Self.singleWords.contains(entry.word), let earlier = values(of: entry.word).first {
            throw lesson.mistake(line, "this exercise has a \(entry.word): already, in line \(earlier.line)")
        }
        entries.append(entry)
    }

    func exercise(of step: Lesson.Step, in lesson: Lesson) throws(Failure) -> Exercise {
        let kind = isTask ? try task(of: step, in: lesson) : try question(of: step, in: lesson)
        return Exercise(kind: kind, hint: values(of: "hint").first?.text, explanation: values(of: "why").first?.text)
    }

    private func values(of word: String) -> [Lesson.Value] { entries.filter { $0.word == word }.map(\.value) }

    private func question(of step: Lesson.Step, in lesson: Lesson) throws(Failure) -> Exercise.Kind {
        let line = step.caption.line
        let offered = entries.filter { $0.word == "choice" || $0.word == "answer" }
        let points = values(of: "point")
        if let point = points.first {
            guard offered.isEmpty else {
                throw lesson.mistake(point.line, "a question has point: or choices, not both")
            }
            guard step.part != nil else { throw lesson.mistake(point.line, "point: needs a pane other than workbench") }
            return .pointing(points)
        }
        guard !values(of: "answer").isEmpty else { throw lesson.mistake(line, "question: needs answer: or point:") }
        guard !values(of: "choice").isEmpty else { throw lesson.mistake(line, "question: needs a wrong choice: too") }
        let limit = ExerciseAction.choices.count
        guard offered.count <= limit else {
            throw lesson.mistake(offered[limit].value.line, "a question has at most \(limit) choices")
        }
        return .choice(offered.map { Exercise.Choice(text: $0.value.text, isRight: $0.word == "answer") })
    }

    private func task(of step: Lesson.Step, in lesson: Lesson) throws(Failure) -> Exercise.Kind {
        guard let check = values(of: "check").first else {
            throw lesson.mistake(step.caption.line, "task: needs check: with a filter, such as ~c 304")
        }
        let filter: Filter
        do {
            filter = try Filter(check.text)
        } catch {
            throw lesson.mistake(check.line, "check: " + error.message)
        }
        let start = values(of: "start").map(\.text)
        let solution = values(of: "solution").map(\.text)
        let task = Exercise.PracticeTask(
            start: Self.request(start.isEmpty ? Self.usualStart : start), check: filter,
            solution: solution.isEmpty ? nil : Self.request(solution))
        return .task(task)
    }

    /// The last line of a body gets no line end, which its length would have to count.
    private static func request(_ lines: [String]) -> String {
        let endsInBody = lines.contains("") && lines.last != ""
        return lines.joined(separator: "\n") + (endsInBody ? "" : "\n")
    }
}
