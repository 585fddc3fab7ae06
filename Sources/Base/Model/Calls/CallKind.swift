/// What kind of remote call an exchange is. It is told while decoding, so that no other row's body need be read.
package enum CallKind: UInt8, BitwiseCopyable, Sendable {
    /// gRPC, gRPC-Web or a Connect stream.
    case framed
    /// Its body is the bare message, and an error has an HTTP status too.
    case connectUnary
    /// The request may be GraphQL or JSON-RPC. The shape of the response decides.
    case json

    package var isGRPC: Bool { self != .json }
}

/// Tells the kind of call from a request as it passes, and keeps none of it.
package struct CallWatch {
    package private(set) var kind: CallKind?
    /// The body is JSON that has not yet shown itself to be a call.
    package private(set) var readsBody = false
    /// The last eight bytes of the body so far, for a word that two pieces share.
    private var recent: UInt64 = 0

    package init() {}

    package mutating func read(request head: Head) {
        let isPost = head.hasMethod("POST")
        kind = head.fields.bytes.withView { Self.kind(ofTarget: $0[head.target], isPost: isPost) }
        guard isPost else { return }
        head.withMediaType { type in
            if CallFraming(mediaType: type) != nil {
                kind = .framed
            } else if type.matches("application/proto") {
                kind = .connectUnary
            } else if type.upTo(19).matches("application/graphql") {
                kind = .json
            } else {
                // `curl -d` calls JSON a form, and a page that avoids a preflight calls it text.
                readsBody = kind == nil && Self.mayBeJSON(type)
            }
        }
        guard kind != .framed, head.fields.extent(of: "connect-protocol-version") != nil else { return }
        kind = .connectUnary
        readsBody = false
    }

    package mutating func read(body bytes: ByteView) {
        guard readsBody else { return }
        // The end of `"query"` and of `"persistedQuery"`.
        let query = ByteView("uery\"")
        let jsonRPC = ByteView("jsonrpc\"")
        func names(_ text: ByteView) -> Bool { text.find(query) != nil || text.find(jsonRPC) != nil }
        var isCall = names(bytes)
        if recent != 0, !isCall {
            isCall = (withUnsafeBytes(of: recent.bigEndian) { Array($0) } + bytes.upTo(8).array).withView(names)
        }
        for byte in bytes.from(bytes.count - 8) { recent = recent << 8 | UInt64(byte) }
        guard isCall else { return }
        kind = .json
        readsBody = false
    }

    /// For a response whose request was not captured.
    package mutating func read(loneResponse head: Head) {
        if head.withMediaType({ CallFraming(mediaType: $0) != nil }) == true { kind = .framed }
    }

    /// Whether the outcome of the call is in the body of this response.
    package func needsBody(of response: Head) -> Bool {
        switch kind {
        case nil: false
        case .framed: response.withMediaType { CallFraming(mediaType: $0) != .grpc } ?? false
        case .connectUnary: response.status != 200
        case .json: true
        }
    }

    private static func mayBeJSON(_ type: ByteView) -> Bool {
        type.from(type.count - 4).matches("json") || type.matches("application/json-rpc") || type.matches("text/plain")
            || type.matches("application/x-www-form-urlencoded")
    }

    private static func kind(ofTarget target: ByteView, isPost: Bool) -> CallKind? {
        let mark = target.find(UInt8(ascii: "?"))
        guard isPost || mark != nil else { return nil }
        if target.upTo(mark ?? target.count).find(ByteView("graphql")) != nil { return .json }
        guard let mark, !isPost else { return nil }
        let query = target.from(mark)
        if query.find(ByteView("connect=v1")) != nil { return .connectUnary }
        if query.find(ByteView("persistedQuery")) != nil { return .json }
        guard let start = query.find(ByteView("query=")) else { return nil }
        let value = query.from(start + 6)
        return value.hasPrefix("{") || value.upTo(3).matches("%7b") || value.hasPrefix("query") ? .json : nil
    }
}
