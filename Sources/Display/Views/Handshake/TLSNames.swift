import Crypto
import Model
import TLS

/// The names of IANA's TLS registries. A number without one is shown in hex.
enum TLSNames {
    static func extensionName(_ code: Int) -> String { name(code, in: extensions) }
    static func group(_ code: Int) -> String { name(code, in: groups) }
    static func scheme(_ code: Int) -> String { name(code, in: schemes) }
    static func compression(_ code: Int) -> String { name(code, in: [1: "zlib", 2: "brotli", 3: "zstd"]) }

    static func suite(_ code: Int) -> String {
        isGrease(code) ? "GREASE" : CipherSuite.named(by: UInt16(clamping: code)).name
    }

    static func version(_ code: Int) -> String {
        guard (0x0300...0x0304).contains(code) else { return name(code, in: [:]) }
        return TLSView.protocolName(TLSSession.name(ofVersion: UInt16(code)))
    }

    static func codes(_ bytes: ByteView) -> [Int] { stride(from: 0, to: bytes.count - 1, by: 2).map(bytes.u16) }
    static func list(_ bytes: ByteView, _ name: (Int) -> String) -> String { items(in: bytes) { name($0.u16()) } }

    static func authorities(_ bytes: ByteView) -> String {
        items(in: bytes) { DistinguishedName(der: $0.vector16())?.shortName ?? "an unreadable name" }
    }

    /// `read` has to consume at least a byte.
    static func items(in bytes: ByteView, _ read: (inout ByteReader) -> String) -> String {
        var reader = ByteReader(bytes)
        var items: [String] = []
        while !reader.isAtEnd { items.append(read(&reader)) }
        return items.isEmpty ? "none" : items.joined(separator: ", ")
    }

    private static func name(_ code: Int, in names: [Int: String]) -> String {
        names[code] ?? (isGrease(code) ? "GREASE" : "0x" + code.padded(to: 4, radix: 16))
    }

    private static let extensions = [
        0: "server_name", 1: "max_fragment_length", 5: "status_request", 10: "supported_groups",
        11: "ec_point_formats", 13: "signature_algorithms", 14: "use_srtp", 15: "heartbeat",
        16: "application_layer_protocol_negotiation", 17: "status_request_v2", 18: "signed_certificate_timestamp",
        19: "client_certificate_type", 20: "server_certificate_type", 21: "padding", 22: "encrypt_then_mac",
        23: "extended_master_secret", 27: "compress_certificate", 28: "record_size_limit", 34: "delegated_credential",
        35: "session_ticket", 41: "pre_shared_key", 42: "early_data", 43: "supported_versions", 44: "cookie",
        45: "psk_key_exchange_modes", 47: "certificate_authorities", 48: "oid_filters", 49: "post_handshake_auth",
        50: "signature_algorithms_cert", 51: "key_share", 57: "quic_transport_parameters",
        58: "ticket_request", 62: "tls_flags", 0x12E0: "server_padding", 0x3374: "next_protocol_negotiation",
        0x4469: "application_settings", 0x44CD: "application_settings", 0x7550: "channel_id", 0xCA34: "trust_anchors",
        0xFD00: "ech_outer_extensions", 0xFE0D: "encrypted_client_hello", 0xFF01: "renegotiation_info",
    ]

    private static let groups = [
        23: "secp256r1", 24: "secp384r1", 25: "secp521r1", 29: "x25519", 30: "x448", 256: "ffdhe2048",
        257: "ffdhe3072", 258: "ffdhe4096", 259: "ffdhe6144", 260: "ffdhe8192", 0x0200: "MLKEM512", 0x0201: "MLKEM768",
        0x0202: "MLKEM1024", 0x11EB: "SecP256r1MLKEM768", 0x11EC: "X25519MLKEM768", 0x11ED: "SecP384r1MLKEM1024",
        0x6399: "X25519Kyber768Draft00",
    ]

    private static let schemes = [
        0x0201: "rsa_pkcs1_sha1", 0x0203: "ecdsa_sha1", 0x0401: "rsa_pkcs1_sha256", 0x0501: "rsa_pkcs1_sha384",
        0x0601: "rsa_pkcs1_sha512", 0x0403: "ecdsa_secp256r1_sha256", 0x0503: "ecdsa_secp384r1_sha384",
        0x0603: "ecdsa_secp521r1_sha512", 0x0804: "rsa_pss_rsae_sha256", 0x0805: "rsa_pss_rsae_sha384",
        0x0806: "rsa_pss_rsae_sha512", 0x0807: "ed25519", 0x0808: "ed448", 0x0809: "rsa_pss_pss_sha256",
        0x080A: "rsa_pss_pss_sha384", 0x080B: "rsa_pss_pss_sha512", 0x0904: "mldsa44", 0x0905: "mldsa65",
        0x0906: "mldsa87", 0x0420: "rsa_pkcs1_sha256_legacy",
    ]
}
