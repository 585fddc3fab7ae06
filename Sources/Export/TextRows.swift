import HTTP
import Model

/// One line for each exchange, with its heads and bodies below it on request. Terminal controls are spelled out.
package final class TextRows: RowFormat {
    private let bodies: BodyDetail

    private let verdict: ((Connection) -> String?)?

    /// `verdict` gives a few words on a connection's chain.
    package init(bodies: BodyDetail, verdict: ((Connection) -> String?)? = nil) {
        self.bodies = bodies
        self.verdict = verdict
    }

    package func write(_ exchange: Exchange, on connection: Connection, to output: Output) {
        var problems = exchange.problems
        let digests = Sides(client: digest(exchange.request), server: digest(exchange.response))
        for problem in [digests.client?.problem, digests.server?.problem] { problem.map { problems.note($0) } }

        var words = [pad(String(exchange.id), to: 5), String(exchange.started.rfc3339.dropFirst(11).prefix(12))]
        if exchange.request == nil, exchange.response == nil {
            words += [connection.tls == nil ? "---" : "TLS", connection.serverName ?? ""]
        } else {
            let status = exchange.response?.head.status ?? 0
            let request = exchange.request.map { "\($0.head.methodText) \(exchange.url(on: connection) ?? "")" }
            words.append(
                "\(status == 0 ? "---" : String(status)) \(request ?? "(no request) \(connection.serverName ?? "")")")
            if let response = exchange.response {
                words += [response.head.mediaType, Quantity.size(response.wireSize)].compactMap { $0 }
                words.append(Quantity.duration(nanoseconds: exchange.ended - exchange.started))
            }
        }
        if !exchange.messages.isEmpty {
            words.append(Quantity.count(exchange.messages.count { !$0.kind.isControl }, "message"))
        }
        if bodies == .sha256, let hash = digests.server?.sha256 { words.append("sha256:\(hash)") }
        words += problems.map { "[\($0.code.rawValue): \($0.detail)]" }
        if let summary = verdict?(connection) { words.append("[\(summary)]") }
        write(line: words.joined(separator: "  "), to: output)

        guard bodies == .full else { return }
        for side in Side.allCases {
            if let message = exchange[side], let digest = digests[side] {
                write(message, digest, from: side, to: output)
            }
        }
        for entry in exchange.messages {
            write(
                line: "\(entry.sender == .client ? ">" : "<") \(entry.kind), \(Quantity.size(entry.size))", to: output)
            let content = exchange.content(of: entry)
            write(contentOf: content, BodyDigest(of: content, checksText: true), to: output)
        }
        write(line: "", to: output)
    }

    package func finish(to output: Output) {}

    private func digest(_ message: Message?) -> BodyDigest? {
        bodies == .none ? nil : message.map { BodyDigest(of: $0, checksText: bodies == .full) }
    }

    private func pad(_ text: String, to width: Int) -> String {
        String(repeating: " ", count: max(width - text.count, 0)) + text
    }

    private func write(line: String, to output: Output) {
        output.buffer.append(text: line.escapingControls)
        output.buffer.append("\n")
    }

    private func write(_ message: Message, _ digest: BodyDigest, from side: Side, to output: Output) {
        let (head, mark) = (message.head, side == .client ? ">" : "<")
        let start =
            side == .client
            ? [head.methodText, head.targetText, head.version.name]
            : [head.version.name, String(head.status), head.reasonText]
        write(line: ([mark] + start.filter { !$0.isEmpty }).joined(separator: " "), to: output)
        for (name, value) in head.fields.pairs { write(line: "\(mark) \(name): \(value)", to: output) }
        write(contentOf: message, digest, to: output)
        for (name, value) in message.trailers.pairs { write(line: "\(mark) \(name): \(value)", to: output) }
    }

    private func write(contentOf message: Message, _ digest: BodyDigest, to output: Output) {
        if digest.size > 0, digest.isText {
            let splitter = CharacterSplitter()
            var last = UInt8.lineFeed
            Content(of: message).read { piece in
                splitter.feed(piece) { text in
                    let lines = text.array.split(separator: .lineFeed, omittingEmptySubsequences: false)
                    output.buffer.append(
                        text: lines.map { String(decoding: $0, as: UTF8.self).escapingControls }.joined(separator: "\n")
                    )
                }
                last = piece.last ?? last
                output.flushIfFull()
                return output.failure == nil
            }
            if last != .lineFeed { output.buffer.append("\n") }
        } else if digest.size > 0 {
            write(
                line: "(\(Quantity.count(digest.size, "byte")) that are not UTF-8, sha256:\(digest.sha256))", to: output
            )
        }
    }
}
