// What `--strict` fails on: protection that is off today, and what will lock users out or lapse soon.

import Crypto
import Model

extension Review {
    private static let noticeDays = 30

    /// A rejection has no warnings.
    var strictWarnings: [String] {
        guard verdict.isAccepted else { return [] }
        var found = verdict.warnings
        if verdict.pinning == nil, client.isMeantToPin ?? (client.policy != nil), found.isEmpty {
            found.append("The \(client.policy == nil ? "app" : "policy") has no pins for \(chain.host).")
        }
        if verdict.pinning?.hasBackup == false {
            found.append("There is no backup pin, so a change of key or CA locks users out.")
        }
        if let expires = verdict.pinning?.expires, isSoon(expires) {
            found.append("The pins expire on \(utcDay(seconds: expires)).")
        }
        var certificates = verdict.path?.certificates ?? []
        if let pinning = verdict.pinning, pinning.mode == .certificate { certificates += pinning.leafPins.certificates }
        var seen: Set<Certificate> = []
        for certificate in certificates where isSoon(certificate.notAfter) && seen.insert(certificate).inserted {
            found.append("The certificate of \(certificate.name) expires on \(utcDay(seconds: certificate.notAfter)).")
        }
        return found
    }

    private func isSoon(_ end: Int) -> Bool { (0...Self.noticeDays * 86400).contains(end - time) }
}
