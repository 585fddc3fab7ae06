// Changes to a head. New bytes go behind the old ones, so whatever is not changed keeps its place and its spelling.
// No view that is passed in may point into the head itself.

import HTTP
import Model

extension Head {
    static func allowsBody(status: Int) -> Bool { status >= 200 && status != 204 && status != 304 }

    var declaredLength: Int? {
        guard fields.extent(of: "transfer-encoding") == nil else { return nil }
        return fields.extent(of: "content-length").flatMap { extent in fields.bytes.withView { $0[extent].decimal } }
    }

    var url: [UInt8] {
        fields.bytes.withView { bytes in
            var url: [UInt8] = []
            url.reserveCapacity(Int(scheme.count + authority.count + target.count) + 3)
            url.append(view: bytes[scheme])
            url.append(view: ByteView("://"))
            url.append(view: bytes[authority])
            if !bytes[target].equals("*") { url.append(view: bytes[target]) }
            return url
        }
    }

    func bytes(of extent: Fields.Extent) -> [UInt8] { fields.bytes.withView { $0[extent].array } }

    func value(of name: StaticString) -> [UInt8]? { fields.extent(of: name).map(bytes) }

    /// The other side could not tell them apart.
    func isSame(as other: Head) -> Bool {
        guard status == other.status, fields.isSame(as: other.fields) else { return false }
        return fields.bytes.withView { ours in
            other.fields.bytes.withView { theirs in
                ours[method].equals(theirs[other.method]) && ours[target].equals(theirs[other.target])
                    && ours[authority].equals(theirs[other.authority]) && ours[scheme].equals(theirs[other.scheme])
            }
        }
    }

    func hasSameAuthority(as other: Head) -> Bool {
        fields.bytes.withView { ours in other.fields.bytes.withView { ours[authority].equals($0[other.authority]) } }
    }

    // MARK: Fields

    /// The first field of that name gets the value, and the others go.
    mutating func setField(_ name: ByteView, to value: ByteView) {
        guard let first = fields.index(of: name) else { return addField(name, value) }
        fields.entries[first].value = fields.store(value)
        while let duplicate = fields.index(of: name, from: first + 1) { fields.entries.remove(at: duplicate) }
    }

    mutating func setField(_ name: StaticString, to text: String) { text.withView { setField(ByteView(name), to: $0) } }

    mutating func addField(_ name: ByteView, _ value: ByteView) {
        let start = fields.bytes.count
        fields.append(name: name, value: value)
        guard !version.isHTTP1 else { return }
        for index in start..<start + name.count { fields.bytes[index] = fields.bytes[index].asciiLowercased }
    }

    /// Says that the body has this length, in the place of whatever framed it before.
    mutating func setLength(_ length: Int) {
        fields.remove(["transfer-encoding"])
        setField("Content-Length", to: String(length))
    }

    // MARK: Control data

    mutating func setMethod(_ name: ByteView) { method = store(name, as: ":method") }
    mutating func setTarget(_ path: ByteView) { target = store(path, as: ":path") }
    mutating func setScheme(_ name: ByteView) { scheme = store(name, as: ":scheme") }

    mutating func setAuthority(_ host: ByteView) {
        authority = store(host, as: ":authority")
        if version.isHTTP1 || fields.extent(of: "host") != nil { setField(ByteView("Host"), to: host) }
    }

    mutating func setStatus(_ code: Int) {
        guard code != status else { return }
        status = code
        _ = String(code).withView { store($0, as: ":status") }
        let phrase = version.isHTTP1 ? ReasonPhrase.standard[code] : nil
        reason = (phrase ?? "").withView { fields.store($0) }
    }

    /// Keeps the pseudo-header in step, where there is one, since rows show it.
    private mutating func store(_ value: ByteView, as pseudoHeader: StaticString) -> Fields.Extent {
        let extent = fields.store(value)
        if let index = fields.index(of: ByteView(pseudoHeader)) { fields.entries[index].value = extent }
        return extent
    }
}

extension Fields {
    /// Of the first field with this name, in any letter case.
    func index(of name: ByteView, from start: Int = 0) -> Int? {
        bytes.withView { bytes in entries[start...].firstIndex { bytes[$0.name].equalsIgnoringCase(name) } }
    }

    mutating func remove(_ name: ByteView) {
        guard index(of: name) != nil else { return }
        entries = bytes.withView { bytes in entries.filter { !bytes[$0.name].equalsIgnoringCase(name) } }
    }

    mutating func remove(_ names: [StaticString]) {
        for name in names { remove(ByteView(name)) }
    }

    func isSame(as other: Fields) -> Bool {
        guard entries.count == other.entries.count else { return false }
        return bytes.withView { ours in
            other.bytes.withView { theirs in
                zip(entries, other.entries).allSatisfy { our, their in
                    ours[our.name].equals(theirs[their.name]) && ours[our.value].equals(theirs[their.value])
                }
            }
        }
    }
}

extension ByteView {
    var namesFraming: Bool { matches("content-length") || matches("transfer-encoding") }
    /// RFC 9110, 5.1 and 5.5. A method has the form of a field's name.
    var isFieldName: Bool { !isEmpty && allSatisfy(\.isToken) }
    var isFieldValue: Bool { allSatisfy { ($0 >= .space && $0 != 0x7F) || $0.isOne(of: "\t") } }
    /// It fits into a request line.
    var isTarget: Bool { allSatisfy { $0 > .space && $0 != 0x7F } }
    var finalStatus: Int? { decimal.flatMap { (200...599).contains($0) ? $0 : nil } }

    func equalsIgnoringCase(_ other: ByteView) -> Bool {
        count == other.count && indices.allSatisfy { self[$0].asciiLowercased == other[$0].asciiLowercased }
    }
}
