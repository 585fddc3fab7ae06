import HTTP
import Model

/// Reads the length-prefixed messages of gRPC, of gRPC-Web in both its forms, and of Connect streams.
/// A copy resumes from the same place.
package struct GRPCFrames: IteratorProtocol {
    package struct Frame {
        package var flags: UInt8
        /// Where the prefix says that the message is, as sent. In the text form, that is after Base64 is removed.
        package var range: Range<Int>
        /// Without its compression.
        package var payload: Blob
        package var mediaType: String
        package var isComplete: Bool
        package var coding: String?
        /// Its compression was known, and has been removed without a fault.
        var isInflated = false
        /// It is no message, but gRPC-Web's trailers or the end of a Connect stream.
        package var isTrailers = false

        package var isCompressed: Bool { flags & 1 != 0 }
        package var isCut: Bool { coding != nil && payload.count > GRPCFrames.longestInflated }
    }

    /// Servers refuse messages above 4 MB by default.
    package static var longestInflated: Int { 16 << 20 }
    package static var prefixSize: Int { 5 }

    /// What goes before a message of `size` bytes.
    package static func prefix(flags: UInt8, size: Int) -> [UInt8] {
        let length: [UInt8] = withUnsafeBytes(of: UInt32(clamping: size).bigEndian, Array.init)
        return [flags] + length
    }

    private let body: Body
    private let base64: Base64Pieces?
    /// The frames, without any Base64 around them.
    package let content: LazyBytes
    private let isConnect: Bool
    private var offset = 0

    package init(_ body: Body) {
        let framing = body.mediaType.withView(CallFraming.init(mediaType:))
        let base64 = framing == .webText ? Base64Pieces(body.content) : nil
        self.body = body
        self.base64 = base64
        content = base64.map { LazyBytes(produce: $0.next, from: body.content) } ?? body.content
        isConnect = framing == .connect
    }

    private var trailersFlag: UInt8 { isConnect ? 2 : 0x80 }

    /// How much of the body had come when a frame that has been read was complete.
    package func sentSize(through frame: Frame) -> Int {
        base64?.sentSize(ofFirst: frame.range.upperBound) ?? frame.range.upperBound
    }

    /// Passes over the messages without reading them.
    mutating func skipToTrailers() -> Frame? {
        while true {
            let prefix = content.view(at: offset, count: Self.prefixSize)
            guard prefix.count == Self.prefixSize else { return nil }
            if prefix[0] & trailersFlag != 0 { return next() }
            offset += Self.prefixSize + prefix.u32(1)
        }
    }

    package mutating func next() -> Frame? {
        let prefix = content.view(at: offset, count: Self.prefixSize)
        guard !prefix.isEmpty else { return nil }
        let flags = prefix[0]
        let hasPrefix = prefix.count == Self.prefixSize
        let range = offset + Self.prefixSize..<offset + Self.prefixSize + prefix.u32(1)
        let payload = content.slice(range)
        offset = range.upperBound
        var frame = Frame(
            flags: flags, range: range, payload: payload,
            mediaType: body.mediaType.hasSuffix("+json") ? "application/json" : "application/x-protobuf",
            isComplete: hasPrefix && payload.count == range.count)
        frame.isTrailers = flags & trailersFlag != 0
        if frame.isTrailers { frame.mediaType = isConnect ? "application/json" : "text/plain" }
        let coding = isConnect ? body.fields["connect-content-encoding"] : body.fields["grpc-encoding"]
        if frame.isCompressed, let coding {
            frame.coding = coding
            let inflated = Self.content(of: payload, coding: coding).bytes(limit: Self.longestInflated + 1)
            frame.payload = Blob(inflated.bytes)
            frame.isInflated = inflated.problem == nil
        }
        return frame
    }

    /// gRPC's compression names are those of HTTP's content codings.
    private static func content(of payload: Blob, coding: String) -> Content {
        var message = Message(head: Head(version: .http2), started: Timestamp(nanoseconds: 0))
        message.head.fields = Fields([("content-encoding", coding)])
        message.body = payload
        message.isComplete = true
        return Content(of: message)
    }
}
