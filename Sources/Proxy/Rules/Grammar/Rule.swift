import Filter
import Model

/// `FILTER => ACTION[; ACTION]...`
package struct Rule: Sendable {
    /// As it was written, without its comment and the space around it.
    package let text: String
    /// How many bytes of space stood before `text`.
    package let indent: Int
    /// The line of its file, from 1.
    package internal(set) var line: Int?
    let condition: Condition
    let plan: Plan
    let cost: RuleAllowance
    /// Where its relative paths start.
    package let folder: String
    private let landmarks: Landmarks

    /// A relative path in it starts from `folder`, which is absolute.
    package init(_ text: String, folder: String) throws(Mistake) {
        var parser = RuleParser(text, folder: folder)
        condition = try parser.whole()
        plan = parser.plan
        cost = parser.cost
        landmarks = parser.scanner.landmarks
        self.folder = folder
        indent = text.utf8.prefix(while: \.isWhitespace).count
        self.text = text.withView { $0.upTo(parser.scanner.position).trimmed.string }
    }

    /// Where its first `pause` stands in `text`, in bytes. Such a rule needs the inspector.
    package var pauseOffset: Int? { landmarks.pause.map { $0 - indent } }
    package var hookCommands: [HookCommand] { landmarks.hooks.map(\.command) }

    /// The files and folders that it answers with, each with where it stands in `text`.
    package var paths: [(path: String, offset: Int)] {
        landmarks.paths.map { ($0.path, $0.range.lowerBound - indent) }
    }

    /// The same rule on one line of a file. Given the file's folder, it finds its own files and hooks from there.
    func fileLine(in fileFolder: String?) -> String {
        var spellings = landmarks.oneLineSpellings
        if let fileFolder, fileFolder != folder {
            for (path, range) in landmarks.paths { spellings[range] = path.withView(Self.quoted) }
            for (command, range) in landmarks.hooks {
                let line = "cd '\(folder.replacing("'", with: #"'\''"#))' && \(command.line)"
                spellings[range] = line.withView(Self.quoted)
            }
        }
        var bytes = Array(text.utf8)
        for (range, spelling) in spellings.sorted(by: { $0.key.lowerBound > $1.key.lowerBound }) {
            bytes.replaceSubrange(range.lowerBound - indent..<range.upperBound - indent, with: spelling.utf8)
        }
        return String(decoding: bytes.map { $0.isLineBreak ? .space : $0 }, as: UTF8.self)
    }

    /// Any bytes, written as one operand of an action, on one line.
    package static func quoted(_ bytes: ByteView) -> String {
        if !bytes.isEmpty, bytes.allSatisfy({ $0.isAlphanumeric || $0.isOne(of: "-_./:+=,%*") }) { return bytes.string }
        let text = String(validating: bytes.buffer, as: UTF8.self)
        if let text, !text.unicodeScalars.contains(where: { $0 == "'" || $0.isTerminalControl }) { return "'\(text)'" }
        var spelled = "\""
        if let text {
            for scalar in text.unicodeScalars {
                let isPlain = !scalar.isASCII && !scalar.isTerminalControl
                spelled += isPlain ? String(scalar) : scalar.utf8.map(escaped).joined()
            }
        } else {
            for byte in bytes { spelled += escaped(byte) }
        }
        return spelled + "\""
    }

    private static func escaped(_ byte: UInt8) -> String {
        let scalar = Unicode.Scalar(byte)
        if byte.isOne(of: "\"\\") { return "\\\(scalar)" }
        return (0x20..<0x7F).contains(byte) ? String(scalar) : scalar.escapedSpelling
    }
}

/// Where some parts of a rule stand in the text that was read.
struct Landmarks: Sendable {
    var pause: Int?
    var paths: [(path: String, range: Range<Int>)] = []
    var hooks: [(command: HookCommand, range: Range<Int>)] = []
    /// For the operands that have a line break.
    var oneLineSpellings: [Range<Int>: String] = [:]
}
