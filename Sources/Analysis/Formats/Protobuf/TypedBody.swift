import Model

/// A body whose protobuf messages have a known type: in frames, as in gRPC, or bare, as in a unary Connect call.
package struct TypedBody {
    package let type: ProtoType
    package let isFramed: Bool
    private let body: Body

    package init?(_ body: Body) {
        guard let type = body.protoType, !body.mediaType.hasSuffix("json") else { return nil }
        isFramed = body.callFraming != nil
        let promisesFrames = ["application/grpc", "application/connect"].contains(where: body.mediaType.hasPrefix)
        guard isFramed || (body.isProtobuf && !promisesFrames) else { return nil }
        self.type = type
        self.body = body
    }

    /// Nil for a message with gaps, after which no byte has a known meaning.
    package init?(_ message: Message?, type: ProtoType?) {
        guard let type, let message, message.holes.isEmpty, !message.body.isEmpty || message.wireSize == 0 else {
            return nil
        }
        self.init(Body(contentOf: message, holding: type))
        guard message.isComplete || isFramed else { return nil }
    }

    /// The JSON of each message, as it is asked for.
    package func messages(keepsUnknown: Bool) -> AnyIterator<Result<[UInt8], Failure>> {
        func decode(_ payload: Blob) -> Result<[UInt8], Failure> {
            let message = payload.bytes(in: 0..<Limits.typedMessage + 1)
            return Result { () throws(Failure) in try type.json(of: message, keepsUnknown: keepsUnknown) }
        }
        guard isFramed else {
            return AnyIterator([decode(body.content.slice(0..<Limits.typedMessage + 1))].makeIterator())
        }
        let frames = IteratorSequence(GRPCFrames(body)).lazy.filter { !$0.isTrailers }
        let results = frames.map { frame -> Result<[UInt8], Failure> in
            frame.holdsProtobuf ? decode(frame.payload) : .failure(Failure("incomplete, or in an unknown compression"))
        }
        return AnyIterator(results.makeIterator())
    }

    /// All the messages, with their unknown fields, so that `content` can make them again.
    package func allMessages(limit: Int) throws(Failure) -> [[UInt8]] {
        var all: [[UInt8]] = []
        var size = 0
        for message in messages(keepsUnknown: true) {
            let json = try message.get()
            size += json.count
            guard size <= limit else { throw Failure("its JSON is larger than the limit of \(limit >> 20) MiB") }
            all.append(json)
        }
        return all
    }

    /// The body with other messages, which are not compressed. Trailers that are part of it stay.
    package func content(withMessages values: [[UInt8]]) throws(Failure) -> [UInt8] {
        guard isFramed else {
            guard values.count == 1 else { throw Failure("the body must be one JSON value") }
            return try type.message(from: values[0])
        }
        var content: [UInt8] = []
        func append(_ payload: [UInt8], flags: UInt8) {
            content += GRPCFrames.prefix(flags: flags, size: payload.count)
            content += payload
        }
        for value in values { append(try type.message(from: value), flags: 0) }
        for frame in IteratorSequence(GRPCFrames(body)) where frame.isTrailers {
            append(frame.payload.bytes(), flags: frame.flags & ~1)
        }
        return body.callFraming == .webText ? Array(Data(content).base64EncodedString().utf8) : content
    }
}

extension GRPCFrames.Frame {
    /// It is a whole message, and no compression is left on it.
    package var holdsProtobuf: Bool { isComplete && !isTrailers && !isCut && (!isCompressed || isInflated) }
}
