import Model

/// Gathers from a ClientHello what stays the same on every connection of its program.
struct HelloHabits {
    private var suites: UInt32 = 0
    /// A sum, since Chromium shuffles its extensions.
    private var extensions: UInt32 = 0
    private var hasGrease = false
    private var hasEncryptedHello = false
    private var hasApplicationSettings = false
    private var hasRecordSizeLimit = false
    private var hasNodesSuites = false

    /// FNV-1a over a list of 16-bit values.
    private static func digest(_ list: ByteView, seed: Int) -> UInt32 {
        var digest = (0x811C_9DC5 ^ UInt32(seed)) &* 0x0100_0193
        for offset in stride(from: 0, to: list.count - 1, by: 2) where !isGrease(list.u16(offset)) {
            digest = (digest ^ UInt32(list.u16(offset))) &* 0x0100_0193
        }
        return digest ^ (digest >> 15)
    }

    /// Node alone puts ECDHE-RSA-AES128-GCM-SHA256 right behind OpenSSL's suites for TLS 1.3.
    mutating func note(suites list: ByteView) {
        suites = Self.digest(list, seed: 0)
        hasGrease = isGrease(list.u16(0))
        hasNodesSuites = list.u16(0) == 0x1302 && list.u16(2) == 0x1303 && list.u16(6) == 0xC02F
    }

    mutating func note(extension type: Int, _ body: ByteView) {
        switch type {
        // These come and go with the server's name, the hello's length, a retry or a session to resume.
        case 0, 21, 35, 41, 42, 44, 45: return
        case _ where isGrease(type): return
        case 28: hasRecordSizeLimit = true
        case 0x4469, 0x44CD: hasApplicationSettings = true
        case 0xFE0D: hasEncryptedHello = true
        default: break
        }
        let listsAlgorithms = type == 10 || type == 13
        extensions &+= Self.digest(listsAlgorithms ? body.from(2) : .empty, seed: type)
    }

    var summary: ClientHabits {
        var habits = ClientHabits()
        habits.fingerprint = suites &+ extensions
        if hasApplicationSettings || (hasEncryptedHello && (hasGrease || hasRecordSizeLimit)) {
            habits.family = .browser
        } else if hasGrease {
            habits.family = .platform
        } else if hasRecordSizeLimit || hasNodesSuites {
            habits.family = .lateChecker
        }
        return habits
    }
}

/// Values without meaning, which keep peers tolerant of new ones (RFC 8701, 2).
package func isGrease(_ value: Int) -> Bool { value & 0x0F0F == 0x0A0A && value >> 8 == value & 0xFF }
