// libFuzzer's entry point. `FUZZ_TARGET` chooses the parser; whatever it yields is then shown and exported too.

import Capture
import Crypto
import Export
import Filter
import Formats
import HTTP
import Model
import Packets
import Pipeline
import TLS
import Trust
import Views

private let target = environment("FUZZ_TARGET") ?? "capture"
private let judge = ChainJudge(roots: TrustStore([], name: "no roots"))

@_cdecl("LLVMFuzzerTestOneInput") public func fuzz(_ start: UnsafePointer<UInt8>, _ count: Int) -> Int32 {
    let input = ByteView(start, count: count)
    var options = Recorder.Options(keepsBodies: true)
    options.keepsWire = true
    // Showing costs ten times as much as decoding, so it is left to a share of the inputs, which any change redraws.
    let isShown = input.buffer.reduce(0, &+).isMultiple(of: 16)
    let pipeline = Pipeline(sink: Display(isShown: isShown), options: options)
    switch target {
    case "http1", "http2", "websocket", "changes": feedDialogue(input, to: pipeline)
    case "links": feedLinks(input, to: pipeline)
    case "http3": feedStreams(input, to: pipeline.recorder)
    case "quic-frames": feedFrames(input, to: pipeline.recorder)
    case "relay": feedRelay(pieces(of: input), to: pipeline)
    case "practice": askPracticeServer(pieces(of: input))
    case "rules": applyRules(pieces(of: input))
    case "hook": readHookReply(input)
    case "messages": feedMessagePath(pieces(of: input), to: pipeline)
    case "keylog": pipeline.keyring.add(input)
    case "java-store": _ = JavaTrustStore.certificates(in: input.array, password: nil)
    case "filter": _ = try? Filter(input.string)
    case "settings": readSettings(input)
    case "typed": labelTyped(pieces(of: input).map(\.array))
    case "lesson": readLesson(input)
    case "policy": readPolicy(input)
    case "app": surveyApp(pieces(of: input))
    case "descriptors": readDescriptors(pieces(of: input))
    case "viewers": showBody(input)
    case "har":
        let reader = HARReader(name: "input", recorder: pipeline.recorder)
        reader.feed(input)
        _ = try? reader.finish()
    default:
        let file = try? BufferedInput(MemorySource(input.array)).decompressed(name: "input")
        let reader = file.flatMap { try? openCapture($0, name: "input") }
        let notebook = Notebook()
        pipeline.recorder.notebook = notebook
        while pipeline.packetCount < 2000, let record = try? reader?.next() {
            if case .packet(let packet) = record { packet.rowNotes.forEach(notebook.add) }
            pipeline.feed(record)
        }
    }
    pipeline.finish()
    return 0
}

/// Pieces are divided by `<>`. Unlike the packets of a file, they stay valid whatever is inserted.
private func pieces(of input: ByteView) -> [ByteView] {
    var rest = input
    var pieces = [ByteView]()
    while let end = rest.find(ByteView("<>")) {
        pieces.append(rest.upTo(end))
        rest = rest.from(end + 2)
    }
    return pieces + [rest]
}

/// Client and server take turns, and a piece that starts with `!` is lost. One that starts as the proxy's comments do
/// is such a comment.
private func feedDialogue(_ input: ByteView, to pipeline: Pipeline) {
    let address = IPAddress(high: 0, low: 1)
    let ends = Sides(client: Endpoint(address, port: 2), server: Endpoint(address, port: 1))
    var next = Sides<UInt32>(0)
    let opening = ByteView(target == "changes" ? "pinhole proxy 1\n" : "")
    var side = Side.server
    for (index, text) in ([opening, .empty] + pieces(of: input)).enumerated() {
        let isComment = text.hasPrefix("pinhole ")
        let piece = isComment ? .empty : text
        if index == 0 || !isComment { side = side.peer }
        let sender = isComment ? .client : side
        let flags: Segment.Flags =
            switch index {
            case 0: .syn
            case 1: [.syn, .ack]
            default: .ack
            }
        let segment = Segment(
            source: ends[sender], destination: ends[sender.peer], sequence: next[sender],
            acknowledgment: next[sender.peer], flags: flags, payload: piece, time: Timestamp(seconds: index))
        next[sender] += UInt32(index < 2 ? 1 : piece.count)
        var packet = ByteBuffer()
        packet.append(packetOf: segment)
        guard !piece.hasPrefix("!") else { continue }
        var record = Packet(
            time: segment.time, linkType: LinkType.raw, bytes: packet.view, originalLength: packet.count)
        if isComment { record.comment = text }
        withExtendedLifetime(packet) { pipeline.feed(.packet(record)) }
    }
}

/// The first piece is every packet's comment. Each other is a frame, behind two bytes that give its link type.
private func feedLinks(_ input: ByteView, to pipeline: Pipeline) {
    let all = pieces(of: input)
    for piece in all.dropFirst() {
        let frame = piece.from(2)
        var packet = Packet(
            time: Timestamp(seconds: 1), linkType: piece.u16(0), bytes: frame, originalLength: frame.count)
        packet.comment = all[0]
        pipeline.feed(.packet(packet))
    }
    _ = pipeline.notices
}

/// A piece's first byte gives its sender, its QUIC stream, and whether it ends that stream.
private func feedStreams(_ input: ByteView, to recorder: Recorder) {
    let time = Timestamp(seconds: 1)
    let conversation = Conversation(recorder: recorder, client: nil, server: nil, opened: time, isFromStart: true)
    let decoder = HTTP3Decoder(conversation) { _, _ in nil }
    for piece in pieces(of: input) {
        let side: Side = piece[0] & 0x80 == 0 ? .client : .server
        let stream = Int(piece[0] & 0x3F)
        decoder.receive(piece.from(1), on: stream, from: side, at: time)
        if piece[0] & 0x40 != 0 { decoder.end(stream, from: side, resetCode: nil, at: time) }
    }
    decoder.finish(.closed)
}

/// Each piece is a decrypted QUIC packet, behind a byte that gives its sender and its kind. A changed packet of a file
/// would fail its authentication and reach neither the frames nor the encrypted part of the handshake.
private func feedFrames(_ input: ByteView, to recorder: Recorder) {
    let time = Timestamp(seconds: 1)
    let conversation = Conversation(recorder: recorder, client: nil, server: nil, opened: time, isFromStart: true)
    let decoder = QUICDecoder(conversation, application: HTTP3Decoder(conversation) { _, _ in nil }, at: time)
    for (number, piece) in pieces(of: input).enumerated() {
        let kind: QUICPacket.Kind = [.initial, .handshake, .oneRTT, .zeroRTT][Int(piece[0] & 3)]
        decoder.read(piece.from(1), of: kind, number: number, from: piece[0] < 0x80 ? .client : .server, at: time)
    }
    decoder.finish(.closed)
}

private func readPolicy(_ input: ByteView) {
    try? File(creating: "policy").write(input)
    guard let policy = try? AppPolicy(file: "policy") else { return }
    let host = "api.example.com"
    _ = (policy.android(host: host, isDebuggable: true), policy.trustKit(host: host), policy.ats(host: host))
}

/// The first line is the Content-Type.
private func showBody(_ input: ByteView) {
    let end = input.find(.lineFeed) ?? 0
    var exchange = Exchange(id: 1, started: Timestamp(seconds: 1))
    var message = Message(head: Head(version: .http11), started: exchange.started)
    message.head.fields.append(name: ByteView("content-type"), value: input.upTo(end))
    message.body = Blob(input.from(end + 1).array)
    exchange.response = message
    let document = MessageView.body(of: .server, exchange, mode: .pretty)
    read(MessageView.annotated(document, with: TokenNotes(captured: exchange.started)))
    exchange.isOpen = false
    for kind in [CallKind.framed, .connectUnary, .json] {
        exchange.callKind = kind
        exchange = exchange.readingCall()
    }
    _ = Masker().masked(exchange)
}

private func read(_ document: any Document) {
    for index in 0..<200 where document.line(at: index) == nil { return }
}

private final class Display: ExchangeSink {
    private let isShown: Bool
    private var shown = 0

    init(isShown: Bool) { self.isShown = isShown }

    func record(_ exchange: Exchange, on connection: Connection) {
        shown += 1
        guard isShown, shown <= 4 else { return }
        for side in Side.allCases { read(MessageView.head(of: side, exchange, connection, trustSummary: nil)) }
        let sheet = WireSheet(exchange)
        _ = sheet.hex(ofLine: sheet.lineCount() / 2)
        MermaidDiagram(showsHandshakes: true).write(exchange, on: connection, to: Output(nil))
        // A compression bomb takes its seconds within the limits, and would pass for a hang.
        let messages = [exchange.request, exchange.response].compactMap { $0 }
        guard messages.allSatisfy({ Content(of: $0).bytes(limit: 1 << 16).bytes.count < 1 << 16 }) else { return }
        let formats: [any RowFormat] = [JSONLines(bodies: .full), TextRows(bodies: .full), HARWriter(), CurlCommands()]
        for format in formats where shown == 1 { format.write(exchange, on: connection, to: Output(nil)) }
        _ = Masker().masked(exchange)
    }

    func close(_ connection: Connection) {
        if isShown { read(HandshakeDocument(connection, judge: judge, openKey: "Enter")) }
    }
}
