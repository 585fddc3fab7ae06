import Formats
import Model
import Platform
import Screen

/// What a header's value holds, spelled out under it: Basic credentials, cookies, queries and JSON Web Tokens.
/// Times are judged against the capture, never against today.
struct HeaderNotes {
    let captured: Timestamp
    var isMasked = false
    /// Nil if the exchange is not known.
    var setting: FieldSetting?
    static let longestValue = 16 << 10
    static let mostItems = 64

    func lines(name: String, value: String) -> [Line] {
        guard value.utf8.count <= Self.longestValue else { return [] }
        switch name.lowercased() {
        case "authorization", "proxy-authorization": return basic(value) + tokens(in: value)
        case "cookie": return Self.pairs(inCookie: value).flatMap(cookie)
        case "set-cookie":
            return Self.pairs(inCookie: value).prefix(1).flatMap(cookie) + [stored(cookie: value).line]
        case "location", "content-location":
            return tokens(in: String(value.prefix { $0 != "?" && $0 != "#" })) + parameters(of: value)
        default: return tokens(in: value)
        }
    }

    static func note(_ label: String, _ value: String) -> Line {
        var line = Line("  · ", .dim).adding(label + " ", .label).adding(value).hanging(6)
        line.value = value
        return line
    }

    /// RFC 7617, 2: the first colon ends the user's name.
    private func basic(_ value: String) -> [Line] {
        let words = value.split(separator: " ")
        guard words.count == 2, words[0].lowercased() == "basic", let bytes = words[1].anyBase64Bytes,
            let colon = bytes.firstIndex(of: UInt8(ascii: ":"))
        else { return [] }
        return bytes.withView {
            [
                Self.note("user", $0.upTo(colon).fieldText), Self.note("password", $0.from(colon + 1).fieldText),
                Clarification.base64,
            ]
        }
    }

    typealias Pair = (name: String, value: String)

    static func pairs(inCookie text: String) -> [Pair] {
        text.withView { text in
            HeaderParameters(cookie: text).map { (text[$0.name].string, text[$0.value ?? 0..<0].string) }
        }
    }

    private func cookie(_ pair: Pair) -> [Line] {
        pair.name.isEmpty ? [] : [Self.note(pair.name + " =", pair.value)] + tokens(in: pair.value)
    }

    func deletes(cookie value: String) -> Bool { stored(cookie: value).secondsLeft.map { $0 <= 0 } ?? false }

    private func stored(cookie value: String) -> BrowserCookie {
        BrowserCookie(value, in: setting ?? FieldSetting(time: captured))
    }

    private func tokens(in value: String) -> [Line] { isMasked ? [] : TokenNotes(captured: captured).lines(for: value) }

    /// The parameters of a URL's query, and of a fragment that is written like one, as OAuth does.
    private func parameters(of url: String) -> [Line] {
        url.withView { url in
            let query = url[URLParts(url, form: .reference).query ?? 0..<0]
            let fragment = url.from(url.find(UInt8(ascii: "#")).map { $0 + 1 } ?? url.count)
            return parameters(in: query) + (fragment.contains(UInt8(ascii: "=")) ? parameters(in: fragment) : [])
        }
    }

    private func parameters(in form: ByteView) -> [Line] {
        FormFields(form).prefix(Self.mostItems).flatMap { field -> [Line] in
            let name = form[field.name].formDecoded.withView(\.fieldText)
            let value = form[field.value ?? 0..<0].formDecoded.withView(\.fieldText)
            return [Self.note(name + " =", value)] + tokens(in: value)
        }
    }

    static func span(_ seconds: Double) -> String {
        let units: [(size: Double, name: String)] = [(31_557_600, "years"), (86400, "days"), (3600, "h"), (60, "min")]
        let unit = units.first { seconds >= 2 * $0.size } ?? (size: 1, name: "s")
        return "\(Int(min(seconds / unit.size, 1e12))) \(unit.name)"
    }
}
