import Formats
import Model
import Screen

/// The length-prefixed messages of gRPC, gRPC-Web and Connect, each with the time at which it was complete.
struct GRPCViewer: Viewer, MessageSource {
    private let body: Body
    private var frames: GRPCFrames
    private var number = 0

    static var readsAhead: Bool { true }
    static var canGrow: Bool { true }

    static func fit(_ body: Body) -> Fit? { body.callFraming == nil ? nil : .mediaType }
    static func render(_ body: Body) -> any Document { GRPCViewer(body: body, frames: GRPCFrames(body)).document() }

    mutating func next() -> TimedEntry? {
        guard let frame = frames.next() else { return nil }
        number += 1
        var title = Line(frame.isTrailers ? "trailers" : "message \(number)", .key)
        title.append("  " + Quantity.size(frame.range.count), .dim)
        if !frame.isComplete { title.append("  [incomplete]", .warning) }
        if let coding = frame.coding { title.append("  " + coding, .dim) }
        if frame.isCut { title.append("  [cut at \(GRPCFrames.longestInflated >> 20) MiB]", .warning) }
        let time = body.arrival(frames.sentSize(through: frame))
        var entry = TimedEntry(time: time, title: title, payload: frame.payload, mediaType: frame.mediaType)
        if frame.holdsProtobuf, let type = TypedBody(body)?.type { decode(&entry, as: type) }
        return entry
    }

    private func decode(_ entry: inout TimedEntry, as type: ProtoType) {
        do {
            let message = entry.payload.bytes(in: 0..<Limits.typedMessage + 1)
            entry.payload = Blob(try type.json(of: message, keepsUnknown: true))
            entry.mediaType = "application/json"
        } catch {
            entry.title.append("  [not read as \(type.name): \(error)]", .warning)
        }
    }
}
