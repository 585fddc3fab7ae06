import Crypto
import Model

/// The five steps that every client takes: path, dates, strength, usage and host. A fault never hides a later one.
package struct Evaluation: Sendable {
    package var rules: PlatformRules
    /// Nil leaves the host unchecked.
    package var host: String?
    /// Seconds since 1970. No step's text mentions it, so one verdict serves a whole span of time.
    package var time: Int
    /// Apple's rules depend on where the anchor comes from; one in neither store is the app's.
    var platformRoots: TrustStore?
    var userRoots: TrustStore?
    /// What is wrong with the chain as it was sent, whatever the path.
    var sentFaults: [Fault] = []
    /// OpenSSL's result for the path. With it, a step fails only if OpenSSL says so.
    var verification: ChainVerification?

    package init(rules: PlatformRules, host: String?, time: Int) {
        self.rules = rules
        self.host = host
        self.time = time
    }

    /// The verdict on the first path that passes, else on the first. Nil without a path.
    package func verdict(among paths: [CertificationPath]) -> Verdict? {
        var first: Verdict?
        for path in paths {
            let verdict = Verdict(steps: steps(for: path), path: path)
            if verdict.isAccepted { return verdict }
            first = first ?? verdict
        }
        return first
    }

    package func steps(for path: CertificationPath) -> [Step] {
        [pathStep(path), datesStep(path), strengthStep(path), usageStep(path), hostStep(path.leaf)]
    }

    /// The verdict on a chain that cannot be evaluated at all.
    static func refusal(_ fault: Fault) -> Verdict {
        let later: [Step.Kind] = [.dates, .strength, .usage, .host]
        let skipped = later.map { Step($0, skipped: "there is no path to check") }
        return Verdict(steps: [Step(.path, faults: [fault], otherwise: "")] + skipped)
    }

    private func datesStep(_ path: CertificationPath) -> Step {
        // When the JVM searches, it passes over an outdated anchor, except as the leaf's own issuer.
        let checksAnchor =
            rules.anchor.checksDates || (rules.verifier == .jvm && path.wasSearched && path.issuers.count > 1)
        let checked = path.certificates.filter { checksAnchor || !path.isAnchor($0) }
        guard let soonest = checked.min(by: { $0.notAfter < $1.notAfter }) else {
            return Step(.dates, skipped: "an anchor's dates are not checked")
        }
        let faults = settled(.dates, checked.compactMap { dateFault(of: $0, in: path) }, on: path)
        return Step(.dates, faults: faults, otherwise: "valid until \(utcText(seconds: soonest.notAfter))")
    }

    private func dateFault(of certificate: Certificate, in path: CertificationPath) -> Fault? {
        let name = certificate.name
        // OpenSSL 3.0 does not count the last second.
        if time > certificate.notAfter || (time == certificate.notAfter && verification != nil) {
            let detail = "\(name) expired on \(utcText(seconds: certificate.notAfter))"
            if certificate == path.leaf { return Fault(.expired, detail, fix: "Renew the server's certificate.") }
            let place = path.isAnchor(certificate) ? "in the client's store" : "on the server"
            return Fault(.expired, detail, fix: "Replace \(name) \(place) with a current certificate.")
        }
        guard time < certificate.notBefore else { return nil }
        return Fault(
            .notYetValid, "\(name) is not valid before \(utcText(seconds: certificate.notBefore))",
            fix: "Check the clocks of the client and the issuer, or wait until \(name) becomes valid.")
    }

    private func strengthStep(_ path: CertificationPath) -> Step {
        var faults: [Fault] = []
        var keys: [String] = []
        for certificate in path.certificates {
            let name = certificate.name
            let key = certificate.key
            let signature = certificate.signature
            if !keys.contains(key.description) { keys.append(key.description) }
            if let weakness = weakness(of: key), !isUserInstalled(path.leaf) {
                let fix = "Reissue \(name) with an RSA key of at least 2048 bits or a P-256 key."
                faults.append(Fault(.weakKey, "the key of \(name) is \(key), \(weakness)", fix: fix))
            }
            // Nothing rests on the signature of a certificate that is trusted for its own sake.
            if certificate.isSelfSigned || path.isAnchor(certificate) { continue }
            if signature.hash == .broken || (signature.hash == .sha1 && !rules.acceptsSHA1) {
                let fix = "Have \(name) signed again with SHA-256."
                faults.append(Fault(.weakSignature, "\(name) is signed with \(signature.name)", fix: fix))
            }
        }
        faults = settled(.strength, faults, on: path)
        faults += unsupportedAlgorithms(in: path).filter { fault in !faults.contains { $0.reason == fault.reason } }
        return Step(.strength, faults: faults, otherwise: keys.joined(separator: ", ") + "; no weak signature")
    }

    private func unsupportedAlgorithms(in path: CertificationPath) -> [Fault] {
        var faults: [Fault] = []
        for certificate in path.certificates {
            let name = certificate.name
            let families = certificate == path.leaf ? rules.algorithms.leafKeys : rules.algorithms.issuerKeys
            var isRefused = families?.contains(certificate.outline.keyFamily) == false
            if case .other = certificate.key.kind, !rules.algorithms.hasEdwardsCurves { isRefused = true }
            if isRefused {
                let detail = "the key of \(name) is \(certificate.outline.keyFamily), which the client cannot use there"
                faults.append(Fault(.weakKey, detail, fix: "Reissue \(name) with an RSA key or a P-256 key."))
            }
            if rules.algorithms.hasOnlySignaturesOfTLS, !path.isAnchor(certificate), !certificate.signature.isKnownToTLS
            {
                let detail = "\(name) is signed with a form of \(certificate.signature.name) that the client lacks"
                faults.append(Fault(.weakSignature, detail, fix: "Have \(name) signed again with SHA-256."))
            }
        }
        return faults
    }

    private func weakness(of key: SubjectKey) -> String? {
        let minimum: Int
        switch key.kind {
        case .rsa, .dsa: minimum = rules.smallestRSAKey
        case .ellipticCurve: minimum = rules.smallestECKey
        case .other: return nil
        case .unsupported: return "which this OpenSSL cannot use"
        }
        return key.bits < minimum ? "below the minimum of \(minimum) bits" : nil
    }
}

/// `2026-01-02 03:04:05 UTC`, for any year that a certificate can name.
package func utcText(seconds: Int) -> String {
    var seconds = seconds
    var parts = tm()
    gmtime_r(&seconds, &parts)
    var text = [CChar](repeating: 0, count: 40)
    let length = strftime(&text, text.count, "%Y-%m-%d %H:%M:%S UTC", &parts)
    return String(decoding: text.prefix(length).map(UInt8.init(bitPattern:)), as: UTF8.self)
}

/// `2026-01-02`.
func utcDay(seconds: Int) -> String { String(utcText(seconds: seconds).prefix(10)) }
