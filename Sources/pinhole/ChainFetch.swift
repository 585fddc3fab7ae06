// Asks a server for its certificates. Only a TLS handshake is sent, and one deadline covers every step.

import Crypto
import Model

extension Option {
    static let timeout = Option("timeout", "SECONDS", help: "give up on the server after this long (default: 10)")
}

extension Arguments {
    /// The seconds of `--timeout`.
    func timeout() throws(Failure) -> Int {
        guard let text = self[.timeout] else { return 10 }
        guard let seconds = Int(text), (1...3600).contains(seconds) else {
            throw Failure("--timeout \(text): not a whole number of seconds from 1 to 3600")
        }
        return seconds
    }
}

/// `HOST`, `HOST:PORT`, `[IPV6]:PORT` or an https URL.
struct ServerAddress: Equatable {
    var host: String
    var port: UInt16 = 443
}

extension ServerAddress {
    init(_ text: String) throws(Failure) {
        let parts = text.split(separator: "://", maxSplits: 1, omittingEmptySubsequences: false)
        guard parts.count == 1 || ["https", "wss"].contains(parts[0].lowercased()) else {
            throw Failure("\(text): only an https URL leads to certificates")
        }
        let spelling =
            parts.count == 1 ? parts[0] : parts[1].prefix { !"/?#".contains($0) }.split(separator: "@").last ?? ""
        let authority = Authority(String(spelling))
        let hasPort = authority.host != spelling && !spelling.hasSuffix("]")
        (host, port) = (authority.host, authority.port ?? (hasPort ? 0 : 443))
        guard port > 0 else { throw Failure("\(text): the port must be a number from 1 to 65535") }
        guard host.utf8.allSatisfy({ $0 < 0x80 }) else { throw Failure("\(text): write the name in its xn-- form") }
        let isName = host.utf8.allSatisfy { $0.isLetter || $0.isDigit || "-._".utf8.contains($0) }
        guard !host.isEmpty, isName || IPAddress(host) != nil else {
            throw Failure("\(text): not HOST, HOST:PORT, [IPV6]:PORT or an https URL")
        }
    }
}

/// The certificates as sent, and the name that was asked for: `serverName`, or else the target's host.
func fetchChain(from target: String, serverName: String?, timeout: Int) throws(Failure) -> (
    host: String, chain: [[UInt8]]
) {
    let server = try ServerAddress(target)
    let host = serverName ?? server.host
    // RFC 6066, 3: no address, and no trailing dot.
    let indicated = IPAddress(host) != nil ? nil : host.hasSuffix(".") ? String(host.dropLast()) : host
    let deadline = Deadline(in: .seconds(timeout))
    var stage = "looking up the name"
    do throws(Failure) {
        let addresses = try SocketAddress.resolve(server.host, port: server.port, by: deadline)
        var failures: (connecting: Failure?, shakingHands: Failure?)
        for (index, address) in addresses.enumerated() {
            var socket: ClientSocket?
            do {
                // An address that never answers leaves the others their share of the time.
                socket = try ClientSocket(to: address, by: Deadline(in: deadline.remaining / (addresses.count - index)))
                if let socket { return (host, try handshake(over: socket, serverName: indicated, by: deadline)) }
            } catch {
                if socket == nil {
                    failures.connecting = failures.connecting ?? error
                } else {
                    failures.shakingHands = error
                }
            }
        }
        stage = failures.shakingHands == nil ? "connecting" : "waiting for the TLS handshake"
        throw failures.shakingHands ?? failures.connecting ?? Failure("the name has no address")
    } catch {
        let cause =
            switch error.code {
            case ETIMEDOUT: "timed out after \(timeout) s \(stage); check the address, or raise --timeout"
            case ECONNREFUSED: "connection refused; check that a server listens on port \(server.port)"
            case ECONNRESET, EPIPE: "the server closed the connection without a certificate; check the port and --host"
            default: error.description
            }
        throw Failure("\(target): \(cause)")
    }
}

private func handshake(over socket: ClientSocket, serverName: String?, by deadline: Deadline) throws(Failure)
    -> [[UInt8]]
{
    let probe = try ChainProbe(serverName: serverName)
    var (received, opening): ([UInt8], [UInt8]) = ([], [])
    do throws(Failure) {
        while true {
            let (state, reply) = probe.advance(received)
            // What the server has said matters more than whether it still listens.
            try? socket.write(reply, by: deadline)
            switch state {
            case .waiting: break
            case .finished: return probe.chain
            case .alerted(let code):
                let name = TLSAlert(sender: .server, code: code, time: .now).name
                throw Failure("the server sent the alert \(name) and no certificate; it may expect another --host")
            case .failed(let cause) where opening.starts(with: [21, 3]) || opening.starts(with: [22, 3]):
                throw Failure("the TLS handshake failed: \(cause)")
            case .failed:
                let text = String(decoding: opening.prefix { (0x20..<0x7F).contains($0) }, as: UTF8.self)
                throw Failure("the answer is not TLS\(text.count < 4 ? "" : " but \"\(text)\""); check the port")
            }
            received = try socket.read(by: deadline)
            guard !received.isEmpty else { throw Failure("closed", code: ECONNRESET) }
            opening += received.prefix(32 - opening.count)
        }
    } catch {
        guard !probe.chain.isEmpty else { throw error }
        return probe.chain
    }
}
