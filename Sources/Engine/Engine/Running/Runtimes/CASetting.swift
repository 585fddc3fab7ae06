import Crypto
import Model

/// A tool whose own CA setting beats the common variables. Its variable in turn beats its files.
struct CASetting {
    /// A settings file, and the folder from which its relative paths start.
    private struct Place {
        var path: String
        var base = "."
    }

    let tool: String
    let variable: String
    /// In lower case. They give the same setting as `variable` does.
    private var synonyms: [String] = []
    /// The keys whose value is a PEM file, or the PEM itself.
    private let keys: [String]
    private let places: [Place]

    static var all: [CASetting] { [npm, cargo, aws] }

    private static var npm: CASetting {
        let user = environment("npm_config_userconfig") ?? environment("NPM_CONFIG_USERCONFIG") ?? "~/.npmrc"
        return CASetting(
            tool: "npm", variable: "npm_config_cafile", synonyms: ["npm_config_cafile", "npm_config_ca"],
            keys: ["cafile", "ca", "ca[]"], places: [Place(path: "./.npmrc"), Place(path: user)])
    }

    private static var cargo: CASetting {
        let home = environment("CARGO_HOME") ?? "~/.cargo"
        let folders = enclosingFolders.map { $0 + "/.cargo" } + [home]
        return CASetting(
            tool: "cargo", variable: "CARGO_HTTP_CAINFO", keys: ["cainfo", "http.cainfo"],
            places: folders.map { Place(path: $0 + "/config.toml", base: $0 + "/..") })
    }

    private static var aws: CASetting {
        CASetting(
            tool: "aws", variable: "AWS_CA_BUNDLE", keys: ["ca_bundle"],
            places: [Place(path: environment("AWS_CONFIG_FILE") ?? "~/.aws/config")])
    }

    /// The working folder and those above it.
    private static var enclosingFolders: [String] {
        let names = FileManager.default.currentDirectoryPath.split(separator: "/")
        return (0...names.count).map { "/" + names.dropLast($0).joined(separator: "/") }
    }

    func isSet(by name: String) -> Bool { name == variable || synonyms.contains(name.lowercased()) }

    /// Those that the user has given this tool, in DER.
    func roots(in variables: [String: String]) -> [[UInt8]] {
        let given = variables.filter { isSet(by: $0.key) }.values.sorted()
        guard given.isEmpty else { return given.flatMap { Self.roots(namedBy: $0, from: ".") } }
        return places.flatMap { place in
            values(inFile: expandingHome(place.path)).flatMap { Self.roots(namedBy: $0, from: place.base) }
        }
    }

    private static func roots(namedBy value: String, from base: String) -> [[UInt8]] {
        let inline = Certificate.pemBlocks(in: Array(value.replacing("\\n", with: "\n").utf8))
        guard inline.isEmpty else { return inline }
        let isRelative = !value.hasPrefix("/") && !value.hasPrefix("~/")
        return Certificate.pemBlocks(inFile: expandingHome(isRelative ? base + "/" + value : value))
    }

    /// INI and TOML agree on lines of `KEY = VALUE`, in which the value may be quoted or followed by a comment.
    private func values(inFile path: String) -> [String] {
        guard let bytes = try? File.contents(of: path) else { return [] }
        let lines = String(decoding: bytes.withoutByteOrderMark, as: UTF8.self).split(whereSeparator: \.isNewline)
        return lines.compactMap { line in
            let parts = line.split(separator: "=", maxSplits: 1).map { String($0).trimmed }
            guard parts.count == 2, keys.contains(parts[0].lowercased()) else { return nil }
            if let quote = parts[1].first, quote == "\"" || quote == "'" {
                return String(parts[1].dropFirst().prefix { $0 != quote })
            }
            return String(parts[1].prefix { $0 != "#" && $0 != ";" }).trimmed
        }
    }
}
