import Model

/// Neighbouring lines of a document, with the bytes that they are made from, so that a search can pass them unformatted.
package struct Stretch {
    package enum Length: CaseIterable {
        /// Thousands of lines in a large document.
        case long
        /// A page or so.
        case short
    }

    package var lines: Range<Int>
    /// They hold the text of each line and perhaps more, except that white space may differ inside a text's lines and
    /// beside JSON's punctuation. Nil if the lines show anything else. Valid until the document is next used.
    package var bytes: ByteView?

    func moved(by distance: Int) -> Stretch {
        Stretch(lines: lines.lowerBound + distance..<lines.upperBound + distance, bytes: bytes)
    }
}
