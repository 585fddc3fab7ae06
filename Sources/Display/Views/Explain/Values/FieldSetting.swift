import Model

/// What a value's meaning depends on, apart from the value itself.
package struct FieldSetting {
    var time: Timestamp
    /// Where the browser sent the request. Nil if that is not known.
    private(set) var server: Origin?
    private(set) var request: Head?
    private(set) var response: Head?

    /// For a value on its own.
    init(time: Timestamp) { self.time = time }

    package init(_ exchange: Exchange, on connection: Connection) {
        time = exchange.started
        request = exchange.request?.head
        response = exchange.response?.head
        // Behind a reverse proxy, the scheme and the host may not be those that the browser used.
        let signs: [StaticString] = ["forwarded", "x-forwarded-proto", "x-forwarded-host"]
        guard let fields = request?.fields, signs.allSatisfy({ fields[$0] == nil }) else { return }
        server = exchange.url(on: connection).flatMap { AbsoluteURL($0) }?.origin
    }

    /// Browsers trust this machine as they trust HTTPS, and send Sec-Fetch headers only to those two.
    var isKnownInsecure: Bool {
        guard let server, !server.usesTLS, request?.fields["sec-fetch-mode"] == nil else { return false }
        return !server.host.namesLoopback
    }

    /// A page of another site made the request, and does not navigate to it.
    var isThirdParty: Bool {
        guard let fields = request?.fields, let destination = fields["sec-fetch-dest"] else { return false }
        return fields["sec-fetch-site"] == "cross-site" && destination != "document"
    }
}

extension String {
    /// Of a host in lower case, without brackets. The names are those of RFC 6761, 6.3.
    var namesLoopback: Bool { self == "localhost" || hasSuffix(".localhost") || IPAddress(self)?.isLoopback == true }
}
