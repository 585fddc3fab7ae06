import Crypto
import Formats
import Platform

/// The policies, certificates and pin texts of an app. None of its code is run or followed, so the client of a
/// certificate or a pin text is a guess from its spelling, its place and the libraries that the app names.
package struct AppSurvey: Sendable {
    package let path: String
    let findings: [AppFinding]
    /// Sentences on files that may hold pins and were not read.
    package let unread: [String]
    /// The manifest of an APK says so.
    let isDebuggable: Bool
    /// What checks a server when the app sets nothing up.
    let platformClient: Profile

    /// `path` is an .apk, an .ipa, an .app or a project's folder.
    package init(_ path: String) throws(Failure) {
        self.path = path
        do throws(Failure) {
            var search = try Search(AppFiles(at: path), app: path)
            try search.run()
            findings = search.findings
            unread = search.unread
            isDebuggable = search.android.isDebuggable
            platformClient = search.platformClient
        } catch {
            throw Failure("\(path): \(error)")
        }
    }
}

private struct Search {
    /// What a library leaves in the code that uses it, with the likelier one first.
    private static let certificateLibraries: [(word: StaticString, profile: Profile)] = [
        ("Alamofire", .alamofire), ("AFSecurityPolicy", .afNetworking),
    ]

    private let files: AppFiles
    private let app: String
    private let allowance = AppAllowance()
    private let isApple: Bool
    private var libraries: Set<Profile> = []
    let android: AndroidPackage
    private(set) var findings: [AppFinding] = []
    private(set) var unread: [String] = []

    init(_ files: AppFiles, app: String) throws(Failure) {
        self.files = files
        self.app = app
        if files.has(AppPath("BundleConfig.pb")) {
            throw Failure(
                "is an Android App Bundle; give an APK, such as that of bundletool build-apks --mode=universal")
        }
        android = try AndroidPackage(files, allowance: allowance)
        isApple = files.paths.contains { ["plist", "swift", "m", "pbxproj"].contains($0.ending) }
        if !isApple, !android.hasManifest, let inner = files.paths.first(where: { ["apk", "ipa"].contains($0.ending) })
        {
            throw Failure("holds \(inner), and an archive inside an app is not opened; give that file itself")
        }
    }

    var platformClient: Profile {
        if android.hasManifest { return .android }
        return isApple ? .appTransportSecurity : .system
    }

    mutating func run() throws(Failure) {
        for path in files.paths {
            if path.isArchive { unread.append("\(path): an archive inside an app is not opened") }
            if path.isSearched { try search(files.contents(of: path), at: path) }
        }
        if unread.count > AppLimits.unreadFiles {
            let rest = "other files that were not read: \(unread.count - AppLimits.unreadFiles)"
            unread = unread.prefix(AppLimits.unreadFiles) + [rest]
        }
        findings.removeAll { android.debugFiles.contains($0.path) }
        for index in findings.indices where findings[index].certificate != nil {
            let path = findings[index].path
            findings[index].client = certificateClient(at: path)
            if android.anchorFiles.contains(path) { findings[index].use = .anchor }
        }
    }

    private mutating func search(_ bytes: [UInt8], at path: AppPath) throws(Failure) {
        if let policy = try android.finding(in: bytes, at: path, of: app) { return findings.append(policy) }
        let lists = InfoLists(isSource: files.isSource, allowance: allowance)
        let policies = try lists.findings(in: bytes, at: path, of: app)
        guard policies.isEmpty else {
            findings += policies
            return
        }

        let certificates = try Certificate.bundled(in: bytes, at: path, allowance: allowance)
        findings += certificates.map { AppFinding(content: .certificate($0), path: path, isPEM: bytes.first != 0x30) }
        if path.namesKeyStore {
            unread.append("\(path): a key store is not opened; export its certificates and give them to --pin")
        } else if path.namesCertificate, certificates.isEmpty {
            unread.append("\(path): holds no readable certificate; if it is a pinned key, give it to --pin")
        }
        let isResource = bytes.count <= AppLimits.tableBytes
        let text = bytes.withView { isResource ? StringPool.searchableText(of: $0) : nil } ?? bytes
        try text.withView { (text) throws(Failure) in
            try addPins(in: text, at: path)
            for (word, profile) in Self.certificateLibraries where isApple && !libraries.contains(profile) {
                if text.find(ByteView(word)) != nil { libraries.insert(profile) }
            }
        }
    }

    private mutating func addPins(in bytes: ByteView, at path: AppPath) throws(Failure) {
        let pins = PinText.all(in: bytes, limit: allowance.findings)
        guard !pins.isEmpty else { return }
        try allowance.spend(findings: pins.count)
        let isText = bytes.find(0) == nil
        let namesTrustKit = bytes.find(ByteView("TSKPublicKeyHashes")) != nil
        var line = 1
        var counted = 0
        for pin in pins where !(isText && pin.isCommentedOut(in: bytes)) {
            var finding = AppFinding(content: .pin(pin.text), path: path)
            if isText {
                line += bytes[counted..<pin.offset].buffer.count { $0 == .lineFeed }
                counted = pin.offset
                finding.line = line
            }
            switch pin.form {
            case .okHTTP: finding.client = .okHTTP
            case .curl: finding.client = .curl
            case .bare where namesTrustKit: finding.client = .trustKit
            case .bare: finding.use = .uncertain
            }
            findings.append(finding)
        }
    }

    private func certificateClient(at path: AppPath) -> Profile {
        if android.anchorFiles.contains(path) { return .android }
        let isAndroidResource = android.hasManifest && path.folders.contains { $0 == "res" || $0 == "assets" }
        guard isApple, !isAndroidResource else { return .system }
        return Self.certificateLibraries.map(\.profile).first(where: libraries.contains) ?? .anchorsHandler
    }
}
