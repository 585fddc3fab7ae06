import CUV
import Model

/// Carries out a leg's actions on a connected socket, and tells what happens there. It never blocks.
///
/// Bytes count as sent when they have left this machine's buffers. A peer that has sent its FIN may be half-closed or
/// gone, so then they count only once it has acknowledged some.
final class Socket {
    var onEvent: ((SocketEvent) -> Void)?
    /// Bytes count as sent as soon as the system takes them, which saves a call where no record depends on it.
    var trustsTheSystem = false
    private let watcher: Watcher
    private let loop: EventLoop
    /// The start of the leg's output that the system holds, and that does not count as sent yet.
    private var handedOver = 0
    private var isReading = false
    private var awaitsRoom = false
    private var isPeerInDoubt = false
    /// The system reports a reset once. If a write met it, reading would end as if in order.
    private var resetCode: Int32?
    /// An acknowledgement wakes nobody, so it is looked for again and again.
    private var probe: Timer?
    private var probeDelay = 1
    /// Enough for a proxy's negotiation, the handshakes, and a first message in several writes.
    private var promptAcknowledgements = 16

    init(_ watcher: Watcher, on loop: EventLoop) {
        self.watcher = watcher
        self.loop = loop
        watcher.onReady = handleReadiness
        watcher.watch(reading: false, writing: false)
    }

    var local: Endpoint { Endpoint(localEndOf: watcher.descriptor) }
    /// Bytes were written to a peer that may be gone, and it has not been heard from since.
    var awaitsAcknowledgement: Bool { isPeerInDoubt && handedOver > 0 }

    /// Returns what came of it, if the leg has to know.
    func perform(_ action: SocketAction) -> SocketEvent? {
        switch action {
        case .send(let bytes):
            return send(bytes)
        case .shutDown:
            shutdown(watcher.descriptor, Int32(SHUT_WR))
        case .setReading(let isOn):
            isReading = isOn
            updateInterest()
        case .close(let isReset):
            close(isReset: isReset)
        }
        return nil
    }

    func close(isReset: Bool = false) {
        if isReset {
            var abort = linger(l_onoff: 1, l_linger: 0)
            setsockopt(watcher.descriptor, SOL_SOCKET, SO_LINGER, &abort, socklen_t(MemoryLayout<linger>.size))
        }
        onEvent = nil
        isReading = false
        handedOver = 0
        promptAcknowledgements = 0
        probe.take()?.close()
        watcher.close()
    }

    private func handleReadiness(isReadable: Bool, isWritable: Bool) {
        // What has left is counted before a reset is reported.
        if isWritable { onEvent?(.writable) }
        if isReadable, isReading, let event = read() {
            onEvent?(event)
            if case .received = event { acknowledgeOpening() }
        }
        updateInterest()
    }

    /// A peer without TCP_NODELAY holds a small write back until its last is acknowledged, and after a handshake's turns
    /// the system waits 40 ms for a reply to carry that. Some writes get none, such as the Finished of TLS 1.3.
    private func acknowledgeOpening() {
        guard promptAcknowledgements > 0 else { return }
        promptAcknowledgements -= 1
        ph_acknowledge_now(watcher.descriptor)
    }

    private func updateInterest() { watcher.watch(reading: isReading, writing: awaitsRoom) }

    private func read() -> SocketEvent? {
        // `recv` and `send` skip the checks that the system makes for files.
        let count = recv(watcher.descriptor, loop.received.baseAddress, loop.received.count, 0)
        if count > 0 { return .received(ByteView(loop.received.baseAddress, count: count)) }
        if count < 0, errno == EAGAIN || errno == EINTR { return nil }
        guard let code = count < 0 ? errno : resetCode else {
            isPeerInDoubt = !trustsTheSystem
            return .ended
        }
        awaitsRoom = false
        return .broke(code: code)
    }

    private func send(_ bytes: ByteView) -> SocketEvent {
        var error = write(bytes.from(handedOver))
        let sent = max(handedOver - heldBySystem, 0)
        handedOver -= sent
        if sent > 0 { isPeerInDoubt = false }
        if sent < bytes.count, error == 0 { error = ph_take_socket_error(watcher.descriptor) }
        // EPIPE means that the peer's FIN came first.
        if error != 0, error != EPIPE { resetCode = error }
        if error != 0 { handedOver = 0 }
        let hasMore = sent < bytes.count && error == 0
        awaitsRoom = hasMore && !isPeerInDoubt
        if hasMore, isPeerInDoubt { probeLater() }
        updateInterest()
        return .sent(count: sent, isLast: error != 0)
    }

    private var heldBySystem: Int {
        if trustsTheSystem { return 0 }
        return Int(isPeerInDoubt ? ph_unacknowledged_bytes(watcher.descriptor) : ph_unsent_bytes(watcher.descriptor))
    }

    /// Returns the error, or 0 if it only has to wait.
    private func write(_ bytes: ByteView) -> Int32 {
        guard !bytes.isEmpty else { return 0 }
        let count = CSystem.send(watcher.descriptor, bytes.base, bytes.count, 0)
        guard count >= 0 else { return errno == EAGAIN || errno == EINTR ? 0 : errno }
        handedOver += count
        return 0
    }

    private func probeLater() {
        if probe == nil {
            probe = Timer(on: loop)
            probe?.onRing = { [unowned self] in onEvent?(.writable) }
        }
        probe?.start(milliseconds: probeDelay)
        probeDelay = min(2 * probeDelay, 64)
    }
}

extension Socket {
    /// Carries out all that a leg on its own asks for. `observe` sees each outcome before the leg does.
    func serve(_ leg: Leg, observe: (SocketEvent) -> Void = { _ in }) {
        while let action = leg.nextOutputAction() ?? leg.nextInputAction(wantsInput: true) {
            guard let event = perform(action) else { continue }
            observe(event)
            leg.handle(event)
        }
    }
}
