import Model

/// Reads an HTTP Archive (HAR 1.2) that arrives in pieces, and records each entry as an exchange.
///
/// Only the outline of the document is followed here. Each entry is parsed alone, so memory follows the largest one,
/// a bad one costs only itself, and a file that is cut short gives all that came before the cut.
package final class HARReader {
    package let name: String
    private let recorder: Recorder
    private let entryLimit: Int
    private var depth = 0
    private var isInString = false
    private var isEscaped = false
    /// The start of the latest string at each of the two outer levels: before a bracket, that is the member's name.
    private var names: [[UInt8]] = [[], []]
    private var isInEntries = false
    private var entry = ByteBuffer()
    private var entrySize = 0
    private var entryCount = 0
    private var latest = Timestamp(nanoseconds: 0)
    private var skipped: (count: Int, first: String)?
    private var hasEntries = false

    package init(name: String, recorder: Recorder, entryLimit: Int = Limits.captureBlock) {
        self.name = name
        self.recorder = recorder
        self.entryLimit = entryLimit
    }

    package func feed(_ bytes: ByteView) {
        var entryStart = 0
        for index in 0..<bytes.count {
            let byte = bytes.base[index]
            if isInString {
                isInString = isEscaped || byte != UInt8(ascii: "\"")
                isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
                if isInString, depth == 1 || depth == 2, names[depth - 1].count < 8 { names[depth - 1].append(byte) }
                continue
            }
            switch byte {
            case UInt8(ascii: "\""):
                isInString = true
                if depth == 1 || depth == 2 { names[depth - 1] = [] }
            case UInt8(ascii: "{"), UInt8(ascii: "["):
                if depth == 2 {
                    isInEntries = byte == UInt8(ascii: "[") && names == [Array("log".utf8), Array("entries".utf8)]
                    hasEntries = hasEntries || isInEntries
                }
                if depth == 3 { entryStart = index }
                depth += 1
            case UInt8(ascii: "}"), UInt8(ascii: "]"):
                depth = max(depth - 1, 0)
                guard depth == 3, isInEntries else { continue }
                keep(bytes[entryStart..<index + 1])
                finishEntry()
            default:
                continue
            }
        }
        if depth > 3, isInEntries { keep(bytes.from(entryStart)) }
    }

    /// Returns what was lost, as sentences. Throws if nothing could be used.
    package func finish() throws(Failure) -> [String] {
        guard hasEntries else {
            throw Failure("\(name): JSON, but not a HAR file: it has no log.entries; export the traffic as HAR")
        }
        var notices: [String] = []
        if let (count, first) = skipped {
            notices.append("\(name): \(count) of \(entryCount) entries left out: \(first)")
        }
        if depth > 0 { notices.append("\(name): cut short or damaged in entry \(entryCount + 1)") }
        if entryCount == skipped?.count ?? 0, let notice = notices.first { throw Failure(notice) }
        return notices
    }

    private func keep(_ bytes: ByteView) {
        entrySize += bytes.count
        if entrySize <= entryLimit { entry.append(bytes) } else { entry.release() }
    }

    private func finishEntry() {
        entryCount += 1
        defer {
            entry.removeAll()
            entrySize = 0
        }
        guard entrySize <= entryLimit else { return skip("is larger than the limit of \(entryLimit >> 20) MiB") }
        // Going through a string mends bytes that are not UTF-8.
        guard let object = try? JSONDecoder().decode(LenientObject.self, from: Data(entry.view.string.utf8)) else {
            return skip("is not valid JSON")
        }
        guard let parsed = HAREntry(object, after: latest, recorder: recorder) else {
            return skip("has no request URL")
        }
        latest = parsed.exchange.started
        recorder.sink.record(parsed.exchange, on: parsed.connection)
        recorder.sink.close(parsed.connection)
    }

    private func skip(_ reason: String) {
        skipped = ((skipped?.count ?? 0) + 1, skipped?.first ?? "entry \(entryCount) \(reason)")
    }
}
