import Model

/// Finds the secrets of connections that the key log knows by a random that never crossed the wire in the clear: that
/// of an inner ClientHello (RFC 9850). What it finds, it links in the log.
///
/// Its cost is linear in the log plus the connections. Each secret is reduced to tags once for each scheme, and matched
/// by table. Where tags may fail, secrets are tried one by one, the likeliest first, while an allowance lasts.
final class InnerRandomSearch {
    /// A specimen whose secret may still come.
    private final class Request {
        /// Nil once it is answered or dropped.
        var specimen: Specimen?

        init(_ specimen: Specimen) { self.specimen = specimen }
    }

    /// Tags have 32 bits, so only forged input has more to one tag.
    private static var bucketSize: Int { 4 }
    /// The trials that each connection and each secret add to the allowance.
    private static var trialsEach: Int { 8 }
    /// About what a request takes besides its bytes.
    private static var requestCost: Int { 2 << 10 }

    private let log: KeyLog
    private let schedule: KeySchedule
    /// Places in `log.handshakes`, by tag, and how far each scheme has come.
    private var places: [UInt32: [Int]] = [:]
    private var taggedCounts: [Specimen.Scheme: Int] = [:]
    private var requests: [Request] = []
    private var requestsByTag: [UInt32: [Request]] = [:]
    private var requestsByOuter: [ClientRandom: [Request]] = [:]
    /// Those that tags may miss, and the place of the one that was answered last.
    private var doubtful: [Request] = []
    private var doubtfulCursor = 0
    private var heldCost = 0
    private var seenCount = 0
    private var allowance = 100_000
    /// The latest connection whose secrets were found. A log is written in order, so the next one's are near.
    var landmark: ClientRandom?

    init(_ log: KeyLog, schedule: KeySchedule) {
        self.log = log
        self.schedule = schedule
    }

    /// Searches the log as it is and, if `mayGrow`, what is added to it.
    func find(_ specimen: Specimen, mayGrow: Bool) {
        allowance += Self.trialsEach
        let handshakes = log.handshakes
        for place in (taggedCounts[specimen.scheme] ?? 0)..<handshakes.count {
            _ = tag(place, for: specimen.scheme)
        }
        taggedCounts[specimen.scheme] = handshakes.count
        let tags = specimen.tags
        if tags.contains(where: { places[$0]?.contains { link(specimen, to: handshakes[$0].random) } == true }) {
            return
        }
        if !specimen.hasCertainTags {
            let start = landmark.flatMap(log.placeInHandshakes) ?? 0
            if tryOutward(from: start, count: handshakes.count, { link(specimen, to: handshakes[$0].random) }) != nil {
                return
            }
        }
        if mayGrow { keep(Request(specimen)) }
    }

    /// Matches the secrets that have come since the last call with the connections that lacked theirs.
    func catchUp() {
        let fresh = seenCount..<log.handshakes.count
        seenCount = fresh.upperBound
        allowance += Self.trialsEach * fresh.count
        guard !requestsByOuter.isEmpty else { return }
        for place in fresh.filter({ !answerByTag($0) }) where !requestsByOuter.isEmpty {
            let random = log.handshakes[place].random
            let found = tryOutward(from: doubtfulCursor, count: doubtful.count) { answer(doubtful[$0], with: random) }
            doubtfulCursor = found ?? doubtfulCursor
        }
        if requestsByOuter.isEmpty { rebuild(with: []) }
    }

    /// The log has forgotten some of its handshakes, and so moved the others. They are tagged again on demand.
    func forgetPlaces() {
        places = [:]
        taggedCounts = taggedCounts.mapValues { _ in 0 }
        seenCount = log.handshakes.count
    }

    private func answerByTag(_ place: Int) -> Bool {
        let random = log.handshakes[place].random
        // Its extension was GREASE, or was rejected.
        if requestsByOuter[random] != nil {
            dropRequests(of: random)
            return true
        }
        for (scheme, count) in taggedCounts {
            let tags = tag(place, for: scheme)
            if count == place { taggedCounts[scheme] = place + 1 }
            if tags.contains(where: { requestsByTag[$0]?.contains { answer($0, with: random) } == true }) {
                return true
            }
        }
        return false
    }

    private func tag(_ place: Int, for scheme: Specimen.Scheme) -> [UInt32] {
        guard let secret = log.secret(.serverHandshake, for: log.handshakes[place].random) else { return [] }
        let tags = scheme.tags(of: secret, schedule: schedule)
        for tag in tags {
            let bucket = places[tag] ?? []
            if bucket.count < Self.bucketSize, !bucket.contains(place) { places[tag] = bucket + [place] }
        }
        return tags
    }

    /// Tries the places around `start`, the nearest first, until one fits or the allowance is spent.
    private func tryOutward(from start: Int, count: Int, _ fits: (Int) -> Bool) -> Int? {
        for distance in 0..<count {
            for place in [start + distance, start - distance - 1] where (0..<count).contains(place) {
                guard allowance > 0 else { return nil }
                allowance -= 1
                if fits(place) { return place }
            }
        }
        return nil
    }

    private func link(_ specimen: Specimen, to inner: ClientRandom) -> Bool {
        guard specimen.isOpened(byConnection: inner, in: log, schedule: schedule) else { return false }
        log.link(specimen.outer, toInner: inner)
        landmark = inner
        return true
    }

    private func answer(_ request: Request, with inner: ClientRandom) -> Bool {
        guard let specimen = request.specimen, link(specimen, to: inner) else { return false }
        dropRequests(of: specimen.outer)
        return true
    }

    private func dropRequests(of outer: ClientRandom) {
        for request in requestsByOuter.removeValue(forKey: outer) ?? [] { request.specimen = nil }
    }

    private func keep(_ request: Request) {
        guard let specimen = request.specimen else { return }
        requests.append(request)
        requestsByOuter[specimen.outer, default: []].append(request)
        for tag in specimen.tags where requestsByTag[tag]?.count ?? 0 < Self.bucketSize {
            requestsByTag[tag, default: []].append(request)
        }
        if !specimen.hasCertainTags {
            // Of a live source's connections, it is the newest whose secrets are on their way.
            doubtfulCursor = doubtful.count
            doubtful.append(request)
        }
        heldCost += specimen.bytes.count + Self.requestCost
        if heldCost > Limits.heldInAll / 2 { rebuild(with: Array(requests.suffix(requests.count / 2))) }
    }

    private func rebuild(with kept: [Request]) {
        requests = []
        requestsByTag = [:]
        requestsByOuter = [:]
        doubtful = []
        doubtfulCursor = 0
        heldCost = 0
        for request in kept { keep(request) }
    }
}
