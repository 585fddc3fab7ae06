import Model

/// A line down a sequence diagram. All the connections of a client share one, and so do those to a host and port.
struct Participant: Equatable {
    /// From left to right.
    enum Role: Comparable {
        case client, pinhole, server
    }

    static let pinhole = Participant(role: .pinhole, name: "pinhole")

    let role: Role
    let name: String
}

extension Participant {
    /// Longer than any name in DNS.
    private static var longestHost: Int { 256 }

    init(clientOf connection: Connection) {
        let words = [connection.process?.shortName ?? "client", connection.client?.address.description]
        self.init(role: .client, name: words.compactMap { $0 }.joined(separator: " "))
    }

    /// The server that the request names, or else the one that the connection shows. A proxy answers CONNECT.
    init(serverOf exchange: Exchange, on connection: Connection) {
        if exchange.request?.head.asksForTunnel == true {
            let name = "proxy" + (connection.server.map { " \($0)" } ?? "")
            self = connection.upstream == nil ? Participant(role: .server, name: name) : .pinhole
            return
        }
        if let server = exchange.url(on: connection)?.withView(Self.server(inURL:)) {
            self = server
            return
        }
        let tunnelPort = connection.tunnelTarget.flatMap { Authority($0).port }
        let port = tunnelPort ?? connection.upstream?.address?.port ?? connection.server?.port
        self.init(host: connection.serverName ?? "server", port: port)
    }

    private static func server(inURL url: ByteView) -> Participant? {
        let parts = URLParts(url)
        guard let range = parts.hostAndPort, !range.isEmpty else { return nil }
        let authority = Authority(url[range].string)
        let ports: [String: UInt16] = ["http": 80, "ws": 80, "https": 443, "wss": 443]
        let usualPort = parts.scheme.flatMap { ports[url[$0].string.lowercased()] }
        return Participant(host: authority.host, port: authority.port ?? usualPort)
    }

    private init(host: String, port: UInt16?) {
        let host = host.shortened(to: Self.longestHost).lowercased()
        let isIPv6 = host.contains(":") && IPAddress(host) != nil
        self.init(role: .server, name: (isIPv6 ? "[\(host)]" : host) + (port.map { ":\($0)" } ?? ""))
    }
}

extension Head {
    /// An extended CONNECT has a path, and is for the server itself (RFC 8441, 4).
    var asksForTunnel: Bool { hasMethod("CONNECT") && !targetText.hasPrefix("/") }
}
