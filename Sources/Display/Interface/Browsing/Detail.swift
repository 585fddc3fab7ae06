import Model
import Screen
import Store
import Views

/// The selected row, with a pane for each part that has been looked at. Panes keep their position as the row grows.
package final class Detail {
    package private(set) var exchange: Exchange
    package private(set) var connection: Connection
    /// The row is still being masked, and `exchange` holds nothing of it.
    private(set) var isPending = false
    /// Set while secrets are masked, for text that is put together from a masked row.
    var mask: ((String) -> String)?
    private let examiner: Examiner
    private let keys: Keymap
    private var panes: [Part: Pane] = [:]
    private var bodies: [Side: BodyView] = [:]
    /// Panes whose documents are rebuilt when next shown.
    private var stale: Set<Part> = []

    var bodyMode: BodyMode {
        didSet {
            for side in Side.allCases { panes[.body(side)] = nil }
            bodies = [:]
        }
    }

    /// Of the screen, which decides whether two chains fit side by side.
    var width = 80 { didSet { if width != oldValue { stale.formUnion([.tls, .timing, .handshake]) } } }

    init(_ exchange: Exchange, on connection: Connection, examiner: Examiner, bodyMode: BodyMode, keys: Keymap) {
        self.exchange = exchange
        self.connection = connection
        self.examiner = examiner
        self.bodyMode = bodyMode
        self.keys = keys
    }

    convenience init(awaiting row: Row, examiner: Examiner, bodyMode: BodyMode, keys: Keymap) {
        let connection = Connection(id: row.connectionID, client: nil, server: nil, opened: row.started)
        let exchange = Exchange(id: row.id, started: row.started)
        self.init(exchange, on: connection, examiner: examiner, bodyMode: bodyMode, keys: keys)
        isPending = true
    }

    /// A connection that carried no message, so that only its handshake has anything to show.
    var isBareHandshake: Bool { !isPending && exchange.request == nil && exchange.response == nil }

    /// Whose message waits for the user.
    var pausedSender: Side? { exchange.changes?.pause?.sender }

    var openPanes: [Pane] { Array(panes.values) }

    package func pane(_ part: Part) -> Pane {
        let isStale = stale.remove(part) != nil || part == .wireBytes
        if isStale, case .body = part {
            panes[part]?.grow { document(part) }
        } else if isStale {
            panes[part]?.document = document(part)
        }
        let pane = panes[part] ?? Pane(document(part))
        panes[part] = pane
        return pane
    }

    func update(_ fresh: Exchange, on connection: Connection) {
        if isPending { panes = [:] }
        isPending = false
        let isRestated =
            fresh.isOpen != exchange.isOpen || fresh.problems != exchange.problems
            || fresh.messages.count != exchange.messages.count || fresh.changes?.pause != exchange.changes?.pause
        for side in Side.allCases {
            let old = exchange[side]
            let new = fresh[side]
            if isRestated || old?.wireSize != new?.wireSize || old?.isComplete != new?.isComplete {
                stale.insert(.body(side))
            }
        }
        if isRestated || fresh.isOpen || connection.revision != self.connection.revision {
            stale.formUnion([.head(.client), .head(.server), .tls, .wire, .timing, .handshake])
        }
        // The row that follows a redirect may have arrived since.
        if (300..<400).contains(fresh.response?.head.status ?? 0) { stale.insert(.head(.server)) }
        // A diagnosis also rests on other rows, which may have arrived since.
        if isBareHandshake { stale.insert(.tls) }
        exchange = fresh
        self.connection = connection
    }

    /// Nil while secrets are masked.
    var tokens: TokenNotes? { mask == nil ? TokenNotes(captured: exchange.started) : nil }

    private func body(of side: Side) -> any Document {
        // Masking may move what came before.
        let grown = bodies[side].flatMap { mask == nil && $0.grow(to: exchange) ? $0 : nil }
        let view = grown ?? BodyView(of: side, exchange, mode: bodyMode)
        bodies[side] = view
        let document = view.document
        document.messages?.list.mask = mask
        return MessageView.annotated(document, with: bodyMode == .pretty ? tokens : nil)
    }

    private var redirectLink: Line? { examiner.store.follower(of: exchange.id)?.redirectLink(keys: keys) }

    private var bytesUnderWireCursor: [Line] {
        let wire = pane(.wire)
        return (wire.document as? WireSheet)?.hex(ofLine: wire.cursorLine) ?? []
    }

    private func document(_ part: Part) -> any Document {
        switch part {
        case _ where isPending: LinesDocument([Line(Masking.placeholder, .dim)])
        case .head(let side):
            MessageView.head(
                of: side, exchange, connection, trustSummary: TLSView.summary(connection, examiner.judge),
                redirect: side == .server ? redirectLink : nil, compareKey: keys[.compare], isMasked: mask != nil)
        case .body(let side): body(of: side)
        case .wire: WireSheet(exchange, on: connection)
        case .wireBytes: LinesDocument(bytesUnderWireCursor)
        case .handshake:
            HandshakeDocument(
                connection, judge: examiner.judge, openKey: keys[.open], width: width, after: panes[part]?.document)
        case .timing: TimingView.document(exchange, connection, width: width)
        case .tls:
            TLSView.document(
                exchange, connection, judge: examiner.judge,
                findings: examiner.findings(exchange, connection, fetchKey: keys[.fetchChain]), width: width)
        }
    }
}
