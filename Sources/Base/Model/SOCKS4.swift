/// The request of SOCKS4, or of SOCKS4a, which names a host in place of an address.
package struct SOCKS4Request {
    /// The protocol sets no bound on the user id and the host name. Clients keep each under 256 bytes.
    package static var sizeLimit: Int { 1024 }
    package static var version: UInt8 { 4 }
    /// Where the user id starts.
    package static var fixedSize: Int { 8 }

    package var command: UInt8
    /// `host:port`.
    package var address: String
    package var userIDSize: Int
    package var size: Int

    /// Nil until all of it is there, and for one that is longer than `sizeLimit`.
    package init?(_ bytes: ByteView) {
        var reader = ByteReader(bytes.upTo(Self.sizeLimit).from(2))
        let port = UInt16(reader.u16())
        let host = reader.bytes(4)
        guard !reader.failed, let userIDEnd = reader.rest.find(0) else { return nil }
        command = bytes[1]
        userIDSize = userIDEnd
        size = Self.fixedSize + userIDEnd + 1
        let namesHost = host[0] == 0 && host[1] == 0 && host[2] == 0 && host[3] != 0
        guard namesHost else {
            address = Endpoint(IPAddress(host), port: port).description
            return
        }
        let rest = reader.rest.from(userIDEnd + 1)
        guard let nameEnd = rest.find(0) else { return nil }
        address = "\(rest.upTo(nameEnd).fieldText.bracketingIPv6):\(port)"
        size += nameEnd + 1
    }
}

/// The second byte of a SOCKS4 reply.
package enum SOCKS4Reply: UInt8 {
    case granted = 90
    case rejected, noIdentd, wrongUserID

    package static var size: Int { 8 }

    /// With the bound address left as zeros, since only BIND needs it.
    package var message: [UInt8] { [0, rawValue, 0, 0, 0, 0, 0, 0] }
}
