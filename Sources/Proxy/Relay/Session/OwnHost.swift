// A client of a reverse proxy names the proxy in Host, and a server with virtual hosts needs its own name there.

import Model

extension Session {
    /// The Host to send in the place of this request's, if that names the proxy.
    func serversHost(insteadOf head: Head) -> String? {
        guard let host = context.serversHost else { return nil }
        head.fields.bytes.withView { bytes in
            let authority = bytes[head.authority]
            guard !askedHost.authority.withView(authority.equals) else { return }
            let text = authority.fieldText
            askedHost = (authority.array, text != host && namesProxy(text))
        }
        return askedHost.namesProxy ? host : nil
    }

    private func namesProxy(_ authority: String) -> Bool {
        guard let asked = Origin(authority: authority, defaultPort: client.tls == nil ? 80 : 443) else { return false }
        return asked.port == local.port && context.isOwnName(asked.host)
    }

    /// Whether its requests may name the proxy, by what is known before they are read.
    var mayNameProxy: Bool { context.serversHost != nil && target?.expectedHost.map(context.isOwnName) != false }

    func needsMessagePath(for head: Head) -> Bool { context.hasRules(for: head) || serversHost(insteadOf: head) != nil }

    func noteHostField(_ host: String) {
        guard hostField == nil else { return }
        hostField = host
        recordUpstream()
    }
}
