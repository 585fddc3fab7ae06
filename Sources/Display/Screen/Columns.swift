// Padding for tables of our own labels and numbers, in which each character takes one column.

extension StringProtocol {
    /// With spaces after it up to `width`, and at least one.
    package func leftAligned(in width: Int) -> String { String(self) + .spaces(Swift.max(width - count, 1)) }

    /// With spaces before it up to `width`.
    package func rightAligned(in width: Int) -> String { .spaces(width - count) + String(self) }

    /// Without the spaces at its end, for a row that is printed.
    package var withoutPadding: String { String(reversed().drop { $0 == " " }.reversed()) }
}

extension String {
    /// None for a negative count.
    package static func spaces(_ count: Int) -> String { String(repeating: " ", count: Swift.max(count, 0)) }
}
