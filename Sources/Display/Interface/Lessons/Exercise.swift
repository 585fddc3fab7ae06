import Filter

/// What a step asks of the student.
struct Exercise {
    enum Kind {
        case choice([Choice])
        /// A line of the step's pane that holds one of these texts is the answer.
        case pointing([Lesson.Value])
        case task(PracticeTask)
    }

    struct Choice {
        let text: String
        let isRight: Bool
    }

    /// Something to get from the practice server.
    struct PracticeTask {
        /// What the editor holds at first.
        let start: String
        /// The task is solved when a row matches this.
        let check: Filter
        let solution: String?
    }

    let kind: Kind
    let hint: String?
    /// Shown once it is solved.
    let explanation: String?

    var choices: [Choice] {
        guard case .choice(let choices) = kind else { return [] }
        return choices
    }

    var task: PracticeTask? {
        guard case .task(let task) = kind else { return nil }
        return task
    }
}
