/// One layer of a conversation. What runs inside a tunnel is a connection of its own, with the same endpoints.
package struct Connection: Sendable {
    /// Who ended the connection first, and how.
    package struct Closure: Equatable, Sendable {
        package var side: Side
        package var isReset: Bool
        package var time: Timestamp

        package init(side: Side, isReset: Bool, time: Timestamp) {
            self.side = side
            self.isReset = isReset
            self.time = time
        }
    }

    /// Counts from 1; some numbers go to connections that never show.
    package var id: Int
    /// Grows whenever another property changes, so that what was derived from them can be cached.
    package var revision = 0
    package var client: Endpoint?
    package var server: Endpoint?
    /// The first packet.
    package var opened: Timestamp
    /// The end of the TCP handshake, if it was captured.
    package var established: Timestamp?
    package var closure: Closure?
    /// The `host:port` that CONNECT or SOCKS asked for.
    package var tunnelTarget: String?
    /// The row of the successful CONNECT whose tunnel it runs in.
    package var tunnelRow: Int?
    package var isQUIC = false
    private var session = Indirect<TLSSession?>()
    private var origin = Indirect<Upstream?>()
    private var program = Indirect<ClientProcess?>()

    package init(id: Int, client: Endpoint?, server: Endpoint?, opened: Timestamp) {
        self.id = id
        self.client = client
        self.server = server
        self.opened = opened
    }

    package var tls: TLSSession? {
        get { session.box?.value }
        _modify { yield &session.own(nil).value }
    }

    package var upstream: Upstream? {
        get { origin.box?.value }
        _modify { yield &origin.own(nil).value }
    }

    package var process: ClientProcess? {
        get { program.box?.value }
        _modify { yield &program.own(nil).value }
    }

    /// Cheaper than asking `tls`, which copies the session.
    package var isTLS: Bool { session.box?.value != nil }

    /// The bytes of its certificates.
    var weight: Int {
        guard let box = session.box else { return 0 }
        func size(_ chain: [[UInt8]]?) -> Int { chain?.reduce(0) { $0 + $1.count } ?? 0 }
        return size(box.value?.chains.client) + size(box.value?.chains.server) + size(box.value?.presentedChain)
    }

    /// The server's name as it shows without keys: the one that the proxy asked for, else the SNI, else the tunnel's
    /// host, else the address.
    package var visibleName: String? {
        upstream?.host ?? tls?.sni ?? tunnelTarget.map { Authority($0).host } ?? server?.address.description
    }
}
