import Model

/// The types of `google.protobuf` that have a JSON form of their own. They need no descriptor, and none replaces them.
enum WellKnown {
    enum Form {
        case any, timestamp, duration, fieldMask, value
        /// It is written as its field 1 is.
        case wrapper
    }

    static let prefix = "google.protobuf."
    static let null = prefix + "NullValue"
    static let enums = [null: ProtoSchema.EnumType(names: [0: "NULL_VALUE"], numbers: ["NULL_VALUE": 0])]

    private static let wrappers: [String: ProtoSchema.Kind] = [
        "DoubleValue": .double, "FloatValue": .float, "Int64Value": .int64, "UInt64Value": .uint64,
        "Int32Value": .int32, "UInt32Value": .uint32, "BoolValue": .bool, "StringValue": .string, "BytesValue": .bytes,
    ]

    static let forms: [String: Form] = {
        var forms: [String: Form] = [
            "Any": .any, "Timestamp": .timestamp, "Duration": .duration, "FieldMask": .fieldMask, "Value": .value,
            "Struct": .wrapper, "ListValue": .wrapper,
        ]
        for name in wrappers.keys { forms[name] = .wrapper }
        return qualified(forms)
    }()

    static let messages: [String: ProtoSchema.MessageType] = {
        var kinds = [
            field(1, .enumeration, of: "NullValue"), field(2, .double), field(3, .string), field(4, .bool),
            field(5, .message, of: "Struct"), field(6, .message, of: "ListValue"),
        ]
        for index in kinds.indices { kinds[index].oneof = 0 }
        var fields: [String: [ProtoSchema.Field]] = wrappers.mapValues { [field(1, $0)] }
        fields["Any"] = [field(1, .string), field(2, .bytes)]
        fields["Timestamp"] = [field(1, .int64), field(2, .int32)]
        fields["Duration"] = fields["Timestamp"]
        fields["FieldMask"] = [field(1, .string, isRepeated: true)]
        fields["Value"] = kinds
        fields["Struct"] = [field(1, .message, of: "Struct.FieldsEntry", isRepeated: true)]
        fields["Struct.FieldsEntry"] = [field(1, .string), field(2, .message, of: "Value")]
        fields["ListValue"] = [field(1, .message, of: "Value", isRepeated: true)]
        fields["Empty"] = []
        var messages = fields.mapValues { ProtoSchema.MessageType($0) }
        messages["Struct.FieldsEntry"]?.isMapEntry = true
        return qualified(messages)
    }()

    private static func qualified<Value>(_ table: [String: Value]) -> [String: Value] {
        Dictionary(uniqueKeysWithValues: table.map { (prefix + $0.key, $0.value) })
    }

    private static func field(
        _ number: UInt64, _ kind: ProtoSchema.Kind, of type: String? = nil, isRepeated: Bool = false
    ) -> ProtoSchema.Field {
        ProtoSchema.Field(
            number: number, name: "", jsonName: "", kind: kind, typeName: type.map { prefix + $0 } ?? "",
            isRepeated: isRepeated)
    }

    /// The name of the type that an `Any` holds.
    static func typeName(inURL url: String) -> String { url.split(separator: "/").last.map(String.init) ?? "" }

    static func camelCase(_ name: String) -> String {
        let words = name.split(separator: "_", omittingEmptySubsequences: false)
        return String(words[0]) + words.dropFirst().map(\.withCapital).joined()
    }

    static func snakeCase(_ name: String) -> String {
        name.map { $0.isASCII && $0.isUppercase ? "_" + $0.lowercased() : String($0) }.joined()
    }
}

/// A `Timestamp` or a `Duration`, and its text.
struct ProtoTime {
    var seconds: Int
    var nanos: Int

    /// The years 1 to 9999, and ten thousand years.
    private static let moments = -62_135_596_800...253_402_300_799
    private static let spans = -315_576_000_000...315_576_000_000

    /// Nil if it is out of range.
    var timestamp: String? {
        guard Self.moments.contains(seconds), (0..<1_000_000_000).contains(nanos) else { return nil }
        var time = seconds
        var parts = tm()
        gmtime_r(&time, &parts)
        let day = [parts.tm_mon + 1, parts.tm_mday].map { Int($0).padded(to: 2) }.joined(separator: "-")
        let clock = [parts.tm_hour, parts.tm_min, parts.tm_sec].map { Int($0).padded(to: 2) }.joined(separator: ":")
        return "\((Int(parts.tm_year) + 1900).padded(to: 4))-\(day)T\(clock)\(fraction)Z"
    }

    var duration: String? {
        guard Self.spans.contains(seconds), abs(nanos) < 1_000_000_000, seconds.signum() * nanos.signum() >= 0 else {
            return nil
        }
        let sign = seconds < 0 || nanos < 0 ? "-" : ""
        return "\(sign)\(abs(seconds))\(fraction)s"
    }

    private var fraction: String {
        var digits = abs(nanos).padded(to: 9)
        while digits.hasSuffix("000") { digits.removeLast(3) }
        return digits.isEmpty ? "" : "." + digits
    }

    /// RFC 3339.
    static func timestamp(_ text: ByteView) -> ProtoTime? {
        let numbers = [0..<4, 5..<7, 8..<10, 11..<13, 14..<16, 17..<19].compactMap { text[$0].decimal }
        let marks = [4, 7, 10, 13, 16].map { text[$0].asciiLowercased }
        guard numbers.count == 6, marks.elementsEqual("--t::".utf8) else { return nil }
        let end = text.end(from: 19) { $0.isDigit || $0 == UInt8(ascii: ".") }
        guard let nanos = nanos(text.upTo(end).from(19)), let offset = zoneOffset(text.from(end)) else { return nil }
        var parts = tm()
        parts.tm_year = Int32(numbers[0] - 1900)
        parts.tm_mon = Int32(numbers[1] - 1)
        parts.tm_mday = Int32(numbers[2])
        parts.tm_hour = Int32(numbers[3])
        parts.tm_min = Int32(numbers[4])
        parts.tm_sec = Int32(numbers[5])
        let local = ProtoTime(seconds: timegm(&parts), nanos: nanos)
        // timegm takes 30 February for a day in March.
        guard local.timestamp?.prefix(19).uppercased() == text.upTo(19).string.uppercased() else { return nil }
        return moments.contains(local.seconds - offset) ? ProtoTime(seconds: local.seconds - offset, nanos: nanos) : nil
    }

    static func duration(_ text: ByteView) -> ProtoTime? {
        let sign = text.hasPrefix("-") ? -1 : 1
        let digits = text.upTo(text.count - 1).from(sign < 0 ? 1 : 0)
        let end = digits.end(from: 0, while: \.isDigit)
        guard text.last == UInt8(ascii: "s"), let seconds = digits.upTo(end).decimal, spans.contains(seconds),
            let nanos = nanos(digits.from(end))
        else { return nil }
        return ProtoTime(seconds: sign * seconds, nanos: sign * nanos)
    }

    private static func nanos(_ fraction: ByteView) -> Int? {
        guard !fraction.isEmpty else { return 0 }
        guard fraction.hasPrefix("."), fraction.count <= 10, let digits = fraction.from(1).decimal else { return nil }
        return (fraction.count..<10).reduce(digits) { value, _ in value * 10 }
    }

    private static func zoneOffset(_ zone: ByteView) -> Int? {
        if zone.matches("z") { return 0 }
        guard zone.count == 6, zone[0].isOne(of: "+-"), zone[3] == UInt8(ascii: ":"),
            let hours = zone[1..<3].decimal, let minutes = zone[4..<6].decimal
        else { return nil }
        return (hours * 60 + minutes) * (zone.hasPrefix("-") ? -60 : 60)
    }
}
