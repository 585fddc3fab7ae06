import Crypto
import Model
import Relay

/// The variables and arguments that point a command at the proxy, and the files that they name. The files last until
/// `remove`, and none of the user's is changed. What each runtime needs is in an extension of its own.
struct RunEnvironment {
    private static let proxyVariables = ["http_proxy", "https_proxy", "all_proxy"].flatMap { [$0, $0.uppercased()] }
    /// A transcript holds plain lines, and nobody can press a key for a pager.
    private static let plainOutput = ["TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat"]

    var variables = ProcessInfo.processInfo.environment
    /// The command, with any arguments that it needs for that.
    var words: [String]
    let folder: String
    /// Nil if the command is told of no proxy, because it reaches pinhole in another way.
    let proxyEndpoint: Endpoint?
    /// Nil if the command is shown no certificate of pinhole's.
    let ca: CertificateAuthority?

    init(_ settings: RunSettings, for proxy: Proxy) throws(Failure) {
        // A reverse proxy is addressed as the server itself.
        let isForward = proxy.settings.reverse == nil
        words = settings.words
        proxyEndpoint = isForward && !settings.isTransparent ? Endpoint(proxy.server.endpoint.reachable) : nil
        ca = settings.isObserving ? nil : proxy.ca
        folder = try Folders.makePrivate()

        let credentials = proxy.settings.access.credentials.map { Self.userInfo($0) + "@" } ?? ""
        let url = "http://" + credentials + proxy.server.endpoint.reachable
        variables["PINHOLE_PROXY"] = url
        if proxyEndpoint != nil { replaceProxyVariables(with: url) }
        do {
            // With nothing to add, the command's trust stays as it is.
            let added = [ca?.certificate].compactMap(\.self) + (proxy.settings.roots ?? [])
            let roots = added.isEmpty ? nil : try trust(added)
            try prepareJava(trusting: roots)
            try prepareChromium()
            try prepareFirefox(trusting: added)
            if settings.isObserving { try proxy.observe(prepareKeyLogs()) }
        } catch {
            remove()
            throw error
        }
    }

    /// `output` leads to a transcript. Without it, the command shares our standard streams.
    func launch(under steering: Steering?, output: File?, onEnd: @escaping @Sendable () -> Void) throws(Failure)
        -> ChildProcess
    {
        let given = output == nil ? variables : variables.merging(Self.plainOutput) { $1 }
        let start = { @Sendable [words = self.words] () throws(Failure) -> ChildProcess in
            try ChildProcess(words, environment: given, output: output, onEnd: onEnd)
        }
        do {
            return if let steering { try steering.confine(start) } else { try start() }
        } catch {
            throw Failure(error.description + "; check its name and its permissions", code: Supervisor.cannotStart)
        }
    }

    func remove() { try? FileManager.default.removeItem(atPath: folder) }

    /// The command's name, without its folder.
    var program: Substring { words[0].split(separator: "/").last ?? "" }

    /// What to try when the command has sent no request.
    var adviceOnSilence: String? {
        proxyEndpoint == nil ? nil : "some clients ignore https_proxy, or skip it for localhost; try run --transparent"
    }

    /// Returns the path of the new file, which only the user can read.
    @discardableResult func write(_ bytes: some Collection<UInt8>, to name: String) throws(Failure) -> String {
        let file = try File(creating: folder + "/" + name)
        try Array(bytes).withView(file.write)
        return file.name
    }

    /// Of the same option, the runtime takes the last, so these come after the user's.
    mutating func append(_ options: [String], to variable: String) {
        variables[variable] = ([environment(variable)].compactMap(\.self) + options).joined(separator: " ")
    }

    /// pinhole itself goes where the user's variables lead, so the command must not go there too.
    private mutating func replaceProxyVariables(with url: String) {
        for name in Self.proxyVariables { variables[name] = url }
        for name in ["no_proxy", "NO_PROXY"] { variables[name] = nil }
        variables["NODE_USE_ENV_PROXY"] = "1"
    }

    /// `USER:PASS` as a URL spells it (RFC 3986, 3.2.1).
    private static func userInfo(_ credentials: String) -> String {
        credentials.split(separator: ":", maxSplits: 1, omittingEmptySubsequences: false)
            .map { $0.utf8.percentEncoded(keeping: "") }.joined(separator: ":")
    }
}
