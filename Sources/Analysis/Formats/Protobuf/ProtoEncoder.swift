import Model

extension ProtoType {
    /// The message that one JSON value stands for. With `dropsMisfits`, a value that its field cannot hold is left out,
    /// and is no fault.
    package func message(from json: [UInt8], dropsMisfits: Bool = false) throws(Failure) -> [UInt8] {
        let values = try json.withView { (text) throws(Failure) in try JSONSeries.values(in: text) }
        guard values.count == 1 else { throw Failure("a message must be one JSON value") }
        let encoder = ProtoEncoder(schema: schema, dropsMisfits: dropsMisfits)
        return try encoder.message(ProtoEncoder.Value(json: values[0]), as: name)
    }
}

/// From JSON to the wire format.
private struct ProtoEncoder {
    typealias Field = ProtoSchema.Field
    typealias Member = (name: String, value: Value)

    /// Valid JSON, which knows its place in the message.
    struct Value {
        var json: [UInt8]
        var path = ""
        var depth = 0

        var isNull: Bool { json.first == UInt8(ascii: "n") }
        var string: String? { json.withView { $0.jsonString?.text } }
        /// Numbers may be written with quotes or without.
        var word: String { string ?? json.withView(\.string) }

        func members(ofObject isObject: Bool) throws(Failure) -> [Member] {
            guard json.first == UInt8(ascii: isObject ? "{" : "[") else {
                throw misfit(isObject ? "an object" : "an array")
            }
            return json.withView(JSONMember.all).enumerated().map { index, member in
                let step = isObject ? ".\(member.name.prefix(60))" : "[\(index)]"
                return (member.name, Value(json: member.value, path: path + step, depth: depth))
            }
        }

        func fault(_ complaint: String) -> Failure {
            Failure("\(path.isEmpty ? "the message" : path) \(complaint)".escapingControls)
        }

        func misfit(_ wanted: String) -> Failure { fault("must be \(wanted)") }
    }

    let schema: ProtoSchema
    let dropsMisfits: Bool

    func message(_ outer: Value, as type: String) throws(Failure) -> [UInt8] {
        guard outer.depth < Limits.protobufNesting else { throw outer.fault("is nested too deeply") }
        var value = outer
        value.depth += 1
        if let form = WellKnown.forms[type] { return try wellKnown(value, as: type, in: form) }
        return try message(of: value.members(ofObject: true), as: type)
    }

    /// A later member wins over an earlier one of its field or its oneof, as on the wire. So a rule can add one.
    private func message(of members: [Member], as type: String) throws(Failure) -> [UInt8] {
        var encoded: [UInt64: [UInt8]] = [:]
        var chosen: [UInt64: UInt64] = [:]
        for (name, value) in members {
            if name == ProtoType.unknownKey {
                encoded[.max] = try bytes(value)
                continue
            }
            guard let field = schema.field(named: name, of: type) else {
                if dropsMisfits { continue }
                throw value.fault("is not a field of \(type)")
            }
            let takesNull = !field.isRepeated && [WellKnown.null, WellKnown.prefix + "Value"].contains(field.typeName)
            guard takesNull || !value.isNull else {
                encoded[field.number] = nil
                continue
            }
            if let oneof = field.oneof, let rival = chosen.updateValue(field.number, forKey: oneof),
                rival != field.number
            {
                encoded[rival] = nil
            }
            if field.isRepeated || !field.kind.isMessage { encoded[field.number] = nil }
            do {
                encoded[field.number, default: []] += try self.field(field, value)
            } catch {
                if !dropsMisfits { throw error }
            }
        }
        return encoded.sorted { $0.key < $1.key }.flatMap(\.value)
    }

    private func field(_ field: Field, _ value: Value) throws(Failure) -> [UInt8] {
        guard field.isRepeated else { return try single(field, value, omitsDefault: !field.hasPresence) }
        var output: [UInt8] = []
        if let entry = schema.entry(of: field) {
            for (name, item) in try value.members(ofObject: true) {
                var key = ByteBuffer()
                if entry.key.kind == .bool { key.append(text: name) } else { key.append(json: name) }
                let start = try single(entry.key, Value(json: key.view.array, path: "the key of " + item.path))
                output.append(field: field.number, sized: try start + single(entry.value, item))
            }
            return output
        }
        for (_, item) in try value.members(ofObject: false) {
            if field.isPacked { output += try number(field, item) } else { output += try single(field, item) }
        }
        guard field.isPacked, !output.isEmpty else { return output }
        var packed: [UInt8] = []
        packed.append(field: field.number, sized: output)
        return packed
    }

    private func single(_ field: Field, _ value: Value, omitsDefault: Bool = false) throws(Failure) -> [UInt8] {
        var output: [UInt8] = []
        switch field.kind {
        case .message:
            output.append(field: field.number, sized: try message(value, as: field.typeName))
        case .group:
            output.append(tag: field.number, .groupStart)
            output += try message(value, as: field.typeName)
            output.append(tag: field.number, .groupEnd)
        case .string, .bytes:
            let payload = field.kind == .bytes ? try bytes(value) : Array(try string(value).utf8)
            if !omitsDefault || !payload.isEmpty { output.append(field: field.number, sized: payload) }
        default:
            let number = try number(field, value)
            if omitsDefault, number.allSatisfy({ $0 == 0 }) { return [] }
            output.append(tag: field.number, field.kind.wireType)
            output += number
        }
        return output
    }

    private func string(_ value: Value) throws(Failure) -> String {
        guard let text = value.string else { throw value.misfit("a string") }
        return text
    }

    private func bytes(_ value: Value) throws(Failure) -> [UInt8] {
        guard let bytes = try string(value).anyBase64Bytes else { throw value.misfit("Base64") }
        return bytes
    }

    /// Without a tag.
    private func number(_ field: Field, _ value: Value) throws(Failure) -> [UInt8] {
        let bits = try bits(field, value)
        var output: [UInt8] = []
        switch field.kind.wireType {
        case .fixed32: output = withUnsafeBytes(of: UInt32(truncatingIfNeeded: bits).littleEndian, Array.init)
        case .fixed64: output = withUnsafeBytes(of: bits.littleEndian, Array.init)
        default: output.append(varint: bits)
        }
        return output
    }

    private func bits(_ field: Field, _ value: Value) throws(Failure) -> UInt64 {
        switch field.kind {
        case .double: return try real(value, as: Double.self).bitPattern
        case .float: return UInt64(try real(value, as: Float.self).bitPattern)
        case .uint32, .fixed32: return UInt64(try integer(value, as: UInt32.self))
        case .uint64, .fixed64: return try integer(value, as: UInt64.self)
        case .int64, .sfixed64: return UInt64(bitPattern: try integer(value, as: Int64.self))
        case .sint32: return Self.zigzag(Int64(try integer(value, as: Int32.self)))
        case .sint64: return Self.zigzag(try integer(value, as: Int64.self))
        case .bool:
            guard let flag = Bool(value.json.withView(\.string)) else { throw value.misfit("true or false") }
            return flag ? 1 : 0
        case .enumeration:
            if field.typeName == WellKnown.null, value.isNull { return 0 }
            guard let number = schema.enums[field.typeName]?.numbers[value.word] ?? Int32(value.word) else {
                throw value.misfit("a value of \(field.typeName)")
            }
            return UInt64(truncatingIfNeeded: number)
        default: return UInt64(truncatingIfNeeded: try integer(value, as: Int32.self))
        }
    }

    private static func zigzag(_ number: Int64) -> UInt64 { UInt64(bitPattern: (number << 1) ^ (number >> 63)) }

    private func integer<Number: FixedWidthInteger>(_ value: Value, as type: Number.Type) throws(Failure) -> Number {
        let word = value.word
        if let number = Number(word) { return number }
        // Such as 1e3, as far as a double is exact.
        guard word.withView(\.isJSONNumber), let real = Double(word), abs(real) < 0x1p53,
            let number = Number(exactly: real)
        else { throw value.misfit("a whole number from \(Number.min) to \(Number.max)") }
        return number
    }

    private func real<Number: BinaryFloatingPoint & LosslessStringConvertible>(_ value: Value, as type: Number.Type)
        throws(Failure) -> Number
    {
        let word = value.word
        let named: [String: Number] = ["NaN": .nan, "Infinity": .infinity, "-Infinity": -.infinity]
        if let number = named[word] { return number }
        guard word.withView(\.isJSONNumber), let number = Number(word), number.isFinite else {
            throw value.misfit("a number within its type's range")
        }
        return number
    }

    // MARK: Well-known types

    private func wellKnown(_ value: Value, as type: String, in form: WellKnown.Form) throws(Failure) -> [UInt8] {
        var output: [UInt8] = []
        switch form {
        case .any:
            return try any(value.members(ofObject: true), in: value)
        case .timestamp, .duration:
            let text = try string(value)
            guard let time = text.withView({ form == .timestamp ? ProtoTime.timestamp($0) : ProtoTime.duration($0) })
            else { throw value.misfit(form == .timestamp ? "a time such as 2026-01-31T12:00:00Z" : "such as 1.5s") }
            for (index, part) in [time.seconds, time.nanos].enumerated() where part != 0 {
                output.append(tag: UInt64(index + 1), .varint)
                output.append(varint: UInt64(truncatingIfNeeded: part))
            }
        case .fieldMask:
            for path in try string(value).split(separator: ",") {
                output.append(field: 1, sized: Array(WellKnown.snakeCase(String(path)).utf8))
            }
        case .wrapper:
            if let only = schema.field(1, of: type) { output = try field(only, value) }
        case .value:
            let numbers: [Unicode.Scalar: UInt64] = ["n": 1, "\"": 3, "t": 4, "f": 4, "{": 5, "[": 6]
            let number = numbers[Unicode.Scalar(value.json.first ?? 0)] ?? 2
            if let kind = schema.field(number, of: type) { output = try single(kind, value) }
        }
        return output
    }

    private func any(_ members: [Member], in value: Value) throws(Failure) -> [UInt8] {
        guard !members.isEmpty else { return [] }
        guard let url = members.last(where: { $0.name == "@type" })?.value.string else {
            throw value.fault("needs a @type")
        }
        let type = WellKnown.typeName(inURL: url)
        let payload: [UInt8]
        if let raw = members.last(where: { $0.name == "@value" }) {
            payload = try bytes(raw.value)
        } else if schema.messages[type] == nil {
            throw value.fault("has a @type that no descriptor defines")
        } else if WellKnown.forms[type] == nil {
            payload = try message(of: members.filter { $0.name != "@type" }, as: type)
        } else {
            guard let inner = members.last(where: { $0.name == "value" }) else { throw value.fault("needs a value") }
            payload = try message(inner.value, as: type)
        }
        var output: [UInt8] = []
        output.append(field: 1, sized: Array(url.utf8))
        if !payload.isEmpty { output.append(field: 2, sized: payload) }
        return output
    }
}
