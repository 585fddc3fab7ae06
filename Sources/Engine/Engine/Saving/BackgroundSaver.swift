import Model
import Store

/// Saves the inspector's rows, one file at a time.
final class BackgroundSaver: RowSaver, Sendable {
    /// How far the store and the resent packets had come when a save began.
    private struct Mark {
        var revision = 0
        var resentCount = 0
    }

    let journal: Journal
    /// Takes the packets of resent requests, which are saved after those of the source.
    let resent = Journal(reopen: nil)
    private let store: Store
    private let outputs: Outputs
    private let recording: CaptureWriter?
    private let sourceObstacle: String?
    private let isFleeting: Bool
    private let worker: Worker<Result<String, Failure>>
    private let reclaimer: Reclaimer
    private let lastCompleteSave = Lock(Mark())

    init(_ loader: Loader, store: Store, outputs: Outputs, recording: CaptureWriter?) {
        self.recording = recording
        self.store = store
        self.outputs = outputs
        worker = Worker(waking: store.wakeup)
        sourceObstacle = loader.obstacleToSaving
        isFleeting = loader.isFleeting
        journal = loader.keepJournal(allowance: store.spool.allowance)
        reclaimer = Reclaimer(store: store, journal: journal)
    }

    var isBusy: Bool { worker.isBusy }
    var obstacle: String? { sourceObstacle ?? (isBusy ? "the previous save has not finished" : nil) }

    var hasUnsavedRows: Bool {
        guard isFleeting, sourceObstacle == nil, store.status.listedRows > 0 else { return false }
        let saved = lastCompleteSave.withLock { $0 }
        let isRecording = outputs.recording != nil && outputs.recording?.failure == nil
        return isRecording ? resent.count > saved.resentCount : store.revision > saved.revision
    }

    func keepAnnotation(of id: Int) {
        guard let address = store.address(of: id) else { return }
        let note = RowNote(store.annotation(of: id), at: address)
        journal.notebook.add(note)
        // A recording does not have the resent rows.
        guard store.original(of: id) == nil, recording?.add(note: note) == true else { return }
        store.noteSaved([id: note.annotation.note])
    }

    func refuseIfInUse(_ path: String) throws(Failure) {
        try outputs.files.refuseIfInUse(OutputFile(path: path, format: .pcapng))
    }

    func save(_ ids: [Int]?, to path: String, overwrite: Bool) throws(Failure) {
        var file = OutputFile(path: path, format: .pcapng)
        file.mustBeNew = !overwrite
        try outputs.files.refuseIfInUse(file)
        // Quitting waits for the save, which a pipe might never let finish.
        guard file.status?.isRegular != false else {
            throw Failure("\(path): is not a regular file; choose another name")
        }
        try file.check()
        let replaced = overwrite && !file.isInherited ? file : nil
        let output = OutputQueue(replaced?.draft() ?? file)
        try output.open()
        worker.submit { _ in self.write(ids, to: output, replacing: replaced) }
    }

    func freeClearedRows() { reclaimer.start() }

    func takeOutcome() -> Result<String, Failure>? { worker.takeNews() }

    /// Waits for a save that is under way, and reports a failure that the screen did not get to show.
    func finish() {
        if isBusy { Messages.post("finishing the save") }
        worker.wait()
        if case .failure(let failure) = takeOutcome() { Messages.post(failure.description) }
    }

    /// `replaced` stays as it is unless the whole save succeeds.
    private func write(_ chosenIDs: [Int]?, to output: OutputQueue, replacing replaced: OutputFile?) -> Result<
        String, Failure
    > {
        // The journal is ahead of the store, so the file holds at least these rows.
        let mark = Mark(revision: store.revision, resentCount: resent.count)
        let ids = chosenIDs ?? (store.status.removedRows > 0 ? store.listedIDs : nil)
        let isEveryRow = chosenIDs.map { Set($0).isSuperset(of: store.listedIDs) } ?? true
        let notes = unsavedNotes(ofConnectionsOf: ids)
        let outcome = Result { () throws(Failure) in
            let chosen = ids.map(choice)
            let count = try journal.save(chosen?.packets, followedBy: resent, to: output)
            if let lost = chosen?.lostRows, lost > 0 {
                let rows = Quantity.count(lost, "row")
                throw Failure("\(output.target.name) lacks \(rows) whose details were not kept; save without a filter")
            }
            try replaced?.replace(with: output.target)
            let scope = ids.map(describe) ?? ""
            return "saved \(Quantity.count(count, "packet")) to \((replaced ?? output.target).name)\(scope)"
        }
        if isEveryRow, case .success = outcome { lastCompleteSave.withLock { $0 = mark } }
        if case .success = outcome { store.noteSaved(notes) }
        return outcome
    }

    /// Those that a save of these rows, or of all, would hold.
    private func unsavedNotes(ofConnectionsOf ids: [Int]?) -> [Int: String] {
        let notes = store.unsavedNotes.filter { id, note in
            store.address(of: id).flatMap { journal.notebook[$0] }?.note == note
        }
        guard let ids, !notes.isEmpty else { return notes }
        let connections = Set(ids.compactMap { store.row($0)?.connectionID })
        return notes.filter { id, _ in store.row(id).map { connections.contains($0.connectionID) } == true }
    }

    private func describe(_ ids: [Int]) -> String {
        // Later requests cannot be decrypted or decompressed without the earlier bytes of their connection.
        let removed = store.removedCount(besides: ids)
        guard removed == 0 else { return ", with \(Quantity.count(removed, "removed row")) on the same connections" }
        return ", the whole connections of " + Quantity.count(ids.count, "row")
    }

    /// `lostRows` counts those whose connections cannot be told, since the spool refused their addresses.
    private func choice(of ids: [Int]) -> (packets: PacketChoice, lostRows: Int) {
        var choice = PacketChoice()
        var seen = Set<Int>()
        var lostRows = 0
        for id in ids {
            guard let row = store.row(id), !seen.contains(row.connectionID), let detail = store.detail(id) else {
                continue
            }
            if detail.connection.client == nil, store.spool.failure != nil {
                lostRows += 1
                continue
            }
            seen.insert(row.connectionID)
            choice.add(detail.connection, at: row.started)
        }
        return (choice, lostRows)
    }
}
