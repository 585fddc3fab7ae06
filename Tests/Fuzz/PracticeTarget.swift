import Model
import Relay

/// The practice server must answer the pieces as it answers them in one.
func askPracticeServer(_ pieces: [ByteView]) {
    func answer(_ pieces: [ByteView]) -> [UInt8] {
        let connection = PracticeConnection()
        let time = Timestamp(seconds: 1_800_000_000)
        return pieces.flatMap { connection.receive($0, at: time) } + connection.receiveEnd(at: time)
    }
    let whole = Array(pieces.joined()).withView { answer([$0]) }
    precondition(answer(pieces) == whole)
}
