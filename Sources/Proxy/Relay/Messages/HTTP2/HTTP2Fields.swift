import CNghttp
import Model

/// Lists a head or trailers for nghttp2, whichever protocol they came in (RFC 9113, 8.2 and 8.3). Fields keep their
/// order. nghttp2 copies them, and puts the names in lower case.
struct HTTP2Fields {
    typealias List = UnsafeBufferPointer<nghttp2_nv>

    private static let requestPseudoHeaders: [StaticString] = [":method", ":scheme", ":authority", ":path"]
    private static let connectionFields: [StaticString] = [
        "connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade",
    ]

    private var list: [nghttp2_nv] = []

    mutating func with<Result>(request head: Head, of flow: MessageFlow, _ use: (List) -> Result) -> Result {
        list.removeAll(keepingCapacity: true)
        return head.fields.bytes.withView { bytes in
            appendPseudoHeaders(of: head, bytes)
            appendFields(of: head, hasLength: flow.outgoingFraming != .chunks)
            return list.withUnsafeBufferPointer(use)
        }
    }

    mutating func with<Result>(response head: Head, hasLength: Bool = true, _ use: (List) -> Result) -> Result {
        list.removeAll(keepingCapacity: true)
        return String(head.status).withView { status in
            append(ByteView(":status"), status)
            appendFields(of: head, hasLength: hasLength)
            return withExtendedLifetime(head) { list.withUnsafeBufferPointer(use) }
        }
    }

    mutating func with<Result>(trailers: Fields, _ use: (List) -> Result) -> Result {
        list.removeAll(keepingCapacity: true)
        trailers.forEachField { name, value in
            if !Self.connectionFields.contains(where: name.matches) { append(name, value) }
        }
        return withExtendedLifetime(trailers) { list.withUnsafeBufferPointer(use) }
    }

    /// In the order in which the client sent them, by which some servers tell clients apart.
    private mutating func appendPseudoHeaders(of head: Head, _ bytes: ByteView) {
        let host = head.fields.extent(of: "host")
        var authority = head.version.isHTTP1 ? host ?? head.authority : head.authority
        if !head.version.isHTTP1, host != nil, head.fields.extent(of: ":authority") == nil {
            authority = Fields.Extent()
        }
        var values = [head.method, head.scheme, authority, head.target]
        let sent = head.fields.entries.prefix(values.count).compactMap { entry in
            Self.requestPseudoHeaders.firstIndex(where: bytes[entry.name].equals)
        }
        for index in sent + values.indices where !values[index].isEmpty {
            append(ByteView(Self.requestPseudoHeaders[index]), bytes[values[index]])
            values[index] = Fields.Extent()
        }
    }

    private mutating func appendFields(of head: Head, hasLength: Bool) {
        let hopFields = head.version.isHTTP1 ? head.fields.list("connection").filter { $0 != "te" } : []
        head.fields.forEachField { name, value in
            if Self.connectionFields.contains(where: name.matches) { return }
            if name.matches("te"), !value.matches("trailers") { return }
            if !hasLength, name.matches("content-length") { return }
            if head.version.isHTTP1, head.status == 0, name.matches("host") { return }
            if hopFields.contains(where: { $0.utf8.elementsEqual(name.lazy.map(\.asciiLowercased)) }) { return }
            append(name, value)
        }
    }

    private mutating func append(_ name: ByteView, _ value: ByteView) {
        list.append(
            nghttp2_nv(
                name: UnsafeMutablePointer(mutating: name.base), value: UnsafeMutablePointer(mutating: value.base),
                namelen: name.count, valuelen: value.count, flags: 0))
    }
}

extension Head {
    /// Adds a field that nghttp2 has checked.
    mutating func append(http2Name name: ByteView, value: ByteView) {
        fields.append(name: name, value: value)
        guard let extent = fields.entries.last?.value else { return }
        guard name.first == UInt8(ascii: ":") else {
            if authority.isEmpty, name.equals("host") { authority = extent }
            return
        }
        if name.equals(":status") { status = value.decimal ?? 0 }
        if name.equals(":method") { method = extent }
        if name.equals(":path") { target = extent }
        if name.equals(":scheme") { scheme = extent }
        if name.equals(":authority") { authority = extent }
    }
}
