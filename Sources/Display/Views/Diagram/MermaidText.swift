import Model

extension String {
    /// The text as a label in a Mermaid sequence diagram, where it shows as itself and means nothing.
    ///
    /// Mermaid has no quoting, only entities such as `#59;`. So what is not known to be harmless becomes one, and what
    /// would not be visible is spelled out.
    package var mermaidLabel: String {
        // `wrap:` is an order. On a line with the other two words and a colon, Mermaid takes an entity for a colour.
        let lowercase = lowercased().utf8
        let heedsColons = ["wrap", "style", "classdef"].contains { lowercase.firstRange(of: $0.utf8) != nil }
        let scalars = unicodeScalars.flatMap { $0.isInvisible ? Array($0.escapedSpelling.unicodeScalars) : [$0] }
        var label = ""
        for (index, scalar) in scalars.enumerated() {
            let isHarmless =
                switch scalar {
                case ":": !heedsColons
                case "%": index + 1 < scalars.count && scalars[index + 1].properties.isASCIIHexDigit
                default: scalar.isPlainInMermaid
                }
            if isHarmless { label.unicodeScalars.append(scalar) } else { label += "#\(scalar.value);" }
        }
        return label
    }
}

extension Unicode.Scalar {
    fileprivate var isInvisible: Bool {
        isTerminalControl || properties.generalCategory == .format || properties.isNoncharacterCodePoint
    }

    fileprivate var isPlainInMermaid: Bool {
        // While it draws, Mermaid holds each entity as text that starts with this ligature.
        guard self != "\u{FB02}" else { return false }
        return properties.isAlphabetic || ("0"..."9").contains(self)
            || " !'()*+,-./=?@[]_…".unicodeScalars.contains(self)
    }
}
