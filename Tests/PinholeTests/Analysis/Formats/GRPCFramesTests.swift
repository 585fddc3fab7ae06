import Formats
import Model
import Testing

@Suite struct GRPCFramesTests {
    @Test(arguments: [("gzip", true), ("snappy", false)])
    func aFrameHoldsProtobufOnlyOnceItsCompressionIsRemoved(coding: String, expected: Bool) throws {
        let zipped = try piped([8, 1], through: "gzip")
        var message = Message(head: Head(version: .http2), started: Dialogue.start)
        message.head.fields = Fields([("content-type", "application/grpc"), ("grpc-encoding", coding)])
        message.body = Blob(GRPCFrames.prefix(flags: 1, size: zipped.count) + zipped)
        var frames = GRPCFrames(Body(contentOf: message))
        let frame = frames.next()
        #expect(frame?.holdsProtobuf == expected && frame?.payload.bytes() == (expected ? [8, 1] : zipped))
    }
}
