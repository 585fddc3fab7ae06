import Model

/// Which other proxy, if any, leads to each server.
package struct UpstreamProxies: Sendable {
    private var plain: ProxyURL?
    private var secure: ProxyURL?
    private var exceptions: [Exception] = []
    /// They come from the user's proxy variables, which a program is free to pass over.
    private(set) var areInherited = false

    /// The same way for every server: through `proxy`, or direct.
    package init(_ proxy: ProxyURL? = nil) {
        plain = proxy
        secure = proxy
    }

    /// As a program would choose by `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`.
    package init(environment: [String: String]) throws(Failure) {
        plain = try Self.proxy(named: ["http_proxy", "all_proxy"], in: environment)
        secure = try Self.proxy(named: ["https_proxy", "all_proxy"], in: environment)
        areInherited = true
        let list = Self.variable(named: ["no_proxy"], in: environment)?.value ?? ""
        exceptions = list.lowercased().split { $0 == "," || $0.isWhitespace }.map { Exception(String($0)) }
    }

    var origins: [Origin] { [plain, secure].compactMap { $0?.origin } }

    func proxy(for origin: Origin, carriesTLS: Bool) -> ProxyURL? {
        guard !exceptions.contains(where: { $0.covers(origin) }) else { return nil }
        return carriesTLS ? secure : plain
    }

    private static func proxy(named names: [String], in environment: [String: String]) throws(Failure) -> ProxyURL? {
        guard let variable = variable(named: names, in: environment) else { return nil }
        guard let url = ProxyURL(variable.value) else {
            // The URL may hold a password, so it is not repeated.
            throw Failure("$\(variable.name): not an http:// or socks5:// URL; unset it, or use --upstream-proxy")
        }
        return url
    }

    /// The first that is set and not blank. Lower case comes before upper case.
    private static func variable(named names: [String], in environment: [String: String])
        -> (name: String, value: String)?
    {
        for name in names.flatMap({ [$0, $0.uppercased()] }) {
            let value = environment[name]?.trimmed ?? ""
            if !value.isEmpty { return (name, value) }
        }
        return nil
    }
}

/// One entry of `no_proxy`.
private enum Exception {
    case everything
    case network(Network, port: UInt16?)
    /// The name and all below it.
    case domain(String, port: UInt16?)

    init(_ entry: String) {
        let parts = Authority(entry)
        if entry == "*" {
            self = .everything
        } else if let network = Network(parts.host) {
            self = .network(network, port: parts.port)
        } else {
            let name = String(parts.host.trimmingPrefix("*").trimmingPrefix("."))
            self = .domain(name.withoutRootDot, port: parts.port)
        }
    }

    func covers(_ origin: Origin) -> Bool {
        switch self {
        case .everything:
            return true
        case .network(_, let port?) where port != origin.port, .domain(_, let port?) where port != origin.port:
            return false
        case .network(let network, _):
            return IPAddress(origin.host).map(network.contains) ?? false
        case .domain(let name, _):
            let host = origin.host.withoutRootDot
            return IPAddress(host) == nil && (host == name || host.hasSuffix("." + name))
        }
    }
}
