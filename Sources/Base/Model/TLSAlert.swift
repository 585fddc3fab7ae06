package struct TLSAlert: Equatable, Sendable {
    package var sender: Side
    package var code: UInt8
    package var time: Timestamp

    package init(sender: Side, code: UInt8, time: Timestamp) {
        self.sender = sender
        self.code = code
        self.time = time
    }

    /// Nil for a code that is not registered.
    package var kind: Kind? { Kind(rawValue: code) }
    package var name: String { kind?.name ?? "alert_\(code)" }
}

extension TLSAlert {
    /// The IANA TLS Alerts registry.
    package enum Kind: UInt8, CaseIterable, Sendable {
        case closeNotify = 0
        case unexpectedMessage = 10
        case badRecordMAC = 20
        case decryptionFailed = 21
        case recordOverflow = 22
        case decompressionFailure = 30
        case handshakeFailure = 40
        case noCertificate = 41
        case badCertificate = 42
        case unsupportedCertificate = 43
        case certificateRevoked = 44
        case certificateExpired = 45
        case certificateUnknown = 46
        case illegalParameter = 47
        case unknownCA = 48
        case accessDenied = 49
        case decodeError = 50
        case decryptError = 51
        case exportRestriction = 60
        case protocolVersion = 70
        case insufficientSecurity = 71
        case internalError = 80
        case inappropriateFallback = 86
        case userCanceled = 90
        case noRenegotiation = 100
        case missingExtension = 109
        case unsupportedExtension = 110
        case certificateUnobtainable = 111
        case unrecognizedName = 112
        case badCertificateStatusResponse = 113
        case badCertificateHashValue = 114
        case unknownPSKIdentity = 115
        case certificateRequired = 116
        case generalError = 117
        case noApplicationProtocol = 120
        case echRequired = 121

        package var name: String {
            switch self {
            case .closeNotify: "close_notify"
            case .unexpectedMessage: "unexpected_message"
            case .badRecordMAC: "bad_record_mac"
            case .decryptionFailed: "decryption_failed"
            case .recordOverflow: "record_overflow"
            case .decompressionFailure: "decompression_failure"
            case .handshakeFailure: "handshake_failure"
            case .noCertificate: "no_certificate"
            case .badCertificate: "bad_certificate"
            case .unsupportedCertificate: "unsupported_certificate"
            case .certificateRevoked: "certificate_revoked"
            case .certificateExpired: "certificate_expired"
            case .certificateUnknown: "certificate_unknown"
            case .illegalParameter: "illegal_parameter"
            case .unknownCA: "unknown_ca"
            case .accessDenied: "access_denied"
            case .decodeError: "decode_error"
            case .decryptError: "decrypt_error"
            case .exportRestriction: "export_restriction"
            case .protocolVersion: "protocol_version"
            case .insufficientSecurity: "insufficient_security"
            case .internalError: "internal_error"
            case .inappropriateFallback: "inappropriate_fallback"
            case .userCanceled: "user_canceled"
            case .noRenegotiation: "no_renegotiation"
            case .missingExtension: "missing_extension"
            case .unsupportedExtension: "unsupported_extension"
            case .certificateUnobtainable: "certificate_unobtainable"
            case .unrecognizedName: "unrecognized_name"
            case .badCertificateStatusResponse: "bad_certificate_status_response"
            case .badCertificateHashValue: "bad_certificate_hash_value"
            case .unknownPSKIdentity: "unknown_psk_identity"
            case .certificateRequired: "certificate_required"
            case .generalError: "general_error"
            case .noApplicationProtocol: "no_application_protocol"
            case .echRequired: "ech_required"
            }
        }
    }
}
