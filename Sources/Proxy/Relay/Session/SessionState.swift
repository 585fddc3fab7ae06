// The states of a session. Each holds only what it needs itself.
//
//     greeting ─┬─► socks ───────┬─► dialling ─► opening ─► securingServer ─► securingClient ─► starting ─► relaying
//               └─► forwarding ──┘
//
// Where there are rules, or may be, `choosing` comes after the handshakes:
//
//     choosing ─┬─► following, followingFrames ─► relaying
//               │       ▼
//               └─► mediating ─► rewriting ─► relaying
//
// If rules may answer for the server, `dialling` and `securingServer` are left out until the client needs them.
// `forwarding` goes to `mediating` at a request that a rule could apply to.
//
// `forwarding` goes through `dialling` and `securingServer` for each new server. `--reverse` and `--transparent` start
// at `opening`. A connection to a host under audit goes from `opening` to `auditing`.
// Every way ends in `flushing`, `lingering` and `closed`, or straight in `closed`.

import HTTP
import Model
import Rules
import TLS

extension Session {
    enum State {
        /// The client's first byte tells SOCKS, HTTP and TLS apart.
        case greeting
        case socks(SOCKSStage)
        /// The client sends its requests to the proxy itself, in HTTP/1.
        case forwarding(Forwarder)
        indirect case dialling(Route, Purpose)
        /// The client's first bytes for this server tell whether it speaks TLS.
        case opening(since: Timestamp)
        indirect case securingServer(Purpose)
        /// After a refusal, the handshake is made only to explain it.
        indirect case securingClient(Refusal?)
        /// The answer waits for the request's head, so that the row shows what was asked for.
        indirect case refusing(Refusal, HeadScanner)
        /// The client's first plaintext tells whether it speaks HTTP, and which.
        case choosing(since: Timestamp, hasSpoken: Bool)
        /// Bytes pass, and are followed in case a rule comes to apply.
        case following(HTTP1Follower)
        case followingFrames(HTTP2Follower)
        /// The message path.
        case mediating(MessagePath)
        /// Rules change the messages of this exchange's WebSocket.
        case rewriting(Sides<WebSocketRewriter?>, exchange: Int)
        /// Bytes pass, but the server has not spoken yet. In TLS 1.3 it may still refuse the handshake.
        case starting(passed: Int)
        case relaying
        case auditing(TrialConnection)
        /// The other side is closed, and this one gets what it is still owed.
        case flushing(Side, thenReset: Bool, Forwarder?)
        /// Closing with bytes unread would reset the last words away, so this side is read for a moment longer.
        case lingering(Side, Forwarder?)
        case closed

        /// What reads and records the client's requests, for as long as they are addressed to the proxy.
        var forwarder: Forwarder? {
            switch self {
            case .forwarding(let forwarder): forwarder
            case .dialling(_, .request(let forwarder)), .securingServer(.request(let forwarder)): forwarder
            case .flushing(_, _, let forwarder), .lingering(_, let forwarder): forwarder
            case .mediating(let path): path.forwarder
            default: nil
            }
        }

        var path: MessagePath? {
            if case .mediating(let path) = self { return path }
            return nil
        }
    }

    /// The message that a SOCKS client is to send next.
    enum SOCKSStage {
        case methods, password, request, version4
    }

    /// What a server is wanted for.
    enum Purpose {
        case tunnel(TunnelProtocol)
        /// A client in a tunnel has begun TLS. `name` is the one that it expects.
        case interception(Hello, name: String)
        /// A client of `--reverse`, with its hello if it speaks TLS.
        case reverse(Hello?)
        case request(Forwarder)
        /// The client was let in without it, and has turned out to need it.
        case late(thenChoosing: Bool)
    }

    enum TunnelProtocol {
        case connect, socks, socks4
    }
}

/// How long a session waits.
package enum TimeLimit: Sendable {
    /// For a client to say what it wants, or to shake hands.
    case client
    /// For a server to be reached, or to shake hands.
    case server
    /// For anything to move.
    case idle
    case linger

    package var seconds: Int {
        switch self {
        case .client: 30
        case .server: 15
        case .idle: 900
        case .linger: 3
        }
    }

    var nanoseconds: Int { seconds * 1_000_000_000 }
}
