// Reads descriptors. The field numbers are those of google/protobuf/descriptor.proto.

import Model

extension ProtoSchema {
    /// A `FileDescriptorSet`.
    package mutating func add(set: ByteView) throws(Failure) {
        let files = try allowance.fields(in: set).payloads(1)
        guard !files.isEmpty else { throw Failure("it describes no file") }
        for file in files { try add(file: file) }
    }

    /// A `FileDescriptorProto`.
    mutating func add(file: ByteView) throws(Failure) {
        let fields = try allowance.fields(in: file)
        guard fields.text(1) != nil else { throw Failure("a file in it has no name") }
        let scope = Scope(name: fields.text(2) ?? "", syntax: fields.text(12) ?? "")
        for message in fields.payloads(4) { try add(message: allowance.fields(in: message), in: scope) }
        try add(enums: fields.payloads(5), extensions: fields.payloads(7), in: scope)
        for service in fields.payloads(6) { try add(service: allowance.fields(in: service), in: scope) }
    }

    private mutating func add(message: [WireField], in outer: Scope) throws(Failure) {
        let scope = try outer.entering(message, within: &allowance)
        var type = MessageType()
        type.isMapEntry = try allowance.option(7, in: message.payloads(7)) == 1
        for payload in message.payloads(2) {
            let field = try allowance.fields(in: payload)
            type.add(try scope.field(field, within: &allowance))
        }
        if WellKnown.messages[scope.name] == nil { messages[scope.name] = type }
        for nested in message.payloads(3) { try add(message: allowance.fields(in: nested), in: scope) }
        try add(enums: message.payloads(4), extensions: message.payloads(6), in: scope)
    }

    private mutating func add(enums: [ByteView], extensions: [ByteView], in scope: Scope) throws(Failure) {
        for descriptor in enums {
            let fields = try allowance.fields(in: descriptor)
            var type = EnumType()
            for payload in fields.payloads(2) {
                let value = try allowance.fields(in: payload)
                let name = value.text(1) ?? ""
                let number = Int32(truncatingIfNeeded: value.varint(2) ?? 0)
                type.numbers[name] = number
                // Of aliases, the first is the one that is written.
                if type.names[number] == nil { type.names[number] = name }
            }
            let name = try scope.entering(fields, within: &allowance).name
            self.enums[name] = type
        }
        for descriptor in extensions {
            let fields = try allowance.fields(in: descriptor)
            var field = try scope.field(fields, within: &allowance)
            field.name = "[\(try scope.entering(fields, within: &allowance).name)]"
            field.jsonName = field.name
            field.hasPresence = true
            self.extensions[fields.typeName(2), default: MessageType()].add(field)
        }
    }

    private mutating func add(service: [WireField], in scope: Scope) throws(Failure) {
        let name = try scope.entering(service, within: &allowance).name
        for payload in service.payloads(2) {
            let method = try allowance.fields(in: payload)
            let path = "\(name)/\(method.text(1) ?? "")"
            try allowance.spend(onName: path)
            methods[path] = Method(
                input: method.typeName(2), output: method.typeName(3), clientStreams: method.varint(5) == 1,
                serverStreams: method.varint(6) == 1)
        }
    }
}

/// What is left of the limits on descriptors. Their size alone bounds too little: a value may take two bytes, and a
/// long package's name is repeated in every name inside it.
struct DescriptorAllowance: Sendable {
    private static let valueLimit = 2_000_000
    private static let nameLimit = 64 << 20

    private var values = DescriptorAllowance.valueLimit
    private var nameBytes = DescriptorAllowance.nameLimit

    var isExceeded: Bool { values < 0 || nameBytes < 0 }

    mutating func fields(in descriptor: ByteView) throws(Failure) -> [WireField] {
        let fields = try WireField.all(in: descriptor, limit: values)
        values -= fields.count
        guard values >= 0 else { throw Failure("the descriptors pass the limit of \(Self.valueLimit) values") }
        return fields
    }

    /// The last value of that field in a definition's options.
    mutating func option(_ number: UInt64, in options: [ByteView]) throws(Failure) -> UInt64? {
        var value: UInt64?
        for piece in options { value = try fields(in: piece).varint(number) ?? value }
        return value
    }

    mutating func spend(onName name: String) throws(Failure) {
        nameBytes -= name.utf8.count
        guard nameBytes >= 0 else { throw Failure("the full names pass the limit of \(Self.nameLimit >> 20) MiB") }
    }
}

/// A package or a message, in which things are declared.
private struct Scope {
    var name: String
    var syntax: String
    var depth = 0

    func entering(_ descriptor: [WireField], within allowance: inout DescriptorAllowance) throws(Failure) -> Scope {
        guard let own = descriptor.text(1), !own.isEmpty else { throw Failure("a definition has no name") }
        guard depth < Limits.protobufNesting, name.utf8.count + own.utf8.count < 1000 else {
            throw Failure("a name is too long or nested too deeply")
        }
        let full = name.isEmpty ? own : "\(name).\(own)"
        try allowance.spend(onName: full)
        return Scope(name: full, syntax: syntax, depth: depth + 1)
    }

    func field(_ descriptor: [WireField], within allowance: inout DescriptorAllowance) throws(Failure)
        -> ProtoSchema.Field
    {
        guard let name = descriptor.text(1), let number = descriptor.varint(3), (1..<1 << 29).contains(number),
            let kind = descriptor.varint(5).flatMap(ProtoSchema.Kind.init)
        else { throw Failure("a field of \(self.name.escapingControls) lacks its name, number or type") }
        var field = ProtoSchema.Field(
            number: number, name: name, jsonName: descriptor.text(10) ?? WellKnown.camelCase(name), kind: kind)
        if kind.isMessage || kind == .enumeration { field.typeName = descriptor.typeName(6) }
        field.isRepeated = descriptor.varint(4) == 3
        field.oneof = descriptor.varint(9)
        field.hasPresence = syntax != "proto3" || kind.isMessage || field.oneof != nil
        let packed = try allowance.option(2, in: descriptor.payloads(8))
        let packsByDefault = syntax == "proto3" || syntax == "editions"
        field.isPacked = kind.isPackable && (packed.map { $0 != 0 } ?? packsByDefault)
        return field
    }
}

extension [WireField] {
    fileprivate func typeName(_ number: UInt64) -> String { String((text(number) ?? "").drop { $0 == "." }) }
}
