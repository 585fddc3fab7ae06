import HTTP
import Model

/// A captured request as text for an editor, and back. What the user leaves alone is sent as it was captured.
package struct RequestText {
    package let text: [UInt8]
    private let message: MessageText

    package init?(_ exchange: Exchange, on connection: Connection) {
        guard let request = exchange.request, let url = exchange.url(on: connection) else { return nil }
        let head = request.head
        message = MessageText(
            request, hiding: FirstLine.impliedFields(of: head, url: url), holding: exchange.protoType(of: .client))
        let version = head.version.isHTTP1 ? "HTTP/1.1" : "HTTP/2"
        let advice = ["Save and quit to send; an empty file sends nothing. Lengths are worked out."]
        text = message.text(
            comments: MessageText.shortfall(of: request) + advice + MessageText.bodyAdvice,
            firstLine: FirstLine.request(head, url: url, version: version))
    }

    package func request(from edited: [UInt8]) throws(Failure) -> OutgoingRequest {
        let parts = message.parts(of: edited)
        let words = parts.words
        let version = words.count == 3 ? words[2].uppercased() : "HTTP/1.1"
        guard (2...3).contains(words.count), ["HTTP/1.1", "HTTP/2"].contains(version) else {
            throw Failure("the first line must be METHOD URL, then HTTP/1.1 or HTTP/2")
        }
        let contents = try message.contents(of: parts)
        let original = message.original
        var request = try OutgoingRequest(
            method: words[0], url: words[1], prefersHTTP2: version == "HTTP/2", fields: contents.fields)
        request.body = contents.body ?? [.bytes(original.body)]
        // The text was shown without its content codings.
        let isSentDecoded = contents.body != nil || original.isDecoded
        if isSentDecoded, original.head.fields["content-encoding"] == request.fields["content-encoding"] {
            request.fields = request.fields.without(["content-encoding"])
        }
        if request.contentLength > 0 || original.head.fields["content-length"] != nil {
            request.fields.append(name: ByteView("content-length"), value: .empty)
        }
        return request
    }
}
