/// A list that grows at its end while copies of it are in use. An `Array` would copy all its elements at the first
/// append after each such copy; this copies one chunk.
@usableFromInline package struct ChunkedArray<Element>: RandomAccessCollection, ExpressibleByArrayLiteral {
    @inlinable static var chunkSize: Int { 1024 }

    @usableFromInline var full: [[Element]] = []
    @usableFromInline var rest: [Element] = []

    @inlinable package init(_ elements: some Sequence<Element>) {
        for element in elements { append(element) }
    }

    @inlinable package init() {}
    @inlinable package init(arrayLiteral elements: Element...) { self.init(elements) }

    @inlinable package var startIndex: Int { 0 }
    @inlinable package var endIndex: Int { full.count * Self.chunkSize + rest.count }

    @inlinable package subscript(index: Int) -> Element {
        let (chunk, place) = index.quotientAndRemainder(dividingBy: Self.chunkSize)
        return chunk == full.count ? rest[place] : full[chunk][place]
    }

    @inlinable package mutating func append(_ element: Element) {
        rest.append(element)
        guard rest.count == Self.chunkSize else { return }
        full.append(rest)
        rest = []
        rest.reserveCapacity(Self.chunkSize)
    }
}

extension ChunkedArray: Sendable where Element: Sendable {}
