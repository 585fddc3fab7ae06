@usableFromInline package enum HTTPVersion: UInt8, BitwiseCopyable, Sendable {
    case http09, http10, http11, http2, http3

    @inlinable package var literal: StaticString {
        switch self {
        case .http09: "HTTP/0.9"
        case .http10: "HTTP/1.0"
        case .http11: "HTTP/1.1"
        case .http2: "HTTP/2"
        case .http3: "HTTP/3"
        }
    }

    @usableFromInline package var name: String { literal.description }

    /// Its heads are lines of text, as in HTTP/0.9 too.
    package var isHTTP1: Bool { self != .http2 && self != .http3 }
}

/// A request's or response's control data and header section. The extents point into `fields.bytes`.
@usableFromInline package struct Head: Sendable {
    @usableFromInline package var version: HTTPVersion
    @usableFromInline package var fields = Fields()
    /// Empty in a response, and in a request whose method could not be known.
    @usableFromInline package var method = Fields.Extent()
    /// The request target or `:path`, as sent.
    package var target = Fields.Extent()
    /// `:authority`, else `Host`.
    package var authority = Fields.Extent()
    /// `:scheme`; empty in HTTP/1.
    package var scheme = Fields.Extent()
    /// Zero in a request, and in a response whose status could not be known.
    package var status = 0
    package var reason = Fields.Extent()

    @inlinable package init(version: HTTPVersion) { self.version = version }

    /// Those that a client follows to their `Location` (Fetch, 2.2.3).
    package static let redirectStatuses: Set = [301, 302, 303, 307, 308]

    package var methodText: String { fields.text(method) }
    package var targetText: String { fields.text(target) }
    package var reasonText: String { fields.text(reason) }

    /// The target's path, without its query.
    package var pathText: String {
        fields.bytes.withView { bytes in
            let target = bytes[target]
            return target[URLParts(target, form: .target).path].fieldText
        }
    }

    @inlinable package func hasMethod(_ name: StaticString) -> Bool {
        fields.bytes.withView { $0[method].equals(name) }
    }

    /// It calls gRPC server reflection, in version v1 or v1alpha.
    package var asksForReflection: Bool {
        let ending = ByteView(".ServerReflection/ServerReflectionInfo")
        return fields.bytes.withView { $0[target].from(Int(target.count) - ending.count).equals(ending) }
    }

    /// The body is compressed, as content or for the transfer.
    package var namesCoding: Bool {
        var names = false
        fields.forEachField { name, value in
            guard name.matches("content-encoding") || name.matches("transfer-encoding") else { return }
            value.forEachItem(separator: UInt8(ascii: ",")) { coding in
                if !coding.matches("identity"), !coding.matches("chunked") { names = true }
            }
        }
        return names
    }

    /// The lower-cased type and subtype of `Content-Type`, without parameters.
    package var mediaType: String? {
        withMediaType { $0.fieldText.lowercased() }
    }

    /// The same as it was sent.
    @discardableResult package func withMediaType<Result>(_ body: (ByteView) -> Result) -> Result? {
        fields.extent(of: "content-type").map { extent in
            fields.bytes.withView { bytes in
                let value = bytes[extent]
                return body(value.upTo(value.find(UInt8(ascii: ";")) ?? value.count).trimmed)
            }
        }
    }
}

/// A request or a final response.
@usableFromInline package struct Message: Sendable {
    struct Extras {
        var trailers = Fields()
        var body = Blob()
        var arrivals = ChunkedArray<Arrival>()
        var holes: [Hole] = []
        var dictionary: Blob?
    }

    private var extras = Indirect<Extras>()
    @usableFromInline package var head: Head
    /// How many bytes of content were captured, whether or not they were kept.
    package var wireSize = 0
    /// The source had removed the content codings already, though the headers still name them.
    package var isDecoded = false
    /// The source had turned the text into UTF-8 already, whatever charset the headers name.
    package var isTranscoded = false
    /// The whole message was captured.
    package var isComplete = false
    @usableFromInline package var started: Timestamp
    /// When its latest byte was captured.
    @usableFromInline package var ended: Timestamp

    @usableFromInline package init(head: Head, started: Timestamp) {
        self.head = head
        self.started = started
        ended = started
    }

    /// False only if it has no body, and nothing more than one.
    package var hasExtras: Bool { extras.box != nil }

    /// It has nothing beyond its head but a body in memory.
    package var isPlain: Bool {
        guard let box = extras.box else { return true }
        return box.value.body.isInMemory && box.value.trailers.bytes.isEmpty && box.value.arrivals.isEmpty
            && box.value.holes.isEmpty && box.value.dictionary == nil
    }

    /// Empty unless it is plain.
    var plainBody: [UInt8] { isPlain ? extras.box?.value.body.tail ?? [] : [] }

    /// The new body takes the old one's room.
    mutating func makePlain(withBody bytes: ByteView) {
        if hasExtras, bytes.isEmpty || !isPlain { extras = Indirect() }
        if !bytes.isEmpty { extras.own(Extras()).value.body.replaceTail(with: bytes) }
    }

    /// Gives up the emptied storage of a small body that nothing else refers to.
    mutating func takeRoom() -> Indirect<Extras>? {
        guard extras.isUnique(), isPlain, extras.own(Extras()).value.body.emptyIfSmall() else { return nil }
        defer { extras = Indirect() }
        return extras
    }

    mutating func adopt(room: consuming Indirect<Extras>) {
        if !hasExtras { extras = room }
    }

    package var trailers: Fields {
        get { extras.box?.value.trailers ?? Fields() }
        _modify { yield &extras.own(Extras()).value.trailers }
    }

    /// The content without transfer framing, still in its content codings. Empty unless bodies are being kept, or it
    /// holds the outcome of a call.
    package var body: Blob {
        get { extras.box?.value.body ?? Blob() }
        _modify { yield &extras.own(Extras()).value.body }
    }

    /// The content of the earlier response that `body` was compressed with (RFC 9842). Other messages share it.
    package var dictionary: Blob? {
        get { extras.box?.value.dictionary }
        _modify { yield &extras.own(Extras()).value.dictionary }
    }

    /// Where `body` lacks bytes, in order.
    package var holes: [Hole] {
        get { extras.box?.value.holes ?? [] }
        _modify { yield &extras.own(Extras()).value.holes }
    }

    /// The header fields as they apply to `body`. A parameter's first value counts, so UTF-8 is put in front.
    package var contentFields: Fields {
        guard isTranscoded, let type = head.fields["content-type"], let split = type.firstIndex(of: ";") else {
            return head.fields
        }
        let others = head.fields.pairs.filter { $0.name.lowercased() != "content-type" }
        return Fields([("content-type", "\(type[..<split]); charset=utf-8\(type[split...])")] + others)
    }

    /// Kept only for bodies that are a series of messages: event streams and gRPC.
    package var arrivals: ChunkedArray<Arrival> {
        get { extras.box?.value.arrivals ?? ChunkedArray() }
        _modify { yield &extras.own(Extras()).value.arrivals }
    }
}
