// Values as they lie in memory, to be read back within one run of the program. An array is its count and then its
// elements, which are copied as bytes, since their place in the buffer is not aligned for them.

import CSystem

extension ByteBuffer {
    @inlinable package mutating func append<Element: BitwiseCopyable>(counted elements: [Element]) {
        append(integer: UInt32(elements.count))
        elements.withUnsafeBytes { bytes in
            guard let start = bytes.baseAddress else { return }
            memcpy(reserve(bytes.count), start, bytes.count)
            commit(bytes.count)
        }
    }
}

extension ByteView {
    /// Reads what `append(raw:)` wrote. Past the end, it changes nothing.
    @inlinable @inline(__always) package mutating func takeRaw<Value: BitwiseCopyable>(into value: inout Value) {
        guard count >= MemoryLayout<Value>.size else { return }
        value = UnsafeRawPointer(base).loadUnaligned(as: Value.self)
        self = ByteView(base + MemoryLayout<Value>.size, count: count &- MemoryLayout<Value>.size)
    }

    @inlinable package mutating func takeCounted<Element: BitwiseCopyable>(into array: inout [Element]) {
        takeCounted(stride: MemoryLayout<Element>.stride).copyElements(into: &array)
    }

    @inlinable package mutating func takeCounted(stride: Int = 1) -> ByteView {
        let bytes = slice(4, Int(load(0, as: UInt32.self)) * stride)
        self = from(4 + bytes.count)
        return bytes
    }

    /// Replaces the elements of `array`, in its own storage if that is not shared and has the room.
    @inlinable package func copyElements<Element: BitwiseCopyable>(into array: inout [Element]) {
        let elementCount = count / MemoryLayout<Element>.stride
        guard elementCount > 0, !array.isEmpty, elementCount <= array.capacity else {
            array = elements()
            return
        }
        if elementCount < array.count {
            array.removeLast(array.count - elementCount)
        } else if elementCount > array.count {
            array.append(contentsOf: repeatElement(array[0], count: elementCount - array.count))
        }
        array.withUnsafeMutableBytes { $0.copyMemory(from: UnsafeRawBufferPointer(start: base, count: $0.count)) }
    }

    /// A copy of the elements that lie in these bytes.
    @inlinable package func elements<Element: BitwiseCopyable>() -> [Element] {
        let elementCount = count / MemoryLayout<Element>.stride
        guard elementCount > 0 else { return [] }
        // Making the array first and filling it would look the element's type up at run time, at every call.
        if Int(bitPattern: base).isMultiple(of: MemoryLayout<Element>.alignment) {
            let start = UnsafeRawPointer(base).assumingMemoryBound(to: Element.self)
            return Array(UnsafeBufferPointer(start: start, count: elementCount))
        }
        return withUnsafeTemporaryAllocation(of: Element.self, capacity: elementCount) { aligned in
            let room = UnsafeMutableRawBufferPointer(aligned)
            room.copyMemory(
                from: UnsafeRawBufferPointer(start: base, count: elementCount * MemoryLayout<Element>.stride))
            return Array(UnsafeBufferPointer(start: aligned.baseAddress, count: elementCount))
        }
    }
}
