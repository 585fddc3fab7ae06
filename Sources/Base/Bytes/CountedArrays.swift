// An array as its count and then its elements as they lie in memory, to be read back within one run of the program.
// The elements are copied as bytes, since their place in the buffer is not aligned for them.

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
    @inlinable package mutating func takeCounted<Element: BitwiseCopyable>(into array: inout [Element]) {
        let bytes = slice(4, Int(load(0, as: UInt32.self)) * MemoryLayout<Element>.stride)
        self = from(4 + bytes.count)
        bytes.copyElements(into: &array)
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
