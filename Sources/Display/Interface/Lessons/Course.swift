import Capture
import Crypto
import Embedded
import Engine
import Model
import Screen
import Trust

/// A lesson with its captures. They are read whole, and all the steps are checked, before anything is shown.
package final class Course {
    private struct Loaded {
        let inspection: Inspection
        let source: Inspector.Source
    }

    private static let files = EmbeddedFile.all(in: ph_lesson_files()) + EmbeddedFile.all(in: ph_demo_files())
    static let builtIn = files.filter { $0.name.hasSuffix(".txt") }.map {
        (name: String($0.name.dropLast(4)), file: $0)
    }

    private let lesson: Lesson
    /// With its last slash; nil for a built-in lesson, which reads no file.
    private let folder: String?
    /// What a save or an export from the lesson must not replace.
    private let filesInUse: FilesInUse
    private var captures: [Loaded] = []
    private let room: PracticeRoom

    package static func contents() throws(Failure) -> String {
        var text = ""
        for (number, (name, file)) in zip(1..., builtIn) {
            let title = try Lesson(file.bytes, source: file.name).title
            text += "\(String(number).rightAligned(in: 3))  \(name.leftAligned(in: 16))\(title)\n"
        }
        return text + "\nOpen one with pinhole learn NUMBER or NAME, or your own with pinhole learn FILE.\n"
    }

    /// `choice` is a built-in lesson's number or name, or a path.
    package init(_ choice: String, files filesInUse: FilesInUse) throws(Failure) {
        let found = zip(1..., Self.builtIn).first { number, lesson in
            number == Int(choice) || lesson.name == choice.lowercased()
        }
        if let file = found?.1.file {
            lesson = try Lesson(file.bytes, source: file.name)
            folder = nil
        } else if choice.contains("/") || access(choice, F_OK) == 0 {
            lesson = try Lesson(File.contents(of: choice, limit: 1 << 18), source: choice)
            folder = choice.lastIndex(of: "/").map { String(choice[...$0]) } ?? ""
        } else {
            throw Failure("\(choice): no such lesson or file; pinhole learn lists the lessons")
        }
        var kept = filesInUse
        let names = lesson.captures.flatMap { [$0.file] + $0.keyLogs + $0.serverKeys + $0.roots }
        kept.inputs += names.map { [folder] in Self.path(of: $0, in: folder) }
        self.filesInUse = kept
        room = PracticeRoom(files: kept)
        for capture in lesson.captures { captures.append(try load(capture)) }
    }

    package func player(theme name: String, keys: Keymap = Keymap()) throws(Failure) -> LessonPlayer {
        let themes = ThemeLibrary.user
        let theme = try themes.load(name)
        return try LessonPlayer(
            lesson, sources: captures.map(\.source), room: room, themes: themes, theme: theme, keys: keys)
    }

    package func finish() {
        for capture in captures { capture.inspection.finish() }
        room.finish()
    }

    private func load(_ capture: Lesson.Capture) throws(Failure) -> Loaded {
        let packets = try read(capture.file) { (path, builtIn) throws(Failure) in
            if let builtIn { return try StoredCapture(builtIn, name: path) }
            return try StoredCapture(File(reading: path))
        }
        var keyLogs: [KeyLogFile] = []
        for name in capture.keyLogs {
            keyLogs.append(try read(name) { (path, _) throws(Failure) in try KeyLogFile(path: path, isWatched: false) })
        }
        var keys: [RSAKey] = []
        for name in capture.serverKeys {
            keys.append(try read(name) { (path, _) throws(Failure) in try RSAKey(file: path) })
        }
        var roots: [Certificate] = []
        for name in capture.roots {
            roots += try read(name) { (path, builtIn) throws(Failure) in
                if let builtIn { return try Certificate.all(in: builtIn, name: path) }
                return try Certificate.all(inFile: path)
            }
        }
        let loader = Loader(packets, keyLogs: keyLogs)
        loader.serverKeys = keys
        var settings = Outputs.Settings()
        settings.files = filesInUse
        let inspection = Inspection(loader, outputs: try Outputs(settings), resending: ResendSettings())
        inspection.load()
        if let failure = loader.failure { throw lesson.mistake(capture.file.line, failure.description) }
        let name = capture.roots.map(\.text).joined(separator: ", ")
        let client = Client(roots: roots.isEmpty ? .system : TrustStore(roots, name: name))
        let source = Inspector.Source(inspection, title: loader.title, judge: ChainJudge(client: client))
        return Loaded(inspection: inspection, source: source)
    }

    private static func path(of name: Lesson.Value, in folder: String?) -> String {
        name.text.hasPrefix("/") ? name.text : (folder ?? "") + name.text
    }

    /// A file beside the lesson comes before a built-in one of the same name.
    private func read<Thing>(
        _ name: Lesson.Value, _ use: (_ path: String, _ builtIn: [UInt8]?) throws(Failure) -> Thing
    ) throws(Failure) -> Thing {
        let path = Self.path(of: name, in: folder)
        let isBeside = folder != nil && access(path, F_OK) == 0
        let builtIn = isBeside ? nil : Self.files.first { $0.name == name.text }
        do {
            return try use(builtIn?.name ?? path, builtIn?.bytes)
        } catch {
            throw lesson.mistake(name.line, error.description)
        }
    }
}
