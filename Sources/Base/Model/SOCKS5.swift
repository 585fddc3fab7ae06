/// The request and reply of SOCKS5, which share one layout (RFC 1928, 4 and 6).
package struct SOCKS5Message {
    /// The command of a request, or the status of a reply.
    package var code: UInt8
    /// `host:port`.
    package var address: String
    package var size: Int

    /// Nil until all of it is there.
    package init?(_ bytes: ByteView) {
        var reader = ByteReader(bytes.from(4))
        code = bytes[1]
        if bytes[3] == 3 {
            // A client that leaves names to the proxy may send an address as one.
            address = "\(reader.vector8().fieldText.bracketingIPv6):\(reader.u16())"
        } else {
            let host = IPAddress(reader.bytes(bytes[3] == 4 ? 16 : 4))
            address = Endpoint(host, port: UInt16(reader.u16())).description
        }
        size = bytes.count - reader.rest.count
        if reader.failed { return nil }
    }
}
