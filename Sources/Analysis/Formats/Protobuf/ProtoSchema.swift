/// What descriptors say of messages, enums and methods. Names are full, without a dot in front.
package struct ProtoSchema: Sendable {
    /// `FieldDescriptorProto.Type`.
    enum Kind: UInt64 {
        case double = 1
        case float, int64, uint64, int32, fixed64, fixed32, bool, string, group, message, bytes, uint32
        case enumeration, sfixed32, sfixed64, sint32, sint64

        var wireType: ProtobufReader.WireType {
            switch self {
            case .double, .fixed64, .sfixed64: .fixed64
            case .float, .fixed32, .sfixed32: .fixed32
            case .string, .message, .bytes: .sized
            case .group: .groupStart
            default: .varint
            }
        }

        var isMessage: Bool { self == .message || self == .group }
        var isPackable: Bool { wireType != .sized && self != .group }
    }

    struct Field {
        var number: UInt64
        var name: String
        var jsonName: String
        var kind: Kind
        /// Of a message, group or enum.
        var typeName = ""
        var isRepeated = false
        var isPacked = false
        /// Its default value differs from its absence.
        var hasPresence = false
        var oneof: UInt64?
    }

    struct MessageType {
        private(set) var fields: [UInt64: Field] = [:]
        /// By both names of each field.
        private(set) var numbers: [String: UInt64] = [:]
        var isMapEntry = false

        init(_ fields: [Field] = []) {
            for field in fields { add(field) }
        }

        mutating func add(_ field: Field) {
            fields[field.number] = field
            if numbers[field.name] == nil { numbers[field.name] = field.number }
            numbers[field.jsonName] = field.number
        }
    }

    struct EnumType {
        var names: [Int32: String] = [:]
        var numbers: [String: Int32] = [:]
    }

    struct Method {
        var input: String
        var output: String
        var clientStreams: Bool
        var serverStreams: Bool
    }

    var messages = WellKnown.messages
    var enums = WellKnown.enums
    /// By the message that they extend.
    var extensions: [String: MessageType] = [:]
    /// By `package.Service/Method`.
    var methods: [String: Method] = [:]
    var allowance = DescriptorAllowance()

    package init() {}

    /// The descriptors passed a limit, whether or not they are valid.
    package var isTooLarge: Bool { allowance.isExceeded }

    /// A type that a field or a method names and no descriptor defines.
    package var missingType: String? {
        let ofFields = messages.values.flatMap { $0.fields.values.map(\.typeName) }
        let ofMethods = methods.values.flatMap { [$0.input, $0.output] }
        return (ofFields + ofMethods).filter { !$0.isEmpty && messages[$0] == nil && enums[$0] == nil }.min()
    }

    package var messageTypes: [ProtoType] { messages.keys.sorted().map { ProtoType(schema: self, name: $0) } }

    func field(_ number: UInt64, of message: String) -> Field? {
        messages[message]?.fields[number] ?? extensions[message]?.fields[number]
    }

    func field(named name: String, of message: String) -> Field? {
        (messages[message]?.numbers[name] ?? extensions[message]?.numbers[name]).flatMap { field($0, of: message) }
    }

    /// Nil unless the field is a map.
    func entry(of map: Field) -> (key: Field, value: Field)? {
        guard map.isRepeated, map.kind == .message, let entry = messages[map.typeName], entry.isMapEntry,
            let key = entry.fields[1], let value = entry.fields[2], !key.kind.isMessage
        else { return nil }
        return (key, value)
    }
}

/// A message type, with all that it refers to.
package struct ProtoType: Sendable {
    let schema: ProtoSchema
    package let name: String
    /// The method sends any number of these, not one.
    package var isStreamed = false
}
