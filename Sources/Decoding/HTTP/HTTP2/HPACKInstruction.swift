import Model

/// One field of a header block as it is represented, or a change of the table's size (RFC 7541, 6).
/// Reading it takes no table. Its strings are borrowed from the block.
package struct HPACKInstruction {
    package enum Kind {
        /// Name and value are those of a table entry.
        case indexed
        /// The literals: one that enters the table, one that does not, and one that no proxy may put in a table either.
        case inserted, notInserted, neverInserted
        case tableSize
    }

    /// Section 5.2.
    package struct Literal {
        var bytes = ByteView.empty
        package var isHuffman = false
    }

    /// The entries after these are the dynamic table's, newest first (2.3.3).
    package static var staticEntries: Int { 61 }

    package let kind: Kind
    /// A table entry, or 0 before a literal name; for `tableSize`, the size.
    package let number: Int
    package private(set) var name = Literal()
    package private(set) var value = Literal()

    @inline(__always) package init(takingFrom rest: inout ByteView) throws(HPACKFault) {
        switch rest[0] {
        case 0x80...:
            kind = .indexed
            number = try rest.takeInteger(prefix: 7)
            return
        case 0x40...:
            kind = .inserted
            number = try rest.takeInteger(prefix: 6)
        case 0x20...:
            kind = .tableSize
            number = try rest.takeInteger(prefix: 5)
            return
        default:
            kind = rest[0] >= 0x10 ? .neverInserted : .notInserted
            number = try rest.takeInteger(prefix: 4)
        }
        if number == 0 { name = try rest.takeLiteral() }
        value = try rest.takeLiteral()
    }
}

package enum HPACKFault: String, Error {
    case cutShort = "it ends in the middle of a field"
    case integer = "a number is too large"
    case huffman = "a string is not in the Huffman code"
    case index = "it refers to an entry that the table does not have"
    case tableSize = "a change of the table's size is too large or misplaced"
    case expansion = "it expands without bound"
}

extension ByteView {
    /// Section 5.1.
    @inline(__always) fileprivate mutating func takeInteger(prefix bits: Int) throws(HPACKFault) -> Int {
        let integer = PrefixedInteger(self, prefix: bits)
        guard !integer.isTooLarge else { throw .integer }
        guard integer.size <= count else { throw .cutShort }
        self = from(integer.size)
        return integer.value
    }

    @inline(__always) fileprivate mutating func takeLiteral() throws(HPACKFault) -> HPACKInstruction.Literal {
        let isHuffman = self[0] >= 0x80
        let length = try takeInteger(prefix: 7)
        guard length <= count else { throw .cutShort }
        defer { self = from(length) }
        return HPACKInstruction.Literal(bytes: upTo(length), isHuffman: isHuffman)
    }
}
