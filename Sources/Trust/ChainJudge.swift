import Crypto
import Model
import Synchronization

/// Judges servers' chains as OpenSSL would have at the time of capture.
///
/// A chain is searched once. It is evaluated once for each host and each span of time in which no certificate on its
/// paths starts or ends.
package final class ChainJudge: Sendable {
    private enum Search: Sendable {
        case found([CertificationPath], boundaries: [Int])
        case refused(Fault)
    }

    private struct Question: Hashable {
        var chain: [UInt8]
        var host: String?
        var boundariesPassed: Int
    }

    package let roots: TrustStore
    private let searches = BoundedCache<[UInt8], Search>(capacity: 512)
    private let verdicts = BoundedCache<Question, Verdict?>(capacity: 1024)
    private let evaluations = Atomic(0)

    package init(roots: TrustStore) { self.roots = roots }

    /// How many verdicts did not come from the cache.
    package var evaluationCount: Int { evaluations.load(ordering: .relaxed) }

    /// Nil if no chain was seen.
    package func verdict(for connection: Connection) -> Verdict? {
        guard let tls = connection.tls else { return nil }
        return verdict(chain: tls.chains.server, host: connection.serverName, time: tls.started.seconds)
    }

    /// `chain` is DER, leaf first, and `time` is in seconds since 1970. Nil for an empty chain.
    package func verdict(chain: [[UInt8]], host: String?, time: Int) -> Verdict? {
        guard chain.count <= Limits.chainLength else {
            let detail = "\(chain.count) certificates were sent; the limit is \(Limits.chainLength)"
            let fix = "Have the server send only the leaf and its intermediates."
            return Evaluation.refusal(Fault(.chainTooLong, detail, fix: fix))
        }
        let identity = chain.flatMap(HashFunction.sha256.hash)
        switch searches.value(for: identity, make: { search(chain) }) {
        case .refused(let fault):
            return Evaluation.refusal(fault)
        case .found(let paths, let boundaries):
            let question = Question(chain: identity, host: host, boundariesPassed: boundaries.count { $0 <= time })
            return verdicts.value(for: question) {
                evaluations.add(1, ordering: .relaxed)
                return Evaluation(rules: .openSSL, host: host, time: time).verdict(among: paths)
            }
        }
    }

    private func search(_ chain: [[UInt8]]) -> Search {
        var sent: [Certificate] = []
        for der in chain {
            guard let certificate = Certificate.parse(der) else {
                let detail = "certificate \(sent.count + 1) of \(chain.count) is not valid X.509"
                return .refused(Fault(.unreadableCertificate, detail, fix: "Install the server's chain again."))
            }
            sent.append(certificate)
        }
        var search = PathSearch(sent: sent, anchors: [roots], rules: .openSSL)
        let paths = sent.first.map { search.paths(from: $0) } ?? []
        return .found(
            paths, boundaries: Set(paths.flatMap(\.certificates)).flatMap { [$0.notBefore, $0.notAfter + 1] })
    }
}
