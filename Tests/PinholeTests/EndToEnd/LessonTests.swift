import Engine
import Foundation
import Screen
import Testing

@testable import Interface

@Suite struct LessonTests {
    private func frame(_ player: LessonPlayer, width: Int = 80, height: Int = 24) -> Grid {
        var grid = Grid(width: width, height: height)
        player.inspector.refresh()
        player.draw(on: &grid)
        return grid
    }

    private func player(_ name: String) throws -> LessonPlayer {
        try Course(name, files: FilesInUse()).player(theme: "dark")
    }

    private func learn(_ text: String) throws -> Outcome {
        let scratch = try Scratch()
        try scratch.write("own.txt", text.utf8)
        return try shell("$PINHOLE learn own.txt", in: scratch.path)
    }

    @Test(arguments: Course.builtIn.map(\.name)) func everyStepShowsItsCaptionAndAllItsMarks(name: String) throws {
        let player = try player(name)
        let steps = player.lesson.steps.prefix { $0.exercise == nil }
        #expect((6...12).contains(steps.count))
        for step in steps {
            let grid = frame(player)
            let screen = grid.lines.joined(separator: "\n")
            // The Wire tab marks bytes of its own in the hex below.
            let end = grid.lines.firstIndex { $0.hasPrefix("─ Bytes of") } ?? 24
            let marked = (0..<end).flatMap { y in (0..<80).map { grid[$0, y] } }.filter { $0.style.role == .match }
            #expect(!step.marks.isEmpty)
            #expect(
                marked.text.filter { $0 != " " } == step.marks.map(\.text).joined().filter { $0 != " " }, "\(screen)")
            #expect(screen.contains("‹"))
            #expect(grid.lines[1...3].joined().filter { $0 != " " } == step.caption.text.filter { $0 != " " })
            player.handle(.key(" "))
        }
    }

    @Test(arguments: Course.builtIn.map(\.name)) func survivesAnyKeysAtAnySize(name: String) throws {
        var random = SeededRandom(name.count)
        let player = try player(name)
        let keys: [Key] = [" ", " ", .backspace, "j", "G", "+", "4", "6", "*", .tab, .escape, "v"]
        let last = player.lesson.steps.count - 1
        var position = 0
        for _ in 0..<40 {
            let key = keys.randomElement(using: &random) ?? " "
            player.handle(.key(key))
            if key == " " { position = min(position + 1, last) }
            if key == .backspace { position = max(position - 1, 0) }
            _ = frame(player, width: .random(in: 0...150, using: &random), height: .random(in: 0...30, using: &random))
            while player.inspector.isBusy { player.inspector.refresh() }
            let lines = frame(player).lines
            let caption = player.lesson.steps[position].caption.text
            #expect(lines[0].hasPrefix(" \(position + 1)/\(last + 1) "))
            #expect(lines[1...3].joined().filter { $0 != " " }.hasPrefix(caption.filter { $0 != " " }))
        }
    }

    @Test func steppingPutsTheViewBackAndPromptsKeepTheirSpaces() throws {
        let player = try player("3")
        let first = frame(player)
        for key: Key in ["j", "3", "f", " ", .backspace, .escape] { player.handle(.key(key)) }
        #expect(player.position == 0 && frame(player) != first)
        for key: Key in [" ", .backspace, .backspace] { player.handle(.key(key)) }
        #expect(frame(player) == first)
    }

    @Test func aTeachersFileMayBeUntidyAndNamesFilesFromItsFolder() throws {
        let scratch = try Scratch()
        try scratch.write("my capture.pcap", bytes(of: Paths.capture("h2-tls.pcap")))
        try scratch.write("keys", bytes(of: Paths.capture("h2-tls.keys")))
        let text = """
            \u{FEFF}# Mine
            Title : Two captures
            CAPTURE: my capture.pcap
            KeyLog: keys

            Step: It was
            \tcreated: see?
            Row: 2
            Pane: Response
            Mark: 201
            capture: hello.pcapng
            step: Plain.
            pane: response  body
            mark: Hello,   world
            """
        let outcome = try pinhole("learn", scratch.write("own.txt", text.replacing("\n", with: "\r\n").utf8))
        #expect(outcome.output.hasPrefix("Two captures\n\nStep 1: row 2, Response\nIt was created: see?\n  > 201 "))
        #expect(outcome.output.hasSuffix("Step 2: row 1, Response\nPlain.\n  > Hello, world!\n"))
    }

    @Test(arguments: [
        ("row: 2", "3: there is no row 2; hello.pcapng has 1 row"),
        ("row: 9223372036854775807", "3: there is no row"),
        ("row: -1", "3: row: -1 is not a number"),
        ("mark: POST", "3: \"POST\" is not shown in row 1, Wire"),
        ("mark: Hello\nmark: Host:", "4: \"Host:\" shows only further up"),
        ("mark:", "3: mark: needs a value"),
        ("pane: cookies", "3: pane: cookies is not one of request,"),
        ("pane: workbench", "2: row 1 shows no chain"),
        ("pin: key 1 of 2", "3: write pin: key 1, or"),
        ("capture: renewal.pcapng\nstep: x\npane: workbench\npin: key 1 of row 4", "6: there is no row 4"),
        ("capture: renewal.pcapng\nstep: x\npane: workbench\npin: key 3 of row 2", "6: the chain has no"),
        ("pin: key 1", "3: pin: needs pane: workbench"),
        ("\ncolour: red", "4: cannot read \"colour: red\""),
        ("capture: absent.pcap", "3: absent.pcap: No such file"),
        ("keylog: absent.keys", "3: absent.keys: No such file"),
        ("capture: hello.pcapng\nrow: 1", "4: row: needs a step: line"),
    ]) func mistakesAreNamedWithTheirPlace(lines: String, message: String) throws {
        let outcome = try learn("capture: hello.pcapng\nstep: Look.\n" + lines)
        #expect(outcome.status == 2 && outcome.output.isEmpty)
        #expect(outcome.errors.hasPrefix("pinhole: own.txt:" + message))
    }

    @Test func aServersKeyOpensALessonsCapture() throws {
        let lines = ["capture: " + Paths.capture("tls12-rsa-key.pcap"), "step: Read.", "pane: request", "mark: GET"]
        func outcome(key: String?) throws -> Outcome {
            try learn((lines + [key].compactMap { $0.map { "key: " + Paths.capture($0) } }).joined(separator: "\n"))
        }
        #expect(try outcome(key: "tls12-rsa-key.key.pem").output.contains("  > GET https://"))
        #expect(try outcome(key: nil).errors.contains("own.txt:4: \"GET\" is not shown"))
        #expect(try outcome(key: "showcase-root-ca.pem").errors.hasPrefix("pinhole: own.txt:5: "))
    }

    @Test func listsTwelveLessonsAndRefusesAThirteenth() throws {
        let list = try pinhole("learn").output
        #expect(list.contains("\n  8  pinning ") && list.contains("\n 12  http3           HTTP/3 and QUIC\n"))
        #expect(try pinhole("learn", "13").errors.hasPrefix("pinhole: 13: no such lesson"))
    }

    @Test func stepsInATerminal() throws {
        let tmux = try Tmux("$PINHOLE learn 1; echo status $?")
        try tmux.wait(for: "1/10 A request and a response", "Space next", "‹‹")
        try tmux.press("Space", "Space", "Space", "BSpace")
        try tmux.wait(for: "3/10", "Host is the only one")
        try tmux.press("q", "q")
        try tmux.wait(for: "status 0")
    }
}
