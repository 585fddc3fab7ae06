/// The arrays of heads and small bodies that are done with, so that the next ones can be read without allocating.
///
/// They are swapped in and out, since a copy that lived a moment too long would make the next change copy them.
package final class Spares {
    private static var limit: Int { 1024 }

    private var slots: [Fields] = []
    /// So many of the first slots hold arrays.
    private var count = 0
    private var bodies: [Indirect<Message.Extras>] = []

    /// `fields` must be empty, and then holds an earlier head's bytes, to be replaced.
    package func lend(to fields: inout Fields) {
        guard count > 0 else { return }
        count -= 1
        swap(&fields, &slots[count])
    }

    func lendBody(to message: inout Message?) {
        if let room = bodies.popLast() { message?.adopt(room: room) }
    }

    /// May leave `message` without its fields and its body.
    fileprivate func take(from message: inout Message) {
        if message.hasExtras, bodies.count < Self.limit, let room = message.takeRoom() { bodies.append(room) }
        guard count < Self.limit, message.head.fields.bytes.count <= 2048 else { return }
        if count == slots.count { slots.append(Fields()) }
        swap(&message.head.fields, &slots[count])
        count += 1
    }
}

extension Message {
    @inline(__always) mutating func give(to spares: Spares) { spares.take(from: &self) }
}
