import Model

/// The views of the selected row, in the order of their number keys.
package enum Tab: CaseIterable, Sendable {
    case request, response, tls, timing

    var number: Int { self == .timing ? 5 : (Self.allCases.firstIndex(of: self) ?? 0) + 1 }

    var title: String {
        switch self {
        case .request: "Request"
        case .response: "Response"
        case .tls: "TLS"
        case .timing: "Timing"
        }
    }

    /// From top to bottom.
    var parts: [Part] {
        switch self {
        case .request: [.head(.client), .body(.client)]
        case .response: [.head(.server), .body(.server)]
        case .tls: [.tls]
        case .timing: [.timing]
        }
    }
}

/// What one pane shows of the selected row.
package enum Part: Hashable, Sendable {
    case head(Side)
    case body(Side)
    case tls
    case timing

    var tab: Tab { Tab.allCases.first { $0.parts.contains(self) } ?? .response }
}
