import Model
import Pipeline
import TLS
import Testing

@Suite struct KeyRetentionTests {
    private static let names = [
        "tls12-aead.pcap", "tls13-suites.pcap", "tls13-hello-retry.pcap", "tls13-resumption-and-0rtt.pcap",
        "tls13-ech-go.pcap", "tls-mitmproxy.pcap",
    ]

    private func collector(_ retention: KeyRetention) -> Collector {
        let collector = Collector()
        collector.pipeline.keyring.mayGrow = true
        collector.pipeline.keyring.retention = retention
        return collector
    }

    private func random(_ number: Int) -> [UInt8] { bigEndian(number) + [UInt8](repeating: 9, count: 24) }

    /// The lines of connections that are not in any capture.
    private func strangers(_ numbers: Range<Int>) -> String {
        let labels = ["ECH_SECRET", "ECH_CONFIG", "SERVER_HANDSHAKE_TRAFFIC_SECRET", "CLIENT_TRAFFIC_SECRET_0"]
        return numbers.map { random($0).hex() }.flatMap { hex in labels.map { "\($0) \(hex) \(hex)\n" } }.joined()
    }

    @Test(arguments: names, [false, true]) func theTablesEmptyAndNothingIsLost(name: String, areKeysLate: Bool) throws {
        let (segments, keys) = try recording(name)
        let retention = KeyRetention(ended: 0)
        let live = collector(retention)
        let keyring = live.pipeline.keyring
        var saved = ""
        live.pipeline.onOwnSecrets { saved += $0 }
        if !areKeysLate { keys.withView(keyring.add) }
        for segment in segments { live.pipeline.feed(segment) }
        if areKeysLate { keys.withView(keyring.add) }
        live.pipeline.finish()
        keyring.enforceLimit()
        let whole = decode(segments, keys: keys)
        #expect(live.outline.sorted() == whole.outline.sorted())
        #expect(decode(segments, keys: saved).outline == whole.outline)
        #expect(whole.pipeline.keyring.log.size.bytes > 0)
        #expect(keyring.log.size == (0, 0) && retention.count == 0)
    }

    @Test func anOpenConnectionKeepsItsSecretsWhileOthersAreForgotten() throws {
        let (segments, keys) = try recording("tls13-hello-retry.pcap")
        let live = collector(KeyRetention(ended: 0, unseen: 4))
        let keyring = live.pipeline.keyring
        let hello = try #require(segments.firstIndex { !$0.payload.isEmpty })
        for segment in segments[...hello] { live.pipeline.feed(segment) }
        keys.withView { keyring.add($0, from: .file("keys.log")) }
        for (number, segment) in segments[(hello + 1)...].enumerated() {
            strangers(10 * number..<10 * number + 10).withView(keyring.add)
            #expect(keyring.log.size.entries < 25)
            live.pipeline.feed(segment)
        }
        live.pipeline.finish()
        #expect(live.outline == decode(segments, keys: keys).outline)
        #expect(keyring.usedLogs == ["keys.log"])
    }

    @Test func ofUnseenConnectionsTheLatestAreKept() {
        let keyring = Keyring()
        keyring.retention = KeyRetention(unseen: 10)
        for number in 0..<500 {
            strangers(number..<number + 1).withView(keyring.add)
            let oldest = max(number - 9, 0)
            #expect(keyring.log.lines(for: random(oldest)).lowercased() == strangers(oldest..<oldest + 1).lowercased())
            #expect(keyring.log.size.entries <= 52)
        }
        #expect(keyring.log.connectionCount == 500)
    }

    @Test func aSecondCopyOfAHandshakeMayFollowTheEndOfTheFirst() throws {
        let (segments, keys) = try recording("tls13-hello-retry.pcap")
        let client = try #require(segments.first).source
        let copy = segments.map { segment in
            var segment = segment
            if segment.source == client { segment.source.port += 1 } else { segment.destination.port += 1 }
            return segment
        }
        let live = collector(KeyRetention(ended: 1))
        keys.withView(live.pipeline.keyring.add)
        for segment in segments + copy { live.pipeline.feed(segment) }
        live.pipeline.finish()
        let once = decode(segments, keys: keys).outline
        #expect(live.outline == once + once)
    }

    @Test func aSecretThatComesAfterItsConnectionIsForgottenIsStillSaved() throws {
        let (segments, keys) = try recording("tls13-hello-retry.pcap")
        let live = collector(KeyRetention(ended: 0))
        let keyring = live.pipeline.keyring
        var saved = ""
        live.pipeline.onOwnSecrets { saved += $0 }
        keys.split(separator: "\n").filter { $0.contains("HANDSHAKE") }.joined(separator: "\n").withView(keyring.add)
        for segment in segments { live.pipeline.feed(segment) }
        live.pipeline.finish()
        keyring.enforceLimit()
        #expect(keyring.log.size == (0, 0))
        keys.withView(keyring.add)
        #expect(decode(segments, keys: saved).outline == decode(segments, keys: keys).outline)
    }

    /// The search for inner hellos knows secrets by their places in the log.
    @Test func innerHellosAreFoundAfterTheLogHasBeenRewritten() throws {
        let (segments, allKeys) = try recording("tls13-ech-go.pcap")
        let keys = allKeys.split(separator: "\n").filter { !$0.hasPrefix("ECH_") }.joined(separator: "\n")
        let live = collector(KeyRetention(ended: 0, unseen: 8))
        let keyring = live.pipeline.keyring
        strangers(0..<4).withView(keyring.add)
        for segment in segments { live.pipeline.feed(segment) }
        strangers(4..<50).withView(keyring.add)
        #expect(keyring.log.size.entries < 30)
        keys.withView(keyring.add)
        live.pipeline.finish()
        #expect(live.outline.sorted() == decode(segments, keys: keys).outline.sorted())
    }
}
