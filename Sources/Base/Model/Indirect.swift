/// Keeps a value of many arrays behind one reference, or none until it is first changed.
///
/// Copying a struct retains each of its arrays, empty or not, and rows are copied several times on their way out.
struct Indirect<Value: Sendable>: @unchecked Sendable {
    final class Box {
        var value: Value

        init(_ value: Value) { self.value = value }
    }

    /// Never changed while it is shared.
    private(set) var box: Box?

    mutating func isUnique() -> Bool { isKnownUniquelyReferenced(&box) }

    /// The box to change, made with `blank` if there is none.
    @inline(__always) mutating func own(_ blank: @autoclosure () -> Value) -> Box {
        if isKnownUniquelyReferenced(&box), let box { return box }
        let own = Box(box.map(\.value) ?? blank())
        box = own
        return own
    }
}
