// Searches a body as its viewer reads it, where that differs from its bytes.

import Formats
import HTTP
import Model

extension Matcher {
    /// `firstByte` is that of the content, which may start a byte order mark.
    func finds(_ pattern: Pattern, inTextOf message: Message, firstByte: UInt8) -> Bool {
        guard firstByte >= 0xFE || message.mayReadOtherwise else { return false }
        return finds(pattern, inTextOf: Body(contentOf: message))
    }

    private func finds(_ pattern: Pattern, inTextOf body: Body) -> Bool {
        if body.isMultipart { return finds(pattern, inPartsOf: body) }
        if body.text !== body.content, finds(pattern, inAllOf: body.text) { return true }
        if body.isForm { return finds(pattern, inFieldsOfForm: body) }
        guard body.isEventStream else { return false }
        var answer = StreamedAnswer()
        answer.readOn(in: body.text)
        return answer.parts.contains { finds(pattern, in: $0.text) }
    }

    private func finds(_ pattern: Pattern, inPartsOf body: Body) -> Bool {
        guard body.depth < Limits.layerNesting, !body.content.expands(past: Limits.decodedAhead),
            let parts = PartReader(body.content, fields: body.fields)
        else { return false }
        return IteratorSequence(parts).contains { part in
            let inner = Body(LazyBytes(part.content), fields: part.fields)
            inner.depth = body.depth + 1
            return finds(pattern, inTextOf: inner)
        }
    }

    private func finds(_ pattern: Pattern, inFieldsOfForm body: Body) -> Bool {
        body.content.slice(0..<4 << 20).bytes().withView { form in
            FormFields(form).contains { field in
                [field.name, field.value ?? 0..<0].contains { range in
                    finds(pattern, in: form[range].formDecoded.withView(\.fieldText))
                }
            }
        }
    }

    private func finds(_ pattern: Pattern, inAllOf text: LazyBytes) -> Bool {
        finds(pattern) { take in
            var offset = 0
            while true {
                let piece = text.view(at: offset, count: 1 << 16)
                guard !piece.isEmpty, take(piece) else { return }
                offset += piece.count
            }
        }
    }
}

extension Message {
    /// A quick test, since most bodies of a large capture fail it.
    fileprivate var mayReadOtherwise: Bool {
        let fields = contentFields
        guard let extent = fields.extent(of: "content-type") else { return false }
        return fields.bytes.withView { bytes in
            let type = bytes[extent]
            let hasOtherCharset = type.find(UInt8(ascii: ";")) != nil && !type.from(type.count - 6).matches("=utf-8")
            return hasOtherCharset || type.upTo(10).matches("multipart/") || type.upTo(17).matches("text/event-stream")
                || type.upTo(33).matches("application/x-www-form-urlencoded")
        }
    }
}
