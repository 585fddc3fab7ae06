import Interface
import Model

/// A configuration file, with each of its objects also read as key bindings.
func readSettings(_ input: ByteView) {
    guard let members = try? SettingsReader.members(in: input.array, source: "input") else { return }
    for member in members.prefix(8) {
        _ = try? member.texts(expecting: "text")
        _ = try? Keymap(member)
    }
}

func readLesson(_ input: ByteView) { _ = try? Lesson(input.array, source: "input") }
