import Capture
import Crypto
import Interface
import Model
import Pipeline
import Screen
import Store
import TLS
import Testing
import Trust
import Views

@Suite struct HandshakeTests {
    private static let noRoots = ChainJudge(roots: TrustStore([], name: "no roots"))

    /// The connections of a recorded capture, as they come back from the spool.
    @discardableResult private func load(
        _ name: String, into store: Store = Store(spool: Spool()), keepsWire: Bool = true, hasKeys: Bool = true
    ) throws -> [Connection] {
        var options = Recorder.Options(keepsBodies: true)
        options.keepsWire = keepsWire
        let pipeline = Pipeline(sink: store, options: options)
        if hasKeys { (try? bytes(of: Paths.capture(name + ".keys")))?.withView(pipeline.keyring.add) }
        let input = BufferedInput(try File(reading: Paths.capture(name + ".pcap")))
        let reader = try openCapture(input.decompressed(name: name), name: name)
        while let record = try reader.next() { pipeline.feed(record) }
        pipeline.finish()
        var seen: Set<Int> = []
        return (0...store.status.rows).compactMap { store.detail($0)?.connection }
            .filter { $0.tls != nil && seen.insert($0.id).inserted }
    }

    private func lines(_ connection: Connection, opening: [HandshakeDocument.Target] = []) -> [String] {
        let document = HandshakeDocument(connection, judge: Self.noRoots, openKey: "Enter")
        for target in opening { document.toggle(target) }
        return (0..<document.lineCount()).compactMap { document.line(at: $0)?.text }
    }

    private func value(_ label: String, in lines: some Sequence<String>) throws -> [UInt8] {
        let word = try #require(lines.first { $0.hasPrefix(label) }?.split(separator: " ").last)
        return try #require(String(word).withView { [UInt8](hex: $0) })
    }

    @Test(arguments: [
        "tls12-aead", "tls10-cbc", "tls12-resumption", "tls13-suites", "tls13-hello-retry", "tls-client-certificate",
        "tls13-resumption-and-0rtt", "tls-certificate-rejected", "h3-simple", "h3-retry", "h3-early-data",
    ])
    func laddersFitAndEveryMessageOpensWhole(name: String) throws {
        let connections = try load(name)
        #expect(!connections.isEmpty)
        for connection in connections {
            let trace = try #require(connection.tls?.trace)
            let ladder = lines(connection).prefix { !$0.isEmpty }
            #expect(ladder.count <= 21 && ladder.allSatisfy { $0.count <= 79 }, "\(ladder.joined(separator: "\n"))")
            #expect(ladder.count { $0.contains("encryption starts") } == (trace.secrets.isEmpty ? 0 : 1))
            for step in trace.steps where step.kind == .message {
                #expect(step.bytes.count == step.size && step.bytes.withView { $0.u24(1) } == step.size - 4)
            }
            let text = lines(connection, opening: trace.steps.indices.map { .step($0) }).joined()
            #expect(!text.contains("malformed"))
            for secret in trace.secrets.values { #expect(!text.contains(secret.hex().prefix(12))) }
        }
    }

    @Test(arguments: ["tls13-ech-firefox", "quic-ech-chromium"])
    func aBrowsersHelloIsNamedAndExplained(name: String) throws {
        let connection = try #require(try load(name).first)
        let text = lines(connection, opening: [.step(0)])
        #expect(text.filter { $0.contains("0x") } == [])
        let listed = text.drop { !$0.hasPrefix("    extensions") }.dropFirst().prefix { $0.hasPrefix("      ") }
        let names = listed.compactMap { $0.split(separator: " ").first.map(String.init) }
        #expect(names.contains("encrypted_client_hello") && names.filter { Glossary.builtIn[$0] == nil } == [])
        let innerRandom = try value("inner random", in: text).hex()
        #expect(try recording(name + ".pcap").keys.contains("SERVER_TRAFFIC_SECRET_0 " + innerRandom))
    }

    @Test func anEndlessHandshakeIsKeptWithinTheLimits() throws {
        let segments = try recording("tls12-aead.pcap").segments
        var dialogue = Dialogue()
        dialogue.send(.client, try #require(segments.first { !$0.payload.isEmpty }).payload)
        let record: [UInt8] = [22, 3, 3, 16, 4, 99, 0, 16, 0] + Array(repeating: 0, count: 4096)
        for _ in 0..<60 { dialogue.send(.server, record) }
        let collector = Collector()
        var options = Recorder.Options()
        options.keepsWire = true
        collector.pipeline = Pipeline(sink: collector, options: options)
        for segment in dialogue.segments { collector.feed(segment.packet, at: segment.time) }
        collector.pipeline.finish()
        let connection = try #require(collector.rows.first?.connection)
        let steps = try #require(connection.tls?.trace.steps)
        #expect(steps.count == Limits.handshakeSteps)
        #expect(steps.reduce(0) { $0 + $1.own.count } <= Limits.handshakeBytes)
        let text = lines(connection, opening: [.step(40)]).joined()
        #expect(text.contains("not kept") && text.contains("Only the first 48 steps"))
    }

    @Test(arguments: [("DOWNGRD\u{1}", "has TLS 1.3"), ("DOWNGRD\0", "has TLS 1.2 or later"), ("DOWNGRD\u{2}", nil)])
    func aDowngradeMarkerIsNamedInTheHelloAndAmongTheKeys(ending: String, meaning: String?) throws {
        var connection = try #require(try load("tls12-aead").first)
        // The message's header, its version and 24 bytes of the random come first.
        for index in 0...1 { connection.tls?.trace.steps[index].own.replaceSubrange(30..<38, with: ending.utf8) }
        let named = lines(connection, opening: [.step(0), .step(1)]).filter { $0.contains("owngrade marker") }
        #expect(named.map { $0.contains(meaning ?? "") } == (meaning == nil ? [] : [true, true]))
    }

    @Test func nothingIsKeptUnlessAskedFor() throws {
        let trace = try #require(try load("tls13-suites", keepsWire: false).first?.tls?.trace)
        #expect(trace.steps.isEmpty && trace.secrets.isEmpty)
    }

    @Test(arguments: ["tls12-aead", "tls13-suites", "h3-simple"])
    func withoutKeysTheLadderSaysSo(name: String) throws {
        let text = lines(try #require(try load(name, hasKeys: false).first)).joined(separator: "\n")
        #expect(text.contains("ServerHello") && text.contains(" not decrypted ") && text.contains("Not unlocked"))
    }

    @Test(arguments: ["tls12-aead", "tls13-suites"])
    func theKeysThatAreShownDecryptTheServersFirstRecord(name: String) throws {
        let connection = try #require(try load(name).first { $0.tls?.cipher?.contains("GCM") == true })
        let tls = try #require(connection.tls)
        let (segments, keyLog) = try recording(name + ".pcap")
        let shown = lines(connection, opening: [.secrets])
        let logged = shown.filter { $0.hasPrefix("  CLIENT_") || $0.hasPrefix("  SERVER_") }
        #expect(!logged.isEmpty && logged.allSatisfy { keyLog.lowercased().contains($0.dropFirst(2).lowercased()) })

        var stream = segments.filter { $0.destination == connection.client }.flatMap(\.payload)
        var records: [[UInt8]] = []
        while stream.count >= 5, let size = stream.withView(Record.size), size <= stream.count {
            records.append(Array(stream.prefix(size)))
            stream.removeFirst(size)
        }
        let record = try #require(records.drop { $0[0] != 20 }.dropFirst().first)
        let isTLS13 = tls.version == 0x0304
        let part = shown.drop { isTLS13 && $0 != "For the server's handshake" }
        let key = try value(isTLS13 ? "  key" : "server key", in: part)
        var iv = try value(isTLS13 ? "  IV" : "server IV", in: part)
        if !isTLS13 { iv += record[5..<13] }
        let header = isTLS13 ? Array(record.prefix(5)) : bigEndian(UInt64(0)) + [22, 3, 3, 0, 16]
        let aead = AEAD(try #require(CipherAlgorithm(name: "AES-\(key.count * 8)-GCM")), key: key, tagSize: 16)
        let output = UnsafeMutablePointer<UInt8>.allocate(capacity: record.count)
        defer { output.deallocate() }
        let plain = record.withView { record in
            header.withView { aead.open(record.from(isTLS13 ? 5 : 13), nonce: Nonce(iv), associated: $0, into: output) }
        }
        let step = try #require(tls.trace.steps.first { $0.sender == .server && $0.protection.isSecret })
        #expect(plain?.starts(with: step.bytes) == true)
    }

    @Test func theHashOfEachLinkIsOpenSSLs() throws {
        let chain = try FixedChains.chain("leaf+inter")
        let shown = ChainCheck.lines(FixedChains.connection(chain), judge: try FixedChains.judge("root")).map(\.text)
        let folder = try Scratch()
        for der in chain {
            try folder.write("c.der", der)
            let script = "openssl asn1parse -inform der -in c.der -strparse 4 -noout -out tbs && openssl sha256 -r tbs"
            let hash = try shell(script, in: folder.path).output.prefix(64)
            #expect(shown.contains("  its SHA256  \(hash)") && shown.contains("  uncovers    \(hash)"))
        }
        #expect(shown.count { $0.hasPrefix("  matches") } == 2 && shown.contains("3. Public Root"))
    }

    @Test func aBrokenChainShowsWhereItBreaks() throws {
        var chain = try FixedChains.chain("leaf+inter")
        func text(_ chain: [[UInt8]]) throws -> String {
            ChainCheck.lines(FixedChains.connection(chain), judge: try FixedChains.judge("root")).map(\.text).joined()
        }
        #expect(try text([chain[0]]).contains("unchecked"))
        chain[0][chain[0].count - 1] ^= 1
        #expect(try text(chain).contains("no match") && !text(chain).contains("matches"))
    }

    @Test(arguments: ["tls12-aead", "tls13-suites"])
    func aMessageCutShortIsCalledMalformed(name: String) throws {
        let original = try #require(try load(name).first)
        var random = SeededRandom(7)
        for _ in 0..<40 {
            var connection = original
            var steps = try #require(connection.tls?.trace.steps)
            for index in steps.indices where steps[index].own.count > 4 {
                steps[index].own[.random(in: 1..<steps[index].own.count, using: &random)] = 0xFF
            }
            steps[0].own = Array(steps[0].own.prefix(.random(in: 0..<38, using: &random)))
            steps[0].own = [1] + steps[0].own.dropFirst()
            steps[0].size = steps[0].own.count
            connection.tls?.trace.steps = steps
            #expect(lines(connection, opening: steps.indices.map { .step($0) }).joined().contains("malformed"))
        }
    }

    @Test func enterOpensMessagesAndShowsSecretsButNeverUnderMasking() throws {
        let driver = try InspectorDriver(width: 80, height: 24)
        let secret = try #require(try load("tls12-aead", into: driver.store).first?.tls?.trace.secrets.first?.value)
        driver.frame()
        driver.browser.select(id: 1)
        driver.type("6")
        driver.press(.enter)
        driver.type("+jj")
        driver.press(.enter)
        #expect(driver.screen.contains("cipher_suites"))
        func enterOnTheSecret() throws {
            let pane = try #require(driver.browser.focusedPane)
            pane.cursorLine = try #require(
                (0..<pane.document.lineCount()).first { pane.document.line(at: $0)?.text.contains("•") == true })
            driver.press(.enter)
        }
        try enterOnTheSecret()
        #expect(driver.screen.contains(secret.hex().prefix(32)))
        driver.type("*")
        driver.settle()
        try enterOnTheSecret()
        #expect(!driver.screen.contains(secret.hex().prefix(32)) && driver.screen.contains("secrets are masked"))
    }
}
