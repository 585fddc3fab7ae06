/// First in, first out, in constant amortised time.
@usableFromInline package struct Queue<Element> {
    @usableFromInline var slots: [Element?] = []
    @usableFromInline var head = 0

    @inlinable package init() {}

    @inlinable package var count: Int { slots.count - head }
    @inlinable package var isEmpty: Bool { count == 0 }
    @inlinable package var first: Element? { isEmpty ? nil : slots[head] }

    @inlinable package var last: Element? { isEmpty ? nil : slots[slots.count - 1] }
    @inlinable package var elements: some Sequence<Element> { slots[head...].lazy.compactMap { $0 } }

    @inlinable package mutating func append(_ element: Element) { slots.append(element) }

    @inlinable @discardableResult package mutating func popFirst() -> Element? {
        guard !isEmpty else { return nil }
        // Most hold one element at a time.
        if slots.count == 1 { return slots.removeLast() }
        let element = slots[head].take()
        head += 1
        if head >= count {
            slots.removeFirst(head)
            head = 0
        }
        return element
    }
}
