import Model

/// A TLS connection. When a secret is missing but may still come, everything after that record is held, in order.
package final class TLSStream: StreamConsumer, KeyWaiter {
    private let decoder: TLSDecoder
    private let conversation: Conversation
    private let keyring: Keyring
    private var backlog = Queue<StreamEvent>()
    private var awaited: ClientRandom?
    private var heldCost = 0 { didSet { keyring.heldCost += heldCost - oldValue } }

    /// It finishes `conversation`, which may be well after the connection's last packet.
    package init(
        _ conversation: Conversation, keyring: Keyring, isAtStart: Sides<Bool>, at time: Timestamp,
        plaintext: any StreamConsumer
    ) {
        self.conversation = conversation
        self.keyring = keyring
        decoder = TLSDecoder(conversation, keyring: keyring, isAtStart: isAtStart, at: time, plaintext: plaintext)
    }

    /// Takes the place of a ClientHello.
    package func begin(with hello: SSL2Hello) { decoder.handshake.read(hello) }

    package func receive(_ bytes: ByteView, from side: Side, at time: Timestamp) {
        guard awaited == nil else { return hold(.bytes(bytes.array, side, time)) }
        decoder.receive(bytes, from: side, at: time)
        waitIfBlocked()
    }

    package func skip(_ count: Int?, from side: Side, at time: Timestamp) {
        guard awaited == nil else { return hold(.gap(count, side, time)) }
        decoder.skip(count, from: side, at: time)
    }

    package func close(_ side: Side, isReset: Bool, at time: Timestamp) {
        guard awaited == nil else { return hold(.close(side, isReset: isReset, time)) }
        decoder.close(side, isReset: isReset, at: time)
    }

    package func finish(_ end: StreamEnd) {
        guard awaited == nil else { return hold(.finish(end)) }
        decoder.finish(end)
        conversation.finish()
    }

    func resume(givingUp: Bool) {
        guard awaited.take() != nil, let (side, time) = decoder.blocked else { return }
        heldCost -= Self.decoderCost
        if givingUp { decoder.mayWait = false }
        conversation.clearKeyProblem()
        receive(.empty, from: side, at: time)
        while awaited == nil, let event = backlog.popFirst() {
            heldCost -= cost(of: event)
            event.deliver(to: self)
        }
    }

    /// About what a waiting connection keeps alive besides its backlog.
    private static var decoderCost: Int { 8 << 10 }

    private func waitIfBlocked() {
        guard let (_, time) = decoder.blocked, let random = decoder.clientRandom else { return }
        awaited = random
        heldCost += Self.decoderCost
        keyring.wait(self, for: random, since: time)
        let reason = conversation.connection.tls?.keyProblem
        conversation.showAsRow(at: time, problems: reason.map { [Problem(.noKey, $0)] } ?? [])
    }

    private func hold(_ event: StreamEvent) {
        backlog.append(event)
        heldCost += cost(of: event)
        guard heldCost > Limits.heldPerDirection, let awaited else { return }
        keyring.cancelWait(of: self, for: awaited)
        resume(givingUp: true)
    }

    private func cost(of event: StreamEvent) -> Int {
        if case .bytes(let bytes, _, _) = event { bytes.count + 96 } else { 96 }
    }
}
