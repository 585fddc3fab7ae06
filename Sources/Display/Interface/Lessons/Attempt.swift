import Screen

enum ExerciseAction: String, Action {
    case chooseA = "choose-a"
    case chooseB = "choose-b"
    case chooseC = "choose-c"
    case chooseD = "choose-d"
    case chooseE = "choose-e"
    case chooseF = "choose-f"
    case hint
    /// The next step's usual key is text while a request is typed.
    case leaveTask = "leave-task"

    /// In the order of the choices.
    static let choices: [Self] = [.chooseA, .chooseB, .chooseC, .chooseD, .chooseE, .chooseF]

    var defaultKeys: [Key] {
        switch self {
        case .chooseA: ["a"]
        case .chooseB: ["b"]
        case .chooseC: ["c"]
        case .chooseD: ["d"]
        case .chooseE: ["e"]
        case .chooseF: ["f"]
        case .hint: [.control("g")]
        case .leaveTask: [.control("n")]
        }
    }
}

/// How far the student has come with one exercise. It lasts while they visit other steps.
struct Attempt {
    enum Help {
        case none, hint, answer
    }

    /// The latest thing to tell the student.
    enum Remark: Equatable {
        case none, hint, answer, solved
        case wrong(String)
    }

    let exercise: Exercise
    private(set) var help = Help.none
    private(set) var remark = Remark.none
    /// The indexes of the choices that have been made.
    private(set) var chosen: Set<Int> = []
    /// Of a task: the rows that have been checked, and what the editor held when the student left.
    var judgedRows: Set<Int> = []
    var draft: [UInt8]?

    init(_ exercise: Exercise) { self.exercise = exercise }

    var isSolved: Bool { remark == .solved }

    /// What the key for help would give. Nil if there is nothing to give.
    var nextHelp: Help? {
        if isSolved { return nil }
        if help == .none, exercise.hint != nil { return .hint }
        let hasAnswer = exercise.task.map { $0.solution != nil } ?? true
        if hasAnswer { return .answer }
        return exercise.hint == nil ? nil : .hint
    }

    mutating func takeHelp() {
        guard let nextHelp else { return }
        help = nextHelp
        remark = nextHelp == .hint ? .hint : .answer
    }

    mutating func choose(_ index: Int) {
        guard !isSolved else { return }
        chosen.insert(index)
        judge(isRight: exercise.choices[index].isRight, otherwise: "Not that one. Try again.")
    }

    /// What is solved stays solved.
    mutating func judge(isRight: Bool, otherwise objection: String) {
        guard !isSolved else { return }
        remark = isRight ? .solved : .wrong(objection)
    }
}
