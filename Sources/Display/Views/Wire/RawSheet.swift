import HTTP
import Model
import Screen

/// All that one side of a connection sent, labelled as the Wire tab labels an exchange. Bytes that are not HTTP show
/// too. Lines are only ever added, so they can be printed as they come.
package final class RawSheet {
    private let side: Side
    private let sheet = WireSheet()
    private var cutter: MessageCutter
    /// How many of the side's bytes have their lines.
    private var labelledCount = 0
    private var announcedCount = 0
    /// Of the latest body.
    private var codings: [String] = []
    private var hasMessage = false

    /// A response's framing depends on its request, so the server's side needs `requests`.
    package init(from side: Side, answering requests: [Head] = []) {
        self.side = side
        cutter = MessageCutter(from: side, answering: requests)
    }

    package var lines: [Line] { sheet.lines }
    /// The bytes that the lines stand for.
    package var labelledBytes: [UInt8] { sheet.bytes(from: side, in: 0..<labelledCount) }

    /// `bytes` are the first of the `total` that the side has sent so far. Half a head or line waits for its end,
    /// unless `isLast`.
    package func catchUp(with bytes: [UInt8], of total: Int, isLast: Bool) {
        let isCut = total > bytes.count
        bytes.withView { all in
            let fresh = all.from(labelledCount)
            labelledCount += cutter.cut(fresh, isLast: isLast || isCut) { part, range, cutter in
                add(part, fresh[range], answering: cutter.request)
            }
        }
        guard isCut, announcedCount == 0 || isLast, announcedCount < total else { return }
        let note = isLast ? "\(Quantity.count(total, "byte")) in all" : "more is coming"
        sheet.remark("", .note("\(note); only the first \(bytes.count) are shown"), term: nil)
        announcedCount = isLast ? total : 1
    }

    private func add(_ part: MessageCutter.Part, _ bytes: ByteView, answering request: Head?) {
        if case .head(let head, let isWhole) = part { return add(head, bytes, isWhole: isWhole, answering: request) }
        if sheet.lines.isEmpty { sheet.heading("Bytes", from: side, detail: "", term: "HTTP") }
        switch part {
        case .head: break
        case .body: sheet.addContent("body", Blob(bytes.array), from: side, codings: codings)
        case .chunkData: sheet.addContent("chunk data", Blob(bytes.array), from: side, codings: codings)
        case .framing(let kind): sheet.addFraming(kind, bytes, from: side)
        case .blank: sheet.add("ignored", bytes, from: side, term: "empty line")
        case .other: addOther(bytes, as: hasMessage ? "extra" : "not HTTP")
        }
    }

    private func add(_ head: Head, _ bytes: ByteView, isWhole: Bool, answering request: Head?) {
        let isHTTP = StartLine.match(bytes, from: side, allowsSimple: true) == .yes
        let title = head.isInterim ? "Interim response" : side.message.withCapital
        sheet.heading(title, from: side, detail: isHTTP ? head.version.name : "not valid HTTP/1", term: side.message)
        hasMessage = true
        codings = Content(of: Message(head: head, started: .now)).codings
        if isHTTP, isWhole {
            sheet.add(head, from: side)
        } else if side == .client, !bytes.hasControls {
            addWords(of: bytes.firstLine)
            sheet.addFieldLines(bytes.from(bytes.firstLine.count), label: "header", from: side)
        } else {
            addOther(bytes, as: isHTTP ? "head" : "not HTTP")
        }
        if !isWhole {
            sheet.remark("", .note("the head is unfinished: no empty line ends it"), term: nil)
        } else if isHTTP, !head.isInterim {
            sheet.remark(
                "body ends", Line(sheet.bodyRule(of: head, from: side, request: request), .keyword), term: "body")
        }
    }

    /// Each part takes the space that follows it.
    private func addWords(of line: ByteView) {
        let words = RequestLineWords(line)
        let version = words.version.isEmpty ? line.count : words.version.lowerBound
        let target = words.target.isEmpty ? version : words.target.lowerBound
        sheet.add("method", line.upTo(target), from: side)
        sheet.add("target", line[target..<version], from: side, term: "request target")
        sheet.add("version", line.from(version), from: side, term: "HTTP version")
    }

    /// Text line by line, and anything else in hex.
    private func addOther(_ bytes: ByteView, as label: String) {
        guard bytes.hasControls else { return sheet.addContent(label, Blob(bytes.array), from: side, codings: []) }
        for offset in stride(from: 0, to: bytes.count, by: 16) {
            let row = bytes.slice(offset, 16)
            let letters = row.map { (0x20..<0x7F).contains($0) ? $0 : UInt8(ascii: ".") }
            let text = Line(row.hex(separator: " ").leftAligned(in: 49)).adding(letters.withView(\.string), .dim)
            sheet.add(offset == 0 ? label : "", row, from: side, term: "body", as: text)
        }
    }
}
