import Formats
import Model
import Platform
import Screen

/// Finds JSON Web Tokens in text and spells out their claims. Times are judged against the capture.
package struct TokenNotes {
    private static let mostTokens = 4
    private static let mostCandidates = 16

    let captured: Timestamp

    package init(captured: Timestamp) { self.captured = captured }

    func lines(for text: String) -> [Line] {
        Self.candidates(in: text).map(lines(ofToken:)).filter { !$0.isEmpty }.prefix(Self.mostTokens).flatMap { $0 }
    }

    /// The line with the claims of its tokens below it.
    func annotating(_ line: Line) -> Line {
        guard !line.isClipped else { return line }
        let text = line.text
        var notes = lines(for: text)
        // A long value takes several lines, and its claims go under the one on which it ends.
        if notes.isEmpty, let value = line.value, value.utf8.count > TextScanner.pieceSize - 2 {
            let ending = Self.candidates(in: value).filter { text.contains($0.suffix(8)) }
            notes = ending.prefix(Self.mostTokens).flatMap(lines(ofToken:))
        }
        var annotated = line
        let indent = text.prefix { $0 == " " }.count
        annotated.footnotes = notes.filter { $0 != Clarification.base64 }.map { $0.indented(by: indent) }
        return annotated
    }

    /// False only if no text in these bytes has a token, even once the escapes of a JSON string are removed.
    static func mayHoldToken(_ bytes: ByteView) -> Bool {
        var index = 0
        while let dot = bytes.find(UInt8(ascii: "."), from: index) {
            index = dot + 1
            if startsClaims(bytes.from(index)) { return true }
        }
        index = 0
        while let backslash = bytes.find(UInt8(ascii: "\\"), from: index) {
            index = backslash + 1
            guard bytes.from(index).hasPrefix("u00"), let escape = bytes.from(backslash).jsonCharacter else { continue }
            if UInt8(truncatingIfNeeded: escape.character.value).isOne(of: ".eyw30") { return true }
        }
        return false
    }

    private static func startsClaims(_ bytes: ByteView) -> Bool {
        bytes.hasPrefix("ey") || bytes.hasPrefix("ew") || bytes.hasPrefix("e30")
    }

    /// A signed token is three runs of base64url, of which the first two are JSON objects (RFC 7519, 7.2).
    private static func candidates(in text: String) -> [Substring] {
        text.withView { bytes in
            var found: [Substring] = []
            var index = 0
            func runEnd(from start: Int) -> Int {
                bytes.end(from: start) { $0.isAlphanumeric || $0.isOne(of: "-_") }
            }
            while index < bytes.count, found.count < mostCandidates {
                let headerEnd = runEnd(from: index)
                let run = bytes[index..<headerEnd]
                index = headerEnd + 1
                guard bytes[headerEnd] == UInt8(ascii: "."), startsClaims(bytes.from(index)) else { continue }
                let claimsEnd = runEnd(from: index)
                // An escape such as `%20` or `\n` runs into the token.
                let skipped = run.hasPrefix("ey") || run.hasPrefix("ew") ? 0 : run.find(ByteView("eyJ"))
                guard let skipped, bytes[claimsEnd] == UInt8(ascii: ".") else { continue }
                index = runEnd(from: claimsEnd + 1)
                found.append(bytes[headerEnd - run.count + skipped..<index].string[...])
            }
            return found
        }
    }

    private func lines(ofToken word: Substring) -> [Line] {
        let parts = word.split(separator: ".", omittingEmptySubsequences: false)
        guard parts.count == 3, let header = leaves(in: parts[0]), let claims = leaves(in: parts[1]) else { return [] }
        guard let algorithm = header.last(where: { $0.path == ".alg" }) else { return [] }
        var title = HeaderNotes.note("JWT", algorithm.text + ", signature not checked, ")
        title.runs += validity(claims).runs
        title.value = String(word)
        var lines = [title] + claims.prefix(HeaderNotes.mostItems).map(claim)
        if claims.count > HeaderNotes.mostItems {
            lines.append(Line("      and \(claims.count - HeaderNotes.mostItems) more", .dim))
        }
        return lines + [Clarification.base64]
    }

    private func leaves(in part: Substring) -> [JSONLeaf]? {
        part.anyBase64Bytes.flatMap { JSONLeaf.all(in: LazyBytes(Blob($0))) }
    }

    private func claim(_ leaf: JSONLeaf) -> Line {
        var line = Line("      \(leaf.path.dropFirst())", .key).adding(": ", .punctuation)
        line.append(leaf.spelling, leaf.isString ? .string : .number)
        if [".exp", ".nbf", ".iat"].contains(leaf.path), let time = Double(leaf.spelling), (0..<9e9).contains(time) {
            line.append("  " + ClockTime(Timestamp(seconds: Int(time))).toTheSecond, .dim)
        }
        line.value = leaf.text
        return line.hanging(8)
    }

    /// RFC 7519, 4.1.4 and 4.1.5.
    private func validity(_ claims: [JSONLeaf]) -> Line {
        func until(_ path: String) -> Double? {
            claims.last { $0.path == path }.flatMap { Double($0.spelling) }.map { $0 - Double(captured.seconds) }
        }
        if let left = until(".exp"), left <= 0 {
            return Line("expired \(HeaderNotes.span(-left)) before capture", .bad)
        }
        if let wait = until(".nbf"), wait > 0 {
            return Line("not valid until \(HeaderNotes.span(wait)) after capture", .bad)
        }
        return until(".exp").map { Line("\(HeaderNotes.span($0)) left at capture", .good) }
            ?? Line("no expiry", .warning)
    }
}
