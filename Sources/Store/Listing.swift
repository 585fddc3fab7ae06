import Model

/// The ids of a store's rows in order of time, then of id. It changes only in `refresh`, and belongs to one thread.
package final class Listing {
    package let store: Store
    private var sorted: [UInt32] = []
    /// By id: the time that the row is listed under, and what is known of it.
    private var times = Pages(blank: 0)
    private var marks = Pages(blank: Mark.absent)
    private var seenChanges = 0

    private enum Mark: BitwiseCopyable {
        case absent, healthy, failed
    }

    package init(_ store: Store) { self.store = store }

    /// What the list shows, from the top.
    package var ids: [Int] { sorted.map(Int.init) }
    package var count: Int { sorted.count }
    package var isEmpty: Bool { sorted.isEmpty }

    package func id(at position: Int) -> Int? { sorted.indices.contains(position) ? Int(sorted[position]) : nil }
    package func row(at position: Int) -> Row? { id(at: position).flatMap(store.row) }

    package func position(of id: Int) -> Int? {
        guard marks[id] != .absent else { return nil }
        var (low, high) = (0, sorted.count)
        while low < high {
            let middle = (low + high) / 2
            if precedes(sorted[middle], UInt32(id)) { low = middle + 1 } else { high = middle }
        }
        return low
    }

    /// The position of the first failure after `position`; -1 searches from the top. Rows that `also` picks count too.
    package func nextFailure(after position: Int, also: ((Row) -> Bool)? = nil) -> Int? {
        sorted.indices.dropFirst(max(min(position, count) + 1, 0)).first { isFailure(at: $0, also: also) }
    }

    package func previousFailure(before position: Int, also: ((Row) -> Bool)? = nil) -> Int? {
        sorted.indices.prefix(max(position, 0)).last { isFailure(at: $0, also: also) }
    }

    /// Takes in what the store has recorded since the last call. Returns whether any position may have changed.
    @discardableResult package func refresh() -> Bool {
        var arrived: [UInt32] = []
        var moved: Set<UInt32> = []
        // The end is fixed first, or a fast loader could keep this loop going.
        let end = store.changeCount
        while seenChanges < end {
            let changes = store.changes(after: seenChanges)
            seenChanges += changes.count
            for change in changes {
                if marks[change.id] == .absent {
                    arrived.append(UInt32(change.id))
                } else if times[change.id] != change.started.nanoseconds {
                    moved.insert(UInt32(change.id))
                }
                times[change.id] = change.started.nanoseconds
                marks[change.id] = change.isFailure ? .failed : .healthy
            }
        }
        if !moved.isEmpty {
            sorted.removeAll(where: moved.contains)
            arrived = arrived.filter { !moved.contains($0) } + moved
        }
        merge(arrived.sorted(by: precedes))
        return !arrived.isEmpty
    }

    /// From the back, since new rows mostly belong there.
    private func merge(_ arrived: [UInt32]) {
        var kept = sorted.count
        sorted += arrived
        for (index, id) in zip(arrived.indices.reversed(), arrived.reversed()) {
            while kept > 0, precedes(id, sorted[kept - 1]) {
                kept -= 1
                sorted[kept + index + 1] = sorted[kept]
            }
            sorted[kept + index] = id
        }
    }

    private func precedes(_ a: UInt32, _ b: UInt32) -> Bool { (times[Int(a)], a) < (times[Int(b)], b) }

    private func isFailure(at position: Int, also: ((Row) -> Bool)?) -> Bool {
        marks[Int(sorted[position])] == .failed || also.flatMap { row(at: position).map($0) } == true
    }
}
