import Model

/// A file that is yet to be written. Checking it changes nothing; only `create` does.
package struct OutputFile: Sendable {
    package let name: String
    package let format: FileFormat
    /// What it will hold cannot be made a second time, so an earlier capture of its name is moved aside.
    package var isLiveRecording = false
    /// Opening fails with `EEXIST` if the name is taken.
    var mustBeNew = false
    let path: String
    /// The user gave no name, and this is standard output or standard error.
    let isImplied: Bool

    package init(path: String, format: FileFormat) {
        name = path
        self.format = format
        self.path = path
        isImplied = false
    }

    package init(_ stream: File, format: FileFormat) {
        name = stream.name
        self.format = format
        path = "/dev/fd/\(stream.descriptor)"
        isImplied = true
    }

    var identity: FileIdentity? { FileIdentity(path: path) }
    /// It was open when the program started, and is written at the position that the shell gave it.
    var isInherited: Bool { FilePlace(path).descriptor != nil }
    /// Opening it would wait for a reader.
    var isNamedPipe: Bool { !isInherited && status.map { $0.st_mode & S_IFMT == S_IFIFO } == true }

    /// Nil if nothing is there.
    var status: stat? {
        var status = stat()
        return stat(path, &status) == 0 ? status : nil
    }

    /// Throws if it could not be written, or would take the place of a file of another kind.
    func check() throws(Failure) {
        let earlier = FileFormat(ofFileAt: path)
        // Text that the shell appends to spoils a capture, but neither a log nor what that log quotes.
        if let earlier, earlier != format, earlier.isCapture || !isImplied {
            throw Failure("\(name): holds \(earlier.noun), which would be lost; write to another file")
        }
        try checkPermission(isMovedAside: isLiveRecording && earlier?.isCapture == true)
        if format == .pcapng, isTerminal {
            throw Failure("\(name): is a terminal, and pcapng is binary; name a file, or use a pipe")
        }
    }

    /// `notice` says where an earlier recording went.
    func create() throws(Failure) -> (file: File, notice: String?) {
        if let descriptor = FilePlace(path).descriptor {
            let file = File(descriptor: fcntl(descriptor, F_DUPFD_CLOEXEC, 3), name: name)
            guard file.descriptor >= 0 else { throw .system("cannot write \(name)") }
            if !isImplied, file.isRegular { fchmod(file.descriptor, 0o600) }
            return (file, nil)
        }
        if format == .keyLog { return (try File(appendingTo: path), nil) }
        let hasEarlier = isLiveRecording && FileFormat(ofFileAt: path)?.isCapture == true
        let notice = hasEarlier ? "moved the earlier \(name) to \(try moveAside())" : nil
        return (try File(creating: path, overwrite: !mustBeNew), notice)
    }

    /// A new file beside it, which can take its place once it is whole.
    func draft() -> OutputFile {
        var draft = OutputFile(
            path: "\(FilePlace(path).path).\(Int.random(in: 100_000...999_999)).part", format: format)
        draft.mustBeNew = true
        return draft
    }

    func replace(with draft: OutputFile) throws(Failure) {
        guard rename(draft.path, FilePlace(path).path) == 0 else {
            throw .system("cannot move \(draft.name) to \(name)")
        }
    }

    private var isTerminal: Bool {
        if let descriptor = FilePlace(path).descriptor { return isatty(descriptor) == 1 }
        guard let status, status.st_mode & S_IFMT == S_IFCHR else { return false }
        return File(descriptor: open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), name: name).isTerminal
    }

    private func checkPermission(isMovedAside: Bool) throws(Failure) {
        func refusal(_ code: Int32) -> Failure { .system("cannot write \(name)", code: code) }
        let place = FilePlace(path)
        if let descriptor = place.descriptor {
            // One that closes on exec is our own, and cannot be what the user meant.
            let isWritable = fcntl(descriptor, F_GETFD) == 0 && fcntl(descriptor, F_GETFL) & O_ACCMODE != O_RDONLY
            guard isWritable else { throw refusal(EBADF) }
            return
        }
        var status = stat()
        if stat(path, &status) == 0 {
            if status.st_mode & S_IFMT == S_IFDIR { throw refusal(EISDIR) }
            if status.st_mode & S_IFMT == S_IFSOCK { throw refusal(ENXIO) }
            guard access(path, W_OK) == 0 else { throw refusal(errno) }
            guard isMovedAside else { return }
        } else {
            let code = errno
            guard code == ENOENT, !place.name.isEmpty else { throw refusal(code) }
        }
        // Only making a file shows that one can be made: modes say nothing of quotas or of `/proc`.
        var template = Array("\(place.folder).pinhole-XXXXXX".utf8CString)
        let probe = mkstemp(&template)
        guard probe >= 0 else { throw refusal(errno) }
        close(probe)
        unlink(template)
    }

    /// Renames the file to the first of `NAME.1.pcapng`, `NAME.2.pcapng` and so on that is free, and returns that.
    private func moveAside() throws(Failure) -> String {
        let place = FilePlace(path)
        let ending = format == .har ? ".har" : ".pcapng"
        let stem = place.name.lowercased().hasSuffix(ending) ? String(place.name.dropLast(ending.count)) : place.name
        var number = 1
        while true {
            let target = (place.folder == "./" ? "" : place.folder) + "\(stem).\(number)\(ending)"
            do {
                // Making the file claims its name, which `rename` alone would take from anyone.
                _ = try File(creating: target, overwrite: false)
            } catch {
                guard error.code == EEXIST else { throw error }
                number += 1
                continue
            }
            guard rename(place.path, target) != 0 else { return target }
            let failure = Failure.system("cannot move the earlier \(name) to \(target)")
            unlink(target)
            throw failure
        }
    }
}
