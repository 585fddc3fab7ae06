import Formats
import Model

/// A line that a hook wrote. Whatever it repeats of the row that the hook read counts as unchanged.
package struct HookReply {
    /// The members of a row that only describe it.
    private static let descriptions = [
        "started", "duration_ms", "client", "server", "upstream", "protocol", "interim", "messages", "tls", "problems",
        "changes", "upstream_request", "upstream_response", "upstream_host", "upstream_tls", "process",
    ]

    private static let valueLimit = 500_000

    package let id: Int
    private let members: [HookValue.Member]

    /// Fails only if the line does not say which exchange it is about, or is too costly to find out.
    package init(_ line: ByteView) throws(HookFault) {
        let json = line.from(line.count - line.buffer.withoutByteOrderMark.count).trimmed
        guard !Self.hasTooManyValues(json) else {
            throw HookFault("wrote a line with more than \(Self.valueLimit) values")
        }
        members = HookValue.members(in: json, at: "")
        guard let member = members.first(where: { $0.name == "id" }) else {
            let start = json.upTo(60).string + (json.count > 60 ? "..." : "")
            throw HookFault("wrote a line that is not a JSON object with an id: \(start)")
        }
        id = try member.value.number()
    }

    private static func hasTooManyValues(_ json: ByteView) -> Bool {
        var reader = JSONReader()
        var count = 0
        while count <= valueLimit {
            switch reader.next(json.from(reader.offset)) {
            case .invalid, .tooDeep: return false
            case .open, .string, .number, .literal: count += 1
            default: break
            }
        }
        return true
    }

    package func decision(about wait: Wait) throws(HookFault) -> Decision {
        let members = try HookValue.object(
            with: self.members, of: ["id", "stage", "request", "response"], ignoring: Self.descriptions)
        let stage = wait.sender.message
        if let named = members["stage"], try named.text() != stage { throw named.fault("is not \"\(stage)\"") }

        var request: Amendment?
        if let value = members["request"] {
            let url = wait.exchange.url(on: wait.connection)
            let amendment = try Amendment(request: value, over: wait.exchange.request, url: url)
            if !amendment.changesNothing { request = amendment }
            if request != nil, wait.sender == .server { throw value.fault("is changed, though it has been sent") }
        }
        var response: Amendment?
        if let value = members["response"] {
            let isAnswer = wait.sender == .client
            var amendment = try Amendment(response: value, over: isAnswer ? nil : wait.exchange.response)
            if isAnswer, amendment.status == nil { amendment.status = 200 }
            if !amendment.changesNothing { response = amendment }
        }

        let waiting = wait.sender == .client ? request : response
        guard wait.hasBody || waiting?.body == nil else {
            throw HookFault("changed a body that is a stream, or too large to be held")
        }
        return request == nil && response == nil ? .go : .change(request: request, response: response)
    }
}
