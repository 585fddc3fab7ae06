import HTTP
import Model

/// One line of POSIX shell for each request. It holds no control character, and nothing captured is read as code,
/// as an option or as the name of a file. What curl cannot send is said in a comment, and a request that was not
/// captured whole is commented out, since it would send something else than the client did.
package final class CurlCommands: RowFormat {
    package init() {}

    package func write(_ exchange: Exchange, on connection: Connection, to output: Output) {
        func note(_ text: String) { output.buffer.append(text: "# row \(exchange.id): \(text.escapingControls)\n") }
        guard let request = exchange.request?.markingHoles() else { return }
        let head = request.head
        guard !head.hasMethod("CONNECT") else { return note("CONNECT only opens a tunnel") }
        let isMethodUsable = !head.method.isEmpty && !head.fields.bytes.withView { $0[head.method].breaksLine }
        guard isMethodUsable, let place = Place(head, on: connection)
        else { return note("curl cannot send this method or URL") }
        let isWhole = Self.canRepeat(request)
        if !isWhole { note("only a part of the request was captured, so the command is commented out") }
        if !request.trailers.isEmpty { note("curl cannot send the trailers") }

        let hasBody = !request.body.isEmpty || head.fields.list("transfer-encoding").contains("chunked")
        // -q keeps ~/.curlrc from adding headers.
        var words = ["curl", "-q"] + place.words
        if head.hasMethod("HEAD"), !hasBody {
            words.append("--head")
        } else if !head.hasMethod(hasBody ? "POST" : "GET") {
            words += ["-X", head.fields.bytes.withView { shellWord($0[head.method]) }]
        }
        switch head.version {
        case .http09, .http10: words.append("--http1.0")
        case .http11: words += place.isSecure ? ["--http1.1"] : []
        case .http2, .http3: words.append(place.isSecure ? "--http2" : "--http2-prior-knowledge")
        }
        words += headers(of: request, hasBody: hasBody, place: place, note: note)

        if !isWhole { output.buffer.append("# ") }
        let start = request.body.bytes(in: 0..<Self.longestArgument + 1)
        if start.count <= Self.longestArgument, start.withView(\.isPrintable) {
            if hasBody { words += ["--data-raw", start.withView(shellWord)] }
        } else {
            write(printing: request.body, to: output)
            words += ["--data-binary", "@-"]
        }
        output.buffer.append(text: words.joined(separator: " ") + "\n")
    }

    package func finish(to output: Output) {}

    /// All of the request is at hand.
    package static func canRepeat(_ request: Message) -> Bool {
        request.isComplete && !request.body.isCut && (request.body.count >= request.wireSize || request.isDecoded)
    }

    /// Well under the kernel's limit for one argument. `printf` is built into the shell and has none.
    private static let longestArgument = 32 << 10

    private func headers(of request: Message, hasBody: Bool, place: Place, note: (String) -> Void) -> [String] {
        var words: [String] = []
        let fields = request.head.fields
        fields.forEachField { name, value in
            // curl reads a header that starts with @ from a file.
            guard !name.isEmpty, name[0] != UInt8(ascii: "@"), !name.breaksLine, !value.breaksLine else {
                return note("curl cannot send the header \(name.fieldText)")
            }
            if name.matches("content-length"), hasBody || value.decimal != 0 { return }
            if name.matches("content-encoding"), request.isDecoded { return }
            if name.matches("available-dictionary") {
                return note("Available-Dictionary is left out, since curl does not hold that dictionary")
            }
            if name.equals("Host"), value.string == place.impliedHost { return }
            let line = name.array + (value.trimmed.isEmpty ? Array(";".utf8) : Array(": ".utf8) + value.array)
            words += ["-H", line.withView(shellWord)]
        }
        var own = ["User-Agent", "Accept"] + (hasBody ? ["Content-Type", "Expect"] : [])
        if request.head.authority.isEmpty { own.append("Host") }
        let present = Set(fields.pairs.map { $0.name.lowercased() })
        for name in own where !present.contains(name.lowercased()) { words += ["-H", "'\(name):'"] }
        return words + (present.contains("accept-encoding") ? ["--compressed"] : [])
    }

    private func write(printing body: Blob, to output: Output) {
        output.buffer.append("printf '")
        var isFirst = true
        body.forEachPiece { piece in
            for byte in piece.buffer {
                switch Unicode.Scalar(byte) {
                case "\n": output.buffer.append("\\n")
                case "\r": output.buffer.append("\\r")
                case "\\": output.buffer.append("\\\\")
                case "%": output.buffer.append("%%")
                case "'": output.buffer.append("\\047")
                case "-" where isFirst: output.buffer.append("\\055")
                case " "..."~": output.buffer.append(byte: byte)
                default: output.buffer.append(text: byte.octalEscape)
                }
                isFirst = false
            }
            output.flushIfFull()
            return output.failure == nil
        }
        output.buffer.append("' | ")
    }
}

/// Where a request goes, as curl's arguments. Only HTTP's own schemes get through.
private struct Place {
    var words: [String]
    let isSecure: Bool
    /// The `Host` that curl sends unasked, if that is certain.
    let impliedHost: String?

    init?(_ head: Head, on connection: Connection) {
        var buffer = ByteBuffer()
        buffer.append(urlOf: head, on: connection)
        let url = buffer.view
        defer { withExtendedLifetime(buffer) {} }
        let parts = URLParts(url)
        guard parts.isAbsolute, let schemeName = parts.scheme else { return nil }
        let scheme = url[schemeName].string.lowercased()
        guard ["http", "https", "ws", "wss"].contains(scheme) else { return nil }
        isSecure = scheme == "https" || scheme == "wss"

        var target = head.fields.bytes.withView { $0[head.target].array }
        var authority = url[parts.authority ?? 0..<0]
        if target.withView(url.equals) {
            target = url[parts.rest].array
        } else {
            // All that the head gave as its authority, even if that holds a slash.
            let end = target == [UInt8(ascii: "*")] ? url.count : url.count - target.count
            authority = url.upTo(end).from(schemeName.upperBound + 3)
        }
        if target.isEmpty || target[0] == UInt8(ascii: "?") { target.insert(UInt8(ascii: "/"), at: 0) }
        // User info would become an Authorization header.
        let named = authority.from(Authority.userInfo(in: authority).map { $0.upperBound + 1 } ?? 0)
        let isHost = !named.isEmpty && named.allSatisfy { $0.isAlphanumeric || $0.isOne(of: "-._:[]") }
        guard let host = isHost ? named.string : connection.server?.description,
            !target.withView(\.breaksLine)
        else { return nil }
        impliedHost = [80, 443].contains(Authority(host).port) ? nil : host

        let origin = (isSecure ? "https://" : "http://") + host
        let isPlain = target.allSatisfy { (0x21...0x7E).contains($0) && $0 != UInt8(ascii: "#") }
        let fitsURL = isPlain && target[0] == UInt8(ascii: "/") && target.last != UInt8(ascii: "?")
        let whole = origin + (fitsURL ? String(decoding: target, as: UTF8.self) : "/")
        words = [whole.withView(shellWord)]
        if whole.contains(where: "[]{}".contains) { words.append("--globoff") }
        if whole.contains("/.") { words.append("--path-as-is") }
        if !fitsURL { words += ["--request-target", target.withView(shellWord)] }
    }
}

/// One word for any shell. `bytes` has no NUL and no line feed.
private func shellWord(_ bytes: ByteView) -> String {
    if !bytes.isEmpty, bytes.allSatisfy(\.isLetter) { return bytes.string }
    if bytes.isPrintable { return bytes.string.shellQuoted }
    let format = bytes.map {
        $0.isLetter || $0.isDigit || " :/=.".utf8.contains($0) ? String(Unicode.Scalar($0)) : $0.octalEscape
    }
    return "\"$(printf '\(format.joined())')\""
}

extension UInt8 {
    fileprivate var octalEscape: String { "\\" + padded(to: 3, radix: 8) }
}

extension ByteView {
    fileprivate var breaksLine: Bool { contains { $0 == 0 || $0 == .lineFeed || $0 == .carriageReturn } }

    fileprivate var isPrintable: Bool {
        String(validating: buffer, as: UTF8.self)?.unicodeScalars.contains(where: \.isTerminalControl) == false
    }
}
