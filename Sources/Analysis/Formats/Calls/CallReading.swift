// Finds how a call ended, wherever its protocol puts that.

import HTTP
import Model

extension Limits {
    /// The content of a JSON answer that is searched for errors.
    static var callAnswer: Int { 16 << 20 }
    /// The bytes of an error's message, or of one of its details.
    static var callText: Int { 4096 }
    static var callDetails: Int { 32 }
}

extension Exchange {
    /// A copy that has its `call`, if it is a call and its response has ended.
    package func readingCall() -> Exchange {
        guard let callKind, let response, response.isComplete || !isOpen else { return self }
        var copy = self
        switch callKind {
        case .framed: copy.call = (CallOutcome(framed: response) ?? missingStatus(in: response))?.bounded
        case .connectUnary: copy.call = CallOutcome(connectUnary: response)?.bounded
        case .json: copy.call = CallOutcome(json: response)?.bounded
        }
        return copy
    }

    /// A client fails such a call. A HAR file, whose bodies come decoded, has no place for trailers.
    private func missingStatus(in response: Message) -> CallOutcome? {
        let isNative = response.head.withMediaType { CallFraming(mediaType: $0) == .grpc } == true
        let isWhole = response.isComplete && problems.isEmpty && !response.isDecoded
        guard isNative, isWhole, response.head.status == 200, response.head.version == .http2 else { return nil }
        return CallOutcome(grpc: .unknown, message: "the response ended without a grpc-status")
    }
}

extension CallOutcome {
    init(grpc status: CallStatus, message: String = "", details: [String] = []) {
        self.init(status, number: Int(status.rawValue), message: message, details: details)
    }

    fileprivate init?(framed response: Message) {
        // A call that fails at once has its trailers among its headers.
        let inFields = CallOutcome(trailers: response.trailers) ?? CallOutcome(trailers: response.head.fields)
        guard let outcome = inFields ?? CallOutcome(lastFrameOf: response) else { return nil }
        self = outcome
    }

    private init?(trailers: Fields) {
        guard let text = trailers["grpc-status"] else { return nil }
        let number = text.withView { $0.trimmed.decimal }
        let sent = trailers["grpc-message"]?.withView(\.percentDecoded).withView(\.string) ?? ""
        let rich = trailers.binary("grpc-status-details-bin").map(RichStatus.init)
        self.init(
            number.flatMap(CallStatus.init(grpcNumber:)) ?? .unknown, number: number,
            message: sent.isEmpty ? rich?.message ?? "" : sent, details: rich?.details ?? [])
    }

    private init?(lastFrameOf response: Message) {
        guard let framing = response.head.withMediaType(CallFraming.init(mediaType:)) ?? nil, framing != .grpc else {
            return nil
        }
        var frames = GRPCFrames(Body(contentOf: response))
        guard let frame = frames.skipToTrailers(), frame.isComplete else { return nil }
        let outcome = frame.payload.bytes(in: 0..<Limits.callAnswer).withView { text in
            framing == .connect ? CallOutcome(endOfStream: text) : CallOutcome(trailers: Fields(webTrailers: text))
        }
        guard let outcome else { return nil }
        self = outcome
    }

    private init?(endOfStream json: ByteView) {
        let end = JSONValue(json.array)
        guard end.isObject else { return nil }
        guard end["error"].isObject else {
            self.init(grpc: .ok)
            return
        }
        self.init(connectError: end["error"])
    }

    fileprivate init?(connectUnary response: Message) {
        if response.head.status == 200 {
            guard response.isComplete else { return nil }
            self.init(grpc: .ok)
            return
        }
        let error = JSONValue(Content(of: response).bytes(limit: Limits.callAnswer).bytes)
        guard error["code"].string != nil else { return nil }
        self.init(connectError: error)
    }

    private init(connectError error: JSONValue) {
        let details = error["details"].items.prefix(Limits.callDetails).map { detail in
            RichStatus.line(type: detail["type"].string ?? "", value: Base64Pieces.decode(detail["value"].string ?? ""))
        }
        let status = error["code"].string.flatMap(CallStatus.init(grpcName:)).flatMap { $0.isFailure ? $0 : nil }
        self.init(grpc: status ?? .unknown, message: error["message"].string ?? "", details: details)
    }

    fileprivate var bounded: CallOutcome {
        func cut(_ text: String) -> String {
            guard text.utf8.count > Limits.callText else { return text }
            return text.withView { $0.wholeCharacters(upTo: Limits.callText).string } + "…"
        }
        return CallOutcome(
            status, number: number, message: cut(message), details: details.prefix(Limits.callDetails).map(cut))
    }
}

extension Fields {
    /// Binary metadata is Base64. Between two of its own peers, gRPC's C core sends a zero and the bytes themselves.
    fileprivate func binary(_ name: StaticString) -> LazyBytes? {
        guard let extent = extent(of: name) else { return nil }
        let value = bytes.withView { $0[extent].array }
        return value.first == 0 ? LazyBytes(Blob(Array(value.dropFirst()))) : Base64Pieces.decode(text(extent))
    }

    /// gRPC-Web writes its trailers as the lines of an HTTP/1 header section.
    fileprivate init(webTrailers text: ByteView) {
        var fields = Fields()
        text.forEachItem(separator: .lineFeed) { line in
            guard let colon = line.find(UInt8(ascii: ":")), colon > 0 else { return }
            fields.append(name: line.upTo(colon).trimmed, value: line.from(colon + 1).trimmed)
        }
        self = fields
    }
}
