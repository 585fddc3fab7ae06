import Model

/// Where `serve` and `respond @FILE` find their files, since rules do no I/O themselves.
package protocol FileShelf: Sendable {
    func isFolder(_ path: String) -> Bool
    /// Nil unless it is a regular file that can be read and, with all links followed, lies inside `folder`.
    func file(at path: String, inside folder: String?) -> (any ShelvedFile)?
}

package protocol ShelvedFile {
    var size: Int { get }
    /// It changes when the file does.
    var revision: Int { get }
    /// Fewer bytes than asked for mean that the file has shrunk.
    func read(_ range: Range<Int>) -> [UInt8]
}

package struct LocalFiles: FileShelf {
    private struct OpenFile: ShelvedFile {
        let file: File
        let size: Int

        var revision: Int {
            let modified = (try? FileManager.default.attributesOfItem(atPath: file.name))?[.modificationDate] as? Date
            return Int(truncatingIfNeeded: modified?.timeIntervalSince1970.bitPattern ?? 0)
        }

        func read(_ range: Range<Int>) -> [UInt8] {
            [UInt8](unsafeUninitializedCapacity: range.count) { buffer, filled in
                while filled < range.count, let base = buffer.baseAddress {
                    let count = pread(
                        file.descriptor, base + filled, range.count - filled, off_t(range.lowerBound + filled))
                    if count > 0 { filled += count } else if count == 0 || errno != EINTR { break }
                }
            }
        }
    }

    package init() {}

    package func isFolder(_ path: String) -> Bool { fileKind(of: path) == S_IFDIR }

    package func file(at path: String, inside folder: String?) -> (any ShelvedFile)? {
        guard let real = realPath(of: path) else { return nil }
        if let folder {
            guard let root = realPath(of: folder), root == "/" || real.utf8.starts(with: (root + "/").utf8) else {
                return nil
            }
        }
        // Merely opening a device or a pipe has effects. The flags cover a file that is swapped for one meanwhile.
        guard fileKind(of: real) == S_IFREG else { return nil }
        let descriptor = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY)
        guard descriptor >= 0 else { return nil }
        let file = File(descriptor: descriptor, name: real)
        return file.isRegular ? OpenFile(file: file, size: file.size) : nil
    }
}
