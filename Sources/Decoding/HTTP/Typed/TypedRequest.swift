import Model

/// Bytes to send just as they are, and what a server will make of them. They may hold any number of requests, or none.
package struct TypedRequest: Sendable {
    /// Which line feeds of a text get a carriage return in front.
    package enum LineEnds: String, CaseIterable, Sendable {
        case head, all, none
    }

    /// As many as may be unfinished on a connection whose rows are read.
    package static let requestLimit = 10_000

    package let bytes: [UInt8]
    /// At most one more than `requestLimit`.
    package private(set) var heads: [Head] = []
    /// Why a server will wait for more.
    package private(set) var shortfall: String?
    /// Why a server will find bytes that belong to no request.
    package private(set) var surplus: String?
    /// A line that frames a chunk ends in a line feed alone.
    package private(set) var hasBareChunkLine = false

    package init(_ bytes: [UInt8]) {
        self.bytes = bytes
        bytes.withView { read($0) }
    }

    /// From a text as an editor saves it.
    package init(text: [UInt8], lineEnds: LineEnds = .head) {
        guard lineEnds != .none else {
            self.init(text)
            return
        }
        var bytes: [UInt8] = []
        Array(text.withoutByteOrderMark).withView { text in
            guard lineEnds == .head else { return bytes.append(endingLinesInCRLF: text) }
            var cutter = MessageCutter(from: .client)
            var followsBody = false
            cutter.cut(text, isLast: true) { part, range, _ in
                switch part {
                case .head:
                    followsBody = false
                    bytes.append(endingLinesInCRLF: text[range])
                case .blank where !followsBody || range.upperBound < text.count:
                    bytes.append(endingLinesInCRLF: text[range])
                default:
                    followsBody = true
                    bytes.append(view: text[range])
                }
            }
        }
        self.init(bytes)
    }

    private mutating func read(_ bytes: ByteView) {
        var cutter = MessageCutter(from: .client)
        var isHeadWhole = false
        var bodySize = 0
        cutter.cut(bytes, isLast: true) { part, range, cutter in
            switch part {
            case .head(let head, let isWhole):
                if heads.count <= Self.requestLimit { heads.append(head) }
                isHeadWhole = isWhole
                bodySize = 0
            case .body: bodySize += range.count
            case .framing:
                let end = range.upperBound
                if bytes[end - 1] == .lineFeed, bytes[range][range.count - 2] != .carriageReturn {
                    hasBareChunkLine = true
                }
            case .other:
                surplus = surplus ?? Self.describe(strayCount: range.count, after: heads.last, framer: cutter.framer)
            case .chunkData, .blank: break
            }
        }
        switch cutter.framer {
        case _ where heads.isEmpty: shortfall = "there is no request line"
        case _ where !isHeadWhole: shortfall = "the head is unfinished: no empty line ends it"
        case .fixed(let remaining):
            shortfall =
                "the body has \(Quantity.count(bodySize, "byte")), but Content-Length is \(bodySize + remaining)"
        case .chunkData(let remaining):
            shortfall = "the last chunk is \(Quantity.count(remaining, "byte")) short of its size"
        case .chunkSize, .chunkEnd: shortfall = "the body is unfinished: no chunk of size 0 ends it"
        case .trailers: shortfall = "the body is unfinished: no empty line follows the chunk of size 0"
        case .finished, .broken, .untilClose: break
        }
    }

    private static func describe(strayCount: Int, after head: Head?, framer: BodyFramer) -> String {
        let count = Quantity.count(strayCount, "byte")
        if framer == .broken { return "the body does not fit its framing, so a server cannot tell where it ends" }
        if let length = head?.fields["content-length"], head?.fields["transfer-encoding"] == nil {
            return "Content-Length is \(length), which leaves \(count) over for the next request"
        }
        guard head?.fields["transfer-encoding"] == nil else { return "the last chunk leaves \(count) over" }
        return "without Content-Length there is no body, which leaves \(count) over"
    }
}

extension [UInt8] {
    fileprivate mutating func append(endingLinesInCRLF text: ByteView) {
        for index in text.indices {
            if text[index] == .lineFeed, text[index - 1] != .carriageReturn { append(.carriageReturn) }
            append(text[index])
        }
    }
}
