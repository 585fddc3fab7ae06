// The strict reading of request and status lines (RFC 9112, 2.3, 3 and 4).

import Model

extension WireMistake {
    /// What the first bytes of a request show already: its method ends in something other than a space.
    package static func inMethod(startingAt bytes: ByteView) -> WireMistake? {
        let end = bytes.end(from: 0, while: \.isToken)
        guard end < bytes.count, end == 0 || bytes[end] != .space else { return nil }
        return malformedLine("a request must begin with a method, such as GET, and a space")
    }

    /// `line` has its line end.
    package static func inRequestLine(_ line: ByteView) -> [WireMistake] {
        if let mistake = inMethod(startingAt: line) { return [mistake] }
        let text = line.withoutLineEnd
        let words = RequestLineWords(text)
        let method = text[words.method]
        let target = text[words.target]
        let version = text[words.version]

        var mistakes = inTarget(target, of: method) + inVersion(version)
        let isSpacedRightly =
            text.count == method.count + target.count + version.count + 2
            && text[method.count + 1 + target.count] == .space
        if !target.isEmpty, !version.isEmpty, !isSpacedRightly {
            mistakes.append(malformedLine("one space separates method, target and version, and none follows them"))
        }
        if let name = StartLine.standardMethod(spelled: method), !method.equals(name) {
            let text = "letter case counts in a method, so \(method.string) is not \(name)"
            mistakes.append(WireMistake(text, "RFC 9110, 9.1", about: "method", status: 501))
        }
        return mistakes + inLineEnd(of: line)
    }

    static func inStatusLine(_ line: ByteView) -> [WireMistake] { inVersion(line.upTo(8)) + inLineEnd(of: line) }

    private static func malformedLine(_ text: String) -> WireMistake {
        WireMistake(text, "RFC 9112, 3", about: "request line")
    }

    private static func inVersion(_ version: ByteView) -> [WireMistake] {
        func wrong(_ text: String, _ reference: String = "RFC 9112, 2.3", status: Int = 400) -> [WireMistake] {
            [WireMistake(text, reference, about: "HTTP version", status: status)]
        }
        guard !version.isEmpty else {
            return wrong("the request line must end with a version, such as HTTP/1.1", "RFC 9112, 3")
        }
        let hasDigits = version[5].isDigit && version[6] == UInt8(ascii: ".") && version[7].isDigit
        guard version.count == 8, version.upTo(5).matches("http/"), hasDigits else {
            return wrong("\(version.quotedStart) is no version: it must have the form of HTTP/1.1")
        }
        guard version.hasPrefix("HTTP") else {
            return wrong("the version must be in upper case: \(version.string.uppercased()), not \(version.string)")
        }
        guard version[5] != UInt8(ascii: "1") else { return [] }
        return wrong("only HTTP/1.1 and HTTP/1.0 are written this way, not \(version.string)", status: 505)
    }

    private static func inTarget(_ target: ByteView, of method: ByteView) -> [WireMistake] {
        func wrong(_ text: String, _ reference: String = "RFC 9112, 3.2") -> [WireMistake] {
            [WireMistake(text, reference, about: "request target")]
        }
        guard !target.isEmpty else { return wrong("a target, such as /, must follow the method", "RFC 9112, 3") }
        if target.contains(where: { $0.isOne(of: " \t") }) {
            return wrong("a space in the target must be written %20, since spaces divide the request line")
        }
        // Browsers leave some other marks as they are, such as | and [, and servers take them.
        if let byte = target.first(where: { $0 < .space || $0 >= 0x7F }) {
            let digits = byte.padded(to: 2, radix: 16).uppercased()
            return wrong("a target holds only visible ASCII, so the byte 0x\(digits) must be written %\(digits)")
        }
        if target.contains(UInt8(ascii: "#")) { return wrong("a target has no fragment: # and the rest are not sent") }
        let hasBadEscape = target.indices.contains {
            target[$0] == UInt8(ascii: "%") && (target[$0 + 1].hexValue == nil || target[$0 + 2].hexValue == nil)
        }
        if hasBadEscape { return wrong("two hex digits must follow a % in the target; % itself is written %25") }
        if method.equals("CONNECT") {
            let isAuthority = isHost(target) && Authority(target.string).port != nil
            return isAuthority ? [] : wrong("the target of CONNECT is a host and a port", "RFC 9112, 3.2.3")
        }
        if target.equals("*") {
            return method.equals("OPTIONS") ? [] : wrong("only OPTIONS may have the target *", "RFC 9112, 3.2.4")
        }
        let url = URLParts(target, form: .target)
        if target.hasPrefix("/") || (url.isAbsolute && url.host?.isEmpty == false) { return [] }
        return wrong("the target must begin with /, or be a whole URL")
    }
}
