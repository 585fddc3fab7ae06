import Filter
import Model
import Store
import Testing

@Suite struct StoreTests {
    let store = Store(spool: Spool())
    let plain = Connection(id: 1, client: nil, server: nil, opened: Timestamp(seconds: 0))

    func exchange(_ id: Int, at time: Int = 0, status: Int = 200, type: String = "application/json") -> Exchange {
        var exchange = Exchange(id: id, started: Timestamp(seconds: time))
        var head = Head(version: .http2)
        head.fields = Fields([("accept", "*/*")])
        head.method = head.fields.store(ByteView("GET"))
        head.authority = head.fields.store(ByteView("api.test:8443"))
        head.target = "/users/\(id)?next=http://a/".withView { head.fields.store($0) }
        exchange.request = Message(head: head, started: exchange.started)
        head = Head(version: .http2)
        head.fields = Fields([("Content-Type", type)])
        head.status = status
        exchange.response = Message(head: head, started: exchange.started)
        exchange.isOpen = false
        return exchange
    }

    /// A connection with no property left at its default.
    func secure(_ id: Int) -> Connection {
        let time = Timestamp(nanoseconds: -id)
        let address = IPAddress(high: .max, low: 7)
        var connection = Connection(
            id: id, client: Endpoint(address, port: 65535), server: Endpoint(address, port: 443), opened: time)
        var tls = TLSSession(started: time)
        tls.version = 0x0304
        tls.cipher = "TLS_AES_128_GCM_SHA256"
        tls.sni = "api.test"
        tls.ech = EncryptedHello(.accepted)
        tls.ech?.innerName = "api.test"
        tls.ech?.nameSource = .request
        tls.ech?.innerRandom = [3, 4]
        tls.alpn = "h2"
        tls.offeredALPN = ["h2", "é"]
        tls.isResumed = true
        tls.clientRandom = [1, 200]
        tls.chains = Sides(client: [[9]], server: [Array(repeating: 1, count: 3000), [2, 255]])
        tls.certificateRequest = [0, 128]
        tls.keyProblem = "no key"
        tls.keySource = "a key log"
        tls.finished = time
        tls.alert = TLSAlert(sender: .server, code: 48, time: time)
        connection.tls = tls
        connection.tunnelTarget = "api.test:443"
        connection.revision = 4
        connection.established = time
        connection.closure = .init(side: .server, isReset: true, time: time)
        return connection
    }

    func dumped(_ value: some Sendable) -> String {
        var text = ""
        dump(value, to: &text)
        return text
    }

    @Test func aRowHoldsWhatTheListShows() throws {
        var sent = exchange(1, at: 5, status: 401)
        sent.ended = Timestamp(seconds: 7)
        sent.response?.wireSize = 26
        sent.problems = [Problem(.upstreamFailed, "b"), Problem(.gap, "a")]
        store.record(sent, on: secure(3))
        let row = try #require(store.row(1))
        let text = store.text(of: row)
        #expect([row.status, row.size, row.duration, row.connectionID] == [401, 26, 2_000_000_000, 3])
        #expect(row.version == .http2 && row.isTLS && !row.isOpen && row.problems == [.gap, .upstreamFailed])
        #expect([text.method, text.host, text.mediaType] == ["GET", "api.test:8443", "json"])
        #expect(text.path == "/users/1?next=http://a/" && text.url == sent.url(on: secure(3)))
        #expect(store.row(0) == nil && store.row(-1) == nil && store.detail(.max) == nil)
        #expect(MemoryLayout<Row>.stride <= 64)
    }

    @Test(arguments: [
        ("Text/HTML; charset=x", "html"), ("application/problem+json", "json"), ("image/svg+xml", "svg"),
        ("application/x-www-form-urlencoded", "form"), ("text/plain", "text"), ("", ""),
    ])
    func mediaTypesAreShortened(type: String, short: String) {
        store.record(exchange(1, type: type), on: plain)
        #expect(store.row(1).map(store.text)?.mediaType == short)
    }

    @Test func everyFieldSurvivesTheSpool() throws {
        var sent = exchange(1, at: 1_700_000_000)
        sent.openedConnection = true
        sent.problems = [Problem(.notHTTP, "détail")]
        sent.interim = [try #require(sent.response?.head)]
        sent.response?.trailers = Fields([("grpc-status", "0")])
        sent.response?.isComplete = true
        sent.response?.wireSize = 3
        sent.stream = 7
        sent.wire = [WirePiece(.padding, from: .server, bodyOffset: 1 << 40, bytes: [0, 255])]
        store.record(sent, on: plain)
        #expect(store.detail(1)?.connection.tls == nil)
        var connection = secure(1)
        connection.process = ClientProcess(
            ClientProcess(pid: 98, name: "nsurlsessiond"), effective: ClientProcess(pid: 311, name: "Tides"))
        store.close(connection)
        let kept = try #require(store.detail(1))
        // Setting a part makes the box that holds it, which reading back always does.
        connection.upstream = nil
        #expect(dumped(kept.connection) == dumped(connection))
        var bodiless = kept.exchange
        for side in Side.allCases {
            bodiless[side]?.body = Blob()
            sent[side]?.body = Blob()
        }
        #expect(dumped(bodiless) == dumped(sent))
    }

    @Test(arguments: [true, false]) func bodiesSurviveTheSpool(isSameSpool: Bool) {
        let content = (0..<150_000).map { UInt8(truncatingIfNeeded: $0 / 7) }
        let spool = isSameSpool ? store.spool : Spool()
        var sent = exchange(1)
        content.withView {
            sent.response?.body.append($0.upTo(149_000), spillingTo: spool)
            sent.response?.body.append($0.from(149_000), spillingTo: spool)
        }
        store.record(sent, on: plain)
        #expect(store.detail(1)?.exchange.response?.body.bytes() == content)
    }

    /// A filter reads each row into the last one's room, so nothing of that may stay.
    @Test(arguments: ["~h tea", "~hs '^x-2: tea'", "~bq tea", "~bs tea", "~websocket", "~b tea | ~dst 443 !~hq tea"])
    func aFilterJudgesStoredRowsAsItDoesFreshOnes(text: String) throws {
        var random = SeededRandom(text.count)
        let filter = try Filter(text)
        var expected: [Int] = []
        for id in 1...400 {
            var row = exchange(id, at: id)
            func words() -> String {
                let padding = [0, 0, 0, 9, 700, 40_000].randomElement(using: &random) ?? 0
                return String(repeating: "-", count: padding)
                    + (Int.random(in: 0..<4, using: &random) == 0 ? "tea" : "")
            }
            for side in Side.allCases {
                if Bool.random(using: &random) { row[side]?.head.fields = Fields([("x-1", "t"), ("x-2", words())]) }
                if Bool.random(using: &random) { row[side]?.body = Blob(Array(words().utf8)) }
                if id.isMultiple(of: 7) { row[side]?.trailers = Fields([("x-3", words())]) }
            }
            if id.isMultiple(of: 5) { row.response = nil }
            if id.isMultiple(of: 11) {
                let message = StreamMessage(sender: .server, kind: .text, time: row.started)
                row.append(message, payload: Blob(), spillingTo: nil)
            }
            row.isOpen = id.isMultiple(of: 13)
            let connection = id.isMultiple(of: 3) ? secure(2) : plain
            store.record(row, on: connection)
            if filter.matches(row, on: connection, using: Matcher()) { expected.append(id) }
        }
        let listing = Listing(store)
        listing.arrange(filter: filter, order: Order())
        listing.wait(atMost: .seconds(600))
        listing.refresh()
        #expect(listing.ids == expected && (1..<400).contains(expected.count))
    }

    @Test func aChainIsStoredOnce() throws {
        for id in 1...20 { store.close(secure(id)) }
        #expect(try #require(store.spool.append(.empty)).lowerBound < 9000)
    }

    @Test func aBareConnectionBecomesItsFirstExchange() {
        let listing = Listing(store)
        var bare = Exchange(id: 1, started: Timestamp(seconds: 1))
        bare.problems = [Problem(.noKey, "no key log was given")]
        store.record(bare, on: secure(2))
        store.record(exchange(2, at: 2), on: plain)
        listing.refresh()
        let text = listing.row(at: 0).map(store.text)
        #expect(text?.host == "api.test" && text?.detail == "no key log was given" && store.status.failures == 1)
        #expect(store.detail(1)?.exchange.isOpen == true)

        store.record(exchange(1, at: 3), on: secure(2))
        #expect(listing.refresh() && !listing.refresh())
        #expect(listing.position(of: 1) == 1 && listing.nextFailure(after: -1) == nil)
        #expect(store.status.rows == 2 && store.status.failures == 0)
        #expect(store.detail(1)?.exchange.response?.head.status == 200)
    }

    @Test(arguments: 1...5) func theListingFollowsAnyOrderOfArrival(seed: Int) {
        var random = SeededRandom(seed)
        let listing = Listing(store)
        var latest: [Int: Exchange] = [:]
        for id in (Array(1...300) + Array(1...100)).shuffled(using: &random) {
            let time = Int.random(in: 0..<50, using: &random)
            latest[id] = exchange(id, at: time, status: Int.random(in: 0..<9, using: &random) == 0 ? 500 : 200)
            latest[id].map { store.record($0, on: plain) }
            if Int.random(in: 0..<40, using: &random) == 0 { listing.refresh() }
        }
        listing.refresh()
        let expected = latest.values.sorted { ($0.started, $0.id) < ($1.started, $1.id) }
        #expect((0...300).compactMap(listing.id) == expected.map(\.id))
        #expect(expected.map { listing.position(of: $0.id) } == Array(0..<300))
        let failures = expected.indices.filter { expected[$0].isFailure }
        #expect(Array(sequence(first: -1, next: { listing.nextFailure(after: $0) }).dropFirst()) == failures)
        #expect(
            Array(sequence(first: 300, next: { listing.previousFailure(before: $0) }).dropFirst())
                == failures.reversed())
        #expect(store.status.failures == failures.count)
    }

    @Test func rowsAreReadWhileAnotherThreadRecords() async {
        let loader = Task.detached { for id in 1...10_000 { store.record(exchange(id, at: id), on: plain) } }
        let listing = Listing(store)
        while listing.count < 10_000 {
            if listing.refresh() { #expect(store.detail(listing.count)?.exchange.id == listing.count) }
            await Task.yield()
        }
        await loader.value
        #expect(listing.row(at: 9999).map(store.text)?.path.hasPrefix("/users/10000?") == true)
    }

    @Test func rowsGoOnWhenTheSpoolFails() throws {
        let scratch = try Scratch()
        let store = Store(spool: Spool(folder: scratch["missing"]))
        for id in 1...4000 { store.record(exchange(id), on: plain) }
        #expect(store.status.rows == 4000 && store.row(4000)?.status == 200)
        #expect(store.status.notices.first?.contains("set TMPDIR") == true)
        #expect(store.detail(1)?.exchange.response?.head.status == 200)
        let (lost, connection) = try #require(store.detail(4000))
        #expect(lost.problems.map(\.code) == [.limit] && store.row(4000)?.problems == [.limit])
        #expect(lost.url(on: connection) == exchange(4000).url(on: plain) && lost.response?.head.status == 200)
        #expect(lost.request?.isComplete == false)
        store.close(plain)
        #expect(store.detail(1)?.exchange.problems == [])
    }

    @Test func changesWakeTheReaderOnce() {
        func isReadable() -> Bool {
            var request = pollfd(fd: store.wakeup.descriptor, events: Int16(POLLIN), revents: 0)
            return poll(&request, 1, 0) == 1
        }
        #expect(!isReadable())
        for count in 1...100_000 { store.update { $0.bytesRead = count } }
        #expect(isReadable() && store.status.bytesRead == 100_000)
        store.wakeup.clear()
        #expect(!isReadable())
        store.record(exchange(1), on: plain)
        #expect(isReadable())
    }
}
