import Filter
import Model

/// What is wrong in a file of rules, and where.
package struct RuleFileMistake: Error, Equatable {
    /// From 1.
    package var line: Int
    /// That line, in which the mistake's offset counts.
    package var text: String
    package var mistake: Mistake

    package init(line: Int, text: String, mistake: Mistake) {
        self.line = line
        self.text = text
        self.mistake = mistake
    }
}

extension Rule {
    /// The most bytes and rules that one file may have.
    package static var fileSizeLimit: Int { 16 << 20 }
    package static var fileRuleLimit: Int { 10_000 }

    /// The rules of a file's text, one to a line.
    package static func all(in text: ByteView, folder: String) throws(RuleFileMistake) -> [Rule] {
        if let fault = fault(ofFile: text) { throw RuleFileMistake(line: 1, text: "", mistake: Mistake(fault, at: 0)) }
        var rest = text.from(text.count - text.buffer.withoutByteOrderMark.count)
        var rules: [Rule] = []
        var allowance = RuleAllowance()
        var number = 0
        while !rest.isEmpty {
            let line = rest.upTo(rest.end(from: 0) { !$0.isLineBreak })
            rest = rest.from(line.count + (rest.from(line.count).hasPrefix("\r\n") ? 2 : 1))
            number += 1
            guard !line.trimmed.isEmpty, !line.trimmed.hasPrefix("#") else { continue }
            do throws(Mistake) {
                guard rules.count < fileRuleLimit else { throw Mistake("more than \(fileRuleLimit) rules", at: 0) }
                var next = try rule(onLine: line, folder: folder)
                try allowance.spend(on: next)
                next.line = number
                rules.append(next)
            } catch {
                throw RuleFileMistake(line: number, text: line.string, mistake: error)
            }
        }
        return rules
    }

    private static func fault(ofFile text: ByteView) -> String? {
        if text.count > fileSizeLimit { return "the file is larger than the limit of \(fileSizeLimit >> 20) MiB" }
        let startsWide = text.count >= 2 && (text[0] == 0) != (text[1] == 0)
        return text.buffer.startsAsUTF16 || startsWide ? "the file is in UTF-16; save it as UTF-8" : nil
    }

    private static func rule(onLine line: ByteView, folder: String) throws(Mistake) -> Rule {
        let rule = try Rule(line.string, folder: folder)
        // A comment may be in any charset.
        let written = line.from(rule.indent)
        if let stray = zip(written, rule.text.utf8).enumerated().first(where: { $1.0 != $1.1 }) {
            throw Mistake("this is not UTF-8; save the file as UTF-8", at: rule.indent + stray.offset)
        }
        return rule
    }
}
