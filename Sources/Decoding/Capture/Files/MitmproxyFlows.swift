// mitmproxy's own files are recognised only to say how they can be opened.

import Model

extension ByteView {
    /// A flow is a dictionary in tnetstrings, so it starts with its length, then with that of a key and the key.
    var startsMitmproxyFlow: Bool {
        var index = 0
        for _ in 0..<2 {
            let digitsEnd = end(from: index, while: \.isDigit)
            guard digitsEnd > index, self[digitsEnd] == UInt8(ascii: ":") else { return false }
            index = digitsEnd + 1
        }
        let keyEnd = end(from: index) { $0.isLetter || $0 == UInt8(ascii: "_") }
        return keyEnd > index && self[keyEnd].isOne(of: ";,")
    }
}

extension Failure {
    static func mitmproxyFlows(in name: String) -> Failure {
        let command = "mitmdump -n -r \(name.asShellWord) --set hardump=flows.har"
        return .unusableInput("\(name): is a mitmproxy flow file; turn it into HAR with \(command)")
    }
}
