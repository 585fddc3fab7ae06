import Model

extension Limits {
    /// Messages within messages, as in protobuf's own libraries.
    static var protobufNesting: Int { 100 }
    /// A message that is turned into JSON. gRPC refuses larger ones by default.
    package static var typedMessage: Int { 4 << 20 }
    /// The JSON of one message, or of all that are held together.
    package static var typedJSON: Int { 64 << 20 }
    /// Those given, and again those that reflection brings.
    package static var descriptors: Int { 32 << 20 }
}

/// A field of a message that is held in memory. It borrows those bytes.
struct WireField {
    var number: UInt64
    var type: ProtobufReader.WireType
    var value: UInt64 = 0
    /// Of a sized field or a group.
    var payload = ByteView.empty
    /// With its tag.
    var whole = ByteView.empty

    /// The outermost fields of a message.
    /// Reading stops after one more than `limit`.
    static func all(in message: ByteView, limit: Int = .max) throws(Failure) -> [WireField] {
        let fault = Failure("not valid protobuf")
        var fields: [WireField] = []
        var groups: [ProtobufReader.Field] = []
        var start = 0
        var offset = 0
        while offset < message.count, fields.count <= limit {
            guard var field = ProtobufReader.field(startingWith: message.from(offset), at: offset),
                field.payload.upperBound <= message.count
            else { throw fault }
            let end = field.payload.upperBound
            if field.type == .groupStart {
                guard groups.count < Limits.protobufNesting else { throw fault }
                groups.append(field)
            } else if field.type == .groupEnd {
                guard let opening = groups.popLast(), opening.number == field.number else { throw fault }
                field.type = .groupStart
                field.payload = opening.payload.upperBound..<offset
            }
            offset = end
            guard groups.isEmpty else { continue }
            fields.append(
                WireField(
                    number: field.number, type: field.type, value: field.value, payload: message[field.payload],
                    whole: message[start..<end]))
            start = end
        }
        guard groups.isEmpty else { throw fault }
        return fields
    }
}

extension [WireField] {
    func payloads(_ number: UInt64) -> [ByteView] { filter { $0.number == number && $0.type == .sized }.map(\.payload) }
    func text(_ number: UInt64) -> String? { payloads(number).last?.string }
    func varint(_ number: UInt64) -> UInt64? { last { $0.number == number && $0.type == .varint }?.value }

    /// The fields of the message in that field.
    func message(_ number: UInt64) throws(Failure) -> [WireField] {
        var fields: [WireField] = []
        for payload in payloads(number) { fields += try WireField.all(in: payload) }
        return fields
    }
}

extension [UInt8] {
    mutating func append(varint: UInt64) {
        var rest = varint
        while rest >= 0x80 {
            append(UInt8(truncatingIfNeeded: rest) | 0x80)
            rest >>= 7
        }
        append(UInt8(rest))
    }

    mutating func append(tag number: UInt64, _ type: ProtobufReader.WireType) {
        append(varint: number << 3 | type.rawValue)
    }

    mutating func append(field number: UInt64, sized payload: [UInt8]) {
        append(tag: number, .sized)
        append(varint: UInt64(payload.count))
        self += payload
    }
}
