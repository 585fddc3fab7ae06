import Filter

/// Bounds what rules take together: those of one file, or those given as options.
package struct RuleAllowance: Sendable {
    private static let partLimit = 50_000

    /// Conditions and actions.
    private var parts = 0
    private var patterns = PatternAllowance()

    package init() {}

    package mutating func spend(on rule: Rule) throws(Mistake) {
        try spend(parts: rule.cost.parts, patternSize: rule.cost.patterns.spent, at: 0)
    }

    mutating func spend(parts count: Int = 0, patternSize: Int = 0, at offset: Int) throws(Mistake) {
        parts += count
        guard parts <= Self.partLimit else {
            throw Mistake("the conditions and actions up to here pass the limit of \(Self.partLimit)", at: offset)
        }
        try patterns.spend(patternSize, at: offset)
    }
}
