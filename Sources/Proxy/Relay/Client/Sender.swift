import Crypto
import HTTP
import Model

/// Sends requests one at a time, each on a connection of its own, and records them as the proxy records its clients.
package final class Sender {
    /// Seconds that a server may stay silent.
    private static var patience: Int { 30 }

    package let outlet = PacketOutlet()
    private let resolver: Resolver
    private let context: TLSContext
    private let proxies: UpstreamProxies

    package init(context: TLSContext, through proxies: UpstreamProxies) throws(Failure) {
        resolver = try Resolver(on: EventLoop())
        self.context = context
        self.proxies = proxies
    }

    /// Blocks until the connection ends or `isDone` says so. That is asked often, and should drain the outlet.
    package func send(_ request: OutgoingRequest, until isDone: () -> Bool) throws(Failure) {
        let origin = request.origin
        guard let connection = try connect(to: origin, seconds: Self.patience, isCancelled: isDone) else { return }
        defer { connection.close() }
        connection.record(to: outlet)
        let leg = connection.leg
        if origin.usesTLS { leg.secure(try endpoint(for: origin, offersHTTP2: request.prefersHTTP2)) }
        var writer: (any RequestWriter)?
        var lastActive = ContinuousClock.now
        while leg.ending == nil, !isDone() {
            if writer == nil { writer = Self.writer(for: request, over: leg) }
            let hasWritten =
                try writer.map { (writer) throws(Failure) in try Self.write(with: writer, to: leg) } ?? false
            if connection.exchange(waitingAtMost: hasWritten ? 0 : 50) || hasWritten { lastActive = .now }
            guard lastActive.duration(to: .now) < .seconds(Self.patience) else {
                throw Failure("\(origin) was silent for \(Self.patience) s")
            }
        }
        switch leg.ending {
        case nil, .closed: break
        case let ending?: throw Failure("\(origin): \(ending.description)\(ending.advice(offersInsecure: false))")
        }
    }

    /// A connection for any bytes, whose handshake is over. Nil if `isCancelled` says so first. That is asked often,
    /// and should drain the outlet.
    package func open(_ origin: Origin, seconds: Int, offersInsecure: Bool, isCancelled: () -> Bool) throws(Failure)
        -> KeptConnection?
    {
        let tls = origin.usesTLS ? try endpoint(for: origin, offersHTTP2: false) : nil
        guard let connection = try connect(to: origin, seconds: seconds, isCancelled: isCancelled) else { return nil }
        connection.record(to: outlet)
        let kept = KeptConnection(connection, offersInsecure: offersInsecure)
        guard let tls else { return kept }
        connection.leg.secure(tls)
        let deadline = ContinuousClock.now + .seconds(seconds)
        while !tls.isReady, kept.ending == nil, ContinuousClock.now < deadline, !isCancelled() {
            connection.exchange(waitingAtMost: 50)
        }
        guard !tls.isReady else { return kept }
        connection.close()
        guard !isCancelled() else { return nil }
        let isTLS = connection.firstBytes.first.map { $0 == 21 || $0 == 22 } ?? true
        guard isTLS else { throw Failure("\(origin): the answer is not TLS; check the port, or use http://") }
        throw Failure("\(origin): " + (kept.ending ?? "the TLS handshake did not end within \(seconds) s"))
    }

    private func connect(to origin: Origin, seconds: Int, isCancelled: () -> Bool) throws(Failure) -> ClientConnection?
    {
        let route = Route(tunnelTo: origin, through: proxies)
        do {
            return try ClientConnection(along: route, using: resolver, seconds: seconds, isCancelled: isCancelled)
        } catch {
            throw Failure(error.description(on: route))
        }
    }

    private func endpoint(for origin: Origin, offersHTTP2: Bool) throws(Failure) -> TLSEndpoint {
        let host = origin.host.withoutRootDot
        let offer = offersHTTP2 ? ["h2", "http/1.1"] : ["http/1.1"]
        guard let tls = TLSEndpoint(connecting: context, host: host, sni: origin.serverNameIndication, alpn: offer)
        else { throw Failure("\(host) is not a name that a certificate can have") }
        return tls
    }

    /// Nil until the handshake has settled the protocol.
    private static func writer(for request: OutgoingRequest, over leg: Leg) -> (any RequestWriter)? {
        guard leg.tls?.isReady != false else { return nil }
        let isHTTP2 = leg.tls.map { $0.alpn == "h2" } ?? request.prefersHTTP2
        return isHTTP2 ? HTTP2Writer(request) : HTTP1Writer(request)
    }

    /// Writes one piece, so that the record is drained in between. Returns whether there was one.
    private static func write(with writer: any RequestWriter, to leg: Leg) throws(Failure) -> Bool {
        try writer.receive(leg.inbox.view)
        leg.inbox.removeAll()
        guard leg.isFlushed, !leg.isRefusing else { return false }
        let bytes = try writer.nextBytes()
        leg.send(bytes)
        return !bytes.isEmpty
    }
}
