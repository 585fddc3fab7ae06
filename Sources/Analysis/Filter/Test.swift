import Model

/// One operator of a filter with its operand, and what it means.
enum Test: Sendable {
    enum Flag: String, CaseIterable {
        case unanswered = "q"
        case answered = "s"
        case troubled = "e"
        case failed
        case asset = "a"
        case marked, note, changed, replay, http, websocket, tls, all
    }

    case flag(Flag)
    case url(Pattern)
    case host(Pattern)
    case method(Pattern)
    case status(ClosedRange<Int>)
    case size(ClosedRange<Int>)
    case duration(ClosedRange<Int>)
    case problem(Problem.Code)
    case cause(FailureCause)
    /// Nil for any call, ended or not.
    case grpc(CallStatus?)
    case header(Pattern, [Side])
    case contentType(Pattern, [Side])
    case body(Pattern, [Side])
    case address(Pattern, Side)
    case process(Pattern)
    case note(Pattern)

    var depth: Filter.Depth {
        switch self {
        case .body: .bodies
        case .note: .heads
        case .header, .contentType, .address, .process, .cause, .flag(.asset), .flag(.websocket): .heads
        default: .row
        }
    }

    /// Nil if the facts cannot tell.
    func holds(for facts: Facts, using matcher: Matcher) -> Bool? {
        switch self {
        case .url(let pattern): matcher.find(pattern, in: facts.url) != nil
        case .host(let pattern): matcher.find(pattern, in: facts.host) != nil
        case .method(let pattern): facts.hasRequest && matcher.find(pattern, in: facts.method) != nil
        case .status(let range): facts.status != 0 && range.contains(facts.status)
        case .size(let range): facts.hasResponse && range.contains(facts.size)
        case .duration(let range): (facts.hasRequest || facts.hasResponse) && range.contains(max(facts.duration, 0))
        case .problem(let code): facts.problems.contains(code)
        case .cause: facts.isTLS && !facts.problems.isEmpty ? nil : false
        case .flag(.unanswered): facts.hasRequest && !facts.hasResponse
        case .flag(.answered): facts.hasResponse
        case .flag(.troubled): !facts.problems.isEmpty
        case .flag(.failed): facts.isFailure
        case .grpc(let status): facts.isGRPC && (status == nil || status == facts.callStatus)
        case .flag(.marked): facts.isMarked
        case .flag(.note): facts.hasNote
        case .note: facts.hasNote ? nil : false
        case .flag(.changed): facts.isChanged
        case .flag(.replay): facts.isResend
        case .flag(.http): facts.hasRequest || facts.hasResponse
        case .flag(.tls): facts.isTLS
        case .flag(.all): true
        case .flag(.asset), .flag(.websocket), .header, .contentType, .body, .address, .process: nil
        }
    }

    /// For the tests that the facts cannot settle.
    func holds(for exchange: Exchange, on connection: Connection, using matcher: Matcher) -> Bool {
        switch self {
        case .header(let pattern, let sides):
            // The subscript would copy each message.
            return (sides.contains(.client) && matcher.finds(pattern, inFieldsOf: exchange.request))
                || (sides.contains(.server) && matcher.finds(pattern, inFieldsOf: exchange.response))
        case .contentType(let pattern, let sides):
            return sides.compactMap { exchange[$0]?.head.fields["content-type"] }
                .contains { matcher.finds(pattern, in: $0) }
        case .body(let pattern, let sides):
            if sides.contains(.client), matcher.finds(pattern, inBodyOf: exchange.request) { return true }
            if sides.contains(.server), matcher.finds(pattern, inBodyOf: exchange.response) { return true }
            return sides.contains {
                matcher.finds(pattern, inMessagesOf: exchange, from: $0)
                    || matcher.finds(pattern, inProtobufOf: exchange, from: $0)
            }
        case .address(let pattern, let side):
            return connection.names(of: side).contains { matcher.finds(pattern, in: $0) }
        case .process(let pattern):
            return connection.process?.matches(pattern, using: matcher) == true
        case .note(let pattern):
            return matcher.finds(pattern, in: exchange.annotation?.note ?? "")
        case .cause(let cause):
            return exchange.diagnosis?.cause == cause
        case .flag(.asset):
            return exchange.response?.head.isAsset == true
        case .flag(.websocket):
            let head = exchange.response?.head
            return !exchange.messages.isEmpty
                || (head?.status == 101 && head?.fields.list("upgrade").contains("websocket") == true)
                || (head?.status == 200 && exchange.request?.head.fields[":protocol"] == "websocket")
        default: return false
        }
    }
}

extension Connection {
    /// What `~src` or `~dst` is matched against.
    func names(of side: Side) -> [String] {
        let names =
            switch side {
            case .client: [client?.description]
            case .server: [server?.description, upstream?.address?.description, tunnelTarget]
            }
        return names.compactMap { $0 }
    }
}

extension ClientProcess {
    /// A pattern has to match the whole of a number, so that `31` does not find process 311.
    func matches(_ pattern: Pattern, using matcher: Matcher) -> Bool {
        func matches(pid: Int, name: String) -> Bool {
            if !name.isEmpty, matcher.finds(pattern, in: name) { return true }
            return String(pid).withView { matcher.find(pattern, in: $0) == $0.indices }
        }
        return matches(pid: pid, name: name) || effective.map { matches(pid: $0.pid, name: $0.name) } == true
    }
}

extension Head {
    var isAsset: Bool {
        let type = mediaType ?? ""
        return type == "text/css" || type.hasSuffix("javascript")
            || ["image/", "font/", "application/font-"].contains(where: type.hasPrefix)
    }

    /// RFC 6455, 4.1 and RFC 8441, 4.
    package var asksForWebSocket: Bool {
        fields.list("upgrade").contains("websocket") || fields[":protocol"] == "websocket"
    }
}
