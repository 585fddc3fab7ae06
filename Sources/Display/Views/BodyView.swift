import Formats
import HTTP
import Model
import Screen

/// The body pane's document for one side of an exchange. While the exchange runs it can grow, and then only its end
/// is read again.
package final class BodyView {
    /// A body that is being decoded, and what shows it.
    private struct Decoding {
        let reader: ContentReader
        let clock: ArrivalClock
        let body: Body
        let viewer: (any Viewer.Type)?
        let document: any Document
    }

    package private(set) var document: any Document = LinesDocument([])
    private let side: Side
    private let mode: BodyMode
    private var exchange: Exchange
    private var socket: WebSocketMessages.Stream?
    private var decoding: Decoding?

    /// Reads only the start of the body.
    package init(of side: Side, _ exchange: Exchange, mode: BodyMode) {
        self.side = side
        self.mode = mode
        self.exchange = exchange
        guard let message = exchange[side]?.markingHoles() else { return }
        if side == .server, !exchange.messages.isEmpty {
            let socket = WebSocketMessages.Stream(exchange)
            let messages = WebSocketMessages(socket)
            self.socket = socket
            document = mode == .pretty ? messages.list() : messages.document(mode: mode)
        } else if message.body.isEmpty {
            let absence = Line.note(message.wireSize == 0 ? "no body" : "the body was not kept", .dim)
            document = LinesDocument([message.wireSize == 0 ? progress(of: message) ?? absence : absence])
        } else {
            let decoding = decode(message)
            self.decoding = decoding
            document = noted(decoding, of: message)
        }
    }

    /// Takes in a later state of the same exchange, whose earlier bytes and messages are unchanged. If it returns
    /// false, a new view has to be made.
    package func grow(to later: Exchange) -> Bool {
        // A paused message is shown as the proxy holds it, and may be edited.
        guard exchange.isOpen, exchange.changes?.pause == nil, later.changes?.pause == nil else { return false }
        let earlier = exchange
        exchange = later
        if let socket {
            return later.messages.count >= earlier.messages.count && document.grow { socket.exchange = later }
        }
        guard let decoding, let old = earlier[side], let new = later[side], side == .client || later.messages.isEmpty,
            new.started == old.started, new.holes == old.holes, new.body.count >= old.body.count, !new.body.isCut,
            decoding.body.protoType?.name == protoType?.name
        else { return false }
        let message = new.markingHoles()
        let hasGrown = new.body.count > old.body.count || new.isComplete != old.isComplete
        if hasGrown, !extend(decoding, to: message) { return false }
        document = noted(decoding, of: message)
        return true
    }

    private var protoType: ProtoType? { exchange[side]?.holes.isEmpty == true ? exchange.protoType(of: side) : nil }

    private func decode(_ message: Message) -> Decoding {
        let reader = Content(of: message).reader()
        let content = reader.removedCodings == 0 ? LazyBytes(message.body) : LazyBytes(produce: reader.next)
        let body = Body(content, fields: message.contentFields, holding: protoType)
        let clock = ArrivalClock(message)
        body.arrival = { [started = exchange.started] size in clock.time(ofFirst: size).map { $0 - started } }
        let viewer = body.viewer(for: mode)
        return Decoding(reader: reader, clock: clock, body: body, viewer: viewer, document: body.document(by: viewer))
    }

    private func extend(_ decoding: Decoding, to message: Message) -> Bool {
        let body = decoding.body
        guard decoding.viewer?.canGrow != false, body.canGrow, decoding.reader.problem == nil else { return false }
        let hasGrown = decoding.document.grow {
            decoding.clock.message = message
            Content(of: message).extend(decoding.reader)
            if decoding.reader.removedCodings == 0 {
                body.content.grow(to: message.body)
            } else {
                body.content.reopen()
            }
        }
        return hasGrown && body.viewer(for: mode) == decoding.viewer
    }

    private func progress(of message: Message) -> Line? {
        guard !message.isComplete else { return nil }
        let size = Quantity.size(message.wireSize)
        return exchange.isOpen
            ? .note("in progress: \(size) so far", .dim) : .note("incomplete: \(size) of the body captured")
    }

    private func noted(_ decoding: Decoding, of message: Message) -> any Document {
        let reader = decoding.reader
        let body = decoding.body
        let codings = Content(of: message).codings
        let removed = codings.suffix(reader.removedCodings)
        var notes = [progress(of: message)].compactMap { $0 }
        if !removed.isEmpty {
            notes.append(
                .note("\(removed.joined(separator: ", ")) removed; \(Quantity.size(message.body.count)) as sent", .dim))
        } else if !codings.isEmpty, reader.problem == nil {
            notes.append(.note("a range from the middle of compressed content, shown as sent"))
        }
        if let charset = body.unknownCharset, mode != .hex {
            notes.append(.note("unknown charset \(charset); read as UTF-8"))
        }
        return NotedDocument(decoding.document, notes: notes) {
            let failure = (body.content.failure ?? body.text.failure).map {
                Problem(.limit, "the rest is left out: \($0)")
            }
            return [reader.problem, failure].compactMap { $0.map { .note("\($0.code.rawValue): \($0.detail)") } }
        }
    }
}
