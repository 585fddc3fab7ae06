// Sixteen bytes at a step, without a call. Header lines are so short that calling `memchr` costs more than its search.
// A vector is compared only with a vector: the standard library compares it with a scalar one lane at a time.

extension ByteView {
    /// Nil unless all of them are there.
    @inlinable @inline(__always) package func sixteen(at offset: Int) -> SIMD16<UInt8>? {
        guard offset >= 0, offset <= count &- 16 else { return nil }
        return UnsafeRawPointer(base).loadUnaligned(fromByteOffset: offset, as: SIMD16<UInt8>.self)
    }

    /// As `find`, for a byte that is expected within a few dozen.
    @inlinable @inline(__always) package func findNear(_ byte: UInt8, from offset: Int) -> Int? {
        var start = offset
        while let lanes = sixteen(at: start) {
            if let lane = (lanes .== SIMD16<UInt8>(repeating: byte)).firstLane { return start &+ lane }
            start &+= 16
        }
        while start < count, self[start] != byte { start &+= 1 }
        return start < count ? start : nil
    }
}

extension SIMDMask<SIMD16<Int8>> {
    @inlinable @inline(__always) package var firstLane: Int? {
        let halves = unsafeBitCast(self, to: SIMD2<UInt64>.self)
        if halves.x != 0 { return UInt64(littleEndian: halves.x).trailingZeroBitCount &>> 3 }
        return halves.y == 0 ? nil : 8 &+ UInt64(littleEndian: halves.y).trailingZeroBitCount &>> 3
    }
}
