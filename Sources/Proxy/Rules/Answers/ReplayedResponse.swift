// A recorded response, made true of its body and fit for the client that asks now.

import HTTP
import Model

extension Message {
    /// They are about the connection that was recorded (RFC 9110, 7.6.1).
    private static let hopFields = [
        "connection", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade",
    ]
    /// They are about the bytes as they were sent.
    private static let codingFields = ["content-encoding", "content-md5", "digest", "content-digest", "repr-digest"]

    /// `answersHEAD` says that this response was recorded for HEAD, so its length is that of a body that it lacks.
    func replayed(for request: Head, answersHEAD: Bool) -> Message {
        var reply = Message(head: Head(version: request.version), started: started)
        var dropped = Self.hopFields + head.fields.list("connection")
        var replaced: [String: String] = [:]
        reply.body = body
        if isDecoded, head.namesCoding {
            dropped += Self.codingFields
        } else if let plain = content(unlessAcceptedBy: request) {
            reply.body = Blob(plain)
            dropped += Self.codingFields
        }
        if let type = transcodedType { replaced["content-type"] = type }
        let statesLength = !answersHEAD && head.status != 204 && head.status != 304
        if statesLength { replaced["content-length"] = String(reply.body.count) }

        reply.head.fields = head.fields.sendable(dropping: dropped, replacing: replaced)
        reply.head.status = head.status
        let isPrintable = !head.reason.isEmpty && head.reasonText.utf8.allSatisfy { $0 >= .space }
        let reason = isPrintable ? head.reasonText : ReasonPhrase.standard[head.status] ?? ""
        reply.head.reason = reason.withView { reply.head.fields.store($0) }
        if request.hasMethod("HEAD") || !statesLength {
            reply.body = Blob()
        } else {
            reply.trailers = trailers.sendable(dropping: [], replacing: [:])
        }
        reply.wireSize = reply.body.count
        reply.isComplete = true
        return reply
    }

    /// The body without its codings, if this client could not remove them.
    private func content(unlessAcceptedBy request: Head) -> [UInt8]? {
        let content = Content(of: self)
        guard !content.codings.isEmpty, head.status != 206 else { return nil }
        let isCodedForTransfer = head.fields.list("transfer-encoding").contains { $0 != "chunked" }
        // This client may hold another dictionary than the recorded one did.
        guard isCodedForTransfer || dictionary != nil || !content.codings.allSatisfy(request.accepts) else {
            return nil
        }
        let limit = 4 * Treatment.bodyLimit
        let plain = content.bytes(limit: limit + 1)
        return plain.problem == nil && plain.bytes.count <= limit ? plain.bytes : nil
    }

    /// A HAR file holds text as UTF-8, whatever the header or the document itself says.
    private var transcodedType: String? {
        guard isTranscoded, !body.isEmpty, let type = head.mediaType else { return nil }
        if let charset = head.fields.parameter("charset", of: "content-type") {
            return charset.lowercased() == "utf-8" ? nil : type + "; charset=utf-8"
        }
        guard type.hasPrefix("text/") || type.hasSuffix("xml") || type.hasSuffix("javascript") else { return nil }
        var isASCII = true
        body.forEachPiece { piece in
            isASCII = piece.allSatisfy { $0 < 0x80 }
            return isASCII
        }
        return isASCII ? nil : type + "; charset=utf-8"
    }
}

extension Head {
    /// RFC 9110, 12.5.3. Without the header any coding is allowed, but such clients rarely remove one.
    fileprivate func accepts(coding: String) -> Bool {
        let offers = fields.list("accept-encoding").map { $0.filter { !$0.isWhitespace }.split(separator: ";q=") }
        let offer = offers.first { $0.first == coding[...] } ?? offers.first { $0.first == "*" }
        guard let offer else { return false }
        return offer.count == 1 || Double(offer[1]) != 0
    }
}

extension Fields {
    /// Without those that HTTP cannot carry, which a HAR file may hold. The names given are in lower case.
    fileprivate func sendable(dropping dropped: [String], replacing replaced: [String: String]) -> Fields {
        var kept = Fields()
        var pending = replaced
        forEachField { name, value in
            let key = name.fieldText.lowercased()
            if let text = pending.removeValue(forKey: key) {
                return text.withView { kept.append(name: name, value: $0) }
            }
            let hasBreak = value.contains { $0 == 0 || $0 == .lineFeed || $0 == .carriageReturn }
            guard name.isFieldName, !hasBreak else { return }
            if replaced[key] == nil, !dropped.contains(key) { kept.append(name: name, value: value.trimmed) }
        }
        pending["content-length"]?.withView { kept.append(name: ByteView("Content-Length"), value: $0) }
        return kept
    }
}
