import Model

/// One direction of an HTTP/1 connection: its place in the bytes, and the message that it is reading.
final class MessageReader {
    enum State {
        case head
        /// `framer` knows the place in it.
        case body
        /// The place in the stream is lost; looking for the next start line.
        case searching
        /// What the client sends after CONNECT or Upgrade depends on the answer.
        case paused
    }

    /// What ended a message, where a sender's mistake can end it in the wrong place.
    enum Boundary {
        case contentLength, lackOfLength
    }

    let side: Side
    let remainder = Remainder()
    var state: State {
        didSet {
            scanned = 0
            isInStartLine = true
        }
    }
    var framer = BodyFramer.finished {
        didSet { scanned = 0 }
    }
    /// The head being read has not shown a valid start line yet.
    var isInStartLine = true
    var pausesAfterMessage = false
    /// That of the latest message, while the place in the stream is known.
    var boundary: Boundary?
    /// The exchange whose message is being read.
    var exchange: OpenExchange?
    /// When the bytes now in `remainder` began to arrive, and when the latest did.
    var started = Timestamp(nanoseconds: 0)
    var latest = Timestamp(nanoseconds: 0)
    /// How far the remainder has been searched, so that tiny segments do not cost quadratic time.
    private var scanned = 0

    init(_ side: Side, state: State) {
        self.side = side
        self.state = state
    }

    /// The length of the line at the start of `bytes`, with its line feed.
    func lineLength(in bytes: ByteView) -> Int? {
        guard let end = bytes.find(.lineFeed, from: scanned) else {
            scanned = bytes.count
            return nil
        }
        return end + 1
    }

    /// The length of the lines at the start of `bytes`, up to and with the first empty one.
    func sectionLength(in bytes: ByteView) -> Int? {
        var scanner = HeadScanner(scanned: scanned)
        defer { scanned = scanner.scanned }
        return scanner.length(in: bytes)
    }

    /// Looks for the next start line. Returns how many bytes it passed over, or nil if it needs more.
    func search(_ bytes: ByteView) -> Int? {
        // Only an unfinished last line can be the beginning of a start line.
        var unwanted = bytes.count > 32 << 10 ? bytes.count - (16 << 10) : 0
        let hasNewLine = bytes.find(.lineFeed, from: scanned) != nil
        if hasNewLine, let lastLineFeed = bytes.lastIndex(of: .lineFeed) {
            if let start = StartLine.find(in: bytes, from: side) {
                state = .head
                return start
            }
            unwanted = lastLineFeed + 1
        }
        scanned = bytes.count - unwanted
        return unwanted > 0 ? unwanted : nil
    }

    func completeMessage() {
        let completed = exchange.take()
        state = pausesAfterMessage && completed?.has(.server) == false ? .paused : .head
        completed?.complete(side, at: latest)
    }

    func abandonMessage(problem: Problem?) {
        exchange.take()?.end(side, problem: problem)
        state = .searching
        boundary = nil
    }

    /// Gives the message up, quoting the start of `bytes`. Returns how many bytes it used: none.
    func reject(_ bytes: ByteView, as fault: String) -> Int {
        let line = bytes.upTo(min(bytes.find(.lineFeed) ?? 40, 40)).trimmed
        abandonMessage(problem: Problem(.malformed, "\(fault): \(line.fieldText)"))
        return 0
    }

    /// For a line or a section that has not ended. Nil while it is within the limit.
    func refuseIfEndless(_ bytes: ByteView) -> Int? {
        guard bytes.count > Limits.headerSection else { return nil }
        abandonMessage(problem: Problem(.limit, "a header section of the \(side.message) passes 1 MiB"))
        return Limits.headerSection
    }
}
