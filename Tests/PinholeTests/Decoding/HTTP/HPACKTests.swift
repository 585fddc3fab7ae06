import CNghttp
import Model
import Testing

@testable import HTTP

/// nghttp2 is the judge: what it encodes must come back, and what it refuses must be refused.
@Suite struct HPACKTests {
    typealias Field = [[UInt8]]

    final class Reference {
        private var deflater: OpaquePointer?
        private var inflater: OpaquePointer?

        init() {
            nghttp2_hd_deflate_new(&deflater, 1 << 16)
            nghttp2_hd_inflate_new(&inflater)
            nghttp2_hd_inflate_change_table_size(inflater, Limits.heldPerDirection)
        }

        deinit {
            nghttp2_hd_deflate_del(deflater)
            nghttp2_hd_inflate_del(inflater)
        }

        func resize(to size: Int) { nghttp2_hd_deflate_change_table_size(deflater, size) }

        func encode(_ fields: [Field]) -> [UInt8] {
            var text = Array(fields.joined().joined()) + [0]
            return text.withUnsafeMutableBufferPointer { text in
                var next = text.baseAddress
                let list = fields.map { field in
                    defer { next = next?.advanced(by: field[0].count + field[1].count) }
                    return nghttp2_nv(
                        name: next, value: next?.advanced(by: field[0].count), namelen: field[0].count,
                        valuelen: field[1].count, flags: field[1].count.isMultiple(of: 7) ? 1 : 0)
                }
                return [UInt8](unsafeUninitializedCapacity: nghttp2_hd_deflate_bound(deflater, list, list.count)) {
                    $1 = nghttp2_hd_deflate_hd(deflater, $0.baseAddress, $0.count, list, list.count)
                }
            }
        }

        func decode(_ block: [UInt8]) -> [Field]? {
            var rest = block
            var fields = [Field]()
            while true {
                var field = nghttp2_nv()
                var flags = Int32(0)
                let used = rest.withView { rest in
                    let used = nghttp2_hd_inflate_hd2(inflater, &field, &flags, rest.base, rest.count, 1)
                    guard UInt32(flags) & NGHTTP2_HD_INFLATE_EMIT.rawValue != 0 else { return used }
                    let name = ByteView(field.name, count: field.namelen).array
                    if !name.isEmpty { fields.append([name, ByteView(field.value, count: field.valuelen).array]) }
                    return used
                }
                guard used >= 0 else { return nil }
                rest.removeFirst(used)
                if UInt32(flags) & NGHTTP2_HD_INFLATE_FINAL.rawValue != 0 { break }
            }
            nghttp2_hd_inflate_end_headers(inflater)
            return fields
        }
    }

    func decode(_ block: [UInt8], with decoder: HPACKDecoder = HPACKDecoder()) -> (fields: [Field], problem: Problem?) {
        let section = block.withView { decoder.decode($0) }
        let fields = section.head.fields
        return (
            fields.bytes.withView { text in fields.entries.map { [text[$0.name].array, text[$0.value].array] } },
            section.problem
        )
    }

    func randomFields(_ random: inout SeededRandom) -> [Field] {
        (0..<Int.random(in: 0...12, using: &random)).map { _ in
            let name = [":path", "cookie", "etag", "x-a", "x-b", "user-agent"].randomElement(using: &random) ?? ""
            // Few enough values to be met again, and mostly of the letters that make Huffman coding worth it.
            var value = SeededRandom(.random(in: 0..<60, using: &random))
            let bytes = (0..<Int.random(in: 0...70, using: &value)).map { _ in
                UInt8.random(in: Int.random(in: 0..<12, using: &value) == 0 ? 0...255 : 97...122, using: &value)
            }
            return [Array(name.utf8), bytes]
        }
    }

    @Test func theStaticTableAndEveryCodeAreThoseOfTheRFC() {
        let everyIndex = Array(UInt8(0x81)...0xBD)
        #expect(decode(everyIndex).fields == Reference().decode(everyIndex))
        #expect(decode(everyIndex).fields.count == 61)
        for byte in UInt8.min...UInt8.max {
            // At each alignment, and both inside a string and at its end.
            let fields = (20..<28).flatMap { count -> [Field] in
                let filler = [UInt8](repeating: 0x65, count: count)
                return [[[0x78], filler + [byte]], [[0x78], [byte] + filler]]
            }
            let block = Reference().encode(fields)
            #expect(block.count < fields.joined().joined().count)
            #expect(decode(block).fields == fields, "byte \(byte)")
        }
    }

    @Test(arguments: 1...10) func blocksComeBackThroughEvictionsAndResizes(seed: Int) {
        var random = SeededRandom(seed)
        let reference = Reference()
        let decoder = HPACKDecoder()
        for _ in 0..<60 {
            if Int.random(in: 0..<8, using: &random) == 0 {
                reference.resize(to: [0, 100, 700, 4096, 60000].randomElement(using: &random) ?? 0)
            }
            let fields = randomFields(&random)
            let decoded = decode(reference.encode(fields), with: decoder)
            #expect(decoded.fields == fields && decoded.problem == nil)
        }
    }

    @Test func damagedBlocksAreJudgedAsTheReferenceDoes() {
        var random = SeededRandom(1)
        var refused = 0
        for _ in 0..<600 {
            var block = Reference().encode(randomFields(&random)) + [0x82]
            block[.random(in: block.indices, using: &random)] = .random(in: 0...255, using: &random)
            let expected = Reference().decode(block)
            let decoded = decode(block)
            let isRefused = decoded.problem?.detail.contains("not valid HPACK") == true
            #expect((isRefused ? nil : decoded.fields) == expected, "\(block.hex())")
            if isRefused { refused += 1 }
        }
        #expect((100..<500).contains(refused))
    }

    @Test(arguments: 1...10) func aLateReaderLeavesFieldsOutAndInventsNone(seed: Int) {
        var random = SeededRandom(seed)
        let reference = Reference()
        let decoder = HPACKDecoder()
        for _ in 0..<10 { _ = reference.encode(randomFields(&random)) }
        decoder.forgetTable()
        for _ in 0..<40 {
            let fields = randomFields(&random)
            let decoded = decode(reference.encode(fields), with: decoder)
            var rest = fields[...]
            for field in decoded.fields {
                rest = rest.drop { $0 != field }
                #expect(rest.popFirst() == field)
            }
            #expect(decoded.problem?.code == (decoded.fields.count < fields.count ? .gap : nil))
        }
    }
}
