import CUV
import Capture
import Crypto
import Model
import Rules
import Synchronization

/// The MITM proxy, as a source of packets: it relays what no rule changes as it is, and records each client's connection.
package final class ProxyServer: CaptureSource {
    /// Any thread may add to them.
    private final class Notices: Sendable {
        let lines = Lock<[String]>([])

        func add(_ text: String) { lines.withLock { if !$0.contains(text), $0.count < 20 { $0.append(text) } } }
    }

    package static var connectionLimit: Int { 4096 }
    private static var lastDeliveryTime: Duration { .seconds(1) }

    package let endpoint: Endpoint
    package let passthrough: Passthrough
    package let traits: SourceTraits
    let loop: EventLoop
    let resolver: Resolver
    /// Whose each ticket at the desk is.
    var waiting: [Int: SessionDriver] = [:]
    private let context: RelayContext
    private let outlet: PacketOutlet
    private let listener: Watcher
    private let retry: Timer
    private let notices = Notices()
    private var steering: Steering?
    private let arrivals = Lock<[Switchboard.Arrival]>([])
    private let arrived = Wakeup()
    private let arrivalWatcher: Watcher
    private let stop = Wakeup()
    private let stopWatcher: Watcher
    private let deskWatcher: Watcher
    private let rulesWatcher: Watcher
    private let isStopping = Atomic(false)
    private let hasStopped = Atomic(false)
    private var drivers: [ObjectIdentifier: SessionDriver] = [:]

    /// Clients can connect from now on, and are served once it runs.
    package init(_ settings: ProxySettings, ca: CertificateAuthority) throws(Failure) {
        context = try RelayContext(settings, ca: ca)
        passthrough = context.passthrough
        outlet = context.outlet
        ph_raise_descriptor_limit(rlim_t(2 * Self.connectionLimit + 256))
        loop = try EventLoop()
        resolver = try Resolver(on: loop)
        retry = Timer(on: loop)
        stopWatcher = try Watcher(stop.descriptor, on: loop)
        arrivalWatcher = try Watcher(arrived.descriptor, on: loop)
        deskWatcher = try Watcher(settings.desk.decided.descriptor, on: loop)
        rulesWatcher = try Watcher(settings.rules.changed.descriptor, on: loop)
        listener = try Watcher(try Self.listen(on: settings.listen), on: loop)
        endpoint = Endpoint(localEndOf: listener.descriptor)
        context.listener = endpoint
        var traits = SourceTraits(title: "proxy on \(endpoint)", isLive: true)
        traits.patience = 10_000_000
        self.traits = traits
    }

    /// Takes the connections of whatever the result starts, too. Call it once, before `run`.
    package func steer() throws(Failure) -> Steering {
        let settings = context.settings
        guard settings.reverse == nil else {
            throw Failure("--transparent takes the command to every server, and --reverse to one; leave one out")
        }
        let deliver: @Sendable (Switchboard.Arrival) -> Void = { [arrivals, arrived] arrival in
            arrivals.withLock { $0.append(arrival) }
            arrived.signal()
        }
        let steering = try Steering(
            listener: endpoint, proxies: settings.upstreamProxies, rules: settings.rules, deliver: deliver,
            notice: notices.add)
        self.steering = steering
        return steering
    }

    package var progress: SourceProgress {
        var progress = SourceProgress()
        progress.notices = notices.lines.withLock { $0 }
        return progress
    }

    package func run(into consumer: any RecordConsumer) {
        // From here on this thread touches only what is atomic or locked.
        nonisolated(unsafe) let server = self
        startThread { server.serve() }
        while !hasStopped.load(ordering: .acquiring) {
            let size = outlet.drain(into: consumer.receive)
            if consumer.isStopped, !isStopping.exchange(true, ordering: .relaxed) { stop.signal() }
            if size == 0 {
                consumer.idle(watching: outlet.wakeup.descriptor, atMost: 1000)
            } else if size < 1 << 20 {
                // A short sleep lets the next batch form. A long one would make a burst that holds up the relay's peers.
                consumer.idle(watching: nil, atMost: 1)
            }
        }
        outlet.drain(into: consumer.receive)
    }

    private func serve() {
        defer {
            hasStopped.store(true, ordering: .releasing)
            outlet.wakeup.signal()
        }
        // libuv's loop is left as soon as anything has happened, so this needs no handler.
        stopWatcher.watch(reading: true, writing: false)
        deskWatcher.onReady = { [unowned self] _, _ in passOnDecisions() }
        deskWatcher.watch(reading: true, writing: false)
        rulesWatcher.onReady = { [unowned self] _, _ in announceNewRules() }
        rulesWatcher.watch(reading: true, writing: false)
        arrivalWatcher.onReady = { [unowned self] _, _ in serveArrivals() }
        arrivalWatcher.watch(reading: true, writing: false)
        listener.onReady = { [unowned self] _, _ in accept() }
        retry.onRing = { [unowned self] in resumeAccepting() }
        resumeAccepting()
        while !isStopping.load(ordering: .relaxed) { loop.turn(waitingAtMost: 60_000) }
        stopWatcher.watch(reading: false, writing: false)
        windDown()
    }

    /// What a client sent just before the end, such as a last request or the alert with which it gave up, is still
    /// recorded and passed on.
    private func windDown() {
        steering?.stop()
        serveArrivals()
        accept()
        listener.close()
        for _ in 0..<16 where loop.turn() {}
        let end = ContinuousClock.now + Self.lastDeliveryTime
        while ContinuousClock.now < end, drivers.values.contains(where: \.isMidDelivery) {
            loop.turn(waitingAtMost: 10)
        }
    }

    private func passOnDecisions() {
        for (ticket, decision) in context.settings.desk.takeDecisions() {
            waiting.removeValue(forKey: ticket)?.handle(.decided(ticket: ticket, decision))
        }
    }

    private func announceNewRules() {
        context.settings.rules.changed.clear()
        for driver in drivers.values { driver.handle(.wake) }
    }

    func forget(_ driver: SessionDriver) {
        drivers[ObjectIdentifier(driver)] = nil
        resumeAccepting()
    }

    func log(secret line: String) {
        do { try context.settings.keyLog?.write(line) } catch { notice("the key log is incomplete: \(error)") }
    }

    private func notice(_ text: String) { notices.add(text) }

    private func accept() {
        // libuv stops watching a socket that reports an error.
        resumeAccepting()
        for _ in 0..<64 {
            guard drivers.count < Self.connectionLimit else {
                return pauseAccepting("\(Self.connectionLimit) connections were open")
            }
            var descriptor: Int32 = -1
            let client = Endpoint { descriptor = CSystem.accept(listener.descriptor, $0, $1) }
            guard descriptor >= 0 else {
                let isExhausted = [EMFILE, ENFILE, ENOBUFS, ENOMEM].contains(errno)
                if isExhausted { pauseAccepting("descriptors ran out (see ulimit -n)") }
                return
            }
            serve(client, on: descriptor)
        }
    }

    private func serve(_ client: Endpoint, on descriptor: Int32) {
        guard context.settings.access.admits(client.address) else {
            close(descriptor)
            return notice("turned away \(client.address), which no --allow covers")
        }
        guard let socket = watch(descriptor) else { return }
        drive(Session(client: client, local: socket.local, context: context, at: .now), client: socket)
    }

    /// The command has been told that they are connected, so no limit makes them wait.
    private func serveArrivals() {
        arrived.clear()
        let batch = arrivals.withLock { arrivals in
            defer { arrivals = [] }
            return arrivals
        }
        for arrival in batch {
            let server = arrival.server.flatMap(watch)
            guard let client = watch(arrival.client) else {
                server?.close()
                continue
            }
            let session = Session(arrival.steered, isConnected: server != nil, context: context, at: .now)
            drive(session, client: client, dialled: server)
        }
    }

    private func watch(_ descriptor: Int32) -> Socket? {
        do {
            return Socket(try Watcher(ph_prepare_socket(descriptor), on: loop), on: loop)
        } catch {
            notice("a client was dropped: \(error)")
            return nil
        }
    }

    private func drive(_ session: Session, client: Socket, dialled: Socket? = nil) {
        for side in Side.allCases { context.tls[side].saveMemory(drivers.count >= 128) }
        let driver = SessionDriver(session, client: client, dialled: dialled, server: self)
        drivers[ObjectIdentifier(driver)] = driver
    }

    private func resumeAccepting() { listener.watch(reading: true, writing: false) }

    /// New clients wait in the kernel's backlog until a connection ends, or for a second.
    private func pauseAccepting(_ cause: String) {
        listener.watch(reading: false, writing: false)
        retry.start(milliseconds: 1000)
        notice("\(cause), so some clients had to wait")
    }

    private static func listen(on endpoint: Endpoint) throws(Failure) -> Int32 {
        do {
            return try endpoint.listeningSocket()
        } catch {
            throw Failure("\(error); choose another \(error.code == EADDRNOTAVAIL ? "address" : "port") with --listen")
        }
    }
}
