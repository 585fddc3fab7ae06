import Model

/// HTTP/3 (RFC 9114): tells the streams of a QUIC connection apart, and hands their frames to the exchanges.
package final class HTTP3Decoder: QUICApplication {
    private let exchanges: HTTP3Exchanges
    private var readers = Sides<[Int: HTTP3FrameReader]>([:])

    package init(_ conversation: Conversation, upgrade: @escaping UpgradeHandler) {
        exchanges = HTTP3Exchanges(MultiplexedStreams(conversation, version: .http3, upgrade: upgrade))
    }

    package var heldCost: Int { exchanges.heldCost }

    package func receive(_ bytes: ByteView, on stream: Int, from side: Side, at time: Timestamp) {
        let reader = reader(of: stream, from: side)
        reader.read(bytes, at: time) { event in
            switch (event, reader.role) {
            case (.instructions(let bytes), _):
                exchanges.tables[side].readEncoderStream(bytes)
                exchanges.retry()
            case (.frame(let kind, let payload, _), .control):
                control(kind, payload, from: side, at: time)
            case (.frame(.data, let content, _), .message(let id)):
                exchanges.data(content, on: id, from: side, at: time)
            case (.frame(.headers, let section, let started), .message(let id)):
                exchanges.add(.headers(section.array, started: started), on: id, from: side, at: time)
            case (.frame(.pushPromise, let payload, _), .message(let id)) where side == .server:
                var fields = ByteReader(payload)
                exchanges.add(.promise(~fields.quicInteger(), fields.rest.array), on: id, from: side, at: time)
            case (.framing(let bytes), .message(let id)) where exchanges.streams.keepsWire:
                exchanges.add(.framing(bytes.array), on: id, from: side, at: time)
            case (.oversized, .message(let id)):
                exchanges.add(.oversized, on: id, from: side, at: time)
            default:
                break
            }
        }
    }

    package func skip(_ count: Int?, on stream: Int, from side: Side, at time: Timestamp) {
        let reader = reader(of: stream, from: side)
        let lost = reader.skip(count)
        if reader.role == .encoder {
            exchanges.tables[side].loseEncoderStream()
            exchanges.retry()
        } else if case .message(let id) = reader.role, lost != 0 {
            exchanges.add(.gap(lost), on: id, from: side, at: time)
        }
    }

    package func end(_ stream: Int, from side: Side, resetCode: Int?, at time: Timestamp) {
        let reader = reader(of: stream, from: side)
        readers[side][stream] = nil
        guard case .message(let id) = reader.role else { return }
        let event: HTTP3Exchanges.Event =
            resetCode.map { .reset(error: errorName($0)) } ?? (reader.isInsideFrame ? .cutShort : .end)
        exchanges.add(event, on: id, from: side, at: time)
    }

    package func stopSending(on stream: Int, by side: Side, code: Int, at time: Timestamp) {
        guard case .message(let id) = readers[side.peer][stream]?.role ?? Self.role(of: stream) else { return }
        exchanges.stop(id, by: side, error: errorName(code), at: time)
    }

    /// RFC 9114, 8.1 and RFC 9204, 6. Reserved codes stand for no error.
    package func errorName(_ code: Int) -> String? {
        let names = [
            "GENERAL_PROTOCOL_ERROR", "INTERNAL_ERROR", "STREAM_CREATION_ERROR", "CLOSED_CRITICAL_STREAM",
            "FRAME_UNEXPECTED", "FRAME_ERROR", "EXCESSIVE_LOAD", "ID_ERROR", "SETTINGS_ERROR", "MISSING_SETTINGS",
            "REQUEST_REJECTED", "REQUEST_CANCELLED", "REQUEST_INCOMPLETE", "MESSAGE_ERROR", "CONNECT_ERROR",
            "VERSION_FALLBACK",
        ]
        switch code {
        case 0, 0x100: return nil
        case 0x101...0x110: return "H3_" + names[code - 0x101]
        case 0x200: return "QPACK_DECOMPRESSION_FAILED"
        case 0x201: return "QPACK_ENCODER_STREAM_ERROR"
        case 0x202: return "QPACK_DECODER_STREAM_ERROR"
        case 0x21... where (code - 0x21).isMultiple(of: 0x1F): return nil
        default: return "error 0x" + String(code, radix: 16)
        }
    }

    package func stopWaiting(since deadline: Timestamp) { exchanges.stopWaiting(since: deadline) }
    package func finish(_ end: StreamEnd) { exchanges.finish(end) }

    private static func role(of stream: Int) -> HTTP3FrameReader.Role {
        let isUnidirectional = stream & 2 != 0
        let isFromClient = stream & 1 == 0
        if isUnidirectional { return .undecided }
        return isFromClient ? .message(exchange: stream) : .ignored
    }

    private func reader(of stream: Int, from side: Side) -> HTTP3FrameReader {
        if let reader = readers[side][stream] { return reader }
        if readers[side].count >= 2 * Limits.openExchanges {
            let spare = readers[side].filter { $0.value.role != .control && $0.value.role != .encoder }
            for old in spare.keys.sorted().prefix(Limits.openExchanges) { readers[side][old] = nil }
        }
        let reader = HTTP3FrameReader(Self.role(of: stream))
        readers[side][stream] = reader
        return reader
    }

    private func control(_ kind: HTTP3FrameReader.Kind, _ payload: ByteView, from side: Side, at time: Timestamp) {
        var fields = ByteReader(payload)
        switch kind {
        case .settings:
            let maxTableCapacity = 1
            while !fields.isAtEnd {
                let name = fields.quicInteger()
                let value = fields.quicInteger()
                if name == maxTableCapacity { exchanges.tables[side.peer].agreedCapacity = value }
            }
        case .goAway where side == .server:
            let first = fields.quicInteger()
            exchanges.streams.noteUnprocessed { $0 >= first }
        case .cancelPush:
            exchanges.stop(~fields.quicInteger(), by: side, error: "CANCEL_PUSH", at: time)
        default:
            break
        }
    }
}
