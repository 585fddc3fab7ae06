import HTTP
import Model

/// The practice server's end of one connection, without a socket: bytes go in and answers come out, the same at
/// every split.
package final class PracticeConnection {
    /// Nothing more will be answered.
    package private(set) var isFinished = false
    private let remainder = Remainder()
    private var reader = PracticeReader()
    private var output = ByteBuffer()

    package init() {}

    package func receive(_ bytes: ByteView, at time: Timestamp) -> [UInt8] {
        guard !isFinished else { return [] }
        remainder.feed(bytes) { read($0, at: time) }
        return takeOutput()
    }

    /// The client will send no more.
    package func receiveEnd(at time: Timestamp) -> [UInt8] {
        if !isFinished, let refusal = reader.refusalAtEnd(unread: remainder.view) { refuse(refusal, at: time) }
        isFinished = true
        return takeOutput()
    }

    private func read(_ bytes: ByteView, at time: Timestamp) -> Int {
        var rest = bytes
        do {
            while !isFinished, let step = try reader.read(rest) {
                rest = rest.from(step.used)
                if step.invitesBody { HTTP1Output.write(responseHead: Head(status: 100), to: &output) }
                if let request = step.request { answer(request, at: time) }
            }
        } catch {
            refuse(error, at: time)
        }
        return isFinished ? bytes.count : bytes.count - rest.count
    }

    private func answer(_ request: PracticeRequest, at time: Timestamp) {
        var response = PracticeSite(request, at: time).response
        if request.head.endsConnection { response.endsConnection = true }
        send(response, to: request.head, at: time)
    }

    /// After a refusal nobody can tell where the next request begins.
    private func refuse(_ refusal: PracticeReader.Refusal, at time: Timestamp) {
        let sentences = refusal.mistakes.map { "\($0.text.withCapital) (\($0.reference))." }
        var response = PracticeResponse(refusal.status, text: sentences.joined(separator: "\n"))
        response.endsConnection = true
        send(response, to: reader.head ?? Head(version: .http11), at: time)
    }

    private func send(_ response: PracticeResponse, to request: Head, at time: Timestamp) {
        response.write(answering: request, at: time, to: &output)
        isFinished = response.endsConnection
    }

    private func takeOutput() -> [UInt8] {
        defer { output.release() }
        return output.view.array
    }
}
