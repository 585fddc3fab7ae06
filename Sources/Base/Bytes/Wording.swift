extension StringProtocol {
    package var withCapital: String { prefix(1).uppercased() + dropFirst() }
}

extension String {
    /// At most `length` scalars, with the ellipsis. Characters would be no bound: one can have any number of scalars.
    package func shortened(to length: Int) -> String {
        let start = unicodeScalars.prefix(length + 1)
        return start.count > length ? String(String.UnicodeScalarView(start.prefix(length - 1))) + "…" : self
    }
}
