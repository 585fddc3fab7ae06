import Model

/// A value of Access-Control-Allow-Origin, which a browser compares with the request's Origin byte for byte.
enum AllowedOrigin {
    static func meaning(of value: String) -> String {
        if let fault = fault(in: value) { return "This allows no origin: it \(fault)." }
        switch value {
        case "*": return "Scripts of any origin may read the response, unless the request was made with credentials."
        case "null": return "This does not mean nobody: any site can get the origin null, by using a sandboxed frame."
        default: return "Scripts from \(value) may read the response; those of other foreign origins may not."
        }
    }

    /// Why no Origin that a browser sends can equal `value`, as a predicate. Nil if one can.
    static func fault(in value: String) -> String? {
        if value == "*" || value == "null" { return nil }
        if value.isEmpty { return "is empty" }
        if value.contains(where: { $0 == "," || $0.isWhitespace }) { return "is a list, and must be one origin" }
        if value.contains("*") { return "has a * inside it, which is a wildcard only on its own" }
        if value.contains(where: { $0 == "\"" || $0 == "'" }) { return "has quotes, which an origin never has" }
        guard let url = AbsoluteURL(value) else { return "lacks a scheme, such as https://" }
        if url.rest == "/" { return "ends in a slash, which an origin never does" }
        if !url.rest.isEmpty || url.userInfo != nil { return "is a whole URL, not just a scheme, host and port" }
        guard let origin = url.origin else { return nil }
        let spelling = "\(url.scheme)://\(origin.hostField)"
        return value == spelling ? nil : "must be spelled \(spelling.excerpt), as browsers write it"
    }
}
