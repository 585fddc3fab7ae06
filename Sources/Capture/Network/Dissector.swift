import Model

/// Takes a packet down through its link and IP headers to TCP or UDP.
package final class Dissector {
    private let fragments = FragmentTable()
    /// How many packets of each link type could not be read.
    package private(set) var unknownLinkTypes: [Int: Int] = [:]

    package init() {}

    /// Nil for other protocols, for damaged headers and for a fragment that completes nothing.
    package func transport(of packet: Packet) -> Transport? {
        guard var frame = Frame(linkType: packet.linkType, packet.bytes) else {
            unknownLinkTypes[packet.linkType, default: 0] += 1
            return nil
        }
        let uncaptured = max(packet.originalLength - packet.bytes.count, 0)
        for _ in 0..<Limits.layerNesting {
            let bytes = frame.payload
            switch frame.etherType {
            case Frame.ethernet:
                frame = Frame(bytes.u16(12), bytes.from(14))
            case 0x8100, 0x88A8, 0x9100:  // VLAN tags
                frame = Frame(bytes.u16(2), bytes.from(4))
            case Frame.ipv4, Frame.ipv6:
                guard let ip = whole(IPPacket(bytes, uncaptured: uncaptured), at: packet.time) else { return nil }
                return ip.transport(at: packet.time)
            default:
                return nil
            }
        }
        return nil
    }

    private func whole(_ packet: IPPacket?, at time: Timestamp) -> IPPacket? {
        guard let packet, let fragment = packet.fragment else { return packet }
        return fragments.add(packet, fragment, at: time)
    }
}
