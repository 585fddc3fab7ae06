import Crypto
import Model

/// A connection that carries any bytes, and stays open until its owner or the server ends it.
package final class KeptConnection {
    private let connection: ClientConnection
    private let offersInsecure: Bool
    private var unsent: ArraySlice<UInt8> = []

    init(_ connection: ClientConnection, offersInsecure: Bool) {
        self.connection = connection
        self.offersInsecure = offersInsecure
    }

    private var leg: Leg { connection.leg }

    /// How the server ended it, as a clause; nil while it is open.
    package var ending: String? {
        guard let ending = leg.ending else { return nil }
        if case .reset = ending { return "the server reset the connection" }
        return ending.description + ending.advice(offersInsecure: offersInsecure)
    }

    /// The server ended it with a close, which may end a body too.
    package var wasClosedInOrder: Bool {
        if case .closed = leg.ending { true } else { false }
    }

    /// All bytes have left, or never will.
    package var isFlushed: Bool { leg.isRefusing || (unsent.isEmpty && leg.isFlushed) }

    package func send(_ bytes: [UInt8]) { unsent += bytes }

    /// Sends one piece, so that the record is drained in between, and hands over what has come.
    /// Returns whether anything happened.
    package func exchange(waitingAtMost milliseconds: Int, receive: (ByteView) -> Void) -> Bool {
        let isWriting = !unsent.isEmpty && leg.isFlushed && !leg.isRefusing
        if isWriting {
            leg.send(Array(unsent.prefix(64 << 10)))
            unsent = unsent.dropFirst(64 << 10)
        }
        let wasActive = connection.exchange(waitingAtMost: isWriting || !leg.inbox.isEmpty ? 0 : milliseconds)
        if !leg.inbox.isEmpty { receive(leg.inbox.view) }
        leg.inbox.removeAll()
        return wasActive || isWriting
    }

    package func close() { connection.close() }
}
