import Screen

/// The lines of an exercise below its caption: the choices, and what there is to say about the attempt.
struct ExerciseSheet {
    let attempt: Attempt
    let keys: Keymap

    private var exercise: Exercise { attempt.exercise }

    var choiceLines: [Line] {
        exercise.choices.enumerated().map { index, choice in
            let key = keys.name(of: ExerciseAction.choices[index])
            var line = Line(" \(key)  ", .heading).adding(choice.text).hanging(key.count + 3)
            if attempt.chosen.contains(index) || (choice.isRight && attempt.help == .answer) {
                line.append(choice.isRight ? "  (right)" : "  (wrong)", choice.isRight ? .good : .bad)
            }
            return line
        }
    }

    var remarkLine: Line {
        switch attempt.remark {
        case .none: Line(instruction, .dim)
        case .hint: hintLine
        case .answer: Line(answerRemark, .warning)
        case .solved: Line(exercise.task == nil ? "Right. " : "Done. ", .good).adding(exercise.explanation ?? "")
        case .wrong(let objection): wrongLine(objection)
        }
    }

    private var hintLine: Line { Line("Hint: ", .warning).adding(exercise.hint ?? "") }

    /// A hint that has been asked for stays in view.
    private func wrongLine(_ objection: String) -> Line {
        var line = Line(objection + " ", .bad)
        if attempt.help != .none, exercise.hint != nil { line.runs += hintLine.runs }
        return line
    }

    private var instruction: String {
        switch exercise.kind {
        case .choice: "Press the key of your answer."
        case .pointing: "Move to the line with \(keys.moveHint.key), and press \(keys[.open])."
        case .task: "Change the request and send it, as often as you like."
        }
    }

    private var answerRemark: String {
        switch exercise.kind {
        case .choice: "The answer is marked. Press its key to read why."
        case .pointing: "The answer is marked. Press \(keys[.open]) on it to read why."
        case .task: "The editor holds a solution. Read it, then send it."
        }
    }
}
