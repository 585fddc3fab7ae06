import Filter
import Formats
import HTTP
import Model

/// Makes the responses that pinhole gives to one request.
struct Mock {
    /// As rules have left it.
    let request: Head

    func head(status: Int, type: String? = nil) -> Head {
        var head = Head(version: request.version.isHTTP1 ? .http11 : request.version)
        head.setStatus(status)
        if let type { head.setField("Content-Type", to: type) }
        return head
    }

    /// A sentence of pinhole's own.
    func notice(status: Int, _ sentence: String) -> Draft {
        var head = head(status: status, type: "text/plain; charset=utf-8")
        head.setField("X-Content-Type-Options", to: "nosniff")
        return Draft(made: head, payload: Payload(Array("pinhole: \(sentence.escapingControls)\n".utf8)))
    }

    func respond(status: Int, text: [UInt8]) -> Draft {
        respond(status: status, with: Payload(text), type: text.isEmpty ? nil : text.withView(MediaTypes.type(ofText:)))
    }

    func respond(status: Int, with payload: Payload, type: String?) -> Draft {
        guard status == 200, request.isGRPC, payload.count <= Treatment.bodyLimit else {
            return Draft(made: head(status: status, type: type), payload: payload)
        }
        // No protobuf or JSON starts with 0 or 1, so what does has gRPC's prefix already.
        var bytes = payload.bytes
        if bytes.first ?? 2 > 1 { bytes = GRPCFrames.prefix(flags: 0, size: bytes.count) + bytes }
        let head = head(status: status, type: request.mediaType)
        return Draft(made: head, payload: Payload(bytes), trailers: Fields([("grpc-status", "0")]))
    }

    /// `rest` is the part of the URL's path that names a file, if `root` is a folder.
    func serve(_ root: String, rest: [UInt8], asked: String, from files: any FileShelf) -> Draft {
        let isFolder = files.isFolder(root)
        let path = isFolder ? Self.path(of: rest, in: root, on: files) : root
        guard let path, let file = files.file(at: path, inside: isFolder ? root : nil) else {
            return notice(status: 404, "no file is served for \(asked.escapingControls)")
        }
        var payload = Payload(file)
        let tag = "\"\(String(UInt(bitPattern: file.revision), radix: 16))-\(String(file.size, radix: 16))\""
        var head = head(status: 200, type: MediaTypes.type(ofFile: path, holding: payload))
        head.setField("Accept-Ranges", to: "bytes")
        head.setField("ETag", to: tag)
        head.setField("Cache-Control", to: "no-cache")
        if let range = wantedRange(ofSize: file.size, tag: tag) {
            head.setStatus(range.isEmpty ? 416 : 206)
            head.setField("Content-Range", to: ByteRanges.contentRange(range, ofSize: file.size))
            payload = Payload(file, range: range)
        }
        return Draft(made: head, payload: payload)
    }

    private static func path(of rest: [UInt8], in folder: String, on files: any FileShelf) -> String? {
        let decoded = rest.withView(\.percentDecoded)
        // Besides `..`, that keeps `.env` and `.git` from the pages that CORS lets in.
        let isHidden = decoded.split(separator: UInt8(ascii: "/")).contains { name in
            name.first == UInt8(ascii: ".") && name.count > 1 && !name.elementsEqual(".well-known".utf8)
        }
        guard !isHidden, !decoded.contains(0), let name = String(validating: decoded, as: UTF8.self) else { return nil }
        let path = "\(folder)/\(name)"
        return files.isFolder(path) ? path + "/index.html" : path
    }

    /// RFC 9110, 14.2 and 13.1.5. Nil for the whole file, which is also the answer to several ranges or a bad one.
    /// Empty if it cannot be satisfied.
    private func wantedRange(ofSize size: Int, tag: String) -> Range<Int>? {
        guard request.hasMethod("GET"), request.fields["if-range"] ?? tag == tag else { return nil }
        let ranges = request.value(of: "range")?.withView { ByteRanges.read($0, ofSize: size) }
        return ranges?.count == 1 ? ranges?.first : nil
    }
}

extension Head {
    /// gRPC-Web has its trailers in the body, so it does not count.
    var isGRPC: Bool { mediaType == "application/grpc" || mediaType?.hasPrefix("application/grpc+") == true }
}

extension Draft {
    /// A rule sets a mock's gRPC status as a header, but clients look for it among the trailers.
    func moveGRPCStatusToTrailers() {
        guard head.isGRPC, let status = head.fields["grpc-status"] else { return }
        let moved = Fields(head.fields.pairs.filter { ["grpc-status", "grpc-message"].contains($0.name.lowercased()) })
        head.fields.remove(["grpc-status", "grpc-message"])
        if status != "0" { try? replaceContent(with: Payload([])) }
        try? setTrailers(moved)
    }
}
