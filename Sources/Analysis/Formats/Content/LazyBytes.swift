import Model

extension Limits {
    /// Decompressed content for a reader that looks far ahead, which holds up the keys meanwhile.
    package static var decodedAhead: Int { 64 << 20 }
}

/// Content of any size with random access. What has to be computed is computed once, only as far as it is read, and
/// kept in a spool that goes away with this object.
package final class LazyBytes {
    private var blob: Blob
    private let produce: (() -> ByteView?)?
    private let source: LazyBytes?
    /// How often it has grown, and what `revision` was when `produce` last had no more.
    private var growths = 0
    private var exhaustedRevision: Int?
    private let spool = Spool()
    private var window = ByteBuffer()
    private var windowStart = 0

    package init(_ blob: Blob) {
        self.blob = blob
        produce = nil
        source = nil
    }

    /// `produce` gives piece after piece, and nil at the end. It is asked again whenever `source` has grown.
    package init(produce: @escaping () -> ByteView?, from source: LazyBytes? = nil) {
        blob = Blob()
        self.produce = produce
        self.source = source
    }

    private var revision: Int { growths + (source?.revision ?? 0) }
    private var isWhole: Bool { produce == nil || exhaustedRevision == revision }

    /// The size of what is there without computing more.
    package var knownCount: Int { blob.count }

    /// For content that is not computed. `longer` must start with the same bytes.
    package func grow(to longer: Blob) {
        blob = longer
        growths += 1
    }

    /// For computed content that has more to give, perhaps in place of what follows its first `count` bytes.
    package func reopen(keeping count: Int = .max) {
        growths += 1
        guard count < blob.count else { return }
        blob = blob.slice(0..<count)
        window.removeAll()
        windowStart = 0
    }

    /// Why the content stops short, if there was no room to keep it.
    package var failure: Failure? { blob.isCut ? spool.failure : nil }

    /// Computes all of the content.
    package func count() -> Int {
        extend(to: .max)
        return blob.count
    }

    /// Computes a slice more. Gives the size so far, or nil once `count` would be quick.
    package func readOn() -> Int? {
        extend(to: blob.count + 1 << 20)
        return isWhole ? nil : blob.count
    }

    /// Whether it has to be computed, and comes to more than `limit`.
    package func expands(past limit: Int) -> Bool {
        extend(to: limit + 1)
        return produce != nil && blob.count > limit
    }

    /// Valid until the next call. It is shorter than `count` only at the end of the content.
    package func view(at offset: Int, count: Int) -> ByteView {
        let windowEnd = windowStart + window.count
        if offset < windowStart || (offset + count > windowEnd && !(isWhole && windowEnd >= blob.count)) {
            load(offset..<offset + count + 65536)
        }
        return window.view.slice(offset - windowStart, count)
    }

    /// The part of `range` that exists.
    package func slice(_ range: Range<Int>) -> Blob {
        extend(to: range.upperBound)
        return blob.slice(range)
    }

    private func load(_ range: Range<Int>) {
        extend(to: range.upperBound)
        window.removeAll()
        windowStart = range.lowerBound
        blob.forEachPiece(in: range) {
            window.append($0)
            return true
        }
    }

    private func extend(to end: Int) {
        while blob.count < end, !isWhole {
            if !blob.isCut, let piece = produce?() {
                blob.append(piece, spillingTo: spool)
            } else {
                exhaustedRevision = revision
            }
        }
    }
}
