import Model

/// The schemas that are known: those that the user gave, and those that each server told of by reflection.
/// Any thread may use it.
package final class ProtoCatalog: Sendable {
    private struct Reflected {
        var schema = ProtoSchema()
        var files: Set<[UInt8]> = []

        mutating func add(file: ByteView, within allowance: inout DescriptorAllowance) {
            schema.allowance = allowance
            try? schema.add(file: file)
            allowance = schema.allowance
        }
    }

    private struct State {
        var given = ProtoSchema()
        /// By authority, since two servers may mean different things by one name.
        var reflected: [String: Reflected] = [:]
        var reflectedSize = 0
        /// All servers share it.
        var allowance = DescriptorAllowance()
    }

    /// A process shows one capture, so its viewers, filters, masks and rules share one catalog.
    package static let shared = ProtoCatalog()

    private let state = Lock(State())

    package init() {}

    package func use(_ schema: ProtoSchema) { state.withLock { $0.given = schema } }

    package var isEmpty: Bool { state.withLock { $0.given.methods.isEmpty && $0.reflected.isEmpty } }

    /// What `side` sends in the call that `request` starts. A gateway may put a prefix before the method's path.
    package func type(sentBy side: Side, in request: Head) -> ProtoType? {
        guard !isEmpty else { return nil }
        let name = request.pathText.split(separator: "/").suffix(2).joined(separator: "/")
        let authority = request.fields.text(request.authority)
        let schema = state.withLock { $0.given.methods[name] != nil ? $0.given : $0.reflected[authority]?.schema }
        guard let schema, let method = schema.methods[name] else { return nil }
        if side == .client { return ProtoType(schema: schema, name: method.input, isStreamed: method.clientStreams) }
        return ProtoType(schema: schema, name: method.output, isStreamed: method.serverStreams)
    }

    /// Takes the descriptors out of answers to server reflection, and passes over bad ones. Returns where the last
    /// whole answer ends.
    @discardableResult func learn(from answers: Body, to request: Head) -> Int {
        let authority = request.fields.text(request.authority)
        var end = 0
        for frame in IteratorSequence(GRPCFrames(answers)) {
            guard frame.isComplete, frame.range.upperBound <= Limits.descriptors else { break }
            end = frame.range.upperBound
            guard frame.holdsProtobuf else { continue }
            frame.payload.bytes(in: 0..<Limits.typedMessage).withView { answer in
                // `file_descriptor_response`, and its `file_descriptor_proto`.
                let files = try? WireField.all(in: answer).message(4).payloads(1)
                for file in files ?? [] { add(file: file, of: authority) }
            }
        }
        return end
    }

    private func add(file: ByteView, of authority: String) {
        let bytes = file.array
        state.withLock { state in
            let size = state.reflectedSize + bytes.count + authority.utf8.count + 1024
            guard size <= Limits.descriptors,
                state.reflected[authority, default: Reflected()].files.insert(bytes).inserted
            else { return }
            state.reflectedSize = size
            var allowance = state.allowance
            state.reflected[authority]?.add(file: file, within: &allowance)
            state.allowance = allowance
        }
    }
}

extension Exchange {
    /// The type of the messages that `side` sent, where a schema has the method.
    package func protoType(of side: Side) -> ProtoType? {
        request.flatMap { ProtoCatalog.shared.type(sentBy: side, in: $0.head) }
    }
}
