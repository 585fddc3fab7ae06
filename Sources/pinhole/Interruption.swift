import Platform
import Synchronization

/// Turns SIGINT and SIGTERM into a request to finish. Another one ends the program at once, unless it comes
/// within a second or so: `timeout` signals its child twice.
final class Interruption: Sendable {
    private static let shared = Interruption()
    private let wakeup = Wakeup()
    private let firstSecond = Atomic(0)

    static func install() -> Interruption {
        // Made now, since a handler may not allocate.
        let interruption = shared
        for number in [SIGINT, SIGTERM] { signal(number) { Interruption.shared.handle($0) } }
        return interruption
    }

    var isTriggered: Bool { firstSecond.load(ordering: .relaxed) != 0 }
    /// Readable once it is triggered.
    var descriptor: Int32 { wakeup.descriptor }

    /// Asks for the finish without a signal.
    func trigger() {
        firstSecond.store(Timestamp.now.seconds, ordering: .relaxed)
        wakeup.signal()
    }

    private func handle(_ number: Int32) {
        let (interrupted, now) = (errno, Timestamp.now.seconds)
        let first = firstSecond.compareExchange(expected: 0, desired: now, ordering: .relaxed)
        if !first.exchanged, now - first.original > 1 {
            signal(number, SIG_DFL)
            raise(number)
        }
        wakeup.signal()
        errno = interrupted
    }
}
