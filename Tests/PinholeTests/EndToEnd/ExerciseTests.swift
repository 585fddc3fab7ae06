import Engine
import Foundation
import Platform
import Screen
import Store
import Testing

@testable import Interface

/// Takes a lesson with keys alone, on a screen of 80 by 24.
private final class Student {
    let player: LessonPlayer
    private let course: Course

    init(_ name: String) throws {
        course = try Course(name, files: FilesInUse())
        player = try course.player(theme: "dark")
    }

    deinit { course.finish() }

    var exercises: [Int] { player.attempts.keys.sorted() }
    var attempt: Attempt? { player.attempts[player.position] }

    @discardableResult func look() -> [String] {
        var grid = Grid(width: 80, height: 24)
        player.inspector.refresh()
        player.draw(on: &grid)
        return grid.lines
    }

    /// Whether the screen has all of `text`, however it is wrapped.
    func sees(_ text: String) -> Bool {
        look().joined().filter { $0 != " " }.contains(text.filter { $0 != " " })
    }

    func press(_ keys: Key...) {
        for key in keys {
            player.handle(.key(key))
            look()
        }
    }

    func type(_ text: String) {
        for scalar in text.unicodeScalars { player.handle(.key(Key(typed: scalar))) }
    }

    func go(to position: Int) {
        while player.position < position { press(attempt?.exercise.task == nil ? " " : .control("n")) }
    }

    /// Waits until the task has judged the answer.
    func send() {
        let judged = attempt?.judgedRows.count
        press(Keymap().keys(of: TypingAction.send)[0])
        let deadline = ContinuousClock.now + .seconds(30)
        while attempt?.judgedRows.count == judged || player.inspector.isBusy, ContinuousClock.now < deadline {
            player.inspector.browser.store.wakeup.wait(milliseconds: 20)
            player.inspector.browser.store.wakeup.clear()
            look()
        }
        look()
    }

    func replaceRequest(with text: String) {
        press(Keymap().keys(of: TypingAction.clear)[0])
        type(text)
    }
}

@Suite struct ExerciseTests {
    private func learn(_ text: String) throws -> Outcome {
        let scratch = try Scratch()
        try scratch.write("own.txt", text.utf8)
        return try shell("$PINHOLE learn own.txt", in: scratch.path)
    }

    @Test(arguments: Course.builtIn.map(\.name)) func eachExerciseFailsWhenWrongAndIsSolvedWhenRight(name: String)
        throws
    {
        let student = try Student(name)
        #expect(student.exercises.count == 2)
        for position in student.exercises {
            student.go(to: position)
            let exercise = try #require(student.attempt).exercise
            #expect(student.sees(student.player.lesson.steps[position].caption.text))
            try answerWrongly(exercise, as: student)
            #expect(student.attempt?.isSolved == false && student.sees("Not "), "\(student.look())")
            student.press(.control("g"))
            #expect(student.sees("Hint: " + (try #require(exercise.hint))))
            try answerRightly(exercise, as: student)
            #expect(student.attempt?.isSolved == true, "\(student.look())")
            #expect(student.sees(try #require(exercise.explanation)))
        }
        #expect(student.look()[0].hasSuffix("the end: 2 of 2 solved"))
    }

    private func answerWrongly(_ exercise: Exercise, as student: Student) throws {
        switch exercise.kind {
        case .choice(let choices):
            for (action, choice) in zip(ExerciseAction.choices, choices) {
                #expect(student.sees(choice.text))
                if !choice.isRight { student.press(action.defaultKeys[0]) }
            }
        case .pointing:
            // The cursor must not start on the answer.
            student.press(.enter)
        case .task:
            student.send()
        }
    }

    private func answerRightly(_ exercise: Exercise, as student: Student) throws {
        switch exercise.kind {
        case .choice(let choices):
            let right = choices.prefix { !$0.isRight }.count
            student.press(ExerciseAction.choices[right].defaultKeys[0])
        case .pointing(let points):
            let browser = student.player.inspector.browser
            for _ in 0..<300 where browser.focusedLine?.holds(points[0].text) != true { student.press("j") }
            student.press(.enter)
        case .task(let task):
            student.replaceRequest(with: try #require(task.solution))
            student.send()
        }
    }

    @Test(arguments: Course.builtIn.map(\.name)) func theAnswerThatIsShownSolvesIt(name: String) throws {
        let student = try Student(name)
        for position in student.exercises {
            student.go(to: position)
            student.press(.control("g"), .control("g"))
            #expect(student.attempt?.isSolved == false)
            switch try #require(student.attempt).exercise.kind {
            case .choice:
                let marked = try #require(student.look().first { $0.hasSuffix("(right)") })
                student.type(String(marked.drop { $0 == " " }.prefix(1)))
            case .pointing: student.press(.enter)
            case .task: student.send()
            }
            #expect(student.attempt?.isSolved == true, "\(student.look())")
        }
    }

    @Test func theSameTextInAnotherRowIsNotTheAnswer() throws {
        let student = try Student("statuses")
        student.go(to: student.exercises[0])
        student.press("K", "K")
        let browser = student.player.inspector.browser
        for _ in 0..<20 where browser.focusedLine?.holds("Location:") != true { student.press("j") }
        #expect(browser.list.selectedID == 2 && browser.focusedLine?.holds("Location:") == true)
        student.press(.enter)
        #expect(student.attempt?.isSolved == false)
    }

    @Test func whatWasTypedAndSolvedOutlastsALookAtAnEarlierStep() throws {
        let student = try Student("request")
        student.go(to: student.exercises[0])
        student.press(.control("g"), .control("g"), .enter, " ")
        student.type("Accept: a b\n")
        student.press(.escape, .backspace)
        #expect(student.sees("Right. "))
        student.press(" ")
        #expect(student.sees("Accept: a b") && student.sees("1 of 2 solved"))
    }

    @Test func aChoiceCanBeClicked() throws {
        let student = try Student("methods")
        student.go(to: student.exercises[0])
        let y = try #require(student.look().firstIndex { $0.contains("POST /reviews, with") })
        student.player.handle(.click(x: 10, y: y))
        #expect(student.attempt?.isSolved == true)
    }

    @Test func aTeachersTaskNeedsNoCaptureAndMayBeUntidy() throws {
        let scratch = try Scratch()
        let text =
            "\u{FEFF}TASK: Get a\r\n  teapot.\r\n\r\n  # mine\r\n  Check : ~c 418\r\n  HINT: Try\r\n   /status/N.\r\n"
        let student = try Student(scratch.write("own.txt", text.utf8))
        #expect(student.sees("Get a teapot."))
        student.press(.control("g"))
        student.send()
        #expect(student.sees("Not solved yet by request 1.") && student.sees("Hint: Try /status/N."))
        student.replaceRequest(with: "GET /status/418 HTTP/1.1\nHost: a\n\n")
        student.send()
        #expect(student.sees("1 of 1 solved"))
    }

    @Test func aCaptionMayGoOnWithAnyWordOfAnExercise() throws {
        let words = ["question", "task"] + ExerciseLines.words
        let outcome = try learn("capture: hello.pcapng\nstep: Look.\n" + words.map { "  \($0): a\n" }.joined())
        let caption = "Look. " + words.map { "\($0): a" }.joined(separator: " ")
        #expect(outcome.output.words == "own.txt Step 1: row 1, Wire " + caption)
    }

    @Test func theHandoutKeepsTheAnswersForItsEnd() throws {
        let outcome = try learn(
            """
            title: Quiz
            capture: hello.pcapng
            question: Which?
            choice: This
            answer: That
            why: Because.
            task: Send a body.
            start: POST /echo HTTP/1.1
            start:
            start: a=1
            check: ~c 200
            hint: Count.
            """)
        let expected = """
            Quiz

            Step 1: row 1, Wire
            Which?
              a  This
              b  That

            Step 2: the practice server
            Send a body.
              | POST /echo HTTP/1.1
              |
              | a=1
            Hint: Count.

            Answers

            Step 1
              b  That
            Because.

            Step 2
              any exchange that matches ~c 200

            """
        #expect(outcome.output == expected)
    }

    @Test(arguments: [
        ("question: Q", "2: question: needs answer: or point:"),
        ("question: Q\nanswer: A", "2: question: needs a wrong choice:"),
        ("question: Q\nanswer: A\n" + String(repeating: "choice: B\n", count: 6), "9: a question has at most 6"),
        ("question: Q\nanswer: A\npoint: GET", "4: a question has point: or choices, not both"),
        ("question: Q\npoint: POST", "3: \"POST\" is not shown in row 1, Wire"),
        ("question: Q\nafter: from the server\npoint: GET", "4: \"GET\" is not shown"),
        ("question: Q\npane: workbench\npoint: a", "4: point: needs a pane other than workbench"),
        ("question: Q\ncheck: ~c 200", "3: check: belongs to a task:"),
        ("step: S\nhint: H", "3: hint: needs a question: or task: line"),
        ("task: T", "2: task: needs check:"),
        ("task: T\ncheck: ~c tea", "3: check: "),
        ("task: T\ncheck: ~q\ncheck: ~s", "4: this exercise has a check: already, in line 3"),
        ("task: T\nchoice: A", "3: choice: belongs to a question:"),
        ("task: T\nrow: 1", "3: row: does not belong to a task"),
    ]) func mistakesAreNamedWithTheirPlace(lines: String, message: String) throws {
        let outcome = try learn("capture: hello.pcapng\n" + lines)
        #expect(outcome.status == 2 && outcome.output.isEmpty)
        #expect(outcome.errors.hasPrefix("pinhole: own.txt:" + message))
    }
}
