/// Writes JSON in all the ways that a layout has to cope with: odd spacing, escapes, long strings, tokens and damage.
struct RandomJSON {
    var random: SeededRandom
    private(set) var bytes: [UInt8] = []
    private var serial = 0

    init(seed: Int) { random = SeededRandom(seed) }

    mutating func below(_ limit: Int) -> Int { Int.random(in: 0..<limit, using: &random) }

    /// One array of records or, for a series, a record to a line.
    mutating func write(records count: Int, isSeries: Bool) {
        if !isSeries { put("[") }
        for index in 0..<count {
            if index > 0 { put(isSeries ? "\n" : ",") }
            container(isObject: true, depth: 0)
        }
        if !isSeries { put("]") }
    }

    /// Somewhere in the second half.
    mutating func damage() {
        let faults: [[UInt8]] = [[0x01], [0x22], [0x5D], [0x2C, 0x2C], [0x5C, 0x78], [0x09, 0xFF, 0x22]]
        bytes.insert(contentsOf: faults[below(faults.count)], at: bytes.count - below(bytes.count / 2))
    }

    private mutating func put(_ text: String) {
        bytes += text.utf8
        if below(6) == 0 { bytes += [" ", "\n  ", "\t", "\r\n"][below(4)].utf8 }
        if below(5000) == 0 { bytes += repeatElement(0x20, count: 20_000) }
    }

    private mutating func container(isObject: Bool, depth: Int) {
        put(isObject ? "{" : "[")
        for index in 0..<below(5) {
            if index > 0 { put(",") }
            if isObject {
                put(index == 0 ? "\"a\"" : string())
                put(":")
            }
            value(depth: depth + 1)
        }
        put(isObject ? "}" : "]")
    }

    private mutating func value(depth: Int) {
        serial += 1
        switch below(depth < 3 ? 7 : 5) {
        case 0: put(["true", "false", "null"][below(3)])
        case 1: put("\(serial)")
        case 2: put("-\(serial).5e+3")
        case 3, 4: put(string())
        default: container(isObject: below(2) == 0, depth: depth)
        }
    }

    private mutating func string() -> String {
        serial += 1
        let padding = String(repeating: "x", count: 9000)
        switch below(700) {
        case 0: return "\"\(StreamTests.token)\""
        case 1: return "\"\(padding) w\(serial) \(StreamTests.token.replacing(".", with: "\\u002e"))\""
        case 2: return "\"\(padding.prefix(4070)) \(StreamTests.token)\""
        default: return "\"\(["w", "Été ", #"\"q\n"#, #"\u00e9, "#, #"b\\ : "#][below(5)])\(serial)\""
        }
    }
}
