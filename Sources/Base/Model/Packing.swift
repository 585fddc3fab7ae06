// An exchange as bytes, to be read back within one run of the program: by another thread, or from the spool.
//
// Only what most exchanges have is packed, which is all of a plain one. Unpacking clears the rest, and reuses the
// arrays of the value that it replaces. A message's and a head's `pack` are inlined, since a call would copy them.

extension Exchange {
    package var isPlain: Bool {
        !hasExtras && problems.isEmpty && request?.isPlain != false && response?.isPlain != false
    }

    package func pack(into buffer: inout ByteBuffer) {
        buffer.append(raw: id)
        buffer.append(raw: started.nanoseconds)
        buffer.append(raw: ended.nanoseconds)
        buffer.append(raw: stream)
        buffer.append(raw: isOpen)
        buffer.append(raw: openedConnection)
        buffer.append(raw: callKind)
        buffer.append(raw: weight)
        buffer.append(raw: framing != nil)
        if let framing { buffer.append(counted: framing.packed) }
        buffer.append(raw: request != nil)
        request?.pack(into: &buffer)
        buffer.append(raw: response != nil)
        response?.pack(into: &buffer)
    }

    package mutating func unpack(from packed: inout ByteView, skippingBodies: Bool = false) {
        if hasExtras { dropExtras() }
        if !problems.isEmpty { problems = [] }
        packed.takeRaw(into: &id)
        packed.takeRaw(into: &started.nanoseconds)
        packed.takeRaw(into: &ended.nanoseconds)
        packed.takeRaw(into: &stream)
        packed.takeRaw(into: &isOpen)
        packed.takeRaw(into: &openedConnection)
        packed.takeRaw(into: &callKind)
        packed.takeRaw(into: &weight)
        packed.takePresence(of: &framing, blank: Framing())
        framing?.unpack(from: &packed)
        packed.takePresence(of: &request, blank: Message(head: Head(version: .http11), started: started))
        request?.unpack(from: &packed, skippingBody: skippingBodies)
        packed.takePresence(of: &response, blank: Message(head: Head(version: .http11), started: started))
        response?.unpack(from: &packed, skippingBody: skippingBodies)
    }
}

extension Message {
    /// Only a plain one's body is packed.
    @inline(__always) package func pack(into buffer: inout ByteBuffer) {
        head.pack(into: &buffer)
        buffer.append(raw: wireSize)
        buffer.append(raw: isDecoded)
        buffer.append(raw: isTranscoded)
        buffer.append(raw: isComplete)
        buffer.append(raw: started.nanoseconds)
        buffer.append(raw: ended.nanoseconds)
        buffer.append(counted: plainBody)
    }

    package mutating func unpack(from packed: inout ByteView, skippingBody: Bool) {
        head.unpack(from: &packed)
        packed.takeRaw(into: &wireSize)
        packed.takeRaw(into: &isDecoded)
        packed.takeRaw(into: &isTranscoded)
        packed.takeRaw(into: &isComplete)
        packed.takeRaw(into: &started.nanoseconds)
        packed.takeRaw(into: &ended.nanoseconds)
        let body = packed.takeCounted()
        makePlain(withBody: skippingBody ? .empty : body)
    }
}

extension Head {
    @inline(__always) package func pack(into buffer: inout ByteBuffer) {
        buffer.append(raw: version)
        buffer.append(raw: method)
        buffer.append(raw: target)
        buffer.append(raw: authority)
        buffer.append(raw: scheme)
        buffer.append(raw: status)
        buffer.append(raw: reason)
        buffer.append(counted: fields.bytes)
        buffer.append(counted: fields.entries)
    }

    package mutating func unpack(from packed: inout ByteView) {
        packed.takeRaw(into: &version)
        packed.takeRaw(into: &method)
        packed.takeRaw(into: &target)
        packed.takeRaw(into: &authority)
        packed.takeRaw(into: &scheme)
        packed.takeRaw(into: &status)
        packed.takeRaw(into: &reason)
        packed.takeCounted(into: &fields.bytes)
        packed.takeCounted(into: &fields.entries)
    }
}

extension Framing {
    fileprivate mutating func unpack(from bytes: inout ByteView) { bytes.takeCounted(into: &packed) }
}

extension ByteView {
    @inline(__always) fileprivate mutating func takePresence<Value>(
        of value: inout Value?, blank: @autoclosure () -> Value
    ) {
        var isPresent = false
        takeRaw(into: &isPresent)
        switch value {
        case .none: if isPresent { value = blank() }
        case .some: if !isPresent { value = nil }
        }
    }
}
