// What a head says about its connection and its body.

import Model

extension Head {
    /// A response of pinhole's own.
    init(status: Int) {
        self.init(version: .http11)
        self.status = status
    }

    var asksForUpgrade: Bool { version.isHTTP1 && fields.extent(of: "upgrade") != nil }

    /// Its sender ends the connection after this exchange (RFC 9112, 9.3).
    var endsConnection: Bool {
        guard version.isHTTP1 else { return false }
        var isKeptAlive = version == .http11
        var isClosed = false
        fields.forEachField { name, value in
            guard name.matches("connection") else { return }
            value.forEachItem(separator: UInt8(ascii: ",")) { option in
                if option.matches("close") { isClosed = true }
                if option.matches("keep-alive") { isKeptAlive = true }
            }
        }
        return isClosed || !isKeptAlive
    }

    /// Of a final response: what follows its head is another protocol.
    func switchesProtocols(after request: Head) -> Bool {
        status == 101 || (status / 100 == 2 && request.version.isHTTP1 && request.hasMethod("CONNECT"))
    }

    /// Of a final response (RFC 9112, 6.3).
    func mayHaveBody(after request: Head) -> Bool {
        status != 204 && status != 304 && !request.hasMethod("HEAD") && !switchesProtocols(after: request)
    }

    /// Of a request: it may be repeated (RFC 9110, 9.2.1).
    var isSafe: Bool { ["GET", "HEAD", "OPTIONS"].contains(where: hasMethod) }

    var isGRPC: Bool { withMediaType { $0.upTo(16).matches("application/grpc") } ?? false }

    mutating func dropLength() { dropFields(["content-length", "transfer-encoding"]) }

    /// The names are in lower case.
    mutating func dropFields(_ names: [StaticString]) {
        let sent = fields.bytes
        sent.withView { bytes in fields.entries.removeAll { names.contains(where: bytes[$0.name].matches) } }
    }
}
