// The strict reading of field lines, and of the fields that name the host and frame the body (RFC 9112, 3.2, 5 to 7).

import Model

extension WireMistake {
    /// In a header or trailer section, up to its empty line.
    package static func inFieldLines(_ section: ByteView) -> [WireMistake] {
        var mistakes: [WireMistake] = []
        var rest = section
        while let end = rest.find(.lineFeed) {
            let line = rest.upTo(end + 1)
            let text = line.withoutLineEnd
            if let mistake = inFieldLine(text, isFirst: rest.count == section.count) { mistakes.append(mistake) }
            mistakes += inLineEnd(of: line)
            if text.isEmpty { break }
            rest = rest.from(line.count)
        }
        return mistakes.onceEach
    }

    package static func inLineEnd(of line: ByteView) -> [WireMistake] {
        let text = line.withoutLineEnd
        if text.find(.carriageReturn) != nil {
            return [WireMistake("a line holds a CR that no LF follows", "RFC 9112, 2.2", about: "CR LF")]
        }
        guard line.count - text.count == 1 else { return [] }
        return [WireMistake("a line ends in a bare LF, where CR LF is required", "RFC 9112, 2.2", about: "CR LF")]
    }

    /// In the line that begins a chunk.
    package static func inChunkLine(_ line: ByteView) -> [WireMistake] {
        let text = line.withoutLineEnd
        let hasLooseBlank = text.last?.isWhitespace == true && text.find(UInt8(ascii: ";")) == nil
        guard BodyFramer.chunkSize(in: line) == nil || hasLooseBlank else { return inLineEnd(of: line) }
        let fault = "a chunk must begin with its size in hex, not with \(text.quotedStart)"
        return [WireMistake(fault, "RFC 9112, 7.1", about: "chunk")]
    }

    package static var chunkOverrun: WireMistake {
        WireMistake("a chunk's size is wrong: no CR LF follows that many bytes", "RFC 9112, 7.1", about: "chunk")
    }

    /// Of an HTTP/1 request whose head was seen whole.
    package static func inHost(of head: Head) -> [WireMistake] {
        func wrong(_ text: String) -> [WireMistake] { [WireMistake(text, "RFC 9112, 3.2", about: "Host")] }
        let hosts = values(of: "host", in: head)
        guard let host = hosts.first else {
            return head.version == .http11 ? wrong("no Host header: HTTP/1.1 requires exactly one") : []
        }
        guard hosts.count == 1 else { return wrong("\(hosts.count) Host headers: a request may have only one") }
        return host.withView {
            isHost($0) ? [] : wrong("Host must be a name and at most a port, not \($0.quotedStart)")
        }
    }

    /// In Content-Length and Transfer-Encoding, whatever the body turns out to be.
    package static func inFraming(of head: Head, from side: Side) -> [WireMistake] {
        let lengths = values(of: "content-length", in: head)
        guard head.fields.extent(of: "transfer-encoding") != nil else { return inLengths(lengths) }
        func wrong(_ text: String, _ section: String) -> [WireMistake] {
            [WireMistake(text, "RFC 9112, \(section)", about: "Transfer-Encoding")]
        }
        guard lengths.isEmpty else {
            let text = "both Content-Length and Transfer-Encoding: parsers that disagree on the end allow smuggling"
            return wrong(text, "6.2 and 6.3")
        }
        if head.version == .http10 { return wrong("HTTP/1.0 has no Transfer-Encoding", "6.1") }
        let codings = head.fields.list("transfer-encoding")
        if codings.count(where: { $0 == "chunked" }) > 1 { return wrong("a body may be chunked only once", "6.1") }
        guard side == .client, head.version == .http11, codings.last != "chunked" else { return [] }
        return wrong("a request's Transfer-Encoding must end in chunked, or its body has no end", "6.3")
    }

    /// `uri-host [ ":" port ]` (RFC 9110, 7.2).
    static func isHost(_ text: ByteView) -> Bool {
        var end = text.end(from: 0) { $0.isAlphanumeric || $0.isOne(of: "-._~%!$&'()*+,;=") }
        if text.hasPrefix("["), let bracket = text.find(UInt8(ascii: "]")) {
            let address = text.slice(1, bracket - 1)
            guard address.find(UInt8(ascii: ":")) != nil, IPAddress(address.string) != nil else { return false }
            end = bracket + 1
        }
        return end == text.count || (text[end] == UInt8(ascii: ":") && text.from(end + 1).allSatisfy(\.isDigit))
    }

    private static func values(of name: StaticString, in head: Head) -> [[UInt8]] {
        var values: [[UInt8]] = []
        head.fields.forEachField { if $0.matches(name) { values.append($1.array) } }
        return values
    }

    private static func inLengths(_ values: [[UInt8]]) -> [WireMistake] {
        let items = values.flatMap { $0.split(separator: UInt8(ascii: ","), omittingEmptySubsequences: false) }
        let numbers = items.map { Array($0).withView(\.trimmed.array) }
        guard numbers.allSatisfy({ !$0.isEmpty && $0.allSatisfy(\.isDigit) }) else {
            return [WireMistake("Content-Length is not one whole number", "RFC 9110, 8.6", about: "Content-Length")]
        }
        let distinct = Set(numbers.map { Array($0.drop { $0 == UInt8(ascii: "0") }) })
        guard distinct.count > 1 else { return [] }
        return [WireMistake("the values of Content-Length disagree", "RFC 9112, 6.3", about: "Content-Length")]
    }

    private static func inFieldLine(_ text: ByteView, isFirst: Bool) -> WireMistake? {
        func wrong(_ text: String, _ reference: String) -> WireMistake {
            WireMistake(text, reference, about: "header field")
        }
        guard !text.isEmpty else { return nil }
        if text[0].isOne(of: " \t") {
            if text.trimmed.isEmpty { return wrong("the empty line may not even hold a space", "RFC 9112, 2.1") }
            if isFirst { return wrong("the first header line begins with a space", "RFC 9112, 2.2") }
            return wrong("a line begins with a space: a header may not be folded onto a second line", "RFC 9112, 5.2")
        }
        guard let colon = text.find(UInt8(ascii: ":")) else {
            let fault = "\(text.quotedStart) has no colon: a header is Name: value, and an empty line ends the headers"
            return wrong(fault, "RFC 9112, 5")
        }
        let name = text.upTo(colon).trimmed
        guard !name.isEmpty, name.allSatisfy(\.isToken) else {
            let fault = "\(name.quotedStart) is no header name: a name has only letters, digits and marks such as -"
            return wrong(fault, "RFC 9110, 5.1")
        }
        if name.count < colon {
            return wrong("no space may stand between \(name.quotedStart) and its colon", "RFC 9112, 5.1")
        }
        guard text.contains(where: { ($0 < .space && !$0.isWhitespace) || $0 == 0x7F }) else { return nil }
        return wrong("the value of \(name.quotedStart) holds a control character", "RFC 9110, 5.5")
    }
}
