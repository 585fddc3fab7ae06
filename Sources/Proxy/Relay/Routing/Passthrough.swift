import Model

/// The hosts whose TLS is relayed undecrypted. Any thread may add to it.
package final class Passthrough: Sendable {
    private let globs: [String]
    private let hosts = Lock<Set<String>>([])
    private let observing = Lock(false)
    private let watching = Lock(false)

    package init(globs: [String]) { self.globs = globs.map(Self.normalised) }

    /// The name is taken as it is, not as a pattern.
    package func add(host: String) { _ = hosts.withLock { $0.insert(Self.normalised(host)) } }

    func wasAdded(_ host: String) -> Bool { hosts.withLock { $0.contains(Self.normalised(host)) } }

    /// A key log is being watched for the secrets of what is passed through.
    package var awaitsKeys: Bool { watching.withLock { $0 } }

    package func startAwaitingKeys() { watching.withLock { $0 = true } }

    /// Every host is covered, and the client is expected to log its keys.
    package var isObserving: Bool { observing.withLock { $0 } }

    package func startObserving() { observing.withLock { $0 = true } }

    package func covers(_ host: String) -> Bool {
        let host = Self.normalised(host)
        return isObserving || wasAdded(host) || globs.contains { fnmatch($0, host, 0) == 0 }
    }

    private static func normalised(_ name: String) -> String { name.withoutRootDot.lowercased() }
}
