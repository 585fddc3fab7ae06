/// An open file descriptor, closed with its last reference.
package final class File: ByteSink {
    package let descriptor: Int32
    package let name: String

    package static let standardInput = File(descriptor: STDIN_FILENO, name: "standard input")
    package static let standardOutput = File(descriptor: STDOUT_FILENO, name: "standard output")
    package static let standardError = File(descriptor: STDERR_FILENO, name: "standard error")

    package init(descriptor: Int32, name: String) {
        self.descriptor = descriptor
        self.name = name
    }

    package convenience init(reading path: String) throws(Failure) {
        let descriptor = open(path, O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else {
            let advice = errno == EACCES ? "; check its permissions" : "; check the path"
            throw Failure(Failure.system(path).description + advice)
        }
        self.init(descriptor: descriptor, name: path)
        if status.st_mode & S_IFMT == S_IFDIR { throw Failure("\(path): is a folder; name a file in it") }
    }

    /// Creates or empties a file that only its owner can read, since traffic holds secrets.
    package convenience init(creating path: String, overwrite: Bool = true) throws(Failure) {
        let descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (overwrite ? O_TRUNC : O_EXCL), 0o600)
        guard descriptor >= 0 else { throw .system("cannot write \(path)") }
        self.init(descriptor: descriptor, name: path)
        if isRegular { fchmod(descriptor, 0o600) }
    }

    /// As `init(creating:)`, but what the file holds is kept.
    package convenience init(appendingTo path: String) throws(Failure) {
        let descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_APPEND, 0o600)
        guard descriptor >= 0 else { throw .system("cannot write \(path)") }
        self.init(descriptor: descriptor, name: path)
        if isRegular { fchmod(descriptor, 0o600) }
    }

    deinit { close(descriptor) }

    package var status: stat {
        var status = stat()
        fstat(descriptor, &status)
        return status
    }

    package var isRegular: Bool { status.st_mode & S_IFMT == S_IFREG }
    package var size: Int { Int(status.st_size) }
    package var isTerminal: Bool { isatty(descriptor) == 1 }

    /// Returns how many bytes were read: zero at the end of the file.
    package func read(into buffer: UnsafeMutablePointer<UInt8>, count: Int) throws(Failure) -> Int {
        while true {
            let received = CSystem.read(descriptor, buffer, count)
            if received >= 0 { return received }
            guard errno == EINTR else { throw .system("cannot read \(name)") }
        }
    }

    package func write(_ bytes: ByteView) throws(Failure) {
        var rest = bytes
        while !rest.isEmpty {
            let written = CSystem.write(descriptor, rest.base, rest.count)
            if written >= 0 {
                rest = rest.from(written)
            } else if errno == EAGAIN {
                // Another program that shares the descriptor has made it non-blocking.
                var watched = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
                poll(&watched, 1, -1)
            } else if errno != EINTR {
                throw .system("cannot write \(name)")
            }
        }
    }

    /// A whole file, refused once it passes `limit` bytes.
    package static func contents(of path: String, limit: Int = 16 << 20) throws(Failure) -> [UInt8] {
        try File(reading: path).contents(limit: limit)
    }

    /// All that is left to read, refused once it passes `limit` bytes.
    package func contents(limit: Int = 16 << 20) throws(Failure) -> [UInt8] {
        var buffer = ByteBuffer()
        while true {
            let count = try read(into: buffer.reserve(1 << 16), count: 1 << 16)
            guard count > 0 else { break }
            buffer.commit(count)
            guard buffer.count <= limit else {
                let size = limit < 1 << 20 ? "\(limit >> 10) KiB" : "\(limit >> 20) MiB"
                throw Failure("\(name): larger than the limit of \(size)")
            }
        }
        return buffer.view.array
    }
}

extension stat {
    /// When the file's content or attributes last changed, in nanoseconds.
    package var changeTime: Int {
        #if canImport(Glibc)
            let time = st_ctim
        #else
            let time = st_ctimespec
        #endif
        return time.tv_sec &* 1_000_000_000 &+ time.tv_nsec
    }
}

/// A variable of the environment; an empty one counts as unset.
package func environment(_ name: String) -> String? {
    getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
}
