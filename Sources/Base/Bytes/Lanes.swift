// 32 bytes at a step, without a call. Header lines are so short that calling `memchr` costs more than its search.

import CSystem

extension ByteView {
    /// A bit for each of the 32 bytes from `offset` on that is `byte`. Zero unless all of them are there.
    @inlinable @inline(__always) package func places(of byte: UInt8, at offset: Int) -> UInt32 {
        offset >= 0 && offset <= count &- 32 ? ph_places_of(byte, base + offset) : 0
    }

    /// As `find`, for a byte that is expected within a few dozen.
    @inlinable @inline(__always) package func findNear(_ byte: UInt8, from offset: Int) -> Int? {
        guard count >= 32, offset >= 0 else { return find(byte, from: offset) }
        var place = offset
        while place < count {
            // The last step overlaps the one before.
            let start = Swift.min(place, count &- 32)
            let found = ph_places_of(byte, base + start) &>> (place &- start)
            if found != 0 { return place &+ found.trailingZeroBitCount }
            place = start &+ 32
        }
        return nil
    }
}
