import Filter
import Model

/// Keeps a filtered or reordered list in step with a store, away from the thread that shows it.
final class BackgroundListing: @unchecked Sendable {
    struct Report {
        var ids: [UInt32]
        /// From 0 to 1 while the rows that were there at the start are being gone through.
        var progress: Double?
        var failure: Failure?
    }

    /// In nanoseconds.
    private static let reportPause = 100_000_000

    private let store: Store
    /// The filter needs only the facts of a row.
    private let isQuick: Bool
    private let showsTunnels: Bool
    private let worker: Worker<Report>
    private let toReveal = Lock<[Int]>([])

    // These belong to the worker's thread.
    private let ranking: Ranking
    private lazy var matcher = Matcher { [worker] in worker.isCancelled }
    private let filter: RowJudge?
    private let backlog: Int
    private var seenChanges = 0
    private var isJudged = Pages(blank: false)
    /// Rows in progress change without a word from the store, so each is kept as it was last judged.
    private var openRows: [Int: Row] = [:]
    private var revealed: Set<Int> = []
    private var lastReport = monotonicNanoseconds()
    private var hasCaughtUp = false

    init(_ store: Store, filter: Filter?, order: Order) {
        self.store = store
        self.filter = filter.map { RowJudge($0, over: store) }
        isQuick = (filter?.depth ?? .row) == .row
        showsTunnels = filter?.asksForTunnels == true
        worker = Worker(waking: store.wakeup)
        ranking = Ranking(store, order: order)
        backlog = store.changeCount
    }

    /// Has the store's changes looked at. The store's wake-up is signalled if that gives something to report.
    func advance(revealing id: Int? = nil) {
        if let id { toReveal.withLock { $0.append(id) } }
        worker.submitUnlessOneWaits { _ in self.update() }
    }

    func cancel() { worker.cancel() }
    func wait(atMost limit: Duration) { worker.wait(atMost: limit) }
    func takeReport() -> Report? { worker.takeNews() }

    private var isStopped: Bool { worker.isCancelled || matcher.failure != nil }

    private func update() -> Report? {
        // Fetched once, since each fetch retains them.
        let filter = filter
        let matcher = matcher
        let ids = toReveal.withLock { ids in
            defer { ids = [] }
            return ids
        }
        revealed.formUnion(ids)
        for entry in ids.compactMap(store.entry) { judge(entry, by: filter, matcher) }
        for (id, earlier) in openRows where !isStopped {
            guard let entry = store.entry(id), !entry.row.isLevel(with: earlier) else { continue }
            judge(entry, by: filter, matcher)
        }
        judgeChanges(by: filter, matcher)
        return worker.isCancelled ? nil : report()
    }

    private func judgeChanges(by filter: RowJudge?, _ matcher: Matcher) {
        // Reading the clock costs as much as judging a row by its facts.
        let stride = isQuick ? 4096 : 16
        let end = store.changeCount
        while seenChanges < end, !isStopped {
            for entry in store.changes(after: seenChanges) where isQuick || !isStopped {
                if seenChanges >= backlog || !isJudged[entry.row.id] { judge(entry, by: filter, matcher) }
                seenChanges += 1
                guard seenChanges.isMultiple(of: stride), monotonicNanoseconds() - lastReport > Self.reportPause else {
                    continue
                }
                if let report = report() { worker.post(report) }
            }
        }
    }

    private func judge(_ entry: Entry, by filter: RowJudge?, _ matcher: Matcher) {
        let id = entry.row.id
        isJudged[id] = true
        if entry.row.isOpen {
            openRows[id] = entry.row
        } else if !openRows.isEmpty {
            openRows[id] = nil
        }
        var isWanted = entry.anchor != nil || (!revealed.isEmpty && revealed.contains(id))
        let isFoldedAway = entry.standing == .folded && !showsTunnels && !isWanted
        if entry.standing == .removed || isFoldedAway { return ranking.put(entry, isWanted: false) }
        if !isWanted { isWanted = filter?.matches(entry, using: matcher) ?? true }
        ranking.put(entry, isWanted: isWanted)
    }

    /// Nil if nothing has changed since the last one.
    private func report() -> Report? {
        let isNews = ranking.commit() || !hasCaughtUp || matcher.failure != nil
        lastReport = monotonicNanoseconds()
        guard isNews else { return nil }
        hasCaughtUp = seenChanges >= backlog
        let progress = hasCaughtUp ? nil : Double(seenChanges) / Double(backlog)
        return Report(ids: ranking.ids, progress: progress, failure: matcher.failure)
    }
}
