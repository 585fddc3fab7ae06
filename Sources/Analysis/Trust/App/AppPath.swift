import Platform

/// A file's place in an app, and what its name alone says about it.
struct AppPath: Hashable, Comparable, CustomStringConvertible {
    private static let unsearchedEndings: Set<String> = [
        "png", "jpg", "jpeg", "gif", "webp", "heic", "avif", "svg", "pdf", "psd", "icns", "ktx", "astc", "car",
        "mp3", "mp4", "m4a", "m4v", "mov", "ogg", "opus", "wav", "caf", "aac", "webm", "ttf", "otf", "ttc", "woff",
        "woff2", "tflite", "onnx", "mlmodel", "unity3d", "ress", "obb", "jar", "gz", "md", "mobileprovision",
        "provisionprofile",
    ]
    private static let archiveEndings: Set<String> = ["apk", "ipa", "aab", "aar", "zip"]
    /// They hold the digests and certificates of the app's own signature, which look like pins.
    private static let signatureFolders: Set<String> = ["META-INF", "_CodeSignature", "SC_Info", "__MACOSX"]
    private static let unshippedFolders: Set<Substring> = [
        "build", "DerivedData", "node_modules", "Pods", "Carthage", "test", "tests", "androidTest", "__tests__",
    ]

    /// From the app's top, with `/` between the parts.
    let description: String
    let name: String
    /// In lower case.
    let ending: String
    /// How many parts it has.
    let depth: Int
    private let isInSignature: Bool

    init(_ text: String) {
        description = text
        name = text.withView { $0.from(($0.lastIndex(of: UInt8(ascii: "/")) ?? -1) + 1).string }
        ending = name.withView { $0.from(($0.lastIndex(of: UInt8(ascii: ".")) ?? $0.count) + 1).string }.lowercased()
        let parts = text.withView {
            $0.buffer.split(separator: UInt8(ascii: "/")).map { String(decoding: $0, as: UTF8.self) }
        }
        depth = parts.count
        isInSignature = parts.dropLast().contains(where: Self.signatureFolders.contains)
    }

    static func < (a: AppPath, b: AppPath) -> Bool { a.description < b.description }

    var parts: [Substring] { description.utf8.split(separator: UInt8(ascii: "/")).map(Substring.init) }
    var folders: [Substring] { Array(parts.dropLast()) }
    /// As Android names a resource after its file.
    var stem: String { String(name.prefix { $0 != "." }) }

    var isArchive: Bool { Self.archiveEndings.contains(ending) }

    var namesCertificate: Bool { ["cer", "crt", "der", "cert", "pem"].contains(ending) }
    var namesKeyStore: Bool { ["bks", "jks", "p12", "pfx", "p7b"].contains(ending) }

    var isSearched: Bool {
        !isArchive && !Self.unsearchedEndings.contains(ending) && !name.hasPrefix("._") && !isInSignature
    }

    /// A folder of a project that holds what is built, fetched or only tested, and not the app's own source.
    var isOutsideSource: Bool {
        name.hasPrefix(".") || name.hasSuffix("Tests") || Self.unshippedFolders.contains(name[...])
    }

    /// Whether a link here, with this target, stays in the app.
    func keepsInside(_ target: String) -> Bool {
        var depth = folders.count
        for part in AppPath(target).parts where part != "." {
            depth += part == ".." ? -1 : 1
            if depth < 0 { return false }
        }
        return !target.hasPrefix("/")
    }
}
