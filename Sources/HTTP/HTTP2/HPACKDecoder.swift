import CNghttp
import Model

/// One direction's header compression (RFC 7541), through nghttp2.
final class HPACKDecoder {
    private var inflater: OpaquePointer?
    /// Earlier blocks were missed, so the dynamic table is padded with nameless entries.
    private var isTableUnknown = false

    init() { restart() }
    deinit { nghttp2_hd_inflate_del(inflater) }

    /// Indices count from the newest entry, so entries seen from now on stay right while older ones read as blanks.
    /// A blank is the smallest entry possible and so is never evicted before the real entry that it stands for.
    func forgetTable() {
        restart()
        let tableSize64K: [UInt8] = [0x3F, 0xE1, 0xFF, 0x03]
        let blank: [UInt8] = [0x40, 0, 0]
        _ = (tableSize64K + repeatElement(blank, count: 2048).joined()).withView(decode)
        isTableUnknown = true
    }

    func decode(_ block: ByteView) -> FieldSection {
        var section = FieldSection()
        var unknown = 0
        var rest = block
        while true {
            var field = nghttp2_nv()
            var flags: Int32 = 0
            let used = nghttp2_hd_inflate_hd2(inflater, &field, &flags, rest.base, rest.count, 1)
            guard used >= 0 else {
                // nghttp2 refuses everything after an error.
                forgetTable()
                section.problem = Problem(
                    .malformed, "a header block is not valid HPACK: \(String(cString: nghttp2_strerror(Int32(used))))")
                return section
            }
            rest = rest.from(used)
            if UInt32(flags) & NGHTTP2_HD_INFLATE_EMIT.rawValue != 0 {
                if field.namelen == 0 {
                    unknown += 1
                } else {
                    section.append(
                        name: ByteView(field.name, count: field.namelen),
                        value: ByteView(field.value, count: field.valuelen))
                }
            }
            if UInt32(flags) & NGHTTP2_HD_INFLATE_FINAL.rawValue != 0 { break }
        }
        nghttp2_hd_inflate_end_headers(inflater)
        if unknown > 0 {
            let count = Quantity.count(unknown, "header field")
            section.problem =
                isTableUnknown
                ? Problem(.gap, "\(count) left out: compressed against headers that are not in the capture")
                : Problem(.malformed, "\(count) without a name")
        }
        return section
    }

    private func restart() {
        if inflater != nil { nghttp2_hd_inflate_del(inflater) }
        nghttp2_hd_inflate_new(&inflater)
        // The peers agree on a size in SETTINGS that may not be captured. Any that is plausible is let through.
        nghttp2_hd_inflate_change_table_size(inflater, Limits.heldPerDirection)
    }
}
