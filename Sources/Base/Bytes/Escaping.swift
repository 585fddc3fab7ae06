extension Unicode.Scalar {
    /// Whether a terminal would act on this character instead of showing it: C0, DEL, C1, line and bidi controls.
    @inlinable package var isTerminalControl: Bool {
        switch value {
        case 0..<0x20, 0x7F...0x9F, 0x061C, 0x200E, 0x200F, 0x2028...0x202E, 0x2066...0x2069: true
        default: false
        }
    }

    /// A visible spelling, such as `\n`, `\x1b` or `\u{202e}`.
    package var escapedSpelling: String {
        switch self {
        case "\n": "\\n"
        case "\r": "\\r"
        case "\t": "\\t"
        default: value < 0x100 ? "\\x" + value.padded(to: 2, radix: 16) : "\\u{\(String(value, radix: 16))}"
        }
    }
}

extension String {
    /// The text with every terminal control spelled out, so that it is safe to print.
    package var escapingControls: String {
        guard unicodeScalars.contains(where: \.isTerminalControl) else { return self }
        var safe = ""
        for scalar in unicodeScalars {
            if scalar.isTerminalControl { safe += scalar.escapedSpelling } else { safe.unicodeScalars.append(scalar) }
        }
        return safe
    }

    /// In single quotes, as one word of a POSIX shell.
    package var shellQuoted: String {
        "'" + unicodeScalars.map { $0 == "'" ? #"'\''"# : String($0) }.joined() + "'"
    }

    /// The same, unless it needs no quotes.
    package var asShellWord: String {
        !isEmpty && utf8.allSatisfy { $0.isAlphanumeric || $0.isOne(of: "-_./:=+@,") } ? self : shellQuoted
    }
}
