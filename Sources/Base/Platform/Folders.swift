/// Where the program keeps files when the user names no place.
package enum Folders {
    /// For files that may be large. The default is `/var/tmp` because `/tmp` is often memory.
    package static var temporary: String { temporary(default: "/var/tmp") }

    package static var configuration: String { own(in: "XDG_CONFIG_HOME", default: ".config") }
    package static var data: String { own(in: "XDG_DATA_HOME", default: ".local/share") }

    /// Makes a temporary folder that only the user can enter, and returns its absolute path. The caller removes it.
    /// Its files are small and have names, so they go where a restart clears what a crash has left.
    package static func makePrivate() throws(Failure) -> String {
        let temporary = temporary(default: "/tmp")
        var template = Array("\(URL(filePath: temporary).path)/pinhole-XXXXXX".utf8CString)
        guard mkdtemp(&template) != nil else {
            throw Failure(Failure.system("cannot create a folder in \(temporary)").description + "; set TMPDIR")
        }
        return String(decoding: template.dropLast().map(UInt8.init(bitPattern:)), as: UTF8.self)
    }

    private static func temporary(default folder: String) -> String { environment("TMPDIR") ?? folder }

    /// The XDG Base Directory Specification has a relative path ignored.
    private static func own(in variable: String, default underHome: String) -> String {
        if let base = environment(variable), base.hasPrefix("/") { return base + "/pinhole" }
        let home = environment("HOME") ?? URL.homeDirectory.path
        return "\(home)/\(underHome)/pinhole"
    }
}

/// Reads a leading `~/` as a shell does.
package func expandingHome(_ path: String) -> String {
    guard path.hasPrefix("~/"), let home = environment("HOME") else { return path }
    return home + path.dropFirst()
}

/// The absolute path with every link followed. Nil if nothing is there.
package func realPath(of path: String) -> String? {
    guard let real = realpath(path, nil) else { return nil }
    defer { free(real) }
    return String(validatingCString: real)
}

/// Such as `S_IFDIR`, with links followed. Nil if nothing is there.
package func fileKind(of path: String) -> mode_t? {
    var status = stat()
    return stat(path, &status) == 0 ? status.st_mode & S_IFMT : nil
}
