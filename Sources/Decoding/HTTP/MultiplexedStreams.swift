import Model

/// The exchanges of an HTTP/2 or HTTP/3 connection, by stream: what both versions do once frames are unpacked.
final class MultiplexedStreams: Lingering {
    /// What follows a CONNECT that succeeded.
    private final class Tunnel {
        let decoder: (any StreamConsumer)?
        var hasClosed = Sides(false)

        init(_ decoder: (any StreamConsumer)?) { self.decoder = decoder }
    }

    private let conversation: Conversation
    private let version: HTTPVersion
    private let upgrade: UpgradeHandler
    private var streams = StreamTable()
    private var tunnels: [Int: Tunnel] = [:]
    /// Frames that were in flight when a stream was reset must not open it again.
    private var recentlyReset: Set<Int> = []
    private var resetOrder = Queue<Int>()
    /// Streams that one side has reset, and on which the other's frames may still be in flight (RFC 9113, 5.1).
    private var draining = Queue<(id: Int, since: Timestamp)>()
    private var isWatched = false
    private var sweptStreams = 0
    private var firstStream: Int?
    private var opening: [WirePiece] = []

    init(_ conversation: Conversation, version: HTTPVersion, upgrade: @escaping UpgradeHandler) {
        self.conversation = conversation
        self.version = version
        self.upgrade = upgrade
    }

    func exchange(on id: Int) -> OpenExchange? { streams[id] }

    var keepsWire: Bool { conversation.recorder.options.keepsWire }

    /// Framing bytes. Those of the whole connection, which have no `id`, go with its first exchange while that lasts.
    func keep(_ kind: WirePiece.Kind, _ bytes: ByteView, on id: Int?, from side: Side) {
        if let id = id ?? firstStream { return exchange(on: id)?.keep(kind, bytes, from: side) ?? () }
        if opening.count < 32 { opening.append(WirePiece(kind, from: side, bytes: bytes.array)) }
    }

    /// A header or trailer section. A pushed request counts as the client's.
    func headers(_ section: FieldSection, on id: Int, from side: Side, started: Timestamp, at time: Timestamp) {
        let status = section.head.status
        let isHead = side == .client ? !section.head.method.isEmpty : status != 0
        var found = exchange(on: id)
        if found == nil, isHead || section.problem != nil { found = open(id, by: side, at: started) }
        guard let exchange = found else { return }
        if let problem = section.problem { exchange.note(problem) }
        if exchange.has(side) {
            exchange.setTrailers(section.head.fields, from: side)
        } else if (100..<200).contains(status) {
            exchange.addInterim(section.head)
        } else {
            if !isHead, section.problem == nil {
                let lacking = side == .client ? ":method" : ":status"
                exchange.note(Problem(.malformed, "the \(side.message) has no \(lacking)"))
            }
            exchange.begin(section.head, from: side, started: started, at: time)
            if exchange.requestKind == .connect, (200..<300).contains(status) {
                openTunnel(after: exchange, on: id, at: time)
            }
        }
    }

    /// A section that is too large to be read.
    func refuseHeaders(on id: Int, from side: Side, at time: Timestamp) {
        let section = FieldSection(head: Head(version: version), problem: FieldSection.overLimit)
        headers(section, on: id, from: side, started: time, at: time)
    }

    /// The request that asked for `Upgrade: h2c`, whose response comes on stream 1.
    func adopt(_ request: Message?, on id: Int, at time: Timestamp) {
        guard let request, let exchange = open(id, by: .client, at: request.started) else { return }
        exchange.begin(request.head, from: .client, started: request.started, at: request.ended)
        exchange.copyBody(of: request)
        exchange.complete(.client, at: request.ended)
    }

    func data(_ bytes: ByteView, on id: Int, from side: Side, at time: Timestamp) {
        if let tunnel = tunnel(id) { return tunnel.decoder?.receive(bytes, from: side, at: time) ?? () }
        if let exchange = exchange(on: id), !exchange.hasEnded[side] {
            exchange.appendBody(bytes, from: side, at: time)
        }
    }

    func gap(_ count: Int?, on id: Int, from side: Side, at time: Timestamp) {
        if let tunnel = tunnel(id) { return tunnel.decoder?.skip(count, from: side, at: time) ?? () }
        if let exchange = exchange(on: id), !exchange.hasEnded[side] { exchange.noteGap(count, from: side) }
    }

    /// Frames were lost, and any unfinished message from `side` may have had some among them.
    func gapOnAll(from side: Side, at time: Timestamp) {
        guard maySweep() else { return }
        for (id, exchange) in streams where exchange.has(side) { gap(nil, on: id, from: side, at: time) }
    }

    func end(_ id: Int, from side: Side, at time: Timestamp) {
        if let tunnel = tunnel(id) {
            tunnel.decoder?.close(side, isReset: false, at: time)
            tunnel.hasClosed[side] = true
            if tunnel.hasClosed[side.peer] { remove(id, .closed) }
        } else if let exchange = exchange(on: id) {
            if !exchange.has(side), !exchange.hasEnded[side] { exchange.noteGap(nil, from: side) }
            exchange.complete(side, at: time)
            if exchange.hasEnded[side.peer] { remove(id, .closed) }
        }
    }

    /// `error` is nil when the sender merely has no use for the rest of a request (RFC 9113, 8.1).
    func reset(_ id: Int, by side: Side, error: String?, at time: Timestamp) {
        guard let exchange = exchange(on: id) else { return }
        let isFirst = recentlyReset.insert(id).inserted
        if let tunnel = tunnel(id) {
            tunnel.decoder?.close(side, isReset: true, at: time)
            tunnel.hasClosed[side] = true
        } else {
            if isFirst, error != nil || !exchange.hasEnded.server {
                exchange.noteStreamReset(by: side, error: error ?? "NO_ERROR", at: time)
            }
            exchange.end(side)
        }
        if tunnel(id)?.hasClosed[side.peer] ?? exchange.hasEnded[side.peer] {
            remove(id, .closed)
        } else if isFirst {
            drain(id, since: time)
        }
        guard isFirst else { return }
        resetOrder.append(id)
        if resetOrder.count > Limits.openExchanges, let oldest = resetOrder.popFirst() { recentlyReset.remove(oldest) }
    }

    func expire(quietSince deadline: Timestamp) -> Bool {
        for _ in 0..<draining.count {
            guard let stream = draining.popFirst(), let latest = streams[stream.id]?.exchange.ended else { continue }
            if max(stream.since, latest) <= deadline { close(stream.id) } else { draining.append(stream) }
        }
        isWatched = !draining.isEmpty
        return !isWatched
    }

    /// Notes a fault of the whole connection on every exchange that it cuts off.
    func noteOnAll(_ problem: Problem, where isAffected: (Int) -> Bool = { _ in true }) {
        forEachUnbroken { id, exchange in
            if isAffected(id), !exchange.isBrokenOffByProxy { exchange.note(problem) }
        }
    }

    /// The server's GOAWAY says which streams it will not answer.
    func noteUnprocessed(where isAffected: (Int) -> Bool) {
        noteOnAll(Problem(.noResponse, "the server sent GOAWAY without processing this stream"), where: isAffected)
    }

    func noteChangeOnAll() {
        guard conversation.recorder.options.reportsProgress else { return }
        forEachUnbroken { _, exchange in exchange.noteChange() }
    }

    /// `side` has ended the whole connection with an error.
    func breakOffAll(by side: Side, at time: Timestamp, _ act: String) {
        forEachUnbroken { _, exchange in exchange.noteBreakOff(by: side, at: time, act) }
    }

    private func forEachUnbroken(_ body: (_ id: Int, OpenExchange) -> Void) {
        guard maySweep() else { return }
        for (id, exchange) in streams where tunnel(id) == nil && !recentlyReset.contains(id) { body(id, exchange) }
    }

    func finish(_ end: StreamEnd) {
        closeDraining()
        for id in streams.map(\.id) { remove(id, end) }
    }

    /// More than peers allow to be open at once.
    private static var drainingLimit: Int { 1024 }

    private func drain(_ id: Int, since time: Timestamp) {
        draining.append((id, time))
        if draining.count > Self.drainingLimit, let oldest = draining.popFirst() { close(oldest.id) }
        if !isWatched { conversation.recorder.watch(self) }
        isWatched = true
    }

    /// The reset has said what went wrong, so the other side ends without a problem of its own.
    private func close(_ id: Int) {
        for side in Side.allCases { streams[id]?.end(side) }
        remove(id, .closed)
    }

    private func closeDraining() {
        while let stream = draining.popFirst() { close(stream.id) }
    }

    /// Thousands of open streams and a run of faults would take quadratic time. The first faults have marked them all.
    private func maySweep() -> Bool {
        sweptStreams = max(sweptStreams - 128, 0)
        guard sweptStreams < 64 * Limits.openExchanges else { return false }
        sweptStreams += streams.count
        return true
    }

    private func tunnel(_ id: Int) -> Tunnel? { tunnels.isEmpty ? nil : tunnels[id] }

    private func open(_ id: Int, by side: Side, at time: Timestamp) -> OpenExchange? {
        guard recentlyReset.isEmpty || !recentlyReset.contains(id) else { return nil }
        let limit = conversation.openExchangeLimit
        if streams.count >= limit { closeDraining() }
        if streams.count >= limit {
            for old in streams.map(\.id).dropLast(limit / 2) {
                streams[old]?.note(Problem(.limit, "more than \(limit) streams were open"))
                remove(old, .captureEnded)
            }
        }
        let exchange = conversation.beginExchange(at: time)
        exchange.setStream(id)
        // The streams that a server pushes have the even numbers.
        if !id.isMultiple(of: 2) { conversation.numberStream(exchange, id) }
        if firstStream == nil {
            firstStream = id
            for piece in opening { piece.bytes.withView { exchange.keep(piece.kind, $0, from: piece.sender) } }
            opening = []
        }
        if side == .server { exchange.endWithoutRequest() }
        streams.insert(exchange, on: id)
        return exchange
    }

    private func openTunnel(after exchange: OpenExchange, on id: Int, at time: Timestamp) {
        guard let request = exchange.exchange.request else { return }
        let head = request.head
        let early = request.body.bytes()
        // With :protocol it is the extended CONNECT of RFC 8441.
        let kind: Upgrade =
            switch head.fields[":protocol"]?.lowercased() {
            case nil: .tunnel(target: head.fields.text(head.authority), row: exchange.exchange.id)
            case "websocket": .webSocket(exchange)
            default: .other
            }
        let tunnel = Tunnel(upgrade(kind, time))
        tunnels[id] = tunnel
        exchange.complete(.client, at: time)
        exchange.complete(.server, at: time)
        if !early.isEmpty { early.withView { tunnel.decoder?.receive($0, from: .client, at: time) } }
    }

    private func remove(_ id: Int, _ end: StreamEnd) {
        guard let exchange = streams.remove(id) else { return }
        if !tunnels.isEmpty { tunnels.removeValue(forKey: id)?.decoder?.finish(end) }
        if !exchange.hasEnded.client || !exchange.hasEnded.server { exchange.abandon(end) }
    }
}
