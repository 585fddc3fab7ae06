import HTTP
import Model

/// Forms as `name=value` lines. What a line cannot hold, and `%` itself, stays percent-encoded.
enum FormText {
    typealias Piece = OutgoingRequest.Piece

    private struct NewPart {
        let name: String
        let content: Piece
        var fileName: String?
        var type: String?
    }

    static func lines(ofForm content: [UInt8]) -> String {
        content.withView { form in
            FormFields(form).map { field in
                let value = field.value.map { "=" + spell(form[$0].formDecoded) } ?? ""
                return spell(form[field.name].formDecoded, also: "=") + value + "\n"
            }.joined()
        }
    }

    static func form(from text: [UInt8]) -> [UInt8] {
        let pairs = text.split(separator: .lineFeed).map { line in
            let sides = line.split(separator: UInt8(ascii: "="), maxSplits: 1, omittingEmptySubsequences: false)
            return sides.map { formEncoded(Array($0)) }.joined(separator: "=")
        }
        return Array(pairs.joined(separator: "&").utf8)
    }

    private static func formEncoded(_ spelled: [UInt8]) -> String { spelled.withView { $0.percentDecoded }.formEncoded }

    /// A file's part is written `name@#N`, which stands for the captured part number N.
    static func lines(ofPartsIn request: Message) -> String? {
        let parts = BodyParts.all(in: request)
        guard !parts.isEmpty else { return nil }
        return parts.enumerated().map { index, part in
            let name = spell(Array((part.name ?? "").utf8), also: "=@")
            let isField = part.fileName == nil && part.mediaType == nil && part.content.count <= 4096
            return isField ? "\(name)=\(spell(part.content.bytes()))\n" : "\(name)@#\(index + 1)\n"
        }.joined()
    }

    /// RFC 7578.
    static func parts(from text: [UInt8], boundary: String, original: Message) throws(Failure) -> [Piece] {
        func literal(_ text: String) -> Piece { .bytes(Blob(Array(text.utf8))) }
        let captured = BodyParts.all(in: original)
        var pieces: [Piece] = []
        for line in text.split(separator: .lineFeed) {
            let part = try part(from: Array(line), captured: captured)
            var head = "--\(boundary)\r\nContent-Disposition: form-data; name=\(quoted(part.name))"
            if let fileName = part.fileName { head += "; filename=\(quoted(fileName))" }
            if let type = part.type { head += "\r\nContent-Type: \(type)" }
            pieces += [literal(head + "\r\n\r\n"), part.content, literal("\r\n")]
        }
        return pieces + [literal("--\(boundary)--\r\n")]
    }

    /// A file takes the type of the captured part of the same name, unless `;type=` follows its path.
    private static func part(from line: [UInt8], captured: [Formats.Part]) throws(Failure) -> NewPart {
        guard let divider = line.firstIndex(where: "=@".utf8.contains) else {
            throw Failure("\"\(String(decoding: line, as: UTF8.self))\" is neither name=value nor name@PATH")
        }
        let name = line.withView { String(decoding: $0.upTo(divider).percentDecoded, as: UTF8.self) }
        if line[divider] == UInt8(ascii: "=") {
            return NewPart(name: name, content: .bytes(Blob(line.withView { $0.from(divider + 1).percentDecoded })))
        }
        let rest = line.withView { $0.from(divider + 1).trimmed.string }
        let source = rest.split(separator: ";type=", maxSplits: 1).map(String.init)
        if let path = source.first, !path.hasPrefix("#") {
            let fileName = path.split(separator: "/").last.map(String.init)
            let type = source.dropFirst().first ?? captured.first { $0.name == name }?.mediaType
            return NewPart(
                name: name, content: try file(at: path), fileName: fileName, type: type ?? "application/octet-stream")
        }
        guard let part = captured.element(numbered: String(source.first?.dropFirst() ?? "")) else {
            throw Failure("\(name)@ needs a path, or #N for one of the \(captured.count) captured parts")
        }
        return NewPart(name: name, content: .bytes(part.content), fileName: part.fileName, type: part.mediaType)
    }

    private static func quoted(_ text: String) -> String {
        let escaped = text.unicodeScalars.map { scalar in
            "\"\r\n".unicodeScalars.contains(scalar) ? escape(UInt8(scalar.value)) : String(scalar)
        }
        return "\"" + escaped.joined() + "\""
    }

    static func file(at name: String) throws(Failure) -> Piece {
        let path = expandingHome(name)
        var status = stat()
        guard stat(path, &status) == 0, access(path, R_OK) == 0 else { throw .system(path) }
        guard status.st_mode & S_IFMT == S_IFREG else { throw Failure("\(path): is not a regular file") }
        return .file(path: path, size: Int(status.st_size))
    }

    private static func escape(_ byte: UInt8) -> String { "%" + byte.padded(to: 2, radix: 16).uppercased() }

    private static func spell(_ bytes: [UInt8], also reserved: String = "") -> String {
        let isUTF8 = String(validating: bytes, as: UTF8.self) != nil
        let spelled = bytes.flatMap { byte -> [UInt8] in
            let isPlain = byte >= .space && byte != 0x7F && byte != UInt8(ascii: "%") && !reserved.utf8.contains(byte)
            return isPlain && (byte < 0x80 || isUTF8) ? [byte] : Array(escape(byte).utf8)
        }
        return String(decoding: spelled, as: UTF8.self)
    }
}
