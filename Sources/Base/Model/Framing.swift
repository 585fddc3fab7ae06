/// An exchange's `WirePiece`s in one array, since every exchange of HTTP/2 has several.
package struct Framing: Sendable {
    /// For each piece: its kind, its sender, its place in the body, its length and its bytes.
    package var packed: [UInt8] = []

    private static var headerSize: Int { 14 }

    package init() {}

    init(_ pieces: [WirePiece]) {
        for piece in pieces {
            piece.bytes.withView { append(piece.kind, $0, from: piece.sender, bodyOffset: piece.bodyOffset) }
        }
    }

    mutating func append(_ kind: WirePiece.Kind, _ bytes: ByteView, from sender: Side, bodyOffset: Int) {
        // Enough for the frames of a usual request and its response.
        if packed.isEmpty { packed.reserveCapacity(448) }
        withUnsafeTemporaryAllocation(byteCount: Self.headerSize, alignment: 1) { header in
            header[0] = kind.rawValue
            header[1] = sender.rawValue
            header.storeBytes(of: bodyOffset, toByteOffset: 2, as: Int.self)
            header.storeBytes(of: UInt32(bytes.count), toByteOffset: 10, as: UInt32.self)
            packed.append(contentsOf: header.assumingMemoryBound(to: UInt8.self))
        }
        packed.append(view: bytes)
    }

    var pieces: [WirePiece] {
        packed.withView { packed in
            var pieces: [WirePiece] = []
            var rest = packed
            while !rest.isEmpty, let kind = WirePiece.Kind(rawValue: rest[0]), let sender = Side(rawValue: rest[1]) {
                let bytes = rest.slice(Self.headerSize, Int(rest.load(10, as: UInt32.self)))
                pieces.append(WirePiece(kind, from: sender, bodyOffset: rest.load(2), bytes: bytes.array))
                rest = rest.from(Self.headerSize + bytes.count)
            }
            return pieces
        }
    }
}
