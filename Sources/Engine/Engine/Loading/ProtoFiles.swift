import Formats
import Model

/// The files and folders of `--proto`. Descriptor sets are read here, and `.proto` files are left to protoc.
package struct ProtoFiles {
    private static let setExtensions = ["protoset", "desc", "pb", "binpb"]
    private static let mostEntries = 100_000
    private static let compileSeconds: Int32 = 30
    /// protoc takes up to a hundred times the size of its sources, among which are imports that only it finds.
    private static let compileMebibytes = 450

    private var schema = ProtoSchema()
    private var size = 0
    /// The folders that were named, in which any file's imports are looked for.
    private let roots: [String]

    /// Makes their types known to the whole program.
    package static func load(_ paths: [String]) throws(Failure) {
        guard !paths.isEmpty else { return }
        var files = ProtoFiles(roots: paths.filter(isFolder).map(absolute))
        do {
            for path in paths { try files.add(path) }
        } catch {
            throw Failure("--proto: \(error)")
        }
        if let missing = files.schema.missingType {
            let advice = "make the descriptor set with protoc --include_imports"
            throw Failure("--proto: no file defines \(missing.escapingControls); \(advice)")
        }
        ProtoCatalog.shared.use(files.schema)
    }

    private init(roots: [String]) { self.roots = roots }

    private mutating func add(_ path: String) throws(Failure) {
        guard Self.isFolder(path) else {
            guard Self.isSource(path) else { return try add(setAt: path, named: path) }
            guard access(path, R_OK) == 0 else { throw .system(path) }
            // An import's path starts at the root of its project, which may be any folder above.
            let file = Self.absolute(path)
            let above = sequence(first: file) { $0 == "/" ? nil : URL(filePath: $0).deletingLastPathComponent().path }
            let folders = Array(above.dropFirst().prefix(64))
            return try compile([file], roots: folders.prefix(1) + roots + folders.dropFirst(), named: path)
        }
        let root = Self.absolute(path)
        let files = try Self.files(in: root)
        let sources = files.filter(Self.isSource)
        let sets = files.filter { Self.setExtensions.contains(URL(filePath: $0).pathExtension.lowercased()) }
        guard !sources.isEmpty || !sets.isEmpty else {
            throw Failure("\(path): holds no .proto file or descriptor set")
        }
        for set in sets { try add(setAt: set, named: set) }
        if !sources.isEmpty { try compile(sources, roots: [root] + roots, named: path) }
    }

    private mutating func add(setAt path: String, named name: String) throws(Failure) {
        let set = try File.contents(of: path, limit: Limits.descriptors)
        size += set.count
        guard size <= Limits.descriptors else {
            throw Failure("\(name): the descriptors pass the limit of \(Limits.descriptors >> 20) MiB")
        }
        do {
            try set.withView { (bytes) throws(Failure) in try schema.add(set: bytes) }
        } catch {
            if schema.isTooLarge { throw Failure("\(name): \(error)") }
            throw Failure("\(name): neither a descriptor set nor named .proto: \(error)")
        }
    }

    private mutating func compile(_ sources: [String], roots: [String], named name: String) throws(Failure) {
        for source in sources { try Self.checkLineEnds(of: source) }
        let folder = try Folders.makePrivate()
        defer { try? FileManager.default.removeItem(atPath: folder) }
        let arguments =
            ["--include_imports", "--descriptor_set_out=set"] + roots.map { "--proto_path=" + $0 } + sources
        // protoc reads one argument from each line.
        guard !arguments.contains(where: { $0.utf8.contains(.lineFeed) }) else {
            throw Failure("\(name): protoc cannot be given a path with a line break")
        }
        try File(creating: folder + "/arguments").write(arguments.joined(separator: "\n") + "\n")
        let protoc = try Coprocess(
            "ulimit -c 0; ulimit -d \(Self.compileMebibytes << 10); exec protoc @arguments >errors 2>&1", in: folder)
        let hasEnded = protoc.ended.wait(milliseconds: Self.compileSeconds * 1000)
        protoc.end()
        guard hasEnded else { throw Failure("\(name): protoc did not finish within \(Self.compileSeconds) seconds") }
        switch protoc.ending?.status {
        case 0:
            try add(setAt: folder + "/set", named: name)
        case 127:
            throw Failure(
                "\(name): .proto files need protoc, which is not in PATH; install it, or give a descriptor set")
        default:
            let lines = try File.contents(of: folder + "/errors").withView(\.string).split(separator: "\n")
            guard !lines.contains(where: { $0.contains("bad_alloc") }) else {
                let advice = "give fewer files, or a descriptor set"
                throw Failure(
                    "\(name): protoc needs more memory than its limit of \(Self.compileMebibytes) MiB; \(advice)")
            }
            let first =
                lines.first { !$0.lowercased().contains("warning") } ?? "it crashed, or failed without a message"
            throw Failure("\(name): protoc: \(String(first).escapingControls)")
        }
    }

    /// protoc ends a comment only at a line feed, so it would silently take the rest of such a file for one.
    private static func checkLineEnds(of source: String) throws(Failure) {
        let text = try File.contents(of: source, limit: Limits.descriptors)
        let lacksLineFeeds = text.withView {
            $0.trimmed.find(.lineFeed) == nil && $0.trimmed.find(.carriageReturn) != nil
        }
        if lacksLineFeeds { throw Failure("\(source): its lines end in CR alone; save it with LF or CR LF") }
    }

    /// Hidden entries are passed over, and so are links to folders, which may form loops.
    private static func files(in root: String) throws(Failure) -> [String] {
        var files: [String] = []
        var folders = [root]
        var count = 0
        while let folder = folders.popLast() {
            guard let names = try? FileManager.default.contentsOfDirectory(atPath: folder) else {
                throw Failure("\(folder): cannot be listed")
            }
            count += names.count
            guard count <= mostEntries else { throw Failure("\(root): has more than \(mostEntries) entries") }
            for name in names where !name.hasPrefix(".") {
                let path = folder + "/" + name
                var status = stat()
                if lstat(path, &status) == 0, status.st_mode & S_IFMT == S_IFDIR {
                    folders.append(path)
                } else if fileKind(of: path) == S_IFREG {
                    files.append(path)
                }
            }
        }
        return files.sorted()
    }

    private static func isFolder(_ path: String) -> Bool { fileKind(of: path) == S_IFDIR }
    private static func isSource(_ path: String) -> Bool { path.lowercased().hasSuffix(".proto") }
    private static func absolute(_ path: String) -> String { URL(filePath: path).absoluteURL.standardized.path }
}
