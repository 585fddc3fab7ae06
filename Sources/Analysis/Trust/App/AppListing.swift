// What `pins --app` prints.

import Crypto
import Model

extension AppSurvey {
    package var text: String {
        let nothing = ["\(path): no policy, certificate or pin text was found"]
        let paragraphs = findings.isEmpty ? [nothing] : findings.map(\.lines)
        return paragraphs.map { $0.map(\.escapingControls).joined(separator: "\n") }.joined(separator: "\n\n")
    }

    package var json: String {
        var json = ByteBuffer()
        json.append("{\"findings\":")
        json.append(array: findings) { json, finding in finding.write(to: &json) }
        json.append(",\"unread\":")
        json.append(array: unread) { json, sentence in json.append(json: sentence) }
        json.append("}")
        return json.view.string
    }
}

extension AppFinding {
    private var kind: String {
        switch content {
        case .policy: "policy"
        case .certificate: "certificate"
        case .pin: "pin"
        }
    }

    private var entries: [Entry] { if case .policy(_, let entries) = content { entries } else { [] } }

    private var pin: String? { if case .pin(let text) = content { text } else { certificate?.key.pin } }

    /// Why the library would refuse a policy, else what keeps the finding from being judged.
    private var remark: String? {
        guard case .policy(let policy, _) = content, note == nil else { return note }
        let rule = client == .android ? policy.android(host: "", isDebuggable: false) : policy.trustKit(host: "")
        return client == .appTransportSecurity ? nil : rule.defect.map { "the library refuses it: \($0)" }
    }

    fileprivate var lines: [String] {
        let isCertain = isPolicy || use == .anchor
        let user = client.map { (isCertain ? "for " : "likely for ") + $0.name } ?? "client unknown"
        var lines = ["\(place): \(kind), \(user)"]
        switch content {
        case .policy:
            for entry in entries { lines += ["  " + entry.summary] + entry.pins.map { "    " + $0 } }
            if entries.isEmpty { lines.append("  It pins no domain.") }
        case .certificate(let certificate):
            let described = certificate.pinLines
            lines.append("  " + described[0])
            lines += described.dropFirst()
        case .pin(let text):
            lines.append("  " + text)
        }
        return lines + (remark.map { ["  Note: \($0)."] } ?? [])
    }

    fileprivate func write(to json: inout ByteBuffer) {
        let fields: KeyValuePairs<String, String?> = [
            "kind": kind, "place": path.description, "client": client?.name, "pin": pin,
            "subject": certificate?.subject.text, "fingerprint": certificate?.fingerprint.hex(), "note": remark,
        ]
        json.append("{")
        for (name, value) in fields {
            json.append(text: "\"\(name)\":")
            json.append(json: value)
            json.append(",")
        }
        json.append(text: "\"line\":\(line.map(String.init) ?? "null"),\"domains\":")
        json.append(array: entries) { json, entry in
            json.append("{\"name\":")
            json.append(json: entry.domain)
            json.append(",\"pins\":")
            json.append(array: entry.pins) { json, pin in json.append(json: pin) }
            json.append(",\"expires\":")
            json.append(json: entry.expiry)
            json.append(",\"enforced\":")
            json.append(json: entry.rule.isEnforced)
            json.append("}")
        }
        json.append("}")
    }
}

extension AppFinding.Entry {
    fileprivate var pins: [String] { (rule.leafPins + rule.pins).map(PinSpelling.okHTTP.text) }

    fileprivate var expiry: String? { rule.expires.map { utcDay(seconds: $0) } }

    fileprivate var summary: String {
        let details = [
            pins.isEmpty ? "no pins" : nil, expiry.map { "until \($0)" }, rule.isEnforced ? nil : "not enforced",
        ]
        return ([domain] + details.compactMap { $0 }).joined(separator: ", ")
    }
}
