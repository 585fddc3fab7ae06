import Model

/// A rule of HTTP that a message breaks. The notes on a row and the refusals of the practice server both say this.
package struct WireMistake: Error, Equatable, Sendable {
    /// A sentence without its capital and its full stop.
    package let text: String
    package let reference: String
    /// The part of the message that it is about, as the glossary names it.
    package let subject: String
    /// What a server answers to such a request.
    package let status: Int

    package init(_ text: String, _ reference: String, about subject: String, status: Int = 400) {
        self.text = text
        self.reference = reference
        self.subject = subject
        self.status = status
    }

    /// All that is wrong with the lines of an HTTP/1 head, once for each kind. A line without its end is not judged.
    package static func inLines(ofHead head: ByteView, from side: Side) -> [WireMistake] {
        let start = head.upTo((head.find(.lineFeed) ?? -1) + 1)
        guard !start.isEmpty else { return [] }
        let first = side == .client ? inRequestLine(start) : inStatusLine(start)
        return (first + inFieldLines(head.from(start.count))).onceEach
    }

    /// Bytes that are no message follow one whose Content-Length is `length`.
    package static func overrun(ofLength length: Int?, from side: Side) -> WireMistake {
        let text =
            length.map { "Content-Length is \($0), but more bytes follow, which are no new \(side.message)" }
            ?? "bytes follow that are no new request: without Content-Length, a request has no body"
        return WireMistake(text, "RFC 9112, 6.3", about: "Content-Length")
    }

    /// The same, told of those bytes.
    package static func leftOver(from side: Side) -> WireMistake {
        let fault = side == .client ? "wrong or missing" : "wrong"
        return WireMistake(
            "these bytes follow the end of the previous \(side.message), whose Content-Length is probably \(fault)",
            "RFC 9112, 6.3", about: "Content-Length")
    }

    /// A body has only `size` of its `length` bytes when `closer` ends the connection.
    package static func shortfall(size: Int, ofLength length: Int, closedBy closer: Side) -> WireMistake {
        WireMistake(
            "Content-Length is \(length), but the \(closer.name) closed after \(Quantity.count(size, "byte"))",
            "RFC 9112, 6.3", about: "Content-Length")
    }
}

extension [WireMistake] {
    /// The first for each rule and subject, so that a head of many bad lines gives a short list.
    package var onceEach: [WireMistake] {
        var kept: [WireMistake] = []
        for mistake in self
        where !kept.contains(where: { $0.reference == mistake.reference && $0.subject == mistake.subject }) {
            kept.append(mistake)
        }
        return kept
    }
}

extension ByteView {
    /// The start of the bytes, in quotes and safe to print.
    package var quotedStart: String {
        let start = wholeCharacters(upTo: 40)
        return "\"\(start.fieldText.escapingControls)\(start.count < count ? "..." : "")\""
    }

    var withoutLineEnd: ByteView {
        guard last == .lineFeed else { return self }
        return upTo(count - (self[count - 2] == .carriageReturn ? 2 : 1))
    }
}
