/// An IPv6 address, or an IPv4 address in its mapped form (RFC 4291, 2.5.5.2).
@usableFromInline package struct IPAddress: Hashable, Sendable, CustomStringConvertible {
    @usableFromInline package var high: UInt64
    @usableFromInline package var low: UInt64

    @inlinable package init(high: UInt64, low: UInt64) {
        self.high = high
        self.low = low
    }

    /// From 4 or 16 bytes in network order.
    @inlinable package init(_ bytes: ByteView) {
        high = bytes.count == 4 ? 0 : bytes.u64(0)
        low = bytes.count == 4 ? 0xFFFF << 32 | UInt64(bytes.u32(0)) : bytes.u64(8)
    }

    package init?(_ text: String) {
        let isV6 = text.utf8.contains(UInt8(ascii: ":"))
        var bytes = [UInt8](repeating: 0, count: isV6 ? 16 : 4)
        guard inet_pton(isV6 ? AF_INET6 : AF_INET, text, &bytes) == 1 else { return nil }
        self = bytes.withView { IPAddress($0) }
    }

    @inlinable package var isV4: Bool { high == 0 && low >> 32 == 0xFFFF }
    package var isLoopback: Bool { isV4 ? low >> 24 & 255 == 127 : high == 0 && low == 1 }

    /// 4 or 16 bytes in network order.
    @usableFromInline package var bytes: [UInt8] {
        withUnsafeBytes(of: (high.bigEndian, low.bigEndian)) { Array($0[(isV4 ? 12 : 0)...]) }
    }

    @usableFromInline package var description: String {
        if isV4 { return "\(low >> 24 & 255).\(low >> 16 & 255).\(low >> 8 & 255).\(low & 255)" }
        var text = [CChar](repeating: 0, count: Int(INET6_ADDRSTRLEN))
        return inet_ntop(AF_INET6, bytes, &text, socklen_t(INET6_ADDRSTRLEN)).map { String(cString: $0) } ?? ""
    }
}

@usableFromInline package struct Endpoint: Hashable, Sendable, CustomStringConvertible {
    @usableFromInline package var address: IPAddress
    @usableFromInline package var port: UInt16

    @inlinable package init(_ address: IPAddress, port: UInt16) {
        self.address = address
        self.port = port
    }

    /// From `1.2.3.4:80` or `[::1]:80`.
    package init?(_ text: String) {
        let parts = Authority(text)
        guard let address = IPAddress(parts.host), let port = parts.port else { return nil }
        self.init(address, port: port)
    }

    @usableFromInline package var description: String { address.isV4 ? "\(address):\(port)" : "[\(address)]:\(port)" }
}
