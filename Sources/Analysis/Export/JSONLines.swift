import Crypto
import Formats
import Model

/// One JSON object for each exchange. "JSON Lines" in docs/exporting.md is the contract.
package final class JSONLines: RowFormat {
    /// The members that all exchanges of a connection share.
    private struct Shared {
        /// Nil in a place that has not been used.
        var id: Int?
        var revision = 0
        var endpoints: [UInt8] = []
        var tls: [UInt8] = []
    }

    private let bodies: BodyDetail
    private var cache = [Shared](repeating: Shared(), count: 1024)
    private var scratch = ByteBuffer()
    private var clock = TimeWriter()
    private let digest = Digest(.sha256)
    /// Of the row that is being written.
    private var protoTypes = Sides<ProtoType?>(nil)

    private let verdict: ((Connection) -> String?)?

    /// `verdict` gives the JSON of a connection's verdict, or nil if it shows no chain.
    package init(bodies: BodyDetail, verdict: ((Connection) -> String?)? = nil) {
        self.bodies = bodies
        self.verdict = verdict
    }

    package func write(_ exchange: borrowing Exchange, on connection: Connection, to output: Output) {
        let slot = refreshCache(for: connection)
        if bodies == .full {
            protoTypes = Sides(client: exchange.protoType(of: .client), server: exchange.protoType(of: .server))
        }
        output.buffer.append("{\"id\":")
        output.buffer.append(decimal: exchange.id)
        output.buffer.append(",\"started\":\"")
        clock.append(exchange.started, to: &output.buffer)
        output.buffer.append("\",\"duration_ms\":")
        output.buffer.append(milliseconds: exchange.ended - exchange.started)
        cache[slot].endpoints.withView { output.buffer.append($0) }
        output.buffer.append(",\"protocol\":")
        if let version = exchange.version {
            output.buffer.append(json: ByteView(version.literal))
        } else {
            output.buffer.append("null")
        }

        var problems = exchange.problems
        output.buffer.append(",\"request\":")
        switch exchange.request {
        case .some(let request): write(request: request, on: connection, problems: &problems, to: output)
        case .none: output.buffer.append("null")
        }
        output.buffer.append(",\"response\":")
        switch exchange.response {
        case .some(let response): write(response: response, problems: &problems, to: output)
        case .none: output.buffer.append("null")
        }
        output.buffer.append(",\"interim\":")
        output.buffer.append(array: exchange.interim) { $0.append(decimal: $1.status) }
        output.buffer.append(",\"messages\":[")
        if !exchange.messages.isEmpty { writeMessages(of: exchange, to: output) }
        output.buffer.append("]")
        if exchange.callKind != nil, let call = exchange.call { output.buffer.append(memberFor: call) }
        if exchange.isChanged { writeChanges(of: exchange, on: connection, problems: &problems, to: output) }
        cache[slot].tls.withView { output.buffer.append($0) }
        if connection.isTLS, let diagnosis = exchange.diagnosis { output.buffer.reopenObject(toAdd: diagnosis) }
        if let annotation = exchange.annotation { write(annotation, to: output) }
        output.buffer.append(",\"problems\":")
        output.buffer.append(problems: problems)
        output.buffer.append("}\n")
    }

    package func finish(to output: Output) {}

    private func write(_ annotation: Annotation, to output: Output) {
        if !annotation.note.isEmpty {
            output.buffer.append(",\"note\":")
            output.buffer.append(json: annotation.note)
        }
        if annotation.isMarked { output.buffer.append(",\"marked\":true") }
    }

    private func write(request: Message, on connection: Connection, problems: inout [Problem], to output: Output) {
        output.buffer.append("{\"method\":")
        request.head.fields.bytes.withView { output.buffer.append(json: $0[request.head.method]) }
        output.buffer.append(",\"url\":")
        scratch.removeAll()
        scratch.append(urlOf: request.head, on: connection)
        output.buffer.append(json: scratch.view)
        write(request, from: .client, problems: &problems, to: output)
    }

    private func write(response: Message, problems: inout [Problem], to output: Output) {
        output.buffer.append("{\"status\":")
        let status = response.head.status
        if status == 0 { output.buffer.append("null") } else { output.buffer.append(decimal: status) }
        write(response, from: .server, problems: &problems, to: output)
    }

    private func write(_ message: Message, from side: Side, problems: inout [Problem], to output: Output) {
        output.buffer.append(",\"headers\":")
        output.buffer.append(pairs: message.head.fields)
        output.buffer.append(",\"trailers\":")
        output.buffer.append(pairs: message.trailers)
        output.buffer.append(",\"body\":{\"wire_size\":")
        output.buffer.append(decimal: message.wireSize)
        if !message.isComplete { write(holes: message.holes, to: output) }
        if bodies != .none {
            if let problem = writeContent(of: message, to: output) { problems.note(problem) }
            if let body = TypedBody(message, type: protoTypes[side]) { write(decoded: body, to: output) }
        }
        output.buffer.append(message.isComplete ? "},\"complete\":true}" : "},\"complete\":false}")
    }

    private func write(decoded body: TypedBody, to output: Output) {
        output.buffer.append(",\"decoded\":[")
        for (index, message) in body.messages(keepsUnknown: false).enumerated() {
            if index > 0 { output.buffer.append(",") }
            switch message {
            case .success(let json): json.withView { output.buffer.append($0) }
            case .failure: output.buffer.append("null")
            }
            output.flushIfFull()
        }
        output.buffer.append("]")
    }

    private func write(holes: [Hole], to output: Output) {
        guard !holes.isEmpty else { return }
        output.buffer.append(",\"gaps\":")
        output.buffer.append(array: holes) { json, hole in
            json.append(text: "{\"offset\":\(hole.offset),\"length\":\(hole.count.map(String.init) ?? "null")}")
        }
    }

    private func writeContent(of message: Message, to output: Output) -> Problem? {
        let body = BodyDigest(of: message, checksText: bodies == .full)
        output.buffer.append(text: ",\"size\":\(body.size),\"sha256\":\"\(body.sha256)\"")
        if bodies == .full {
            output.buffer.append(body.isText ? ",\"text\":" : ",\"base64\":")
            output.writeContent(of: message, asText: body.isText)
        }
        return body.problem
    }

    private func writeMessages(of exchange: Exchange, to output: Output) {
        for (index, message) in exchange.messages.lazy.filter({ !$0.kind.isControl }).enumerated() {
            output.buffer.append(index == 0 ? "{" : ",{")
            write(message, payload: exchange.payload(of: message), to: output)
        }
    }

    /// The members of a WebSocket message, and the end of its object.
    private func write(_ message: StreamMessage, payload: @autoclosure () -> Blob, to output: Output) {
        output.buffer.append("\"from\":")
        output.buffer.append(json: message.sender.name)
        output.buffer.append(message.kind == .text ? ",\"type\":\"text\"" : ",\"type\":\"binary\"")
        output.buffer.append(",\"time\":\"")
        clock.append(message.time, to: &output.buffer)
        output.buffer.append("\",\"complete\":")
        output.buffer.append(json: message.isComplete)
        write(holes: message.holes, to: output)
        if bodies == .none {
            output.buffer.append(",\"size\":")
            output.buffer.append(decimal: message.size)
        } else {
            _ = writeContent(of: message.content(payload()), to: output)
        }
        output.buffer.append("}")
        output.flushIfFull()
    }

    private func writeChanges(
        of exchange: Exchange, on connection: Connection, problems: inout [Problem], to output: Output
    ) {
        guard let changes = exchange.changes else { return }
        output.buffer.append(",\"changes\":")
        output.buffer.append(rules: changes.rules)
        if changes.isMocked { output.buffer.append(",\"mocked\":true") }
        var upstreamProblems: [Problem] = []
        if let request = changes.upstream.client {
            output.buffer.append(",\"upstream_request\":")
            write(request: request, on: connection, problems: &upstreamProblems, to: output)
        }
        if let response = changes.upstream.server {
            output.buffer.append(",\"upstream_response\":")
            write(response: response, problems: &upstreamProblems, to: output)
        }
        for problem in upstreamProblems { problems.note(problem.inUpstreamVersion) }

        guard !changes.upstreamMessages.isEmpty else { return }
        let places = changes.places(among: exchange.messages.filter { !$0.kind.isControl })
        output.buffer.append(",\"upstream_messages\":[")
        for (index, changed) in changes.upstreamMessages.enumerated() {
            output.buffer.append(index == 0 ? "{" : ",{")
            output.buffer.append(text: "\"index\":\(places[index].map(String.init) ?? "null"),")
            write(changed.message, payload: changes.payload(of: changed.message), to: output)
        }
        output.buffer.append("]")
    }

    private func refreshCache(for connection: Connection) -> Int {
        let slot = connection.id % cache.count
        guard cache[slot].id != connection.id || cache[slot].revision != connection.revision else { return slot }
        var json = ByteBuffer()
        json.append(",\"client\":")
        json.append(json: connection.client?.description)
        json.append(",\"server\":")
        json.append(json: connection.server?.description)
        if let address = connection.upstream?.address { json.append(text: ",\"upstream\":\"\(address)\"") }
        if let host = connection.upstream?.hostField {
            json.append(",\"upstream_host\":")
            json.append(json: host)
        }
        if let upstream = connection.upstream, upstream.version != nil { writeTLS(with: upstream, to: &json) }
        if let process = connection.process {
            json.append(",\"process\":")
            json.append(process: process)
        }
        let endpoints = json.view.array
        json.removeAll()
        json.append(",\"tls\":")
        if let tls = connection.tls { write(tls, of: connection, to: &json) } else { json.append("null") }
        cache[slot] = Shared(
            id: connection.id, revision: connection.revision, endpoints: endpoints, tls: json.view.array)
        return slot
    }

    private func writeTLS(with upstream: Upstream, to json: inout ByteBuffer) {
        json.append(",\"upstream_tls\":{\"version\":")
        json.append(json: upstream.version)
        json.append(",\"cipher\":")
        json.append(json: upstream.cipher)
        json.append(",\"weaknesses\":")
        json.append(array: upstream.weaknesses) { json, weakness in json.append(json: weakness) }
        json.append(",\"client_certificate\":")
        json.append(json: upstream.clientCertificate)
        json.append("}")
    }

    private func write(chain: [[UInt8]], to json: inout ByteBuffer) {
        json.append(array: chain) { json, certificate in
            certificate.withView(digest.update)
            json.append(json: digest.finish().hex())
        }
    }

    private func write(_ ech: EncryptedHello, publicName: String?, to json: inout ByteBuffer) {
        json.append(text: ",\"ech\":{\"status\":\"\(ech.status.rawValue)\",\"public_name\":")
        json.append(json: publicName)
        json.append(",\"inner_name\":")
        json.append(json: ech.innerName)
        json.append(",\"inner_name_from\":")
        json.append(json: ech.nameSource?.rawValue)
        json.append("}")
    }

    private func write(_ tls: TLSSession, of connection: Connection, to json: inout ByteBuffer) {
        json.append("{\"version\":")
        json.append(json: tls.versionName)
        json.append(",\"cipher\":")
        json.append(json: tls.cipher)
        json.append(",\"sni\":")
        json.append(json: tls.sni)
        if let ech = tls.ech { write(ech, publicName: tls.sni, to: &json) }
        json.append(",\"alpn\":")
        json.append(json: tls.alpn)
        json.append(",\"resumed\":")
        json.append(json: tls.isResumed)
        json.append(",\"chain\":")
        write(chain: tls.chains.server, to: &json)
        if !tls.presentedChain.isEmpty {
            json.append(",\"presented_chain\":")
            write(chain: tls.presentedChain, to: &json)
        }
        if let alert = tls.alert {
            let sender = connection.tlsSpeaker(alert.sender)
            json.append(text: ",\"alert\":{\"from\":\"\(sender)\",\"name\":\"\(alert.name)\"}")
        }
        if let verdict { json.append(text: ",\"verdict\":" + (verdict(connection) ?? "null")) }
        json.append("}")
    }
}

extension ByteBuffer {
    @inline(__always) mutating func append(problems: [Problem]) {
        append(array: problems) { json, problem in
            json.append("{\"code\":")
            json.append(json: problem.code.rawValue)
            json.append(",\"detail\":")
            json.append(json: problem.detail)
            json.append("}")
        }
    }

    mutating func append(rules: [String]) {
        append(array: rules) { json, rule in
            json.append("{\"rule\":")
            json.append(json: rule)
            json.append("}")
        }
    }

    mutating func append(process: ClientProcess) {
        append(text: "{\"pid\":\(process.pid),\"name\":")
        append(json: process.name.isEmpty ? nil : process.name)
        if let effective = process.effective {
            append(",\"effective\":")
            append(process: ClientProcess(pid: effective.pid, name: effective.name))
        }
        append("}")
    }

    /// The other members of `tls` are the same for all rows of a connection, and come from the cache.
    fileprivate mutating func reopenObject(toAdd diagnosis: FailureSummary) {
        truncate(to: count - 1)
        append(text: ",\"diagnosis\":{\"cause\":\"\(diagnosis.cause.rawValue)\",\"refused_by\":")
        append(json: diagnosis.refusedBy?.rawValue)
        append(",\"likely\":")
        append(json: diagnosis.isLikely)
        append(",\"detail\":")
        append(json: diagnosis.detail)
        append("}}")
    }

    fileprivate mutating func append(pairs fields: Fields) {
        append("[")
        let start = count
        fields.forEachField { name, value in
            append("[")
            append(json: name)
            append(",")
            append(json: value)
            append("],")
        }
        truncate(to: Swift.max(count - 1, start))
        append("]")
    }
}
