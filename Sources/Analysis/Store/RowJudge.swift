import Filter
import Model

/// Tries a filter on many rows in turn, reading those that their facts do not settle. It belongs to one thread.
///
/// Neighbours in the list are neighbours in the spool, so one read serves dozens of rows.
final class RowJudge {
    private static var windowSize: Int { 32 << 10 }

    private let store: Store
    private let filter: Filter
    private let needsDiagnosis: Bool
    private let readsOnlyMessages: Bool
    private var archive: Archive
    private var window: [UInt8] = []
    private var windowStart = 0
    /// Read into again and again, so that its arrays keep their room.
    private var exchange = Exchange.blank
    private var connection = Connection.blank

    init(_ filter: Filter, over store: Store) {
        self.store = store
        self.filter = filter
        needsDiagnosis = filter.needsDiagnosis
        readsOnlyMessages = filter.readsOnlyMessages
        archive = Archive(reading: store.spool, skipsBodies: filter.depth != .bodies)
    }

    func matches(_ entry: Entry, using matcher: Matcher) -> Bool {
        var isRead: Bool?
        return filter.matches(entry.facts, using: matcher) { question in
            if isRead == nil { isRead = (readsOnlyMessages && readMessages(entry.row.id)) || readWhole(entry.row.id) }
            return isRead == true && Self.ask(question, of: &exchange, on: &connection, using: matcher)
        }
    }

    /// `inout` only so that the compiler lends the values instead of copying them.
    @inline(never) private static func ask(
        _ question: Filter.Question, of exchange: inout Exchange, on connection: inout Connection,
        using matcher: Matcher
    ) -> Bool {
        question.holds(for: exchange, on: connection, using: matcher)
    }

    /// False unless the row has finished and is in the spool. It leaves out the note and the connection.
    private func readMessages(_ id: Int) -> Bool {
        let place = store.state.withLock { $0.exchangePlaces[id].range }
        guard !place.isEmpty else { return false }
        if place.lowerBound < windowStart || place.upperBound > windowStart + window.count {
            windowStart = place.lowerBound
            window = store.spool.read(windowStart..<windowStart + max(place.count, Self.windowSize))
        }
        // Asked after reading, since another thread may be freeing it.
        let isKept = store.state.withLock { !$0.standings.records[id].isFreed }
        guard isKept, place.upperBound <= windowStart + window.count else { return false }
        window.withView { archive.read($0.slice(place.lowerBound - windowStart, place.count), into: &exchange) }
        return true
    }

    private func readWhole(_ id: Int) -> Bool {
        guard let detail = needsDiagnosis ? store.diagnosedDetail(id) : store.detail(id) else { return false }
        exchange = detail.exchange
        connection = detail.connection
        return true
    }
}
