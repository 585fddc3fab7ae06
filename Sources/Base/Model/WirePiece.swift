/// Bytes that framed an exchange's messages on the wire. With the heads and bodies they give back all that was sent.
package struct WirePiece: Sendable {
    package enum Kind: UInt8, Sendable {
        case chunkSize, chunkEnd, trailers
        /// Stands for bytes that were not captured.
        case gap
        case preface
        /// A whole frame, except that a DATA frame stops before its content.
        case http2Frame, http3Frame
        case padding
        /// The header, and the start of the payload as it was sent.
        case webSocketFrame
        /// The start of bytes that came in the place of an HTTP/1 message.
        case stray
        /// These two have no bytes. They mark a message that more of its body seems to follow, and the row of that rest.
        case overrun, leftOver
        /// Was not sent. Which fields of the next HPACK block are left out of its section, as a `UInt32` for each.
        case namelessFields
    }

    package var kind: Kind
    package var sender: Side
    /// How much of the sender's body came before it.
    package var bodyOffset: Int
    package var bytes: [UInt8]

    package init(_ kind: Kind, from sender: Side, bodyOffset: Int = 0, bytes: [UInt8]) {
        self.kind = kind
        self.sender = sender
        self.bodyOffset = bodyOffset
        self.bytes = bytes
    }
}
