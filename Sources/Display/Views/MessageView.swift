import Formats
import Model
import Screen

package enum BodyMode: CaseIterable, Sendable {
    /// By the viewer that fits best, as plain text, or as bytes. Content codings are removed in all three.
    case pretty, raw, hex
}

/// The header and body panes of a request or a response.
package enum MessageView {
    package static func head(
        of side: Side, _ exchange: Exchange, _ connection: Connection, trustSummary: Line?, redirect: Line? = nil,
        compareKey: String = "=", isMasked: Bool = false
    ) -> any Document {
        var first = Line(absence(of: side, in: exchange), .dim)
        if let head = exchange[side]?.head {
            first = side == .client ? requestLine(head, url: exchange.url(on: connection) ?? "") : statusLine(head)
            if side == .server, exchange.call?.status.isFailure == true, head.status < 400 {
                // Its 200 is no good news.
                for index in first.runs.indices { first.runs[index].role = .text }
            }
            first.append("   " + head.version.name, .dim)
            if side == .client { first.term = Explanation.term(forMethod: head.methodText) }
        }
        if let tls = connection.tls { first.append("   " + (tls.versionName.map(TLSView.protocolName) ?? "TLS"), .dim) }
        if let trustSummary, !exchange.isMocked { first.runs += Line("   ").runs + trustSummary.runs }
        if let process = connection.process { first.append("   \(process)", .dim) }

        var lines = [first.hanging(2)]
        lines += CallLines.lines(on: side, exchange.call)
        lines += exchange.problems.map {
            Line("! \($0.code.rawValue): ", .bad).adding($0.detail).hanging(2).explained(by: $0.code.rawValue)
        }
        lines += ChangeLines.lines(on: side, exchange, compareKey: compareKey)
        if side == .client { lines += ChangeLines.hostNotice(connection) }
        lines += RuleNotes.notes(on: side, exchange, connection).map(\.line)
        if side == .server, let verdict = CORSVerdict(exchange, on: connection)?.line { lines.append(verdict) }
        for head in side == .server ? exchange.interim : [] {
            lines.append(statusLine(head).adding("   interim response", .dim))
            lines += fieldLines(head.fields, indent: "  ")
        }
        if let message = exchange[side] {
            let setting = FieldSetting(exchange, on: connection)
            let notes = HeaderNotes(captured: exchange.started, isMasked: isMasked, setting: setting)
            let tokens = isMasked ? nil : TokenNotes(captured: exchange.started)
            lines += fieldLines(message.head.fields) { name, value in
                let link = name.lowercased() == "location" ? redirect : nil
                return [link].compactMap { $0 } + notes.lines(name: name, value: value)
            }
            lines += tokens?.lines(for: String(message.head.targetText.prefix { $0 != "?" })) ?? []
            lines += FormViewer.query(of: message.head).map { (tokens?.annotating($0) ?? $0).explained(by: "query") }
            lines += message.head.targetText.withView(Clarification.percentEncoding)
            lines += message.formStart?.withView(Clarification.percentEncoding) ?? []
            if !message.trailers.isEmpty {
                lines += [Line("Trailers", .heading).explained(by: "trailer")]
                lines += fieldLines(message.trailers, notes: notes.lines)
            }
        }
        return LinesDocument(lines)
    }

    /// The text of a JSON string, or the JSON that it holds.
    package static func contents(ofString text: String, tokens: TokenNotes?) -> any Document {
        let bytes = LazyBytes(Blob(Array(text.utf8)))
        let document: any Document =
            text.withView(\.isJSON) ? JSONDocument(bytes) : ScannedDocument(TextScanner(text: bytes))
        return annotated(document, with: tokens)
    }

    /// The document with the claims of each JSON Web Token below its line.
    package static func annotated(_ document: any Document, with tokens: TokenNotes?) -> any Document {
        guard let tokens else { return document }
        return AnnotatedDocument(document, tokens: tokens)
    }

    /// Reads only the start of the body. Keep the document while it is on screen: it holds what has been decoded.
    package static func body(of side: Side, _ exchange: Exchange, mode: BodyMode) -> any Document {
        BodyView(of: side, exchange, mode: mode).document
    }

    private static func absence(of side: Side, in exchange: Exchange) -> String {
        if side == .server, exchange.changes?.pause?.sender == .client { return "The request is paused" }
        if side == .server, exchange.isOpen, exchange.request != nil { return "Waiting for the response" }
        return side == .client ? "No request was captured" : "No response was captured"
    }

    private static func requestLine(_ head: Head, url: String) -> Line {
        let method = head.method.isEmpty ? Line("Unknown method", .dim) : Line(head.methodText, .method)
        return method.adding(" ").adding(url, .link)
    }

    private static func statusLine(_ head: Head) -> Line {
        guard head.status != 0 else { return Line("Unknown status", .dim) }
        let reason = head.reason.isEmpty ? ReasonPhrase.standard[head.status] : head.reasonText
        let role: Role =
            switch head.status {
            case 400...: .bad
            case 300...: .warning
            case 200...: .good
            default: .text
            }
        let text = reason.map { "\(head.status) \($0)" } ?? "\(head.status)"
        return Line(text, role).explained(by: Explanation.term(forStatus: head.status))
    }

    private static func fieldLines(
        _ fields: Fields, indent: String = "", notes: (_ name: String, _ value: String) -> [Line] = { _, _ in [] }
    ) -> [Line] {
        fields.pairs.flatMap { name, value in
            var line = Line(indent + name, .key).adding(": ", .punctuation).adding(value).hanging(indent.count + 2)
            line.value = value
            let term = Explanation.term(forField: name)
            return ([line] + notes(name, value)).map { $0.explained(by: $0.term ?? term) }
        }
    }
}
