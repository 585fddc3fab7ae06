import Engine
import Filter
import Model
import Relay
import Store
import Trust

/// The practice server of a lesson, which starts at the first task, and what the student has sent it for each task.
final class PracticeRoom {
    private let files: FilesInUse
    private var server: PracticeServer?
    /// By the positions of their steps.
    private var inspections: [Int: Inspection] = [:]

    /// `files` are what a save must not replace.
    init(files: FilesInUse) { self.files = files }

    deinit { server?.stop() }

    func origin() throws(Failure) -> Origin {
        if let server { return server.origin }
        let started = try PracticeServer()
        server = started
        return started.origin
    }

    func source(forStep position: Int) throws(Failure) -> Inspector.Source {
        let judge = ChainJudge(client: Client(roots: .system))
        return Inspector.Source(try inspection(forStep: position), title: "practice", judge: judge)
    }

    private func inspection(forStep position: Int) throws(Failure) -> Inspection {
        if let inspection = inspections[position] { return inspection }
        let fresh = try Inspection.withoutCapture(files: files)
        inspections[position] = fresh
        return fresh
    }

    func finish() {
        for inspection in inspections.values { inspection.finish() }
    }
}

extension Attempt {
    /// Judges the rows whose responses have ended since the last call.
    mutating func judge(rowsOf store: Store) {
        guard let task = exercise.task, !isSolved else { return }
        for id in stride(from: 1, through: store.status.rows, by: 1) where !judgedRows.contains(id) {
            guard let (exchange, connection) = store.detail(id) else { continue }
            guard !exchange.isOpen || exchange.response?.isComplete == true else { continue }
            judgedRows.insert(id)
            let isRight = exchange.response != nil && task.check.matches(exchange, on: connection, using: Matcher())
            judge(isRight: isRight, otherwise: "Not solved yet by request \(id).")
        }
    }
}
