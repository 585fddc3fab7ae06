// The pages of the practice site that answer in pieces: chunks, server-sent events and a WebSocket.

import Crypto
import Model

extension PracticeSite {
    var chunks: PracticeResponse {
        var response = PracticeResponse(200, type: "text/plain", body: [])
        response.chunks = ["This body ", "comes in three ", "chunks, and a trailer follows.\n"]
        let digest = Data(HashFunction.sha256.hash(Array(response.chunks.joined().utf8))).base64EncodedString()
        response.trailers = [("Content-Digest", "sha-256=:\(digest):")]
        return response
    }

    /// A 204 tells a browser not to connect again.
    var events: PracticeResponse {
        let seen = request["last-event-id"]?.withView(\.decimal) ?? 0
        let events = ["one", "two", "three"].enumerated().map { "id: \($0.offset + 1)\ndata: \($0.element)\n\n" }
        guard seen < events.count else { return PracticeResponse(204) }
        var response = PracticeResponse(200, type: "text/event-stream", body: []).adding("Cache-Control", "no-store")
        response.chunks = Array(events.dropFirst(seen))
        return response
    }

    /// RFC 6455, 4.2.
    var socket: PracticeResponse {
        let fields = request.head.fields
        guard method == "GET", request.head.version == .http11, fields.list("upgrade").contains("websocket") else {
            let advice = """
                Send a GET of HTTP/1.1 with these headers:
                Upgrade: websocket
                Connection: Upgrade
                Sec-WebSocket-Version: 13
                Sec-WebSocket-Key: \(Data("a practice nonce".utf8).base64EncodedString())
                """
            return PracticeResponse(426, text: advice).adding("Upgrade", "websocket")
        }
        guard fields.list("connection").contains("upgrade") else {
            return PracticeResponse(400, text: "Upgrade needs Connection: Upgrade beside it (RFC 9110, 7.8).")
        }
        guard request["sec-websocket-version"] == "13" else {
            return PracticeResponse(426, text: "Send Sec-WebSocket-Version: 13.")
                .adding("Upgrade", "websocket").adding("Sec-WebSocket-Version", "13")
        }
        guard let key = request["sec-websocket-key"], Data(base64Encoded: key)?.count == 16 else {
            return PracticeResponse(400, text: "Sec-WebSocket-Key must be 16 bytes in Base64 (RFC 6455, 4.2.1).")
        }
        let proof = HashFunction.sha1.hash(Array((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").utf8))
        var response = PracticeResponse(101).adding("Upgrade", "websocket")
            .adding("Sec-WebSocket-Accept", Data(proof).base64EncodedString())
        response.body = Self.frame(.text, Array("Hello, socket!".utf8)) + Self.frame(.close, Self.normalClosure)
        response.endsConnection = true
        return response
    }

    /// The status 1000.
    private static var normalClosure: [UInt8] { [0x03, 0xE8] }

    /// A whole message of under 126 bytes, from a server.
    private static func frame(_ kind: StreamMessage.Kind, _ payload: [UInt8]) -> [UInt8] {
        [0x80 | kind.rawValue, UInt8(payload.count)] + payload
    }
}
