import Capture
import HTTP
import Model
import Packets
import Pipeline
import TLS
import Testing

private typealias Captured = (bytes: [UInt8], linkType: Int, time: Timestamp)

private struct Recording {
    var packets: [Captured] = []
    let keys: [UInt8]

    init(_ name: String) throws {
        let input = BufferedInput(try File(reading: Paths.capture(name + ".pcap")))
        let reader = try openCapture(input.decompressed(name: name), name: name)
        while let record = try reader.next() {
            if case .packet(let packet) = record { packets.append((packet.bytes.array, packet.linkType, packet.time)) }
        }
        keys = try bytes(of: Paths.capture(name + ".keys"))
    }

    func feed(to collector: Collector) {
        for packet in packets { collector.feed(packet.bytes, linkType: packet.linkType, at: packet.time) }
    }

    func decoded(withKeys: Bool = true) -> Collector {
        let collector = Collector()
        if withKeys { keys.withView(collector.pipeline.keyring.add) }
        feed(to: collector)
        collector.pipeline.finish()
        return collector
    }
}

private func hex(_ text: String) -> [UInt8] { text.withView { [UInt8](hex: $0) } ?? [] }

@Suite struct QUICTests {
    static let names = [
        "h3-chacha20", "h3-dynamic-qpack", "h3-key-update", "h3-retry", "h3-compatible-version", "h3-early-data",
        "h3-migration", "h3-reset", "h3-version-negotiation",
    ]

    /// Appendix A.5 of RFC 9001 and of RFC 9369.
    @Test(arguments: [
        (QUICVersion.v1, "4cfe4189655e5cd55c41f69080575d7999c25a5bfb"),
        (QUICVersion.v2, "5558b1c60ae7b6b932bc27d786f4bc2bb20f2162ba"),
    ])
    func opensTheSamplePacket(version: QUICVersion, packet: String) throws {
        let secret = hex("9ac312a7f877468ebe69422748ad00a15443f18203a07d6060f688f30f21632b")
        let opener = try #require(
            PacketOpener(secret: secret, suite: .named(by: 0x1303), version: version, schedule: KeySchedule()))
        var found: [Int] = []
        _ = hex(packet).withView {
            opener.open($0, numberOffset: 1, expected: 654_360_000) { found = [$0] + $1.map(Int.init) }
        }
        #expect(found == [654_360_564, 1])
    }

    @Test(arguments: names) func orderAndDuplicatesChangeNothing(name: String) throws {
        let original = try Recording(name)
        let wanted = original.decoded().outline.sorted()
        // Nothing comes ahead of the first packet, and no second attempt ahead of what provoked it.
        let fixed = name == "h3-retry" || name == "h3-version-negotiation" ? 4 : 1
        for seed in 0..<12 {
            var recording = original
            var random = SeededRandom(seed)
            recording.packets += original.packets.filter { _ in Int.random(in: 0..<4, using: &random) == 0 }
            recording.packets[fixed...].shuffle(using: &random)
            #expect(recording.decoded().outline.sorted() == wanted, "seed \(seed)")
        }
    }

    @Test(arguments: names) func lateSecretsStillDecrypt(name: String) throws {
        let recording = try Recording(name)
        let collector = Collector()
        collector.pipeline.keyring.mayGrow = true
        recording.feed(to: collector)
        for line in recording.keys.split(separator: 10) { Array(line).withView(collector.pipeline.keyring.add) }
        collector.pipeline.finish()
        #expect(collector.outline.sorted() == recording.decoded().outline.sorted())
    }

    @Test(arguments: names) func secretsAreForgottenOnlyAtTheEnd(name: String) throws {
        let recording = try Recording(name)
        let collector = Collector()
        let keyring = collector.pipeline.keyring
        keyring.retention = KeyRetention(ended: 0)
        recording.keys.withView(keyring.add)
        recording.feed(to: collector)
        collector.pipeline.finish()
        keyring.enforceLimit()
        #expect(collector.outline == recording.decoded().outline)
        #expect(keyring.log.size == (0, 0))
    }

    @Test(arguments: names) func withoutKeysTheRowNamesTheServer(name: String) throws {
        let collector = try Recording(name).decoded(withKeys: false)
        #expect(collector.outline == ["- -> - [no-key]"])
        let connection = try #require(collector.rows.first?.connection)
        #expect(connection.isQUIC && connection.tls?.sni?.hasSuffix(".test") == true)
        #expect(connection.tls?.offeredALPN.first == "h3")
    }

    @Test(arguments: names) func lossAndDamageNeverPassForContent(name: String) throws {
        let original = try Recording(name)
        let whole = Set(original.decoded().outline)
        var random = SeededRandom(1)
        for index in original.packets.indices {
            var recording = original
            let place = Int.random(in: recording.packets[index].bytes.indices, using: &random)
            if index % 2 == 0 {
                recording.packets.remove(at: index)
            } else {
                recording.packets[index].bytes[place] ^= 16
            }
            let collector = recording.decoded()
            for (exchange, line) in zip(collector.exchanges, collector.outline) where exchange.problems.isEmpty {
                #expect(whole.contains(line), "packet \(index)")
            }
        }
    }

    @Test func aLostPacketIsAGapOnItsStreamOnly() throws {
        let original = try Recording("h3-migration")
        // After the handshake, full packets hold either the second response or the padding of a path's validation.
        let outcomes = original.packets.indices.dropFirst(8).filter { original.packets[$0].bytes.count > 1100 }.map {
            var recording = original
            recording.packets.remove(at: $0)
            return recording.decoded().exchanges.map { $0.problems.map(\.code) }
        }
        #expect(Set(outcomes).subtracting([[[], [], []]]) == [[[], [.gap], []]])
    }

    @Test(arguments: [(0, 10), (4, 2000)]) func connectionsAreForgotten(cut: Int, seconds: Int) throws {
        var recording = try Recording("h3-simple")
        recording.packets.removeLast(cut)
        let collector = Collector()
        recording.keys.withView(collector.pipeline.keyring.add)
        recording.feed(to: collector)
        #expect(collector.pipeline.waitingCount == 1)
        collector.pipeline.advance(to: Timestamp(seconds: recording.packets[0].time.seconds + seconds))
        #expect(collector.pipeline.waitingCount == 0 && collector.rows.count == 1)
    }

    @Test func otherUDPMakesNoRow() {
        let collector = Collector()
        var random = SeededRandom(2)
        let address = IPAddress(high: 1, low: 1)
        for size in 0..<500 {
            let noise = (0..<size).map { _ in UInt8.random(in: 0...255, using: &random) }
            let start: [UInt8] = size % 2 == 0 ? [0xC0, 0, 0, 0, 1, 1, 9, 0, 0] : []
            collector.feed(
                ipPacket(from: address, to: address, protocol: 17, [1, 1, 1, 187, 0, 0, 0, 0] + start + noise))
        }
        #expect(collector.pipeline.waitingCount == 0)
    }
}

@Suite struct HTTP3Tests {
    private let collector = Collector()
    private let decoder: HTTP3Decoder
    /// `GET /` from the static table.
    private let request = "01040000d1c1"

    init() {
        let conversation = Conversation(
            recorder: collector.pipeline.recorder, client: nil, server: nil, opened: Dialogue.start, isFromStart: true)
        decoder = HTTP3Decoder(conversation) { _, _ in nil }
    }

    private func send(_ bytes: [UInt8], on stream: Int, from side: Side, ends: Bool = true) {
        for byte in bytes { [byte].withView { decoder.receive($0, on: stream, from: side, at: Dialogue.start) } }
        if ends { decoder.end(stream, from: side, resetCode: nil, at: Dialogue.start) }
    }

    @Test func interimResponsesAndUnknownFramesPrecedeTheResponse() {
        send(hex("01030000d8" + "2101ff" + "01030000d9" + "00026869"), on: 0, from: .server)
        send(hex(request), on: 0, from: .client)
        #expect(collector.outline == ["GET / -> 200 hi"])
        #expect(collector.exchanges.first?.interim.map(\.status) == [103])
    }

    @Test func aCancelledRequestLastsUntilTheClientGaveUp() throws {
        let cancelled = Timestamp(nanoseconds: Dialogue.start.nanoseconds + 2_000_000_000)
        send(hex(request), on: 0, from: .client)
        decoder.stopSending(on: 0, by: .client, code: 0x10C, at: cancelled)
        send(hex("01030000d9" + "00026869"), on: 0, from: .server, ends: false)
        decoder.end(0, from: .server, resetCode: 0x10C, at: Timestamp(nanoseconds: cancelled.nanoseconds + 1))
        #expect(collector.outline == ["GET / -> 200 hi… [reset]"])
        let exchange = try #require(collector.exchanges.first)
        #expect(exchange.ended == cancelled)
        #expect(exchange.problems[0].detail.hasPrefix("the client gave up after 2.0 s"))
    }

    @Test func aRequestBodyCrossesTheServersReset() {
        send(hex(request), on: 0, from: .client, ends: false)
        decoder.end(0, from: .server, resetCode: 0x10B, at: Dialogue.start)
        decoder.stopWaiting(since: .distantFuture)
        send(hex("00026869"), on: 0, from: .client)
        #expect(collector.outline == ["GET / hi -> - [reset]"])
    }

    @Test(arguments: [("7e7e0102", false), ("0a0009", true)])
    func onlyADamagedFrameIsMalformed(frames: String, isDamaged: Bool) throws {
        let conversation = Conversation(
            recorder: collector.pipeline.recorder, client: nil, server: nil, opened: Dialogue.start, isFromStart: true)
        let quic = QUICDecoder(conversation, application: decoder, at: Dialogue.start)
        hex(frames).withView { quic.read($0, of: .oneRTT, number: 0, from: .client, at: Dialogue.start) }
        quic.finish(.captureEnded)
        let codes = try #require(collector.exchanges.first).problems.map(\.code)
        #expect(codes == (isDamaged ? [.malformed] : [.truncated, .limit]))
    }

    @Test func aPushWaitsForItsPromise() {
        send(hex("0107" + "01030000d9" + "000170"), on: 15, from: .server)
        send(hex(request), on: 0, from: .client)
        let promise = "0508070000d151022f61"
        send(hex(promise + promise + "01030000d9"), on: 0, from: .server)
        #expect(collector.outline == ["GET / -> 200", "GET /a -> 200 p"])
    }

    /// The table holds two entries, so the Required Insert Count wraps at four.
    @Test func blockedSectionsWaitForTheirEntries() {
        send(hex("000403014040"), on: 3, from: .server, ends: false)
        send(hex("023f21"), on: 2, from: .client, ends: false)
        for number in 0..<1500 {
            send([1, 4, UInt8((number + 1) % 4 + 1), 0, 0xD1, 0x80], on: 4 * number, from: .client)
            send(hex("01030000d9"), on: 4 * number, from: .server)
            send([0xC1, 5] + "/\(1000 + number)".utf8, on: 2, from: .client, ends: false)
        }
        #expect(collector.outline == (1000..<2500).map { "GET /\($0) -> 200" })
        #expect(decoder.heldCost == 0)
    }

    @Test func noiseLeavesNothingHeld() {
        var random = SeededRandom(3)
        for stream in 0..<2000 {
            let noise = (0..<24).map { _ in
                UInt8.random(in: 0...(Bool.random(using: &random) ? 7 : 255), using: &random)
            }
            send(noise, on: stream / 2, from: stream % 2 == 0 ? .client : .server)
        }
        decoder.finish(.closed)
        #expect(decoder.heldCost == 0 && collector.exchanges.allSatisfy { !$0.problems.isEmpty })
    }
}
