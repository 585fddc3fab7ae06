// The files of the practice site: preconditions, ranges and compression (RFC 9110, 13, 14 and 12.5.3).

import CCompression
import HTTP
import Model

extension PracticeSite {
    /// When the files were last modified: the start of 2025.
    private static var modified: Int { 1_735_689_600 }
    private static var rangeLimit: Int { 16 }

    var style: PracticeResponse {
        let file = PracticeResponse(200, type: "text/css", body: Array("body { color: teal; }\n".utf8))
        return serve(Self.validated(file, tag: "v1").adding("Cache-Control", "max-age=60"))
    }

    var alphabet: PracticeResponse {
        let file = PracticeResponse(200, type: "text/plain", body: Array("abcdefghijklmnopqrstuvwxyz".utf8))
        let whole = serve(Self.validated(file, tag: "a1").adding("Accept-Ranges", "bytes"))
        guard whole.status == 200, method == "GET", let value = request["range"] else { return whole }
        // Another unit is ignored, and so is a range of a version that is gone.
        let isCurrent = request["if-range"].map { $0 == whole["ETag"] || date(in: $0) == Self.modified } ?? true
        guard isCurrent, value.lowercased().hasPrefix("bytes=") else { return whole }
        let size = whole.body.count
        let ranges = value.withView { ByteRanges.read($0, ofSize: size) }?.filter { !$0.isEmpty } ?? []
        guard (1...Self.rangeLimit).contains(ranges.count) else {
            let text = "Ask for at most \(Self.rangeLimit) ranges of the bytes 0 to 25, as in Range: bytes=0-4."
            return PracticeResponse(416, text: text).adding(
                "Content-Range", ByteRanges.contentRange(0..<0, ofSize: size))
        }
        return Self.parts(ranges, of: whole)
    }

    var story: PracticeResponse {
        let steps = ["sent a request", "got a response", "read the status", "read the headers", "read the body"]
        let text = (1...3).flatMap { day in steps.map { "On day \(day), the little client \($0).\n" } }.joined()
        var response = PracticeResponse(200, type: "text/plain", body: Array(text.utf8))
        let gzip = weight(ofCoding: "gzip") ?? weight(ofCoding: "x-gzip") ?? weight(ofCoding: "*") ?? 0
        let identity = weight(ofCoding: "identity") ?? weight(ofCoding: "*")
        if gzip > 0, gzip >= identity ?? 0, let packed = Self.gzipped(response.body) {
            response.body = packed
            response = response.adding("Content-Encoding", "gzip")
        } else if identity == 0 {
            response = PracticeResponse(406, text: "Let Accept-Encoding allow gzip or identity.")
        }
        response = response.adding("Vary", "Accept-Encoding")
        return response.status == 200 ? serve(response) : response
    }

    /// The answer to GET or HEAD, once the preconditions have been held against it in the order of RFC 9110, 13.2.2.
    func serve(_ file: PracticeResponse) -> PracticeResponse {
        let modified = file["Last-Modified"].flatMap(date)
        if let tags = request["if-match"] {
            if !Self.list(tags, names: file["ETag"], isWeakEnough: false) {
                return PracticeResponse(412, text: "If-Match does not name the current ETag. Ask without it to see.")
            }
        } else if let modified, let limit = request["if-unmodified-since"].flatMap(date), modified > limit {
            return PracticeResponse(412, text: "It was modified after that date, on \(HTTPDate.text(of: modified)).")
        }
        var isUnchanged = false
        if let tags = request["if-none-match"] {
            isUnchanged = Self.list(tags, names: file["ETag"], isWeakEnough: true)
        } else if let modified, let known = request["if-modified-since"].flatMap(date) {
            isUnchanged = modified <= known
        }
        guard isUnchanged else { return file }
        var response = PracticeResponse(304)
        response.fields = file.fields.filter { ["ETag", "Cache-Control", "Vary"].contains($0.name) }
        return response
    }

    private func date(in text: String) -> Int? { HTTPDate.seconds(in: text, now: now) }

    private static func validated(_ file: PracticeResponse, tag: String) -> PracticeResponse {
        file.adding("ETag", "\"\(tag)\"").adding("Last-Modified", HTTPDate.text(of: modified))
    }

    /// The site's own tags hold no comma, so a tag that does cannot be cut into one of them.
    private static func list(_ tags: String, names tag: String?, isWeakEnough: Bool) -> Bool {
        guard let tag, tags != "*" else { return tags == "*" }
        return tags.split(separator: ",").map { String($0).withView(\.trimmed.fieldText) }
            .contains { $0 == tag || (isWeakEnough && $0 == "W/" + tag) }
    }

    /// RFC 9110, 15.3.7.
    private static func parts(_ ranges: [Range<Int>], of whole: PracticeResponse) -> PracticeResponse {
        var response = whole
        response.status = 206
        let size = whole.body.count
        if ranges.count == 1 {
            response.body = Array(whole.body[ranges[0]])
            return response.adding("Content-Range", ByteRanges.contentRange(ranges[0], ofSize: size))
        }
        response.body = []
        for range in ranges {
            response.body += "--PART\r\nContent-Type: \(whole["Content-Type"] ?? "")\r\n".utf8
            response.body += "Content-Range: \(ByteRanges.contentRange(range, ofSize: size))\r\n\r\n".utf8
            response.body += whole.body[range]
            response.body += "\r\n".utf8
        }
        response.body += "--PART--\r\n".utf8
        response.fields.removeAll { $0.name == "Content-Type" }
        return response.adding("Content-Type", "multipart/byteranges; boundary=PART")
    }

    /// Its `q` in Accept-Encoding; nil if it is not named there.
    private func weight(ofCoding coding: String) -> Double? {
        for item in request.head.fields.list("accept-encoding") {
            let parts = item.split(separator: ";").map { String($0).withView(\.trimmed.fieldText) }
            guard parts.first == coding else { continue }
            return parts.first { $0.hasPrefix("q=") }.flatMap { Double($0.dropFirst(2)) } ?? 1
        }
        return nil
    }

    /// Nil if zlib has no memory.
    private static func gzipped(_ text: [UInt8]) -> [UInt8]? {
        let stream = UnsafeMutablePointer<z_stream>.allocate(capacity: 1)
        stream.initialize(to: z_stream())
        defer { stream.deallocate() }
        // 16 more window bits ask for the gzip wrapper.
        let size = Int32(MemoryLayout<z_stream>.size)
        guard deflateInit2_(stream, 9, Z_DEFLATED, 15 + 16, 8, Z_DEFAULT_STRATEGY, ZLIB_VERSION, size) == Z_OK else {
            return nil
        }
        defer { deflateEnd(stream) }
        var packed = [UInt8](repeating: 0, count: Int(deflateBound(stream, uLong(text.count))))
        let result = text.withView { text in
            packed.withUnsafeMutableBufferPointer { room in
                stream.pointee.next_in = UnsafeMutablePointer(mutating: text.base)
                stream.pointee.avail_in = uInt(text.count)
                stream.pointee.next_out = room.baseAddress
                stream.pointee.avail_out = uInt(room.count)
                return deflate(stream, Z_FINISH)
            }
        }
        return result == Z_STREAM_END ? Array(packed.prefix(Int(stream.pointee.total_out))) : nil
    }
}

extension PracticeResponse {
    fileprivate subscript(name: String) -> String? { fields.first { $0.name == name }?.value }
}
