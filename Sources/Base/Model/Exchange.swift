/// One row: a request and its response, or a TLS connection that yielded neither.
@usableFromInline package struct Exchange: Sendable {
    private struct Extras {
        var interim: [Head] = []
        var messages = ChunkedArray<StreamMessage>()
        var payloads = Blob()
        var changes: Changes?
        var diagnosis: FailureSummary?
        var call: CallOutcome?
        var annotation: Annotation?
    }

    private var extras = Indirect<Extras>()
    /// Counts from 1 in order of first sight, without holes.
    @usableFromInline package var id: Int
    @usableFromInline package var started: Timestamp
    @usableFromInline package var ended: Timestamp
    @usableFromInline package var request: Message?
    @usableFromInline package var response: Message?
    /// Nil unless the bytes as they were sent are known and were asked for.
    package var framing: Framing?
    /// In HTTP/2 and 3. An HTTP/3 push has the complement of its number.
    package var stream: Int?
    package var problems: [Problem] = []
    /// Still in progress: it will be recorded again under the same id.
    package var isOpen = true
    /// It was the first on its connection, so it paid for the handshakes.
    package var openedConnection = false
    /// Nil for ordinary traffic.
    package var callKind: CallKind?
    /// About how much memory it takes, for those who queue rows.
    package var weight = 0

    @usableFromInline package init(id: Int, started: Timestamp) {
        self.id = id
        self.started = started
        ended = started
    }

    /// False only if all that most exchanges lack is absent or empty.
    package var hasExtras: Bool { extras.box != nil }
    mutating func dropExtras() { extras = Indirect() }

    /// The 1xx responses before the final one.
    package var interim: [Head] {
        get { extras.box?.value.interim ?? [] }
        _modify { yield &extras.own(Extras()).value.interim }
    }

    /// What was sent after an upgrade to WebSocket.
    package var messages: ChunkedArray<StreamMessage> {
        get { extras.box?.value.messages ?? ChunkedArray() }
        _modify { yield &extras.own(Extras()).value.messages }
    }

    /// The content of all `messages`.
    package var payloads: Blob {
        get { extras.box?.value.payloads ?? Blob() }
        _modify { yield &extras.own(Extras()).value.payloads }
    }

    /// `framing`, unpacked.
    package var wire: [WirePiece]? {
        get { framing?.pieces }
        set { framing = newValue.map(Framing.init) }
    }

    /// Nil unless the proxy's rules touched it.
    package var changes: Changes? {
        get { extras.box?.value.changes }
        _modify { yield &extras.own(Extras()).value.changes }
    }

    /// Set only on the way to a filter or an output, since it rests on other rows. It is not stored.
    package var diagnosis: FailureSummary? {
        get { extras.box?.value.diagnosis }
        _modify { yield &extras.own(Extras()).value.diagnosis }
    }

    /// How the call ended. It is read on the way to the store or an output, since that may take decompressing.
    package var call: CallOutcome? {
        get { extras.box?.value.call }
        _modify { yield &extras.own(Extras()).value.call }
    }

    /// The user's note and mark. A store keeps it apart, since it changes after the row has finished.
    package var annotation: Annotation? {
        get { extras.box?.value.annotation }
        _modify { yield &extras.own(Extras()).value.annotation }
    }

    // These are cheaper than asking `changes`, which copies its messages.
    package var isChanged: Bool { extras.box?.value.changes != nil }
    package var isMocked: Bool { extras.box?.value.changes?.isMocked == true }
    package var isPaused: Bool { extras.box?.value.changes?.pause != nil }

    /// Visits the bodies and messages that no other row has, once each, the server's versions included.
    package func forEachOwnBlob(_ visit: (Blob) -> Void) {
        // The request of an upgrade to HTTP/2 is the next row's too.
        if response?.head.status != 101, let body = request?.body { visit(body) }
        if let body = response?.body { visit(body) }
        visit(payloads)
        guard isChanged, let changes else { return }
        for side in Side.allCases where !changes.sharesBody[side] {
            if let body = changes.upstream[side]?.body { visit(body) }
        }
        visit(changes.payloads)
    }

    /// The message that `side` sent.
    @inlinable package subscript(side: Side) -> Message? {
        get { side == .client ? request : response }
        _modify { if side == .client { yield &request } else { yield &response } }
    }

    /// For the hot path: the subscript's accessor cannot be inlined.
    @inline(__always) mutating func change(_ side: Side, _ body: (inout Message?) -> Void) {
        if side == .client { body(&request) } else { body(&response) }
    }

    @usableFromInline package var version: HTTPVersion? { request?.head.version ?? response?.head.version }

    /// It has a problem, a status of 400 or above, or a call that failed. A spare connection has not failed.
    package var isFailure: Bool {
        (!problems.isEmpty && diagnosis?.cause != .spare) || response?.head.status ?? 0 >= 400
            || (callKind != nil && call?.status.isFailure == true)
    }

    package func url(on connection: Connection) -> String? {
        guard let request else { return nil }
        var url = ByteBuffer()
        url.append(urlOf: request.head, on: connection)
        return url.view.fieldText
    }
}

extension ByteBuffer {
    /// Appends the target URI (RFC 9112, 3.3). An absolute target stays as it is and CONNECT gives `host:port`.
    package mutating func append(urlOf head: Head, on connection: borrowing Connection) {
        head.fields.bytes.withView { bytes in
            let target = bytes[head.target]
            if head.hasMethod("CONNECT"), target[0] != UInt8(ascii: "/") {
                return append(target.isEmpty ? bytes[head.authority] : target)
            }
            if target[0].isLetter, URLParts(target).isAbsolute { return append(target) }
            // A URL without an authority, such as `data:`.
            if target[0].isLetter, head.authority.isEmpty, !head.scheme.isEmpty { return append(target) }
            // A HAR file's relative URL, with nothing to complete it from.
            if head.authority.isEmpty, connection.server == nil, head.scheme.isEmpty { return append(target) }
            let scheme = ByteView(connection.isTLS ? "https" : "http")
            append(head.scheme.isEmpty ? scheme : bytes[head.scheme])
            append("://")
            if head.authority.isEmpty {
                append(text: connection.tunnelTarget ?? connection.server?.description ?? "")
            } else {
                append(bytes[head.authority])
            }
            if target[0] == UInt8(ascii: "/") { return append(target) }
            if target.isEmpty || target.equals("*") { return }
            // Without a slash, the target would become a part of the host or port.
            if target[0] != UInt8(ascii: "?"), target[0] != UInt8(ascii: "#") { append("/") }
            append(target)
        }
    }
}

/// Where decoded traffic goes. Calls come from the decoding thread, one at a time.
package protocol ExchangeSink: AnyObject {
    /// An exchange that has finished or, if `isOpen`, its state so far.
    func record(_ exchange: Exchange, on connection: Connection)
    /// The final state of a connection that has had exchanges recorded.
    func close(_ connection: Connection)
}
