/// What one platform demands of a path. Platforms differ in these values, not in the steps.
package struct PlatformRules: Sendable {
    package enum Usage: Sendable {
        /// Every certificate's extended key usage is absent or has serverAuth, and the leaf's key usage suits TLS.
        case wholePath
        /// The leaf's extended key usage is absent, or has serverAuth or any.
        case leaf
        case ignored
    }

    package var anchorMustBeSelfSigned: Bool
    package var checksAnchorDates: Bool
    /// In bits. The RSA minimum holds for DSA too.
    package var smallestRSAKey: Int
    package var smallestECKey: Int
    package var acceptsSHA1: Bool
    package var usage: Usage
    /// The common name stands in when the subject alternative name has no DNS entry.
    package var fallsBackToCommonName: Bool
    /// How many labels must follow a `*`.
    package var labelsAfterWildcard: Int

    /// `openssl verify -purpose sslserver -auth_level 2`.
    package static let openSSL = PlatformRules(
        anchorMustBeSelfSigned: true, checksAnchorDates: true, smallestRSAKey: 2048, smallestECKey: 224,
        acceptsSHA1: false, usage: .wholePath, fallsBackToCommonName: true, labelsAfterWildcard: 2)
}
