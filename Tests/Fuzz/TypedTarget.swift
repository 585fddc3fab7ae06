import HTTP
import Model
import Views

/// A typed text, and then the server's answer to it. Every byte must get a label.
func labelTyped(_ pieces: [[UInt8]]) {
    let request = TypedRequest(text: pieces.first ?? [])
    for side in Side.allCases {
        let sheet = RawSheet(from: side, answering: request.heads)
        var bytes: [UInt8] = []
        for piece in side == .client ? [request.bytes] : Array(pieces.dropFirst()) {
            bytes += piece
            sheet.catchUp(with: bytes, of: bytes.count, isLast: false)
        }
        sheet.catchUp(with: bytes, of: bytes.count, isLast: true)
        precondition(sheet.labelledBytes == bytes)
    }
}
