// How the command line names a server to ask for its certificates.

import Model

extension Option {
    static let timeout = Option("timeout", "SECONDS", help: "give up on the server after this long (default: 10)")
}

extension Arguments {
    /// The seconds of `--timeout`.
    func timeout(_ option: Option = .timeout, default fallback: Int = 10) throws(Failure) -> Int {
        guard let text = self[option] else { return fallback }
        guard let seconds = Int(text), (1...3600).contains(seconds) else {
            throw Failure("--timeout \(text): not a whole number of seconds from 1 to 3600")
        }
        return seconds
    }

    /// The name in `--host`, which may have been pasted with its port or as a URL.
    func hostName() throws(Failure) -> String? { try hostNames().last }

    func hostNames() throws(Failure) -> [String] { try all(.host).map(Self.hostName(in:)) }

    private static func hostName(in text: String) throws(Failure) -> String {
        let host = Authority(AbsoluteURL(text)?.authority ?? text).host
        guard (1...255).contains(host.utf8.count) else { throw Failure("--host needs a name of 1 to 255 bytes") }
        return host
    }
}

extension Origin {
    /// From `HOST`, `HOST:PORT`, `[IPV6]:PORT` or an https URL.
    init(server text: String) throws(Failure) {
        let url = AbsoluteURL(text)
        guard ["https", "wss", nil].contains(url?.scheme) else {
            throw Failure("\(text): only an https URL leads to certificates")
        }
        let authority = url?.authority ?? text
        guard authority.allSatisfy(\.isASCII) else { throw Failure("\(text): write the name in its xn-- form") }
        guard let origin = Origin(authority: authority, defaultPort: 443, usesTLS: true) else {
            throw Failure("\(text): not HOST, HOST:PORT, [IPV6]:PORT or an https URL, with a port from 1 to 65535")
        }
        self = origin
    }
}
