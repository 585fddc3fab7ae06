import COpenSSL
import Platform

/// A tag and its content (X.690), for the places where OpenSSL's own objects would hide what was written.
package struct DERElement: Hashable, Sendable {
    package static let boolean: UInt8 = 0x01
    package static let integer: UInt8 = 0x02
    package static let sequence: UInt8 = 0x30

    /// The first identifier octet, with its class and form.
    package let tag: UInt8
    package let content: [UInt8]

    package init(tag: UInt8, content: [UInt8]) {
        self.tag = tag
        self.content = content
    }

    /// Nil unless `bytes` are whole elements, one after another.
    package static func all(in bytes: [UInt8]) -> [DERElement]? {
        bytes.withView { bytes -> [DERElement]? in
            defer { ERR_clear_error() }
            var elements: [DERElement] = []
            var rest = bytes
            while rest.count > 0 {
                var cursor: UnsafePointer<UInt8>? = rest.base
                var length = 0
                var number: Int32 = 0
                var kind: Int32 = 0
                let errorOrIndefinite: Int32 = 0x81
                let flags = ASN1_get_object(&cursor, &length, &number, &kind, rest.count)
                guard flags & errorOrIndefinite == 0, let cursor else { return nil }
                let header = cursor - rest.base
                elements.append(DERElement(tag: rest[0], content: rest.slice(header, length).array))
                rest = rest.from(header + length)
            }
            return elements
        }
    }

    /// Empty if the content is no list of elements.
    package var children: [DERElement] { Self.all(in: content) ?? [] }

    /// The members of a SEQUENCE; nil for anything else.
    package var members: [DERElement]? { tag == Self.sequence ? Self.all(in: content) : nil }

    package func child(_ tag: UInt8) -> DERElement? { children.first { $0.tag == tag } }

    /// The content as a count. Nil if it is negative or huge.
    package var number: Int? {
        guard let first = content.first, first < 0x80, content.count <= 4 else { return nil }
        return content.reduce(0) { $0 << 8 | Int($1) }
    }

    /// A bit of a BIT STRING, counted from its start.
    package func hasBit(_ index: Int) -> Bool {
        content.count > 1 + index / 8 && content[1 + index / 8] & (0x80 >> UInt8(index % 8)) != 0
    }
}
