import Model

/// Remembers decoded strings. nginx, for one, uses no dynamic table, and so codes the same values in every response.
struct HuffmanMemo: ~Copyable {
    private static var slotSize: Int { 64 }
    private static var slotCount: Int { 32 }

    /// In each slot: the two lengths, the code and the text. Made on first use.
    private var slots: UnsafeMutablePointer<UInt8>?

    /// The code and then the text of the latest long string. Credentials are kept out of the table, and sent each time.
    private var long = ByteBuffer()
    private var longCodeCount = 0

    deinit { slots?.deallocate() }

    mutating func decode(_ coded: ByteView, into text: inout ByteBuffer) -> Bool {
        if (25...1024).contains(coded.count) { return decode(long: coded, into: &text) }
        guard (9...24).contains(coded.count) else { return Huffman.decode(coded, into: &text) }
        let hash = (coded.load(coded.count - 8, as: UInt64.self) ^ coded.load(0)) &* 0x9E37_79B9_7F4A_7C15
        let slot = (slots ?? makeSlots()) + Int(hash >> 59) * Self.slotSize
        if coded.equals(ByteView(slot + 2, count: Int(slot[0]))) {
            text.append(ByteView(slot + 2 + coded.count, count: Int(slot[1])))
            return true
        }
        let start = text.count
        guard Huffman.decode(coded, into: &text) else { return false }
        // At most 38 bytes, since no code is shorter than five bits.
        let decoded = text.view.from(start)
        slot[0] = UInt8(coded.count)
        slot[1] = UInt8(decoded.count)
        (slot + 2).update(from: coded.base, count: coded.count)
        (slot + 2 + coded.count).update(from: decoded.base, count: decoded.count)
        return true
    }

    private mutating func decode(long coded: ByteView, into text: inout ByteBuffer) -> Bool {
        if !coded.equals(long.view.upTo(longCodeCount)) {
            long.removeAll()
            long.append(coded)
            longCodeCount = 0
            guard Huffman.decode(coded, into: &long) else { return false }
            longCodeCount = coded.count
        }
        text.append(long.view.from(longCodeCount))
        return true
    }

    private mutating func makeSlots() -> UnsafeMutablePointer<UInt8> {
        let made = UnsafeMutablePointer<UInt8>.allocate(capacity: Self.slotCount * Self.slotSize)
        made.initialize(repeating: 0, count: Self.slotCount * Self.slotSize)
        slots = made
        return made
    }
}
