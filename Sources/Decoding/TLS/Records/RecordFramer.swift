import Model

/// Cuts one direction of a stream into records, and finds the next one after a gap.
final class RecordFramer {
    enum Loss {
        /// The gap lay within one record, whose fragment had this size.
        case oneRecord(size: Int)
        /// At most this many records were lost.
        case unknown(atMost: Int)
        /// The gap lay within a record that was already lost.
        case nothingMore
    }

    private let remainder = Remainder()
    private var isSearching: Bool
    /// The rest of a record that lost part of its bytes.
    private var ignoring = 0
    /// Something other than a record was found where one should start.
    private(set) var sawForeignBytes = false

    init(isAtStart: Bool) { isSearching = !isAtStart }

    /// Hands each whole record to `body`. One that it refuses is kept, and offered again at the next call.
    func feed(_ bytes: ByteView, to body: (Record) -> Bool) {
        var fresh = bytes.from(ignoring)
        ignoring -= bytes.count - fresh.count
        // Only what a begun record lacks is joined to it. The records behind it are read where they lie.
        if !remainder.isEmpty, !isSearching, remainder.view.count >= Record.headerSize,
            let size = Record.size(at: remainder.view), size > remainder.view.count
        {
            let lacking = fresh.upTo(size - remainder.view.count)
            fresh = fresh.from(lacking.count)
            read(lacking, to: body)
            // It is still unfinished, or was refused.
            guard remainder.isEmpty else { return remainder.feed(fresh) { _ in 0 } }
        }
        read(fresh, to: body)
    }

    private func read(_ fresh: ByteView, to body: (Record) -> Bool) {
        remainder.feed(fresh) { bytes in
            var rest = bytes
            while rest.count >= Record.headerSize {
                guard let size = Record.size(at: rest), !isSearching || isLikelyStart(rest, size: size) else {
                    if !isSearching {
                        sawForeignBytes = true
                        isSearching = true
                    }
                    rest = rest.from(1)
                    continue
                }
                guard rest.count >= size else { break }
                isSearching = false
                guard body(Record(bytes: rest.upTo(size))) else { break }
                rest = rest.from(size)
            }
            return bytes.count - rest.count
        }
    }

    func skip(_ count: Int?) -> Loss {
        let partial = remainder.take()
        if let count, count <= ignoring {
            ignoring -= count
            return .nothingMore
        }
        if let count, !isSearching, partial.count >= Record.headerSize,
            let size = partial.withView(Record.size), partial.count + count <= size
        {
            ignoring = size - partial.count - count
            return .oneRecord(size: size - Record.headerSize)
        }
        isSearching = true
        ignoring = 0
        // No protected record is smaller than a header and a tag.
        return .unknown(atMost: 2 + (count ?? 1 << 16) / 21)
    }

    /// Three fixed bytes and a length match ciphertext by chance about once in 20 MB; a next header settles it.
    private func isLikelyStart(_ bytes: ByteView, size: Int) -> Bool {
        guard bytes[2] > 0, size > Record.headerSize else { return false }
        return bytes.count < size + Record.headerSize || Record.size(at: bytes.from(size)) != nil
    }
}
