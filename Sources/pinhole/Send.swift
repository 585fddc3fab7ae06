// `pinhole send`.

import Engine
import HTTP
import Interface
import Model
import Relay
import Screen
import Views

extension Option {
    static let lineEnds = Option("line-ends", "WHERE", help: "make LF into CR LF in: head (default), all or none")
    /// Refused rather than unknown, so that the configuration file's setting is not passed over in silence.
    fileprivate static let refusedRedact = Option("redact", help: "refused: the bytes as sent cannot be masked")
}

extension Command {
    static let send = Command(
        name: "send", operands: "URL|practice [FILE]", summary: "send a request exactly as you type it",
        options: [
            .lineEnds, .timeout, .cacert, .insecure, .clientCert, .upstreamProxy, .write, .refusedRedact, .theme,
        ],
        examples: [
            "pinhole send practice", "pinhole send https://example.com request.txt",
            #"printf 'GET / HTTP/1.1\nHost: localhost\n\n' | pinhole send http://localhost"#,
        ]
    ) { (arguments) throws(Failure) in
        guard (1...2).contains(arguments.operands.count) else {
            throw Failure("send takes a URL or the word practice, and at most one file; see pinhole send --help")
        }
        guard !arguments.has(.refusedRedact) else {
            throw Failure("--redact: send shows the bytes as sent, which cannot be masked")
        }
        let server = try SendTarget(arguments.operands[0])
        defer { server.practice?.stop() }
        var settings = arguments.resendSettings(beside: nil)
        settings.offersInsecure = true
        settings.patience = Patience(seconds: arguments.has(.timeout) ? try arguments.timeout() : nil)
        let proxies = try arguments.upstreamProxies(following: [:])
        if server.practice == nil { settings.upstreamProxies = proxies }

        let path = arguments.operands.dropFirst().first
        let lineEnds: TypedRequest.LineEnds = try arguments.choice(.lineEnds) ?? .head
        let loader = Loader.withoutCapture(title: server.title)
        guard path != nil || !File.standardInput.isTerminal || !File.standardOutput.isTerminal else {
            guard !arguments.isTyped(.lineEnds) else {
                throw Failure("--line-ends applies to a file or a pipe; the editor shows and changes each line end")
            }
            return try show(loader, client: arguments.client(), arguments, sending: settings) {
                $0.typeRequest(to: server.origin, text: server.firstText)
            }
        }
        let outputs = try arguments.outputSettings(for: loader, proxy: nil)
        let single = try SingleSend(to: server.origin, settings: settings, otherOutputs: outputs)
        return try Self.exchange(Self.request(at: path ?? "-", lineEnds), to: server, by: single)
    }

    private static func request(at path: String, _ lineEnds: TypedRequest.LineEnds) throws(Failure) -> TypedRequest {
        let file = path == "-" ? File.standardInput : try File(reading: path)
        if file.isTerminal { report("type the request; Ctrl-D on a new line sends it") }
        let text = try file.contents()
        guard !(lineEnds == .none ? text[...] : text.withoutByteOrderMark).isEmpty else {
            throw Failure("\(file.name): is empty, so there is nothing to send")
        }
        guard lineEnds == .none || !text.startsAsUTF16 else {
            throw Failure("\(file.name): is UTF-16; save it as UTF-8, or send it as it is with --line-ends none")
        }
        guard lineEnds == .none || text.contains(.lineFeed) || !text.dropLast().contains(.carriageReturn) else {
            throw Failure(
                "\(file.name): its lines end in CR alone; save it with LF, or send it as it is with --line-ends none")
        }
        let request = TypedRequest(text: text, lineEnds: lineEnds)
        guard request.heads.count <= TypedRequest.requestLimit else {
            throw Failure("\(file.name): has more requests than the limit of \(TypedRequest.requestLimit)")
        }
        return request
    }

    /// Returns the exit status.
    private static func exchange(_ request: TypedRequest, to server: SendTarget, by single: SingleSend) throws(Failure)
        -> Int32
    {
        let sent = RawSheet(from: .client)
        sent.catchUp(with: Array(request.bytes.prefix(Reply.shownLimit)), of: request.bytes.count, isLast: true)
        var opening = sent.lines + TypedNotes.lines(on: request, to: server.origin)
        if request.hasBareChunkLine { opening.append(TypedNotes.line("--line-ends all ends every line in CR LF")) }
        let received = RawSheet(from: .server, answering: request.heads)
        var printedCount = 0
        let reply = try single.run(request) { reply, isLast in
            received.catchUp(with: reply.bytes, of: reply.count, isLast: isLast)
            let fresh = opening + received.lines.dropFirst(printedCount)
            opening = []
            printedCount = received.lines.count
            return fresh.map { $0.text.escapingControls + "\n" }.joined()
        }
        Messages.flush()
        Shutdown.shared.obeySignal()
        guard case .unanswered(let reason) = reply?.stage else { return 0 }
        report(reason)
        return 1
    }
}

/// The server that the command's first operand names.
private struct SendTarget {
    let origin: Origin
    let title: String
    /// What the editor starts with.
    let firstText: String
    let practice: PracticeServer?

    init(_ operand: String) throws(Failure) {
        if operand.lowercased() == "practice" {
            let server = try PracticeServer()
            practice = server
            origin = server.origin
            title = "practice"
            firstText = "GET / HTTP/1.1\nHost: practice\n\n"
            return
        }
        guard let url = AbsoluteURL(operand) else {
            throw Failure("\(operand): not a URL such as http://localhost:8080, nor the word practice")
        }
        // It may hold a password, so it is not repeated.
        guard url.userInfo == nil else {
            throw Failure("the URL holds a user name; type an Authorization header instead")
        }
        guard let origin = url.origin else {
            throw Failure("\(operand): not an http:// or https:// URL with a valid host and port")
        }
        let target = url.pathAndQuery.hasPrefix("/") ? url.pathAndQuery : "/" + url.pathAndQuery
        self.origin = origin
        title = origin.hostField
        firstText = "GET \(target) HTTP/1.1\nHost: \(origin.hostField)\n\n"
        practice = nil
    }
}
