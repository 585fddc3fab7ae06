import Formats
import Platform

extension File {
    /// The contents of a policy, a pin or a chain. A whole app, or a file that makes sense only inside one, is refused
    /// from its first bytes, whatever its size.
    package static func contents(ofLoose path: String, limit: Int = 16 << 20) throws(Failure) -> [UInt8] {
        if fileKind(of: path) == S_IFREG {
            let file = try File(reading: path)
            var start = [UInt8](repeating: 0, count: 4)
            _ = pread(file.descriptor, &start, start.count, 0)
            if start.elementsEqual("PK\u{3}\u{4}".utf8) {
                throw Failure("\(path): is a zip archive; if it is an .apk or an .ipa, give it to --app")
            }
            if Element.isCompiled(start) {
                throw Failure("\(path): is compiled XML, which needs the resources of its APK; give that to --app")
            }
        }
        return try contents(of: path, limit: limit)
    }
}
