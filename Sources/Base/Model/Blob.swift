/// Bytes of any size: the last few in memory, the earlier ones in a spool. Copies are cheap and independent.
package struct Blob: Sendable {
    private struct Extent {
        /// How many of the blob's bytes come before it.
        let position: Int
        var inSpool: Range<Int>

        var end: Int { position + inSpool.count }

        /// Where the spool has its part of a range of the blob.
        func part(of range: Range<Int>) -> Range<Int> {
            let wanted = range.clamped(to: position..<end)
            let start = inSpool.lowerBound + wanted.lowerBound - position
            return start..<start + wanted.count
        }
    }

    static var tailLimit: Int { 64 << 10 }

    package private(set) var spool: Spool?
    private var spooled: [Extent] = []
    package private(set) var tail: [UInt8] = []
    package private(set) var count = 0
    /// The spool refused bytes, so only the first `count` were kept.
    package private(set) var isCut = false

    package init(_ bytes: [UInt8] = []) {
        tail = bytes
        count = bytes.count
    }

    package init(spool: Spool?, extents: [Range<Int>], tail: [UInt8], isCut: Bool) {
        self.spool = spool
        self.tail = tail
        self.isCut = isCut
        for extent in extents {
            spooled.append(Extent(position: count, inSpool: extent))
            count += extent.count
        }
        count += tail.count
    }

    package var isEmpty: Bool { count == 0 }
    /// Where the bytes before `tail` are in the spool.
    package var extents: [Range<Int>] { spooled.isEmpty ? [] : spooled.map(\.inSpool) }

    /// `tail` is all of it.
    var isInMemory: Bool { spooled.isEmpty && !isCut }

    mutating func replaceTail(with bytes: ByteView) {
        count += bytes.count - tail.count
        bytes.copyElements(into: &tail)
    }

    /// Keeps its room. Returns whether it did.
    mutating func emptyIfSmall() -> Bool {
        guard spool == nil, tail.capacity <= 8192 else { return false }
        tail.removeAll(keepingCapacity: true)
        count = 0
        return true
    }

    /// Without a spool everything stays in memory.
    package mutating func append(_ bytes: ByteView, spillingTo spool: Spool?) {
        guard !isCut else { return }
        tail.append(view: bytes)
        count += bytes.count
        guard tail.count >= Self.tailLimit, let spool else { return }
        self.spool = spool
        guard let extent = tail.withView(spool.append) else {
            isCut = true
            return
        }
        if let last = spooled.last?.inSpool, last.upperBound == extent.lowerBound {
            spooled[spooled.count - 1].inSpool = last.lowerBound..<extent.upperBound
        } else {
            spooled.append(Extent(position: count - tail.count, inSpool: extent))
        }
        tail.removeAll(keepingCapacity: true)
    }

    mutating func append(contentsOf other: Blob, spillingTo spool: Spool?) {
        other.forEachPiece {
            append($0, spillingTo: spool)
            return true
        }
    }

    /// Visits the bytes of `range` in order, in pieces, until `body` returns false.
    package func forEachPiece(in range: Range<Int> = 0..<Int.max, _ body: (ByteView) -> Bool) {
        for index in spooledIndices(of: range) {
            let part = spooled[index].part(of: range)
            for start in stride(from: part.lowerBound, to: part.upperBound, by: 256 << 10) {
                let piece = spool?.read(start..<min(start + 256 << 10, part.upperBound)) ?? []
                guard piece.withView(body) else { return }
            }
        }
        let position = count - tail.count
        let wanted = range.clamped(to: position..<count)
        if !wanted.isEmpty { _ = tail.withView { body($0.slice(wanted.lowerBound - position, wanted.count)) } }
    }

    /// The part of `range` that exists.
    package func bytes(in range: Range<Int> = 0..<Int.max) -> [UInt8] {
        var bytes: [UInt8] = []
        bytes.reserveCapacity(range.clamped(to: 0..<count).count)
        forEachPiece(in: range) {
            bytes.append(view: $0)
            return true
        }
        return bytes
    }

    /// The part of `range` that exists, sharing the spool.
    package func slice(_ range: Range<Int>) -> Blob {
        let parts = spooledIndices(of: range).map { spooled[$0].part(of: range) }.filter { !$0.isEmpty }
        let rest = bytes(in: range.clamped(to: count - tail.count..<count))
        return Blob(spool: spool, extents: parts, tail: rest, isCut: isCut && range.upperBound > count)
    }

    /// Frees the disk space. No copy of this blob may be read afterwards.
    package func discard() {
        for extent in spooled { spool?.discard(extent.inSpool) }
    }

    /// By bisection, since a stream that shares the spool has thousands of extents and is read a message at a time.
    private func spooledIndices(of range: Range<Int>) -> Range<Int> {
        let first = spooled.partitionPoint { $0.end > range.lowerBound }
        return first..<max(first, spooled.partitionPoint { $0.position >= range.upperBound })
    }
}
