import Audit
import Crypto
import Engine
import Interface
import Model
import Relay

extension Option {
    static let listen = Option("listen", "ADDR:PORT", help: "where clients connect (proxy: 127.0.0.1:8080)")
    static let reverse = Option("reverse", "URL", help: "stand in front of this one server")
    static let keepHost = Option("keep-host", help: "with --reverse, pass on a Host that names the proxy")
    static let upstreamProxy = Option("upstream-proxy", "URL", help: "go through this http:// or socks5:// proxy")
    static let insecure = Option("insecure", help: "go on when a server's certificate is refused")
    static let passthrough = Option("passthrough", "GLOB", help: "relay these hosts undecrypted; repeatable")
    static let allow = Option("allow", "CIDR", help: "admit clients from this network; repeatable")
    static let auth = Option("auth", "USER:PASS", help: "admit only clients with this user and password")
    static let clientCert = Option("client-cert", "[GLOB=]FILE", help: "a PEM certificate and key for these hosts")
    static let writeKeylog = Option("write-keylog", "FILE", help: "append the TLS secrets of both sides to FILE")
    static let headless = Option("headless", help: "print rows as dump does, with no inspector")

    static let proxyOptions: [Option] =
        [
            .listen, .reverse, .keepHost, .upstreamProxy, .caDir, .cacert, .insecure, .clientCert, .passthrough, .allow,
            .auth,
            .write, .writeKeylog, .spoolLimit, .headless, .filter, .ignore, .format, .bodies, .output, .redact, .theme,
            .handshake, .verdicts, .proto,
        ] + ruleOptions + pinOptions
}

extension Command {
    static let proxy = Command(
        name: "proxy", operands: "", summary: "decrypt and show the traffic of clients that use this proxy",
        options: Option.proxyOptions + Option.assertionOptions,
        examples: [
            "pinhole proxy --listen 0.0.0.0:8080 --allow 192.168.1.0/24",
            "pinhole proxy --reverse https://localhost:8443",
            "pinhole proxy --rule '~u /pay => respond 503; times 2'",
        ]
    ) { (arguments) throws(Failure) in
        if let operand = arguments.operands.first {
            throw Failure("\(operand): proxy takes no operand; see pinhole proxy --help")
        }
        let client = try arguments.client()
        let proxy = try arguments.proxy(listen: "127.0.0.1:8080")
        proxy.announce()
        return try show(proxy.loader, client: client, arguments, proxy: proxy)
    }
}

extension Arguments {
    /// Starts listening, once every option has proved usable. Without `--upstream-proxy`, a forward proxy goes where
    /// the proxy variables among `variables` lead.
    func proxy(
        listen default: String, following variables: [String: String] = [:], auditor: Auditor? = nil,
        servesCommand: Bool = false
    )
        throws(Failure) -> Proxy
    {
        let keyLog = try keyLogOutput()
        var settings = ProxySettings(listen: try listeningEndpoint(self[.listen] ?? `default`))
        settings.reverse = try reverseOrigin()
        settings.servesCommand = servesCommand
        settings.keepsHost = has(.keepHost)
        settings.upstreamProxies = try upstreamProxies(following: variables)
        settings.access = try access()
        guard settings.listen.address.isLoopback || has(.allow) || has(.auth) else {
            throw Failure(
                "--listen \(settings.listen): other machines could use it; add --allow CIDR or --auth USER:PASS")
        }
        settings.roots = try trustedRoots()
        settings.passthrough = all(.passthrough)
        settings.auditor = auditor
        settings.isInsecure = has(.insecure)
        settings.clientCertificates = clientCertificates
        let proxy = try Proxy(settings, rules: ruleKeeper(), caFolder: caFolder, keyLog: keyLog)
        do {
            for path in all(.proxyKeylog) { try proxy.watch(keyLog: path) }
        } catch {
            proxy.finish()
            throw error
        }
        return proxy
    }

    func link(to proxy: Proxy) -> ProxyLink {
        var link = ProxyLink(
            endpoint: proxy.server.endpoint, certificatePath: proxy.ca.certificatePath, fronted: self[.reverse],
            book: proxy.rules.book, desk: proxy.rules.desk, news: proxy.rules.news,
            passThrough: proxy.server.passthrough.add)
        link.rulePaths = proxy.rules.filePaths
        return link
    }

    func reverseOrigin() throws(Failure) -> Origin? {
        guard let text = self[.reverse] else { return nil }
        // It may hold a password, so it is not repeated.
        guard AbsoluteURL(text)?.userInfo == nil else {
            throw Failure("--reverse: the URL holds a user name; have the clients send an Authorization header")
        }
        guard let url = AbsoluteURL(text), url.rest.count <= 1, let origin = url.origin else {
            throw Failure("--reverse \(text): not an http:// or https:// URL without a path")
        }
        return origin
    }

    private func access() throws(Failure) -> Access {
        var access = Access()
        for text in all(.allow) {
            guard let network = Network(text) else {
                throw Failure("--allow \(text): not a network such as 192.168.1.0/24")
            }
            access.networks.append(network)
        }
        guard let credentials = self[.auth] else { return access }
        guard credentials.contains(":"), credentials.count > 1 else { throw Failure("--auth: write it as USER:PASS") }
        guard !has(.reverse) else { throw Failure("--auth: clients of --reverse send no proxy password; use --allow") }
        access.credentials = credentials
        return access
    }

    func upstreamProxies(following variables: [String: String]) throws(Failure) -> UpstreamProxies {
        if let text = self[.upstreamProxy] {
            // The URL may hold a password, so it is not repeated.
            guard let url = ProxyURL(text) else { throw Failure("--upstream-proxy: not an http:// or socks5:// URL") }
            return UpstreamProxies(url)
        }
        return has(.reverse) ? UpstreamProxies() : try UpstreamProxies(environment: variables)
    }

    var clientCertificates: [ClientCertificate] { all(.clientCert).map(ClientCertificate.init) }

    /// Nil for the system's.
    func trustedRoots() throws(Failure) -> [Certificate]? {
        has(.cacert) ? Array(try all(.cacert).map(Certificate.all(inFile:)).joined()) : nil
    }

    /// A port alone, or with `localhost`, means loopback.
    private func listeningEndpoint(_ text: String) throws(Failure) -> Endpoint {
        let port = text.lowercased().trimmingPrefix("localhost").trimmingPrefix(":")
        guard let endpoint = Endpoint(UInt16(port) == nil ? text : "127.0.0.1:\(port)") else {
            throw Failure("--listen \(text): not an address and port, such as 127.0.0.1:8080 or [::1]:8080")
        }
        return endpoint
    }
}
