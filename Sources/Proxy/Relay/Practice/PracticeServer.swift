import CUV
import Model

/// Serves the practice site on a free port of 127.0.0.1, from a thread of its own.
package final class PracticeServer: Sendable {
    package let origin: Origin
    private let stopRequest = Wakeup()
    private let hasStopped = Wakeup()

    /// Clients can connect as soon as it returns.
    package init() throws(Failure) {
        // From its start on, only the new thread touches it.
        nonisolated(unsafe) let listener = try PracticeListener(stoppedBy: stopRequest)
        guard let origin = Origin(authority: listener.endpoint.description) else {
            throw Failure("the practice server was given no port")
        }
        self.origin = origin
        startThread { [hasStopped] in
            listener.run()
            hasStopped.signal()
        }
    }

    deinit { stopRequest.signal() }

    /// Closes the port and every connection, and returns when that is done.
    package func stop() {
        stopRequest.signal()
        hasStopped.wait()
    }
}

/// Carries bytes between sockets and their `PracticeConnection`s. Nothing times out, since people type slowly.
private final class PracticeListener {
    private final class Client {
        let socket: Socket
        let leg: Leg
        let connection = PracticeConnection()

        init(_ socket: Socket, from peer: Endpoint) {
            self.socket = socket
            leg = Leg(peer: peer)
        }
    }

    /// Further clients wait in the kernel's backlog.
    private static var connectionLimit: Int { 256 }

    let endpoint: Endpoint
    private let loop: EventLoop
    private let listener: Watcher
    private let retry: Timer
    /// Kept so that its descriptor outlives the loop's interest in it.
    private let stopRequest: Wakeup
    private let stopWatcher: Watcher
    private var isStopping = false
    private var clients: [ObjectIdentifier: Client] = [:]

    init(stoppedBy stopRequest: Wakeup) throws(Failure) {
        self.stopRequest = stopRequest
        loop = try EventLoop()
        retry = Timer(on: loop)
        stopWatcher = try Watcher(stopRequest.descriptor, on: loop)
        let loopback = Endpoint(.loopback(isV4: true), port: 0)
        listener = try Watcher(try loopback.listeningSocket(), on: loop)
        endpoint = Endpoint(localEndOf: listener.descriptor)
    }

    func run() {
        stopWatcher.onReady = { [unowned self] _, _ in isStopping = true }
        stopWatcher.watch(reading: true, writing: false)
        listener.onReady = { [unowned self] _, _ in accept() }
        retry.onRing = { [unowned self] in listener.watch(reading: true, writing: false) }
        listener.watch(reading: true, writing: false)
        while !isStopping { loop.turn(waitingAtMost: 60_000) }
        stopWatcher.watch(reading: false, writing: false)
        retry.close()
        listener.close()
        for client in clients.values { client.socket.close() }
        loop.turn()
    }

    private func accept() {
        guard clients.count < Self.connectionLimit else { return pauseAccepting() }
        var descriptor: Int32 = -1
        let peer = Endpoint { descriptor = CSystem.accept(listener.descriptor, $0, $1) }
        guard descriptor >= 0, let watcher = try? Watcher(ph_prepare_socket(descriptor), on: loop) else {
            return pauseAccepting()
        }
        let client = Client(Socket(watcher, on: loop), from: peer)
        clients[ObjectIdentifier(client)] = client
        client.socket.trustsTheSystem = true
        client.socket.onEvent = { [unowned self, unowned client] in handle($0, of: client) }
        client.socket.serve(client.leg)
    }

    private func pauseAccepting() {
        listener.watch(reading: false, writing: false)
        retry.start(milliseconds: 100)
    }

    private func handle(_ event: SocketEvent, of client: Client) {
        let leg = client.leg
        leg.handle(event)
        leg.send(client.connection.receive(leg.inbox.view, at: .now))
        leg.inbox.removeAll()
        if leg.hasReceivedFIN { leg.send(client.connection.receiveEnd(at: .now)) }
        // Only this half is closed: bytes that came to a closed socket would reset the answer away (RFC 9112, 9.6).
        if client.connection.isFinished { leg.finishSending() }
        client.socket.serve(leg)
        guard leg.isLost || (leg.hasReceivedFIN && leg.hasSentFIN) else { return }
        client.socket.close()
        clients[ObjectIdentifier(client)] = nil
    }
}
