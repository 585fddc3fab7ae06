import Model

/// Writes an output on a thread of its own, so that a reader who stalls holds up nothing else.
///
/// The file is opened by `open` or by the first write. After a failure, later bytes are refused and a pcapng file
/// ends on a whole block. Once a signal has asked the program to end, an output that takes nothing is given up.
package final class OutputQueue: ByteSink {
    package enum Pace: Sendable {
        /// Writes happen on the caller's thread. It suits a run that a signal ends at once, with no file to finish.
        case caller
        /// The source can wait, so writing waits for a slow reader.
        case reader
        /// What the reader has yet to take goes to a spool of at most this many bytes. Only then does writing wait.
        case source(spoolLimit: Int)
    }

    private struct State {
        var isOpen = false
        /// Nil while a named pipe has no reader, and after `finish`.
        var file: File?
        /// Writes happen on the caller's thread.
        var isDirect = false
        var isClosed = false
        var backlog: OutputBacklog
        var written = 0
        /// In `monotonicNanoseconds`: when the thread last got something done, or was given work while it had none.
        var lastProgress = 0
        var isBusy = false
        /// Since it last became busy.
        var hasMoved = false
        var notice: String?
        var failure: Failure?
    }

    package let target: OutputFile
    private let pace: Pace
    private let state: Lock<State>
    private let hasWork = Wakeup()
    private let hasProgressed = Wakeup()

    package init(_ target: OutputFile, pace: Pace = .reader) {
        self.target = target
        self.pace = pace
        state = Lock(State(backlog: OutputBacklog(pace: pace)))
    }

    package var failure: Failure? { state.withLock { $0.failure } }
    /// Says where an earlier recording was moved.
    package var notice: String? { state.withLock { $0.notice } }
    /// The bytes that have reached the file.
    var written: Int { state.withLock { $0.written } }
    /// The bytes that have yet to.
    var waiting: Int { state.withLock { $0.backlog.total - $0.written } }
    /// Why the backlog may grow no further, until the reader has caught up.
    var overflow: Failure? { state.withLock { $0.backlog.overflow } }
    /// Bytes are waiting, and none has been taken for a second.
    var isStalled: Bool { state.withLock { $0.isBusy && monotonicNanoseconds() - $0.lastProgress > 1_000_000_000 } }

    /// Only the first call does anything. It does not wait for the reader of a named pipe.
    package func open() throws(Failure) {
        try state.withLock { (state) throws(Failure) in
            if !state.isOpen {
                state.isOpen = true
                do throws(Failure) { try start(&state) } catch { state.failure = error }
            }
            if let failure = state.failure { throw failure }
        }
    }

    package func write(_ bytes: ByteView) throws(Failure) {
        guard !bytes.isEmpty else { return }
        try open()
        if let file = state.withLock({ $0.isDirect ? $0.file : nil }) { return try deliver(bytes, to: file) }
        var rest = bytes
        while !rest.isEmpty {
            let piece = firstPiece(of: rest)
            while !enqueue(piece) { try awaitProgress() }
            hasWork.signal()
            rest = rest.from(piece.count)
        }
    }

    /// Waits until all that was written has reached the file, or never will.
    package func drain() {
        while state.withLock({ $0.isBusy }) {
            guard (try? awaitProgress()) != nil else { return }
        }
    }

    /// Drains and closes it. What is written afterwards is dropped.
    package func finish() {
        state.withLock { $0.isClosed = true }
        drain()
        state.withLock { $0.file = nil }
        hasWork.signal()
    }

    private func start(_ state: inout State) throws(Failure) {
        state.lastProgress = monotonicNanoseconds()
        if target.isNamedPipe {
            state.isBusy = true
        } else {
            let opened = try target.create()
            state.file = opened.file
            state.notice = opened.notice
            switch pace {
            case .caller: state.isDirect = true
            case .reader: state.isDirect = !opened.file.canStall
            case .source: state.isDirect = false
            }
        }
        if !state.isDirect { startThread { self.work() } }
    }

    /// Packets come in batches of megabytes, and copies of that size would leave the heap full of holes.
    private func firstPiece(of bytes: ByteView) -> ByteView {
        let length = target.format == .pcapng ? Self.wholeBlocks(of: bytes, in: 256 << 10) : 0
        return length > 0 ? bytes.upTo(length) : bytes
    }

    /// False if there is no room.
    private func enqueue(_ bytes: ByteView) -> Bool {
        state.withLock { state in
            guard !state.isClosed else { return true }
            guard state.backlog.append(bytes) else { return false }
            if !state.isBusy {
                state.lastProgress = monotonicNanoseconds()
                state.hasMoved = false
            }
            state.isBusy = true
            return true
        }
    }

    private func awaitProgress() throws(Failure) {
        hasProgressed.wait(milliseconds: 50)
        hasProgressed.clear()
        try state.withLock { (state) throws(Failure) in
            if state.failure == nil, Self.isGivenUp(state) {
                let rest = Quantity.size(state.backlog.total - state.written)
                state.failure = Failure("\(target.name) is not being read, so its last \(rest) are lost")
            }
            if let failure = state.failure { throw failure }
        }
    }

    /// A busy disk can pause for seconds, and then goes on. A pipe that does so has mostly lost its reader's attention.
    private static func isGivenUp(_ state: State) -> Bool {
        guard state.isBusy, let requested = Shutdown.shared.requested else { return false }
        let patience = state.file?.isRegular == true ? 10_000_000_000 : 1_200_000_000
        let now = monotonicNanoseconds()
        // An output that has not taken a byte gets only a moment more, or each one's wait would add to the others'.
        let sinceProgress = state.hasMoved ? patience : patience / 4
        return now - requested > patience && now - state.lastProgress > sinceProgress
    }

    private func work() {
        defer { hasProgressed.signal() }
        do throws(Failure) {
            let file = if let file = state.withLock({ $0.file }) { file } else { try target.create().file }
            state.withLock { $0.file = file }
            while let piece = nextPiece() {
                try piece.read().withView { (bytes) throws(Failure) in try deliver(bytes, to: file) }
                state.withLock { $0.backlog.release(piece) }
                hasProgressed.signal()
            }
        } catch {
            state.withLock { state in
                state.failure = state.failure ?? error
                state.backlog = OutputBacklog(pace: pace)
            }
        }
    }

    /// Waits for one. Nil once the queue is closed and empty.
    private func nextPiece() -> OutputBacklog.Piece? {
        while true {
            hasWork.clear()
            let (piece, isClosed) = state.withLock { state in
                let piece = state.backlog.takeFirst()
                state.isBusy = piece != nil
                return (piece, state.isClosed)
            }
            if piece != nil || isClosed { return piece }
            hasProgressed.signal()
            hasWork.wait()
        }
    }

    private func deliver(_ bytes: ByteView, to file: File) throws(Failure) {
        let status = file.status
        var rest = bytes
        do throws(Failure) {
            while !rest.isEmpty {
                // Megabytes at once would keep a core for milliseconds, from the very programs being recorded.
                // During a shutdown, small writes tell a slow reader from a stalled one.
                let pipeSize = Shutdown.shared.signal == nil ? 64 << 10 : 4 << 10
                var part = rest.upTo(status.isRegular ? 256 << 10 : pipeSize)
                // A kill between two writes then leaves a file that ends on a whole block.
                if status.isRegular, target.format == .pcapng { part = firstPiece(of: rest) }
                try file.write(part)
                rest = rest.from(part.count)
                state.withLock { state in
                    state.written += part.count
                    state.hasMoved = true
                    state.lastProgress = monotonicNanoseconds()
                }
                if target.format == .pcapng { sched_yield() }
            }
        } catch {
            if status.isRegular, target.format == .pcapng {
                let start = Int(status.st_size)
                _ = ftruncate(file.descriptor, off_t(start + Self.wholeBlocks(of: bytes, in: file.size - start)))
            }
            state.withLock { $0.failure = $0.failure ?? error }
            throw error
        }
    }

    /// The length of the pcapng blocks that fit in `room`.
    private static func wholeBlocks(of blocks: ByteView, in room: Int) -> Int {
        var end = 0
        while true {
            let length = Int(blocks.load(end + 4, as: UInt32.self))
            guard length > 0, end + length <= room else { return end }
            end += length
        }
    }
}

extension File {
    /// A write may wait for a reader.
    fileprivate var canStall: Bool { isTerminal || ![S_IFREG, S_IFCHR].contains(status.st_mode & S_IFMT) }
}
