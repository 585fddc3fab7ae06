import Model

/// What is known so far of an exchange that is passing through the proxy. Whatever is nil is not known.
package struct Glimpse {
    /// Known before any request. Once there is one, its own host counts.
    package var host: String?
    package var request: Head?
    /// That of `request`. It may be left empty for a filter that does not read it.
    package var url: [UInt8] = []
    /// False for a request that a preflight only announces.
    package var knowsRequestFields = true
    package var response: Head?
    /// Without content codings.
    package var contents = Sides<[UInt8]?>(nil)
    /// Of the response's body, as sent.
    package var size: Int?
    /// Nanoseconds until the response's head.
    package var duration: Int?
    package var connection: Connection?
    /// Where the request would go.
    package var origin: Origin?

    package init() {}
}

/// What a filter says about a glimpse.
package enum Forecast: Equatable {
    /// What would have to be known.
    package struct Needs: OptionSet, Sendable {
        package static let request = Needs(rawValue: 1)
        package static let requestContent = Needs(rawValue: 2)
        package static let response = Needs(rawValue: 4)
        package static let responseContent = Needs(rawValue: 8)
        package static let responseSize = Needs(rawValue: 16)

        package let rawValue: UInt8

        package init(rawValue: UInt8) { self.rawValue = rawValue }
    }

    case yes, no
    case open(Needs)

    init(_ holds: Bool) { self = holds ? .yes : .no }

    var negated: Forecast {
        switch self {
        case .yes: .no
        case .no: .yes
        case .open: self
        }
    }

    /// `decisive` settles the whole as soon as one part has it: `no` for "and", `yes` for "or".
    static func joining<Part>(_ parts: [Part], settledBy decisive: Forecast, _ judge: (Part) -> Forecast) -> Forecast {
        var needs = Needs()
        for part in parts {
            let forecast = judge(part)
            if forecast == decisive { return decisive }
            if case .open(let more) = forecast { needs.formUnion(more) }
        }
        return needs.isEmpty ? decisive.negated : .open(needs)
    }
}

extension Filter.Node {
    func forecast(_ glimpse: borrowing Glimpse, using matcher: Matcher) -> Forecast {
        switch self {
        case .test(let test): test.forecast(glimpse, using: matcher)
        case .not(let node): node.forecast(glimpse, using: matcher).negated
        case .all(let nodes): .joining(nodes, settledBy: .no) { $0.forecast(glimpse, using: matcher) }
        case .any(let nodes): .joining(nodes, settledBy: .yes) { $0.forecast(glimpse, using: matcher) }
        }
    }
}

extension Test {
    fileprivate func forecast(_ glimpse: Glimpse, using matcher: Matcher) -> Forecast {
        switch self {
        case .flag(.all), .flag(.http):
            return .yes
        case .header(let pattern, let sides):
            return glimpse.judgingFields(of: sides) { matcher.finds(pattern, inOneOf: $0) }
        case .contentType(let pattern, let sides):
            return glimpse.judgingFields(of: sides) { fields in
                guard let type = fields.extent(of: "content-type") else { return false }
                return fields.bytes.withView { matcher.find(pattern, in: $0[type]) != nil }
            }
        case .body(let pattern, let sides):
            return .joining(sides, settledBy: .yes) { side in
                guard let content = glimpse.contents[side] else {
                    return .open(side == .client ? .requestContent : .responseContent)
                }
                return Forecast(!content.isEmpty && content.withView { matcher.find(pattern, in: $0) != nil })
            }
        case .size(let range):
            return glimpse.size.map { Forecast(range.contains($0)) } ?? .open(.responseSize)
        case .duration(let range):
            return glimpse.duration.map { Forecast(range.contains($0)) } ?? .open(.response)
        case .status(let range):
            return glimpse.response.map { Forecast(range.contains($0.status)) } ?? .open(.response)
        case .flag(.asset):
            return glimpse.response.map { Forecast($0.isAsset) } ?? .open(.response)
        case .flag(.answered):
            return glimpse.response == nil ? .open(.response) : .yes
        default:
            guard let request = glimpse.request else { return forecast(host: glimpse.host, using: matcher) }
            return Forecast(holds(for: request, in: glimpse, using: matcher))
        }
    }

    private func holds(for request: Head, in glimpse: Glimpse, using matcher: Matcher) -> Bool {
        switch self {
        case .url(let pattern):
            return glimpse.url.withView { matcher.find(pattern, in: $0) != nil }
        case .host(let pattern):
            return glimpse.url.withView { url in
                matcher.find(pattern, in: url[URLParts(url, form: .address).host ?? 0..<0]) != nil
            }
        case .method(let pattern):
            return request.fields.bytes.withView { matcher.find(pattern, in: $0[request.method]) != nil }
        case .address(let pattern, let side):
            var names = glimpse.connection?.names(of: side) ?? []
            if side == .server, let origin = glimpse.origin { names.append(origin.description) }
            return names.contains { matcher.finds(pattern, in: $0) }
        case .process(let pattern):
            return glimpse.connection?.process?.matches(pattern, using: matcher) == true
        case .flag(.tls):
            return request.fields.bytes.withView { $0[request.scheme].matches("https") }
        case .flag(.websocket):
            return request.asksForWebSocket
        default:
            return false
        }
    }

    private func forecast(host: String?, using matcher: Matcher) -> Forecast {
        guard let host else { return .open(.request) }
        switch self {
        case .host(let pattern):
            return Forecast(matcher.finds(pattern, in: host))
        case .url(let pattern):
            let name = host.bracketingIPv6
            let mayMatch = ["http://", "https://"].contains { scheme in
                (scheme + name).withView { matcher.mayFind(pattern, inSubjectStarting: $0) }
            }
            return mayMatch ? .open(.request) : .no
        default:
            return .open(.request)
        }
    }
}

extension Glimpse {
    fileprivate func judgingFields(of sides: [Side], _ holds: (Fields) -> Bool) -> Forecast {
        .joining(sides, settledBy: .yes) { side in
            if side == .server { return response.map { Forecast(holds($0.fields)) } ?? .open(.response) }
            guard let request, knowsRequestFields else { return .open(.request) }
            return Forecast(holds(request.fields))
        }
    }
}
