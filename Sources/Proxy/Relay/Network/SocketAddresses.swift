// Endpoints to and from the socket calls' own structures.

import CUV
import Model

extension Endpoint {
    init(_ address: UnsafePointer<sockaddr>) {
        let isV6 = address.pointee.sa_family == AF_INET6
        let bytes = ByteView(UnsafeRawPointer(address).assumingMemoryBound(to: UInt8.self), count: isV6 ? 24 : 8)
        self.init(IPAddress(isV6 ? bytes.from(8) : bytes.from(4)), port: UInt16(bytes.u16(2)))
    }

    /// The address that a call such as `getsockname` or `accept` fills in.
    init(filledBy call: (UnsafeMutablePointer<sockaddr>, UnsafeMutablePointer<socklen_t>) -> Void) {
        var storage = sockaddr_storage()
        var size = socklen_t(MemoryLayout<sockaddr_storage>.size)
        self = withUnsafeMutablePointer(to: &storage) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { address in
                call(address, &size)
                return Endpoint(address)
            }
        }
    }

    init(localEndOf descriptor: Int32) { self.init { getsockname(descriptor, $0, $1) } }

    var family: Int32 { address.isV4 ? AF_INET : AF_INET6 }

    /// Runs a call such as `bind` or `connect`.
    func withSocketAddress(_ call: (UnsafePointer<sockaddr>, socklen_t) -> Int32) -> Int32 {
        func run<Address>(_ address: Address) -> Int32 {
            withUnsafePointer(to: address) {
                $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { call($0, socklen_t(MemoryLayout<Address>.size)) }
            }
        }
        if address.isV4 {
            var v4 = sockaddr_in()
            uv_ip4_addr(address.description, Int32(port), &v4)
            return run(v4)
        }
        var v6 = sockaddr_in6()
        uv_ip6_addr(address.description, Int32(port), &v6)
        return run(v6)
    }

    func listeningSocket() throws(Failure) -> Int32 {
        let descriptor = ph_tcp_socket(family)
        var on: Int32 = 1
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, socklen_t(MemoryLayout<Int32>.size))
        let isBound = descriptor >= 0 && withSocketAddress { bind(descriptor, $0, $1) } == 0
        if isBound, listen(descriptor, SOMAXCONN) == 0 { return descriptor }
        let failure = Failure.system("cannot listen on \(self)")
        close(descriptor)
        throw failure
    }
}

extension IPAddress {
    /// Connecting to it reaches this machine.
    package var isUnspecified: Bool { isV4 ? low >> 24 & 255 == 0 : high == 0 && low == 0 }
    var isLinkLocal: Bool { isV4 ? low >> 16 & 0xFFFF == 0xA9FE : high >> 54 == 0x3FA }

    /// One of this machine's own, which is what can be bound to.
    var isLocal: Bool {
        let endpoint = Endpoint(self, port: 0)
        let descriptor = ph_tcp_socket(endpoint.family)
        defer { close(descriptor) }
        return endpoint.withSocketAddress { bind(descriptor, $0, $1) } == 0
    }
}
