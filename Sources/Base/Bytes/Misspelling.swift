/// The known word that a slip of one or two letters would explain.
package func nearestWord(to word: String, among known: [String]) -> String? {
    let typed = Array(word.utf8.prefix(40))
    let ranked = known.map { (word: $0, distance: editDistance(typed, Array($0.utf8))) }
    guard let best = ranked.min(by: { $0.distance < $1.distance }) else { return nil }
    return best.distance <= min(2, typed.count - 1) ? best.word : nil
}

/// Insertions, deletions, replacements and swaps of neighbours.
package func editDistance(_ a: [UInt8], _ b: [UInt8]) -> Int {
    var older: [Int] = []
    var last = Array(0...b.count)
    for i in a.indices {
        var row = [i + 1]
        for j in b.indices {
            var cost = min(last[j + 1] + 1, row[j] + 1, last[j] + (a[i] == b[j] ? 0 : 1))
            if i > 0, j > 0, a[i] == b[j - 1], a[i - 1] == b[j] { cost = min(cost, older[j - 1] + 1) }
            row.append(cost)
        }
        older = last
        last = row
    }
    return last[b.count]
}
