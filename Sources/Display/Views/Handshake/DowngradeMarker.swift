/// How a server says, in the end of its random, that it could have used a newer version (RFC 8446, 4.1.3).
enum DowngradeMarker {
    /// Nil if `random` has none.
    static func meaning(in random: [UInt8]) -> String? {
        guard random.count == 32, random[24..<31].elementsEqual("DOWNGRD".utf8), random[31] <= 1 else { return nil }
        let versions = random[31] == 1 ? "TLS 1.3, but chose 1.2" : "TLS 1.2 or later, but chose an older one"
        return "the random ends in DOWNGRD 0\(random[31]), so this server has \(versions)"
    }
}
