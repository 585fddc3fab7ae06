import Synchronization

/// The numbers of rows and connections. Recorders with the same options share it, so they can fill one store.
package final class Numbering: Sendable {
    fileprivate let exchanges = Atomic(0)
    fileprivate let connections = Atomic(0)
}

/// Numbers connections and exchanges and hands them to a sink. One serves all the decoders of a capture.
package final class Recorder {
    package struct Options: Sendable {
        package var keepsBodies = false
        /// Framing bytes and handshake messages are kept too, to be shown as they were sent.
        package var keepsWire = false
        /// Takes the bodies that are too large for memory.
        package var spool: Spool?
        /// Unfinished exchanges are recorded too, at each `flush`.
        package var reportsProgress = false
        /// A call of gRPC server reflection is recorded with each piece of its answer. Clients keep it open while they
        /// make the calls that it describes.
        package var reportsReflection = false

        fileprivate let numbering = Numbering()

        package init(keepsBodies: Bool = false, spool: Spool? = nil, reportsProgress: Bool = false) {
            self.keepsBodies = keepsBodies
            self.spool = spool
            self.reportsProgress = reportsProgress
        }
    }

    package let options: Options
    package let sink: any ExchangeSink
    /// Called with the random of each ClientHello, in TLS or QUIC.
    package var onClientHello: (([UInt8]) -> Void)?
    /// Gives the rows their notes. Nil until the capture has shown one.
    package var notebook: Notebook?
    /// Any decoder counts here what it cannot read, for the summary.
    package var skipped = SkippedTraffic()
    package let spares = Spares()
    /// The innermost conversation of each open connection that the proxy recorded, by its client.
    var proxied: [Endpoint: Conversation?] = [:]
    var backlog = Backlog()
    var earlyFacts = EarlyFacts()
    private let changeReader: ChangeReader
    private var changed: [(any Unfinished)?] = []
    private var lingering: [any Lingering] = []

    package init(sink: any ExchangeSink, options: Options) {
        self.sink = sink
        self.options = options
        changeReader = ChangeReader(keepsBodies: options.keepsBodies, spool: options.spool)
    }

    package func nextExchangeID() -> Int { options.numbering.exchanges.add(1, ordering: .relaxed).newValue }

    package func nextConnectionID() -> Int { options.numbering.connections.add(1, ordering: .relaxed).newValue }

    /// Takes a packet's comment on the connection from `client`, if it is one of the proxy's.
    package func apply(comment: ByteView, from client: Endpoint, at time: Timestamp) {
        if comment.hasPrefix(ChangeNote.heading) {
            guard let conversation = proxied[client] ?? nil else { return }
            changeReader.read(comment, on: conversation.id, at: time) { conversation.apply($0) }
        } else if let note = ProxyNote(comment: comment) {
            if note.upstream == nil {
                // The connection is known from now on, though its conversation has yet to start.
                proxied.updateValue(nil, forKey: client)
            } else {
                proxied[client]??.apply(note)
            }
        } else if let ending = ProxyEnding(comment: comment) {
            proxied[client]??.apply(ending)
        }
    }

    /// `inout` only so that the compiler lends the values instead of copying them.
    @inline(never) func record(_ exchange: inout Exchange, on connection: inout Connection) {
        if let annotation = notebook?.annotation(of: exchange, on: connection) { exchange.annotation = annotation }
        sink.record(exchange, on: connection)
    }

    /// Counts fields that an unfinished exchange now holds, which may cost the oldest theirs.
    func hold(_ size: Int, for exchange: OpenExchange) {
        guard backlog.hold(size, for: exchange) else { return }
        for oldest in backlog.candidatesByAge where backlog.size > Limits.heldInAll / 2 {
            oldest.giveUp(Problem(.limit, "given up: the headers of unfinished exchanges pass 128 MiB"))
        }
    }

    /// How many things passing time may change.
    package var lingeringCount: Int { lingering.count }

    /// Calls `item` as time passes, until it is done.
    package func watch(_ item: any Lingering) { lingering.append(item) }

    /// Records the rows whose late bytes should have come by `now`.
    package func expire(at now: Timestamp) {
        let deadline = Timestamp(nanoseconds: now.nanoseconds &- Self.lingerTime)
        let items = lingering
        lingering = []
        for item in items where !item.expire(quietSince: deadline) { lingering.append(item) }
    }

    /// Longer than a round trip.
    private static var lingerTime: Int { 2_000_000_000 }

    /// Returns its place among those that await the next flush.
    @discardableResult func noteChange(of row: any Unfinished) -> Int {
        changed.append(row)
        return changed.count - 1
    }

    /// For a row that has finished, so that its memory serves the next one.
    func forgetChange(at place: Int) { changed[place] = nil }

    /// Records the present state of every unfinished row that has changed since the last call.
    package func flush() {
        for row in changed { row?.reportProgress() }
        changed.removeAll(keepingCapacity: true)
    }
}

/// Holds rows back for a moment, since bytes that are still in flight may change them.
package protocol Lingering: AnyObject {
    /// Lets go of the rows that have been quiet since `deadline`. Returns whether none is left.
    func expire(quietSince deadline: Timestamp) -> Bool
}

protocol Unfinished: AnyObject {
    func reportProgress()
}
