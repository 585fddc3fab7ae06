/// The arrays of heads that are done with, so that the next ones can be read without allocating.
///
/// They are swapped in and out, since a copy that lived a moment too long would make the next change copy them.
package final class SpareFields {
    private static var limit: Int { 1024 }

    private var slots: [Fields] = []
    /// So many of the first slots hold arrays.
    private var count = 0

    /// `fields` must be empty, and then holds an earlier head's bytes, to be replaced.
    package func lend(to fields: inout Fields) {
        guard count > 0 else { return }
        count -= 1
        swap(&fields, &slots[count])
    }

    /// May leave `fields` empty.
    func take(from fields: inout Fields) {
        guard count < Self.limit, fields.bytes.count <= 2048 else { return }
        if count == slots.count { slots.append(Fields()) }
        swap(&fields, &slots[count])
        count += 1
    }
}
