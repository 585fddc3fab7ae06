// The files of an app, alike for an archive and a folder. Sizes are checked before anything is read, and no link is
// followed: what one inside the app leads to is found in its own place.

import Platform

struct AppFiles {
    private enum Source {
        case archive(ZipArchive, ZipArchive.Entry)
        case disk(String, size: Int)

        /// The bytes that reading it goes through.
        var cost: Int {
            switch self {
            case .archive(_, let entry): max(entry.size, entry.packedSize)
            case .disk(_, let size): size
            }
        }
    }

    /// Sorted.
    private(set) var paths: [AppPath] = []
    /// It is a project's folder, and not what was built from one.
    private(set) var isSource = false
    private var sources: [AppPath: Source] = [:]
    private var entryCount = 0

    init(at path: String) throws(Failure) {
        var status = stat()
        guard stat(path, &status) == 0 else { throw Failure(String(cString: strerror(errno)) + "; check the path") }
        if status.st_mode & S_IFMT == S_IFDIR {
            let root = realPath(of: path) ?? path
            isSource = !["app", "appex", "ipa"].contains(AppPath(root).ending)
            try addFolder(root, at: nil)
        } else if status.st_mode & S_IFMT == S_IFREG {
            try addArchive(File(reading: path))
        } else {
            throw Failure("is neither a plain file nor a folder; save the app to a file first")
        }
        paths = sources.keys.sorted()
        try checkSizes()
    }

    func has(_ path: AppPath) -> Bool { sources[path] != nil }

    func contents(of path: AppPath, limit: Int = AppLimits.fileBytes) throws(Failure) -> [UInt8] {
        guard let source = sources[path] else { throw Failure("\(path): the app has no such file") }
        guard source.cost <= limit else { throw AppLimits.exceeded(by: path.description, bytes: limit) }
        switch source {
        case .archive(let archive, let entry):
            return try archive.contents(of: entry)
        case .disk(let location, let size):
            let file = try File(reading: location)
            var bytes = [UInt8](repeating: 0, count: size)
            let count = bytes.withUnsafeMutableBytes { read(file.descriptor, $0.baseAddress, size) }
            guard count == size else { throw Failure("\(path): cannot be read whole; is it being written?") }
            return bytes
        }
    }

    private mutating func addArchive(_ file: File) throws(Failure) {
        var start = [UInt8](repeating: 0, count: 2)
        guard pread(file.descriptor, &start, 2, 0) == 2, start.elementsEqual("PK".utf8) else {
            throw Failure("not an .apk, an .ipa or a folder; for one file of an app, use --policy or --pin")
        }
        let archive = try ZipArchive(file)
        for entry in try archive.entries() {
            let path = AppPath(entry.path)
            try count(path)
            if entry.isLink {
                let isShort = max(entry.size, entry.packedSize) <= 1024
                guard isShort, path.keepsInside(String(decoding: try archive.contents(of: entry), as: UTF8.self)) else {
                    throw Self.leadsOutside(path)
                }
            } else if sources.updateValue(.archive(archive, entry), forKey: path) != nil {
                throw Failure("\(path): is in the archive twice, so it is unclear which one counts")
            }
        }
    }

    private mutating func addFolder(_ root: String, at folder: AppPath?) throws(Failure) {
        let prefix = folder.map { "\($0)/" } ?? ""
        guard let listing = opendir(root + "/" + prefix) else { throw .system(folder?.description ?? "the folder") }
        defer { closedir(listing) }
        while let entry = readdir(listing) {
            let name = withUnsafeBytes(of: &entry.pointee.d_name) { field in
                String(decoding: field.prefix { $0 != 0 }, as: UTF8.self)
            }
            guard name != ".", name != ".." else { continue }
            let path = AppPath(prefix + name)
            let location = "\(root)/\(path)"
            try count(path)
            var status = stat()
            guard lstat(location, &status) == 0 else { throw .system(path.description) }
            let isLeftOut = isSource && path.isOutsideSource
            switch status.st_mode & S_IFMT {
            case S_IFREG: sources[path] = .disk(location, size: Int(status.st_size))
            case S_IFDIR where !isLeftOut: try addFolder(root, at: path)
            case S_IFLNK where !isLeftOut && path.isSearched:
                if let target = realPath(of: location), !(target + "/").hasPrefix(root + "/") {
                    throw Self.leadsOutside(path)
                }
            default: break
            }
        }
    }

    private mutating func count(_ path: AppPath) throws(Failure) {
        entryCount += 1
        guard entryCount <= AppLimits.entries else { throw AppLimits.exceeded("entries", AppLimits.entries) }
        guard path.depth <= AppLimits.depth else {
            throw AppLimits.exceeded("levels of folders", AppLimits.depth)
        }
    }

    private func checkSizes() throws(Failure) {
        var total = 0
        for path in paths where path.isSearched {
            let size = sources[path]?.cost ?? 0
            guard size <= AppLimits.fileBytes else {
                throw AppLimits.exceeded(by: path.description, bytes: AppLimits.fileBytes)
            }
            total += size
        }
        guard total <= AppLimits.totalBytes else {
            throw AppLimits.exceeded(by: "its code and data, unpacked", bytes: AppLimits.totalBytes)
        }
    }

    private static func leadsOutside(_ path: AppPath) -> Failure {
        Failure("\(path): is a symbolic link that leads out of the app; put the file itself there, or remove the link")
    }
}
