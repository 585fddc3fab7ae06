import Filter
import Model

extension Option {
    static let filter = Option("filter", "EXPR", help: "only the rows that match, such as '~c 4xx ~d api'")
    static let ignore = Option("ignore", "EXPR", help: "keep no row for what matches; repeatable")
}

extension Arguments {
    func filter() throws(Failure) -> Filter? {
        guard all(.filter).count <= 1 else { throw Failure("--filter: give it once; join conditions with & or |") }
        guard let text = self[.filter] else { return nil }
        return try filter(text, of: .filter)
    }

    func ignoredFilters() throws(Failure) -> [Filter] {
        var filters: [Filter] = []
        var patterns = PatternAllowance()
        for text in all(.ignore) {
            // A blank filter would match everything, and is more likely a variable that was not set.
            guard let filter = try filter(text, of: .ignore) else { continue }
            guard !filter.needsInspector else {
                throw Failure("--ignore: a row is not yet ~marked or a ~replay when it arrives")
            }
            do { try patterns.spend(filter.patternSize) } catch { throw Failure("--ignore: " + error.message) }
            filters.append(filter)
        }
        return filters
    }

    /// Nil if it is blank.
    private func filter(_ text: String, of option: Option) throws(Failure) -> Filter? {
        do {
            let filter = try Filter(text)
            return filter.isBlank ? nil : filter
        } catch {
            throw Failure("--\(option.name): column \(error.lead(in: text).count + 1): \(error.message)")
        }
    }
}
