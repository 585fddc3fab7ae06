import HTTP
import Model

/// What has come of one typed request so far.
package struct Reply: Sendable {
    package enum Stage: Equatable, Sendable {
        case connecting, waiting
        /// Each request has a whole response.
        case answered
        /// Why the server's bytes, if any, are not that.
        case unanswered(String)
        /// Why nothing was sent.
        case unsent(String)
    }

    /// So many of each side's bytes are shown.
    package static let shownLimit = 256 << 10

    package internal(set) var stage = Stage.connecting
    /// The first of the server's bytes.
    package internal(set) var bytes: [UInt8] = []
    /// All of them.
    package internal(set) var count = 0
    /// Which send on its connection this was, from 1.
    package internal(set) var turn = 0
    /// Why the connection can carry no further request, as a clause.
    package internal(set) var ending: String?
    /// The newest row that it has made in the inspector.
    package internal(set) var row: Int?

    package init() {}

    package var isAwaited: Bool { stage == .connecting || stage == .waiting }
}

/// How long a server may stay silent, in seconds.
package struct Patience: Sendable {
    let usual: Int
    /// When there is a reason to think that nothing more will come.
    let brief: Int

    /// A time that the user has set holds for both.
    package init(seconds: Int? = nil) {
        usual = seconds ?? 10
        brief = seconds ?? 2
    }
}
