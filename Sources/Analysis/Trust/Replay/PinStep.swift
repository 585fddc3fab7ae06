// The pins step of a replay.

import Crypto
import Model

extension Replay {
    var noun: String { mode == .certificate ? "certificate" : "key" }

    var pinSummary: String {
        guard mode != .none, !pins.isEmpty else { return "no pinning" }
        let summary = "\(Quantity.count(pins.count, "pin")), compared with \(noun)s"
        guard !pins.converted.isEmpty else { return summary }
        return summary + "; in the app, write " + client.profile.list(pins.converted.map(client.profile.pin))
    }

    /// Nil if the client enforced no pins.
    var pinning: Pinning? {
        guard let step = steps.last(where: { $0.kind == .pins }), step.result != .skip else { return nil }
        guard policyRule?.isEnforced != false else { return nil }
        let leafList = policyRule?.leafPins ?? []
        let wantsLeaf = client.profile.needsPinOfLeafKey && (mode == .publicKey || client.validatesChain != false)
        let issuers = pinnable.dropFirst().filter { pins.matches($0, mode) }
        let needsLeaf = wantsLeaf || !leafList.isEmpty

        var lists: [Set<[UInt8]>]
        if let rule = policyRule {
            lists = [Set(rule.pins), Set(leafList)].filter { !$0.isEmpty }
        } else if mode == .certificate {
            lists = [Set(pins.certificates.map(\.fingerprint) + pins.digests)]
        } else {
            lists = [Set(pins.keyHashes + pins.sha1Digests)]
        }
        if wantsLeaf {
            let useless = related.dropFirst().filter { $0 != leaf }.flatMap { [$0.key.hash, $0.fingerprint] }
            lists = lists.map { $0.subtracting(useless) }
        }
        // App Transport Security never compares its CA list with the leaf.
        let hasLists = policyRule != nil && client.profile.policyDialect == .transportSecurity
        return Pinning(
            mode: mode, leafPins: hasLists ? PinSet(digests: leafList) : pins, issuer: needsLeaf ? nil : issuers.last,
            hasBackup: lists.allSatisfy { $0.count > 1 }, expires: policyRule?.expires)
    }

    /// The sentence that gives a pin which this client would accept.
    var workingPin: String {
        guard mode == .certificate else { return "The leaf's pin is \(pin(of: leaf))" }
        return "The leaf's certificate has the fingerprint \(leaf.fingerprint.hex()); "
            + "`pinhole pins --export` writes it out."
    }

    func mismatch(_ detail: String, fix: String? = nil) -> Fault {
        let fix = fix ?? "Check that this is the right server, then update the pins. " + workingPin
        return Fault(.pinMismatch, detail, fix: fix)
    }

    mutating func passPins(_ finding: String) { steps.append(Step(.pins, faults: [], otherwise: finding)) }
    mutating func failPins(_ faults: [Fault]) { steps.append(Step(.pins, faults: faults, otherwise: "")) }

    mutating func skipPins(_ why: String = "pinning is off", warning: String? = nil) {
        steps.append(Step(.pins, skipped: why))
        if let warning { warnings.append(warning) }
    }

    /// Passes if one of `candidates` is pinned; by default, any on the path.
    mutating func requirePin(among candidates: [Certificate]? = nil, else detail: String? = nil) {
        guard mode != .none else { return skipPins() }
        guard !pins.isEmpty else { return skipPins("there are no pins") }
        let candidates = candidates ?? pinnable
        if let match = candidates.first(where: { pins.matches($0, mode) }) {
            return passPins("the \(noun) of \(match.name) is pinned")
        }
        let names = candidates.map(\.name).joined(separator: ", ")
        failPins([mismatch(detail ?? "no \(noun) on the path is pinned (\(names))")])
    }

    /// Skips the step, and says so, if the policy leaves this host unpinned.
    mutating func skipsPins(under rule: PolicyRule?) -> Bool {
        if pins.isEmpty {
            let cause = rule?.oversight.map { " \($0)" } ?? ""
            let warning = "The policy's pins do not cover \(hostName), so it is not pinned.\(cause)"
            skipPins("no pins apply to \(hostName)", warning: rule?.hasPinsElsewhere == true ? warning : nil)
            return true
        }
        if let oversight = rule?.oversight { warnings.append(oversight) }
        guard let expires = rule?.expires, time > expires else { return false }
        let date = utcDay(seconds: expires)
        skipPins("the pins expired on \(date)", warning: "The pins expired on \(date), so \(hostName) is not pinned.")
        return true
    }
}
