import Model

/// A layer that could hold HTTP and that pinhole does not read. What only runs a network, as ARP or ICMP does, is none.
enum Unread: Error, Hashable {
    case etherType(Int)
    case ipProtocol(UInt8)
    case pppProtocol(Int)
    case udp(UDPTunnel)
    case encryptedWLAN, fragmentedWLAN, deepNesting, other

    enum UDPTunnel: String {
        case teredo = "Teredo"
        case wireGuard = "WireGuard"
        case dtls = "DTLS"
        case openVPN = "OpenVPN"
        case esp = "IPsec ESP"
        case l2tp = "L2TPv3"
        case gtp = "GTP version 0"
        case capwap = "CAPWAP"
        case ayiya = "AYIYA"
        case lisp = "LISP"
        case mpls = "MPLS in UDP"
        case sctp = "SCTP"
        case tzsp = "TZSP of an unknown link"
    }

    init?(etherType: Int) {
        switch etherType {
        case 0x0806, 0x8035, 0x0842, 0x8808, 0x8809, 0x9000: return nil  // ARP, RARP, wake-up, pause, LACP, loop tests
        case 0x8863, 0x888E, 0x88C7, 0x890D, 0x2001: return nil  // PPPoE discovery, EAPOL, 802.11's own, NHRP
        case 0x88CC, 0x88D9, 0x88F7, 0x8902, 0x6002: return nil  // LLDP, LLTD, PTP, CFM, MOP
        case 0x887B, 0x88E1, 0x8912, 0x893A, 0x8899: return nil  // chatter of power-line adapters and home routers
        case Frame.nothing.etherType: return nil
        default: self = .etherType(etherType)
        }
    }

    init?(ipProtocol: UInt8) {
        switch ipProtocol {
        case 6, 17: return nil  // a damaged header
        case 0, 1, 2, 58, 59: return nil  // cut-off options, ICMP, IGMP, ICMPv6, no next header
        case 46, 88, 89, 103, 112: return nil  // RSVP, EIGRP, OSPF, PIM, VRRP
        default: self = .ipProtocol(ipProtocol)
        }
    }

    /// It follows "3 packets of".
    var name: String {
        switch self {
        case .etherType(let number): Self.etherTypeNames[number] ?? "EtherType \(Self.hex(number))"
        case .ipProtocol(let number): Self.ipProtocolNames[number] ?? "IP protocol \(number)"
        case .pppProtocol(let number): Self.pppProtocolNames[number] ?? "PPP protocol \(Self.hex(number))"
        case .udp(let tunnel): tunnel.rawValue
        case .encryptedWLAN: "encrypted 802.11"
        case .fragmentedWLAN: "fragmented 802.11"
        case .deepNesting: "tunnels nested too deeply"
        case .other: SkippedTraffic.otherKinds
        }
    }

    private static func hex(_ number: Int) -> String { "0x" + number.padded(to: 4, radix: 16) }

    private static let etherTypeNames = [
        0x22F3: "TRILL", 0x4305: "B.A.T.M.A.N.", 0x809B: "AppleTalk", 0x8137: "IPX", 0x883E: "WCCP",
        0x88E5: "MACsec", 0x88E7: "802.1ah", 0x8903: "FabricPath", 0x8906: "FCoE", 0x8926: "VN-Tag", 0x894F: "NSH",
    ]
    private static let ipProtocolNames: [UInt8: String] = [
        33: "DCCP", 47: "GRE with routing or of an unknown version", 50: "IPsec ESP", 97: "EtherIP", 108: "IPComp",
        115: "L2TPv3", 132: "SCTP", 136: "UDP-Lite", 143: "Ethernet in IP",
    ]
    private static let pppProtocolNames = [
        0x2D: "PPP with compressed headers", 0x2F: "PPP with compressed headers", 0x31: "bridged PPP",
        0x3D: "multilink PPP", 0x53: "encrypted PPP", 0xFD: "compressed or encrypted PPP",
    ]
}

extension Unread.UDPTunnel {
    /// Only for messages that carry traffic, not for a tunnel's handshakes and keep-alives.
    init?(_ datagram: Datagram) {
        let bytes = datagram.payload
        func uses(_ port: UInt16) -> Bool { datagram.source.port == port || datagram.destination.port == port }
        if Self.isTeredo(bytes, isOnItsPort: uses(3544)) {
            self = .teredo
        } else if bytes.u32(0) == 0x0400_0000, bytes.count > 32, bytes.u32(12) == 0 {  // the top of its counter
            self = .wireGuard
        } else if bytes[0] == 23, bytes.u16(1) == 0xFEFD || bytes.u16(1) == 0xFEFF {
            self = .dtls
        } else if uses(1194), bytes[0] >> 3 == 6 || bytes[0] >> 3 == 9 {
            self = .openVPN
        } else if uses(4500), bytes.count > 8, bytes.u32(0) != 0 {  // RFC 3948
            self = .esp
        } else if uses(1701), bytes.u16(0) == 3 {
            self = .l2tp
        } else if uses(3386), bytes[0] >> 4 == 1, bytes[1] == 255 {
            self = .gtp
        } else if uses(5247), bytes[0] <= 1, bytes.count > 30 {  // RFC 5415
            self = .capwap
        } else if uses(5072), bytes[3] == 4 || bytes[3] == 41 {
            self = .ayiya
        } else if datagram.destination.port == 4341, Frame(ip: bytes.from(8)).isPlausible {  // RFC 9300
            self = .lisp
        } else if datagram.destination.port == 6635 {  // RFC 7510
            self = .mpls
        } else if uses(9899), bytes.count >= 16 {  // RFC 6951
            self = .sctp
        } else if datagram.destination.port == 37008, bytes[0] == 1, bytes[1] <= 1, bytes[2] == 0 {
            self = .tzsp
        } else {
            return nil
        }
    }

    /// RFC 4380, 5.1.1. Only servers have a fixed port; between peers, the addresses give it away.
    private static func isTeredo(_ bytes: ByteView, isOnItsPort: Bool) -> Bool {
        var packet = bytes
        if packet.u16(0) == 1 { packet = packet.from(13 + Int(packet[2]) + Int(packet[3])) }  // authentication
        if packet.u16(0) == 0 { packet = packet.from(8) }  // origin
        guard packet[0] >> 4 == 6, packet.u16(4) > 0, packet.u16(4) + 40 >= packet.count else { return false }
        let prefix = 0x2001_0000
        return isOnItsPort || packet.u32(8) == prefix || packet.u32(24) == prefix
    }
}
