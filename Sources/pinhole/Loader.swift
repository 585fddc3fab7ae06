import Capture
import Model
import Pipeline

/// Feeds a capture and its key logs to a pipeline. What cannot be used at all fails in `init`, before any output.
final class Loader {
    let title: String
    private let raw: BufferedInput
    private let reader: any CaptureReader
    private var keyLogs: [File] = []
    let totalBytes: Int?
    /// What was lost on the way, as sentences.
    private(set) var notices: [String] = []

    init(_ source: any ByteSource, name: String, size: Int?) throws(Failure) {
        title = name.split(separator: "/").last.map(String.init) ?? name
        totalBytes = size
        raw = BufferedInput(source)
        reader = try openCapture(raw.decompressed(name: name), name: name)
    }

    convenience init(_ arguments: Arguments) throws(Failure) {
        guard let path = arguments.operands.first else {
            throw Failure("no capture given; name a pcap file, try pinhole demo, or see pinhole --help")
        }
        guard arguments.operands.count == 1 else { throw Failure("\(arguments.operands[1]): give one capture") }
        let file = try File(reading: path)
        try self.init(file, name: path, size: file.isRegular ? file.size : nil)
        for path in arguments.all(.keylog) { keyLogs.append(try File(reading: path)) }
        // The variable is often set for good, so a file that is not there yet is no mistake.
        if keyLogs.isEmpty, let file = environment("SSLKEYLOGFILE").flatMap({ try? File(reading: $0) }) {
            keyLogs = [file]
        }
    }

    var bytesRead: Int { raw.position }

    /// Reads to the end, calling `progress` every few hundred packets until it returns false.
    func run(_ pipeline: Pipeline, progress: () -> Bool) {
        pipeline.keyring.mayGrow = reader.mayHoldSecrets
        pipeline.keyring.sources = keyLogs.map(\.name)
        do {
            for file in keyLogs { try read(keyLog: file, into: pipeline) }
            while let record = try reader.next() {
                pipeline.feed(record)
                if pipeline.packetCount.isMultiple(of: 512), !progress() { break }
            }
        } catch {
            notices.append("\(error); the \(Quantity.count(pipeline.packetCount, "packet")) before that were read")
        }
        pipeline.finish()
        notices += pipeline.notices
    }

    private func read(keyLog: File, into pipeline: Pipeline) throws(Failure) {
        let input = BufferedInput(keyLog)
        while case let text = try input.peek(1 << 16), !text.isEmpty {
            let end = text.count < 1 << 16 ? text.count : (text.lastIndex(of: .lineFeed) ?? text.count - 1) + 1
            pipeline.keyring.add(text.upTo(end))
            input.consume(end)
        }
    }
}
