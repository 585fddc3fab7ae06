import Model

/// HTTP/0.9 to 1.1 (RFC 9112): reads the heads of both directions, and follows what one means for the other.
///
/// A fault is noted on its exchange, and reading goes on at the next start line.
package final class HTTP1Decoder: StreamConsumer {
    private let conversation: Conversation
    private let recorder: Recorder
    private let upgrade: UpgradeHandler
    private let readers: Sides<MessageReader>
    private var pairing = Pairing()
    private var hasUpgraded = false
    private var successor: (any StreamConsumer)?
    /// Where the CONNECT that paused the client leads.
    private var tunnelTarget: String?

    package init(_ conversation: Conversation, isAtStart: Sides<Bool>, upgrade: @escaping UpgradeHandler) {
        self.conversation = conversation
        recorder = conversation.recorder
        self.upgrade = upgrade
        readers = Sides(
            client: MessageReader(.client, state: isAtStart.client ? .head : .searching),
            server: MessageReader(.server, state: isAtStart.server ? .head : .searching))
    }

    package func receive(_ bytes: ByteView, from side: Side, at time: Timestamp) {
        guard !hasUpgraded else { return successor?.receive(bytes, from: side, at: time) ?? () }
        let reader = readers[side]
        if reader.remainder.isEmpty || reader.state == .searching { reader.started = time }
        reader.latest = time
        reader.remainder.feed(bytes) { read($0, with: reader) }
        if reader.state == .paused, reader.remainder.view.count > Limits.headerSection { resumeUnanswered() }
    }

    package func skip(_ count: Int?, from side: Side, at time: Timestamp) {
        let reader = readers[side]
        if reader.state == .paused { resumeUnanswered() }
        guard !hasUpgraded else { return successor?.skip(count, from: side, at: time) ?? () }
        reader.latest = time
        guard reader.state == .body else { return losePlace(count, reader) }
        switch (reader.framer, count) {
        case (.untilClose, _):
            reader.exchange?.noteGap(count, from: side)
        case (.fixed(let remaining), let count?) where count >= remaining:
            reader.exchange?.noteGap(remaining, from: side)
            reader.completeMessage()
            if count > remaining { skip(count - remaining, from: side, at: time) }
        case (let framer, let count?) where count <= framer.contentAhead:
            reader.exchange?.noteGap(count, from: side)
            reader.framer.passContent(count)
        default:
            losePlace(count, reader)
        }
    }

    package func close(_ side: Side, isReset: Bool, at time: Timestamp) {
        successor?.close(side, isReset: isReset, at: time)
        if side == .client, recorder.options.reportsProgress {
            readers.server.exchange?.noteChange()
            pairing.noteChangeOnAll()
        }
        // If the client left first, the server's close only confirms that the body was broken off.
        let reader = readers[side]
        guard reader.state == .body, reader.framer == .untilClose else { return }
        let isBrokenOff = isReset || conversation.connection.closure?.isReset == true
        if !isBrokenOff, reader.exchange?.isLeftByClient != true { reader.completeMessage() }
    }

    package func finish(_ end: StreamEnd) {
        if readers.client.state == .paused, !readers.client.remainder.isEmpty { resumeUnanswered() }
        if !hasUpgraded, hasContentForRequestLine { rejectUnfinishedRequestLine() }
        for side in Side.allCases where !hasUpgraded {
            salvageHead(readers[side])
            readers[side].exchange.take()?.abandon(end)
        }
        pairing.finish(end)
        successor?.finish(end)
    }

    private func read(_ bytes: ByteView, with reader: MessageReader) -> Int {
        var rest = bytes
        while !rest.isEmpty, !hasUpgraded, let used = step(rest, reader) {
            rest = rest.from(used)
            if used > 0 { reader.started = reader.latest }
        }
        guard hasUpgraded else { return bytes.count - rest.count }
        if !rest.isEmpty { successor?.receive(rest, from: reader.side, at: reader.latest) }
        return bytes.count
    }

    /// Returns how many bytes it used, or nil if it needs more.
    private func step(_ bytes: ByteView, _ reader: MessageReader) -> Int? {
        switch reader.state {
        case .head:
            return readHead(bytes, reader)
        case .body:
            return reader.readBody(bytes)
        case .searching:
            return reader.search(bytes)
        case .paused:
            return nil
        }
    }

    // MARK: Heads

    private func readHead(_ bytes: ByteView, _ reader: MessageReader) -> Int? {
        let isSimple = reader.side == .server && pairing.next?.requestKind == .simple
        // Empty lines may come before a message (RFC 9112, 2.2).
        if !isSimple, bytes[0] == .carriageReturn || bytes[0] == .lineFeed { return 1 }
        if reader.isInStartLine {
            guard bytes.count < 64 || reader.lineLength(in: bytes) != nil || reader.side == .server else {
                return refuseHeadIfEndless(bytes, reader)
            }
            switch StartLine.match(bytes, from: reader.side, allowsSimple: true) {
            case .maybe: return nil
            case .no where isSimple: return beginSimpleResponse(reader)
            case .no: return rejectStart(bytes, reader)
            case .yes: reader.isInStartLine = false
            }
            // A request of HTTP/0.9 is this one line.
            if reader.side == .client, let length = reader.lineLength(in: bytes),
                StartLine.match(bytes, from: .client) == .no
            {
                begin(ParsedHead(bytes.upTo(length), from: .client), reader)
                return length
            }
        }
        guard let length = reader.sectionLength(in: bytes.upTo(Limits.headerSection)) else {
            return refuseHeadIfEndless(bytes, reader)
        }
        begin(ParsedHead(bytes.upTo(length), from: reader.side, reusing: recorder.spares), reader)
        return length
    }

    private func begin(_ parsed: ParsedHead, _ reader: MessageReader) {
        // The rest of a body can run into the next request, and pass for a part of its method.
        let exchange =
            reader.side == .client && reader.boundary == .contentLength && recorder.options.keepsWire
            ? parsed.head.fields.bytes.withView(attachRequest) : attach(reader)
        reader.boundary = nil
        if let problem = parsed.problem { exchange.note(problem) }
        let status = parsed.head.status
        if parsed.head.isInterim {
            exchange.addInterim(parsed.head)
            reader.state = .head
            return
        }
        exchange.begin(parsed.head, from: reader.side, started: reader.started, at: reader.latest)
        if reader.side == .client {
            tunnelTarget = exchange.requestKind == .connect ? parsed.head.targetText : nil
            reader.pausesAfterMessage = tunnelTarget != nil || parsed.asksForUpgrade
            return reader.beginBody(after: parsed)
        }
        var request: Head? { exchange.exchange.request?.head }
        if status == 101 {
            switch parsed.head.fields.list("upgrade").first ?? request?.fields.list("upgrade").first {
            case "h2c": switchProtocols(.http2(request: exchange.exchange.request))
            case "websocket": switchProtocols(.webSocket(exchange))
            default: switchProtocols(.other)
            }
        } else if (200..<300).contains(status), exchange.requestKind == .connect, let request {
            switchProtocols(.tunnel(target: request.targetText, row: exchange.exchange.id))
        } else {
            let isBodiless = status == 204 || status == 304 || exchange.requestKind == .head
            if isBodiless { reader.completeMessage() } else { reader.beginBody(after: parsed) }
            if readers.client.state == .paused, pairing.isEmpty { resumeClient() }
        }
    }

    /// HTTP/0.9 answers with the body alone.
    private func beginSimpleResponse(_ reader: MessageReader) -> Int {
        attach(reader).begin(Head(version: .http09), from: .server, started: reader.started, at: reader.latest)
        reader.state = .body
        reader.framer = .untilClose
        return 0
    }

    /// The exchange that the message now starting belongs to.
    @discardableResult private func attach(_ reader: MessageReader) -> OpenExchange {
        if let exchange = reader.exchange { return exchange }
        let exchange: OpenExchange
        if reader.side == .client {
            exchange = conversation.beginExchange(at: reader.started)
            conversation.numberRequest(exchange)
            pairing.add(exchange, limit: conversation.openExchangeLimit)
        } else {
            if !readers.client.remainder.isEmpty { judgeUnfinishedRequestLine() }
            // A server may answer a head that is not finished, to refuse it.
            if pairing.isEmpty, salvageHead(readers.client) { readers.client.abandonMessage(problem: nil) }
            if let asked = pairing.takeNext(at: reader.latest) {
                exchange = asked
            } else {
                exchange = conversation.beginExchange(at: reader.started)
                exchange.endWithoutRequest()
            }
        }
        reader.exchange = exchange
        return exchange
    }

    // MARK: Gaps and faults

    /// A gap hides where the message ends, so reading goes on at the next start line.
    private func losePlace(_ count: Int?, _ reader: MessageReader) {
        let losesStart = reader.state == .head || (reader.state == .searching && pairing.awaitsFreshResponse)
        if !salvageHead(reader), losesStart { loseMessage(count, reader) }
        reader.exchange?.noteGap(count, from: reader.side)
        reader.abandonMessage(problem: nil)
        pairing.noteGap(from: reader.side)
        if reader.side == .server, pairing.isEmpty, readers.client.state == .paused { resumeUnanswered() }
    }

    /// The start of a message fell in a gap. It keeps its place in the order.
    private func loseMessage(_ count: Int?, _ reader: MessageReader) {
        if reader.side == .client {
            // Too few bytes for a request are a stray line end.
            if reader.state == .head, count ?? .max >= 16 { pairing.addLostRequest() }
        } else if reader.exchange == nil {
            reader.exchange = pairing.takeNext(at: reader.latest)
        }
    }

    /// Keeps the whole lines of a head that was cut off, and drops the remainder.
    @discardableResult private func salvageHead(_ reader: MessageReader) -> Bool {
        let bytes = reader.remainder.take()
        return reader.state == .head && bytes.withView { keepPartialHead($0, reader) }
    }

    private func keepPartialHead(_ bytes: ByteView, _ reader: MessageReader) -> Bool {
        guard !reader.isInStartLine else { return false }
        let head = ParsedHead(bytes, from: reader.side).head
        attach(reader).begin(head, from: reader.side, started: reader.started, at: reader.latest)
        return true
    }

    private func refuseHeadIfEndless(_ bytes: ByteView, _ reader: MessageReader) -> Int? {
        guard bytes.count > Limits.headerSection else { return nil }
        if !keepPartialHead(bytes.upTo(Limits.headerSection), reader) { attach(reader) }
        return reader.refuseIfEndless(bytes)
    }

    // MARK: Bytes in the place of a message

    private func rejectStart(_ bytes: ByteView, _ reader: MessageReader) -> Int {
        guard reader.side == .server, reader.exchange == nil else {
            keepStray(bytes, on: reader.side == .client ? attachRequest(bytes) : attach(reader), from: reader.side)
            return reader.reject(bytes, as: "not the start of a \(reader.side.message)")
        }
        // These bytes may be the excess of the last body, so an awaited response keeps its turn.
        let row = pairing.next ?? conversation.beginExchange(at: reader.started)
        if reader.boundary != nil { row.keep(.leftOver, .empty, from: .server) }
        keepStray(bytes, on: row, from: .server)
        guard pairing.next == nil else {
            row.note(Problem(.malformed, "other bytes came where the status line should be"))
            reader.abandonMessage(problem: nil)
            return 0
        }
        reader.exchange = row
        row.end(.client)
        return reader.reject(bytes, as: "bytes after the end of a response")
    }

    /// Keeps those that are at hand, since the row cannot wait for more.
    private func keepStray(_ bytes: ByteView, on exchange: OpenExchange, from side: Side) {
        guard recorder.options.keepsWire else { return }
        let start = bytes.upTo(1024)
        exchange.keep(.stray, start.upTo(StartLine.find(in: start, from: side) ?? start.count), from: side)
    }

    /// Begins the row for what the client sent next. If that seems to be more of the last body, both rows are marked.
    private func attachRequest(_ bytes: ByteView) -> OpenExchange {
        guard readers.client.boundary != nil, StartLine.seemsLikeContent(bytes) else { return attach(readers.client) }
        markOverrun()
        let exchange = attach(readers.client)
        exchange.keep(.leftOver, .empty, from: .client)
        return exchange
    }

    private func markOverrun() {
        let latest = pairing.isEmpty ? readers.server.exchange : pairing.last
        latest?.keep(.overrun, .empty, from: .client)
        latest?.noteChange()
    }

    private var awaitsEndOfRequestLine: Bool {
        readers.client.state == .head && readers.client.isInStartLine && !readers.client.remainder.isEmpty
    }

    /// The rest of a body need not have a line end, which alone would show that it is no request.
    private var hasContentForRequestLine: Bool {
        awaitsEndOfRequestLine && readers.client.boundary != nil
            && StartLine.seemsLikeContent(readers.client.remainder.view.upTo(64))
    }

    /// A response begins, either to that line or to an earlier request, whose row is about to end.
    private func judgeUnfinishedRequestLine() {
        if pairing.isEmpty, awaitsEndOfRequestLine {
            rejectUnfinishedRequestLine()
        } else if hasContentForRequestLine {
            markOverrun()
        }
    }

    private func rejectUnfinishedRequestLine() {
        let fault = hasContentForRequestLine ? "not the start of a request" : "a request line without an end"
        readers.client.remainder.take().withView { bytes in
            keepStray(bytes, on: attachRequest(bytes), from: .client)
            _ = readers.client.reject(bytes, as: fault)
        }
    }

    // MARK: Upgrades

    private func switchProtocols(_ kind: Upgrade) {
        let time = readers.server.latest
        successor = upgrade(kind, time)
        readers.client.exchange.take()?.end(.client)
        readers.server.completeMessage()
        hasUpgraded = true
        let early = readers.client.remainder.take()
        if !early.isEmpty { early.withView { successor?.receive($0, from: .client, at: readers.client.latest) } }
    }

    private func resumeClient() {
        readers.client.state = .head
        readers.client.remainder.feed(.empty) { read($0, with: readers.client) }
    }

    /// The answer to CONNECT or Upgrade is not in the capture. A client that goes on after CONNECT has its tunnel.
    private func resumeUnanswered() {
        if let tunnelTarget { switchProtocols(.tunnel(target: tunnelTarget, row: nil)) } else { resumeClient() }
    }
}
