import Model

/// HTTP/2 framing (RFC 9113). DATA is passed on as it arrives; other frames are gathered first.
package final class HTTP2Decoder: StreamConsumer {
    private final class Reader {
        enum State {
            case preface, header
            /// Inside a DATA frame: content, then padding.
            case data(FrameHeader, content: Int, padding: Int)
            case ignoring(remaining: Int)
            /// The place in the stream is lost; looking for a frame.
            case searching
        }

        let side: Side
        let remainder = Remainder()
        let hpack = HPACKDecoder()
        var state = State.header
        var time = Timestamp(nanoseconds: 0)
        /// A header block that awaits its CONTINUATION frames.
        var block: (opener: FrameHeader, bytes: [UInt8], started: Timestamp)?
        /// The frames of that block as they were sent, if those are being kept.
        var blockFrames: [[UInt8]] = []
        /// The frame that ends the block. It is borrowed while that is read.
        var lastFrame = ByteView.empty

        init(_ side: Side) { self.side = side }
    }

    private let streams: MultiplexedStreams
    private let spares: Spares
    private let keepsWire: Bool
    private let readers = Sides(client: Reader(.client), server: Reader(.server))

    package init(_ conversation: Conversation, isAtStart: Sides<Bool>, upgrade: @escaping UpgradeHandler) {
        streams = MultiplexedStreams(conversation, version: .http2, upgrade: upgrade)
        spares = conversation.recorder.spares
        keepsWire = streams.keepsWire
        readers.client.state = .preface
        for side in Side.allCases where !isAtStart[side] { losePlace(readers[side]) }
    }

    /// Continues after `Upgrade: h2c` (RFC 7540, 3.2).
    package func adopt(_ request: Message?, at time: Timestamp) { streams.adopt(request, on: 1, at: time) }

    package func receive(_ bytes: ByteView, from side: Side, at time: Timestamp) {
        let reader = readers[side]
        reader.time = time
        reader.remainder.feed(bytes) { bytes in
            var rest = bytes
            while !rest.isEmpty, let used = step(rest, reader) { rest = rest.from(used) }
            return bytes.count - rest.count
        }
    }

    package func skip(_ count: Int?, from side: Side, at time: Timestamp) {
        let reader = readers[side]
        reader.time = time
        if case .data(let header, let content, let padding) = reader.state, let count {
            let inFrame = min(count, content + padding)
            if content > 0 { streams.gap(min(count, content), on: header.stream, from: side, at: time) }
            advance(header, content: content, padding: padding, by: inFrame, reader)
            if count == inFrame { return }
        }
        _ = reader.remainder.take()
        streams.gapOnAll(from: side, at: time)
        losePlace(reader)
    }

    package func close(_ side: Side, isReset: Bool, at time: Timestamp) {
        if side == .client { streams.noteChangeOnAll() }
    }

    package func finish(_ end: StreamEnd) { streams.finish(end) }

    private func losePlace(_ reader: Reader) {
        if case .searching = reader.state { return }
        reader.state = .searching
        reader.block = nil
        reader.blockFrames = []
        reader.hpack.forgetTable()
    }

    /// Returns how many bytes it used, or nil if it needs more.
    private func step(_ bytes: ByteView, _ reader: Reader) -> Int? {
        switch reader.state {
        case .preface:
            let preface = ByteView(FrameHeader.preface)
            let isPreface = bytes.upTo(preface.count).equals(preface.upTo(bytes.count))
            if isPreface, bytes.count < preface.count { return nil }
            reader.state = .header
            if isPreface, keepsWire { streams.keep(.preface, preface, on: nil, from: .client) }
            return isPreface ? preface.count : 0
        case .header:
            return bytes.count < FrameHeader.size ? nil : readFrame(bytes, reader)
        case .data(let header, let content, let padding):
            if content > 0 { streams.data(bytes.upTo(content), on: header.stream, from: reader.side, at: reader.time) }
            let used = min(bytes.count, content + padding)
            if used > content, keepsWire {
                streams.keep(.padding, bytes.upTo(used).from(content), on: header.stream, from: reader.side)
            }
            advance(header, content: content, padding: padding, by: used, reader)
            return used
        case .ignoring(let remaining):
            reader.state = remaining > bytes.count ? .ignoring(remaining: remaining - bytes.count) : .header
            return min(remaining, bytes.count)
        case .searching:
            guard let start = bytes.indices.first(where: { isFrameStart(bytes.from($0)) }) else { return bytes.count }
            reader.state = .header
            return start
        }
    }

    private func isFrameStart(_ bytes: ByteView) -> Bool {
        let header = FrameHeader(bytes)
        guard bytes.count >= FrameHeader.size, header.isPlausible, header.kind != .continuation else { return false }
        let runsOn = header.length > bytes.count - FrameHeader.size && header.length <= 16384
        return FrameHeader.startsFrames(bytes) || (runsOn && streams.exchange(on: header.stream) != nil)
    }

    private func advance(_ header: FrameHeader, content: Int, padding: Int, by count: Int, _ reader: Reader) {
        guard count == content + padding else {
            reader.state = .data(header, content: max(content - count, 0), padding: padding - max(count - content, 0))
            return
        }
        reader.state = .header
        if header.endsStream { streams.end(header.stream, from: reader.side, at: reader.time) }
    }

    private func readFrame(_ bytes: ByteView, _ reader: Reader) -> Int? {
        let header = FrameHeader(bytes)
        if reader.block != nil, header.kind != .continuation { return reject("a header block is interrupted", reader) }
        switch header.kind {
        case .data:
            let prefix = header.isPadded ? 1 : 0
            guard bytes.count >= FrameHeader.size + prefix else { return nil }
            let padding = header.isPadded ? Int(bytes[FrameHeader.size]) : 0
            guard prefix + padding <= header.length else {
                return reject("a frame is shorter than its padding", reader)
            }
            if keepsWire { keep(bytes.upTo(FrameHeader.size + prefix), reader) }
            advance(header, content: header.length - prefix - padding, padding: padding, by: 0, reader)
            return FrameHeader.size + prefix
        case .headers, .pushPromise, .continuation, .rstStream, .goAway:
            guard header.length + (reader.block?.bytes.count ?? 0) <= Limits.headerSection else {
                return refuseBlock(header, reader)
            }
            guard bytes.count >= FrameHeader.size + header.length else { return nil }
            if keepsWire { keep(bytes.upTo(FrameHeader.size + header.length), reader) }
            handle(header, bytes.slice(FrameHeader.size, header.length), reader)
            return FrameHeader.size + header.length
        default:
            if keepsWire, header.length <= 1024 {
                guard bytes.count >= FrameHeader.size + header.length else { return nil }
                keep(bytes.upTo(FrameHeader.size + header.length), reader)
            }
            reader.state = .ignoring(remaining: FrameHeader.size + header.length)
            return 0
        }
    }

    /// A header block's frames wait until it is decoded, since only that starts the exchange.
    private func keep(_ frame: ByteView, _ reader: Reader) {
        let header = FrameHeader(frame)
        guard header.kind == .headers || header.kind == .pushPromise || header.kind == .continuation else {
            return streams.keep(.http2Frame, frame, on: header.stream == 0 ? nil : header.stream, from: reader.side)
        }
        if header.kind != .continuation { reader.blockFrames = [] }
        reader.lastFrame = .empty
        guard reader.blockFrames.count < 256 else { return }
        if header.endsHeaders { reader.lastFrame = frame } else { reader.blockFrames.append(frame.array) }
    }

    private func handle(_ header: FrameHeader, _ payload: ByteView, _ reader: Reader) {
        switch header.kind {
        case .headers, .pushPromise:
            let content = header.content(of: payload)
            guard header.endsHeaders else {
                reader.block = (header, content.array, reader.time)
                return
            }
            readBlock(content, opener: header, started: reader.time, reader)
        case .continuation:
            reader.block?.bytes.append(view: payload)
            guard header.endsHeaders, let block = reader.block.take() else { return }
            block.bytes.withView { readBlock($0, opener: block.opener, started: block.started, reader) }
        case .rstStream:
            let error = payload.u32(0) == 0 ? nil : FrameHeader.errorName(payload.u32(0))
            streams.reset(header.stream, by: reader.side, error: error, at: reader.time)
        case .goAway where payload.u32(4) != 0:
            let error = FrameHeader.errorName(payload.u32(4))
            streams.breakOffAll(by: reader.side, at: reader.time, "sent GOAWAY (\(error))")
        case .goAway where reader.side == .server:
            streams.noteUnprocessed { $0 > payload.u32(0) & 0x7FFF_FFFF && !$0.isMultiple(of: 2) }
        default:
            break
        }
    }

    private func readBlock(_ block: ByteView, opener: FrameHeader, started: Timestamp, _ reader: Reader) {
        let isPromise = opener.kind == .pushPromise
        let stream = isPromise ? block.u32(0) & 0x7FFF_FFFF : opener.stream
        let side = isPromise ? Side.client : reader.side
        let section = reader.hpack.decode(isPromise ? block.from(4) : block, reusing: spares)
        streams.headers(section, on: stream, from: side, started: started, at: reader.time)
        if keepsWire { keepBlock(on: stream, reader) }
        if isPromise || opener.endsStream { streams.end(stream, from: side, at: reader.time) }
    }

    private func keepBlock(on stream: Int, _ reader: Reader) {
        if !reader.hpack.nameless.isEmpty {
            let places = reader.hpack.nameless.withUnsafeBytes { Array($0) }
            places.withView { streams.keep(.namelessFields, $0, on: stream, from: reader.side) }
        }
        for frame in reader.blockFrames {
            frame.withView { streams.keep(.http2Frame, $0, on: stream, from: reader.side) }
        }
        if !reader.lastFrame.isEmpty { streams.keep(.http2Frame, reader.lastFrame, on: stream, from: reader.side) }
    }

    private func refuseBlock(_ header: FrameHeader, _ reader: Reader) -> Int {
        streams.refuseHeaders(on: header.stream, from: reader.side, at: reader.time)
        losePlace(reader)
        return 1
    }

    private func reject(_ fault: String, _ reader: Reader) -> Int {
        streams.noteOnAll(Problem(.malformed, fault))
        losePlace(reader)
        return 1
    }
}
