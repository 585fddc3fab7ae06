import Platform

extension StringProtocol {
    /// Base64 in either alphabet of RFC 4648, with or without padding.
    package var anyBase64Bytes: [UInt8]? {
        let digits = String(self).replacing("-", with: "+").replacing("_", with: "/")
        let padding = String(repeating: "=", count: (4 - digits.utf8.count % 4) % 4)
        return Data(base64Encoded: digits + padding).map(Array.init)
    }
}
