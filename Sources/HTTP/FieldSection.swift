import Model

/// The fields that HPACK or QPACK gave for one block, within the size limit.
struct FieldSection {
    var fields = Fields()
    var problem: Problem?

    init() {
        fields.bytes.reserveCapacity(384)
        fields.entries.reserveCapacity(12)
    }

    mutating func append(name: ByteView, value: ByteView) {
        // Each field counts 32 bytes more than its text (RFC 9113, 6.5.2).
        guard fields.bytes.count + name.count + value.count + 32 * fields.entries.count <= Limits.headerSection else {
            if problem?.code != .limit { problem = Problem(.limit, "a header section passes 1 MiB") }
            return
        }
        fields.append(name: name, value: value)
    }

    /// Reads the pseudo-headers (RFC 9113, 8.3).
    func head(version: HTTPVersion) -> Head {
        var head = Head(version: version)
        head.fields = fields
        fields.bytes.withView { bytes in
            for entry in fields.entries {
                let name = bytes[entry.name]
                guard name[0] == UInt8(ascii: ":") else {
                    if head.authority.isEmpty, name.matches("host") { head.authority = entry.value }
                    continue
                }
                if name.equals(":status") { head.status = min(bytes[entry.value].decimal ?? 0, 999) }
                if name.equals(":method") { head.method = entry.value }
                if name.equals(":path") { head.target = entry.value }
                if name.equals(":scheme") { head.scheme = entry.value }
                if name.equals(":authority") { head.authority = entry.value }
            }
        }
        return head
    }
}
