import Platform

/// What bounds the time and memory that reading an app takes. The manual states each of them.
enum AppLimits {
    /// Files, folders and links.
    static let entries = 100_000
    static let depth = 64
    /// An archive's list of its entries.
    static let directoryBytes = 16 << 20
    /// Unpacked, and only of the files that are searched.
    static let fileBytes = 256 << 20
    static let totalBytes = 512 << 20
    static let tableBytes = 64 << 20
    static let policyBytes = 1 << 20
    /// Of all policies and manifests together: their bytes, and the values that they unfold to.
    static let parsedBytes = 8 << 20
    /// Certificates, pin texts, policies and their domains together.
    static let findings = 5000
    /// Files that are named as not read. The rest are counted.
    static let unreadFiles = 100

    static func exceeded(_ what: String, _ limit: Int) -> Failure {
        Failure("has more \(what) than the limit of \(limit)")
    }

    static func exceeded(by subject: String, bytes limit: Int) -> Failure {
        Failure("\(subject): larger than the limit of \(limit >> 20) MiB")
    }
}
