import Filter
import Formats
import Model
import Trust

/// Everything decoded so far: a row in memory for each exchange, and the rest in the spool once it has finished.
///
/// One thread records while others read. No lock that a reader needs is held across more than a few rows' work.
package final class Store: ExchangeSink, Sendable {
    /// How loading is going.
    package struct Status: Equatable, Sendable {
        package var bytesRead = 0
        /// Nil when the source has no known size.
        package var totalBytes: Int?
        package var isLoading = false
        /// Rows come as they happen.
        package var isLive = false
        package var notices: [String] = []
        /// What is in a form that pinhole does not read, such as `3 packets of Teredo`.
        package var skipped: [String] = []
        package var keyedConnections = 0
        /// The paths of the key logs that decrypted them.
        package var keyLogs: [String] = []
        package var tlsConnections = 0
        package var droppedPackets = 0
        /// All that were recorded, whether listed or not.
        package fileprivate(set) var rows = 0
        /// CONNECTs that the rows of their tunnels speak for.
        package fileprivate(set) var foldedRows = 0
        /// Removed, cleared or ignored.
        package fileprivate(set) var removedRows = 0
        /// Among the rows that are not removed.
        package fileprivate(set) var failures = 0
        /// Why new rows have no headers or bodies. `notices` holds it too.
        package fileprivate(set) var spoolFailure: String?

        package init() {}

        package var listedRows: Int { rows - foldedRows - removedRows }
    }

    struct Place: BitwiseCopyable {
        var offset = 0
        var count = 0

        init(_ range: Range<Int>?) {
            offset = range?.lowerBound ?? 0
            count = range?.count ?? 0
        }

        var range: Range<Int> { offset..<offset + count }
    }

    struct State: ~Copyable, @unchecked Sendable {
        var status = Status()
        var rows = Pages(blank: Row())
        var arena = Arena()
        var latestMediaType = Arena.Text()
        var latestDetail = Arena.Text()
        /// By connection.
        var processNames = Pages(blank: Arena.Text())
        var changes = Pages<UInt32>(blank: 0)
        var changeCount = 0
        var openExchanges: [Int: Exchange] = [:]
        var openConnections: [Int: Connection] = [:]
        var exchangePlaces = Pages(blank: Place(nil))
        /// By row: bodies that are in the spool, though it refused the record that says where.
        var strandedBlobs: [Int: [Blob]] = [:]
        var connectionPlaces = Pages(blank: Place(nil))
        /// Ended connections that the spool refused. The rows that it took before it was full need them whole.
        var unspooledConnections: [Int: Connection] = [:]
        /// The endpoints of the other refused ones, by which their packets are found and freed.
        var connectionOutlines: [Int: Connection] = [:]
        var handshakes = HandshakeIndex()
        var annotations = Annotations()
        var extent = RowExtent()
        var standings = Standings()
        var ignoreFailure: Failure?
        var revision = 0
        /// Nanoseconds from this machine's clock to the capture's.
        var clockOffset: Int?
        /// Connections up to this one may have an exchange in the spool.
        var newestSpooledConnection = 0

        mutating func noteChange(_ id: Int) {
            guard rows[id].id != 0 else { return }
            let changed = entry(id)
            standings.review(changed)
            changes[changeCount] = UInt32(id)
            changeCount += 1
        }

        /// What happens on one connection may excuse its neighbours, or take their excuse away.
        mutating func reviewSpares(around connectionID: Int) {
            for (id, isSpare) in handshakes.unusedRows(around: connectionID) where rows[id].isSpare != isSpare {
                let wasFailure = rows[id].isFailure
                rows[id].isSpare = isSpare
                if rows[id].isFailure != wasFailure { status.failures += wasFailure ? -1 : 1 }
                noteChange(id)
            }
        }

        mutating func noteProcess(of connection: Connection) {
            guard let name = connection.process?.shortName else { return }
            extent.include(process: name)
            let earlier = processNames[connection.id]
            processNames[connection.id] = name.withView { arena.store($0, unless: earlier) }
        }

        func entry(_ id: Int) -> Entry {
            let row = rows[id]
            return Entry(
                row: row, subject: arena[row.subject], remark: arena[row.remark],
                isMarked: !annotations.marks.isEmpty && annotations.marks[id] != nil,
                hasNote: !annotations.notes.isEmpty && annotations.notes[id] != nil,
                anchor: annotations.anchors.isEmpty ? nil : annotations.anchors[id],
                standing: standings.records[id].standing)
        }
    }

    struct Writer: ~Copyable, @unchecked Sendable {
        var archive: Archive
        var text = ByteBuffer()
        var ignored: IgnoreList?
        var reviewedChanges = 0
    }

    /// Signalled by every change.
    package let wakeup = Wakeup()
    package let spool: Spool
    let diagnoser = Lock<Diagnoser?>(nil)
    /// By connection.
    let fetchedChains = Lock<[Int: LaterChain]>([:])
    let ignoresDiagnoses: Bool
    let state = Lock(State())
    let writer: Lock<Writer>
    private let longRecord = LongRecord()

    /// The rows that match one of `ignored` keep their numbers, and are not listed.
    package init(spool: Spool, ignoring ignored: [Filter] = []) {
        self.spool = spool
        ignoresDiagnoses = ignored.contains(where: \.needsDiagnosis)
        writer = Lock(Writer(archive: Archive(spool: spool), ignored: IgnoreList(ignored)))
    }

    package func record(_ exchange: Exchange, on connection: Connection) {
        guard exchange.callKind != nil else { return keep(exchange, on: connection) }
        keep(exchange.readingCall(), on: connection)
    }

    private func keep(_ exchange: Exchange, on connection: Connection) {
        var row = Row(exchange, on: connection)
        writer.withLock { writer in
            let isIgnored = writer.ignored.map { self.isIgnored(exchange, on: connection, by: $0) } ?? false
            let ignoreFailure = writer.ignored?.failure
            let isDropped = isIgnored && !exchange.isOpen
            let isArchived = !isDropped && !exchange.isOpen
            let range = isArchived ? writer.archive.write(exchange) : nil
            if let range { longRecord.note(exchange, at: range) }
            if range == nil, isArchived { row.noteLostDetails() }
            writer.text.removeAll()
            let subjectLength = writer.text.append(textOf: row, exchange, on: connection)
            let text = writer.text.view
            state.withLock { state in
                if exchange.isOpen || state.rows[row.id].isOpen {
                    state.openExchanges[row.id] = exchange.isOpen ? exchange : nil
                }
                state.exchangePlaces[row.id] = Place(range)
                if range == nil, isArchived { state.noteStrandedBlobs(of: exchange, in: row.id) }
                if !isIgnored { state.revision += 1 }
                state.ignoreFailure = ignoreFailure
                state.setIgnored(isIgnored, row.id)
                state.noteTunnel(of: connection)
                if range != nil { state.newestSpooledConnection = max(state.newestSpooledConnection, row.connectionID) }
                state.openConnections[row.connectionID] = connection
                state.noteProcess(of: connection)
                if !isIgnored { state.extent.include(row, subject: text.upTo(subjectLength)) }
                if let annotation = exchange.annotation { state.annotations.adopt(annotation, for: row.id) }
                let isNews = row.isTLS && state.handshakes.note(exchange, on: connection)
                if row.isTLS, !row.hasRequest { row.isSpare = state.handshakes.isSpare(row.connectionID) }
                Self.put(row, subject: text.upTo(subjectLength), remark: text.from(subjectLength), in: &state)
                if isNews { state.reviewSpares(around: row.connectionID) }
                if isDropped { state.noteFreed(row.id) }
            }
            if isDropped { exchange.forEachOwnBlob { $0.discard() } }
        }
        reviewIgnoredDiagnoses()
        wakeup.signal()
    }

    private static func put(_ fresh: Row, subject: ByteView, remark: ByteView, in state: inout State) {
        var row = fresh
        let earlier = state.rows[row.id]
        row.subject = state.arena.store(subject, unless: earlier.subject)
        // Neighbours mostly share a media type, or the sentence about a missing key.
        let latest = row.hasRequest ? state.latestMediaType : state.latestDetail
        let candidate = state.arena[earlier.remark].equals(remark) ? earlier.remark : latest
        row.remark = state.arena.store(remark, unless: candidate)
        if row.hasRequest { state.latestMediaType = row.remark } else { state.latestDetail = row.remark }
        state.rows[row.id] = row

        if earlier.id == 0 { state.status.rows += 1 }
        if earlier.isFailure != row.isFailure { state.status.failures += row.isFailure ? 1 : -1 }
        let hasOnlyGrown =
            earlier.isOpen && row.isOpen && earlier.isFailure == row.isFailure && earlier.started == row.started
            && row.isTreated(like: earlier)
        if !hasOnlyGrown {
            state.noteChange(row.id)
            for resend in state.annotations.resends[row.id] ?? [] { state.noteChange(resend) }
        }
    }

    package func close(_ connection: Connection) {
        let range = writer.withLock { $0.archive.write(connection) }
        state.withLock { state in
            if range == nil { state.noteRefused(connection) }
            state.connectionPlaces[connection.id] = Place(range)
            state.noteProcess(of: connection)
            state.openConnections[connection.id] = nil
            guard connection.isTLS else { return }
            state.handshakes.noteClose(of: connection)
            state.reviewSpares(around: connection.id)
        }
        reviewIgnoredDiagnoses()
        wakeup.signal()
    }

    package var status: Status {
        var status = state.withLock { state in
            var status = state.status
            status.foldedRows = state.standings.foldedCount
            status.removedRows = state.standings.removedCount
            status.failures -= state.standings.removedFailures
            if let failure = state.ignoreFailure { status.notices.append(failure.description) }
            return status
        }
        if let failure = spool.failure ?? spool.allowance.refusal {
            status.spoolFailure = "details are no longer kept: \(failure)"
            status.notices += status.spoolFailure.map { [$0] } ?? []
        }
        return status
    }

    /// Grows whenever a row is added or changed.
    package var revision: Int { state.withLock { $0.revision } }

    /// The present time by the capture's clock, while a live source runs.
    package var now: Timestamp? {
        let offset = state.withLock { $0.status.isLive && $0.status.isLoading ? $0.clockOffset : nil }
        return offset.map { Timestamp(nanoseconds: Timestamp.now.nanoseconds &+ $0) }
    }

    /// Notes how many nanoseconds the capture's clock is ahead of this machine's.
    package func setClock(offset: Int) { state.withLock { $0.clockOffset = offset } }

    /// Changes the loader's part of the status. `change` runs under the store's lock.
    package func update(_ change: (inout Status) -> Void) {
        state.withLock { change(&$0.status) }
        wakeup.signal()
    }

    package func row(_ id: Int) -> Row? {
        let row = state.withLock { $0.rows[id] }
        return row.id == 0 ? nil : row
    }

    /// The rows that have a message waiting for the user, in order.
    package var pausedIDs: [Int] {
        state.withLock { state in state.openExchanges.keys.filter { state.rows[$0].isPaused } }.sorted()
    }

    /// In the order of marking, without those that are removed.
    package var markedIDs: [Int] {
        state.withLock { $0.annotations.marks }.sorted { $0.value < $1.value }.map(\.key).filter { !isRemoved($0) }
    }

    package func isMarked(_ id: Int) -> Bool { state.withLock { $0.annotations.marks[id] != nil } }
    package func toggleMark(_ id: Int) { annotate(id) { $0.toggleMark(id) } }

    package func annotation(of id: Int) -> Annotation { state.withLock { $0.annotations[id] } }
    package func setNote(_ note: String, on id: Int) { annotate(id) { $0.setNote(note, on: id) } }
    func adopt(_ annotation: Annotation, for id: Int) { annotate(id) { $0.adopt(annotation, for: id) } }

    /// By id, the notes that no file has.
    package var unsavedNotes: [Int: String] {
        let ids = state.withLock { $0.annotations.unsavedNoteIDs }.filter { row($0) != nil && !isRemoved($0) }
        return Dictionary(uniqueKeysWithValues: ids.map { ($0, annotation(of: $0).note) })
    }

    /// A file has these notes now. One that has been changed since stays unsaved.
    package func noteSaved(_ notes: [Int: String]) {
        state.withLock { state in
            for (id, note) in notes { state.annotations.noteSaved(note, on: id) }
        }
    }

    package var extent: RowExtent { state.withLock { $0.extent } }

    /// Notes that a row is another one sent again, before or after it is recorded.
    package func noteResend(_ id: Int, of original: Int) { annotate(id) { $0.noteResend(id, of: original) } }
    package func original(of id: Int) -> Int? { state.withLock { $0.annotations.originals[id] } }

    private func annotate(_ id: Int, _ change: (inout Annotations) -> Void) {
        state.withLock {
            change(&$0.annotations)
            $0.noteChange(id)
        }
        wakeup.signal()
    }

    /// `read` runs under the store's lock.
    package func handshakes<Answer: Sendable>(_ read: (borrowing HandshakeIndex) -> Answer) -> Answer {
        state.withLock { read($0.handshakes) }
    }

    package func text(of row: Row) -> RowText {
        state.withLock { state in
            RowText(
                row, subject: state.arena[row.subject], remark: state.arena[row.remark],
                process: state.arena[state.processNames[row.connectionID]])
        }
    }

    /// The exchange and the latest state of its connection. What a full spool refused comes back as a `limit` problem.
    package func detail(_ id: Int) -> (exchange: Exchange, connection: Connection)? {
        guard let row = row(id) else { return nil }
        let (openExchange, exchangePlace, openConnection, connectionPlace) = state.withLock {
            let connectionID = $0.rows[id].connectionID
            return (
                $0.openExchanges[id], $0.exchangePlaces[id].range,
                $0.openConnections[connectionID] ?? $0.unspooledConnections[connectionID],
                $0.connectionPlaces[connectionID].range
            )
        }
        func isKept() -> Bool { state.withLock { !$0.standings.records[id].isFreed } }
        func hasConnection() -> Bool { state.withLock { $0.connectionPlaces[row.connectionID].count > 0 } }
        let connection: Connection? =
            openConnection ?? Archive.read(connectionPlace, from: spool, if: hasConnection) as Connection?
        var exchange = openExchange ?? longRecord.read(exchangePlace, from: spool, if: isKept)
        let isWhole = exchange != nil && connection != nil
        if exchange == nil { exchange = entry(id).map(Exchange.init(outlineOf:)) }
        if !isWhole {
            let cause = isKept() ? spool.causeOfLoss?.description ?? "the spool had no room" : "it was removed"
            exchange?.problems.append(Problem(.limit, "the details of this row were not kept: \(cause)"))
        }
        let annotation = self.annotation(of: id)
        if !annotation.isEmpty { exchange?.annotation = annotation }
        let unknown = Connection(id: row.connectionID, client: nil, server: nil, opened: row.started)
        return exchange.map { ($0, connection ?? unknown) }
    }

    func entry(_ id: Int) -> Entry? {
        state.withLock { $0.rows[id].id == 0 ? nil : $0.entry(id) }
    }

    /// The present state of the next few rows that changed after the first `seen` changes, oldest first.
    /// That a row in progress has grown does not count as a change.
    func changes(after seen: Int) -> [Entry] {
        state.withLock { state in
            (seen..<min(state.changeCount, seen + 1024)).map { state.entry(Int(state.changes[$0])) }
        }
    }

    var changeCount: Int { state.withLock { $0.changeCount } }
}
