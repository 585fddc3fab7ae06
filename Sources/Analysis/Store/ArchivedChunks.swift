import Model

extension ChunkedArray: Archived where Element: Archived {
    static var blank: Self { Self() }

    mutating func transfer(_ archive: inout Archive) {
        var count = count
        archive.field(&count)
        guard archive.isReading else {
            for var element in self { archive.field(&element) }
            return
        }
        self = Self()
        for _ in 0..<count {
            var element = Element.blank
            archive.field(&element)
            append(element)
        }
    }
}
