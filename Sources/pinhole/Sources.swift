// From the command line to a loader. What cannot be used at all fails here, before any output.

import Capture
import Crypto
import Model

extension Option {
    static let interface = Option("interface", "NAME", letter: "i", help: "capture live from an interface, or any")
    static let bpf = Option("bpf", "EXPR", help: "read only the packets that match, as in tcpdump")
    static let key = Option("key", "FILE", help: "a server's RSA key, for TLS without forward secrecy")
    static let follow = Option("follow", help: "keep reading a file as it grows")
}

extension Loader {
    convenience init(_ arguments: Arguments) throws(Failure) {
        let source = try arguments.source()
        self.init(source, keyLogs: try arguments.keyLogs(areWatched: source.traits.isLive))
        greeting = arguments[.interface].map { "capturing on \($0); Ctrl-C ends it" }
        serverKeys = try arguments.all(.key).map(RSAKey.init)
    }
}

extension Arguments {
    func source() throws(Failure) -> any CaptureSource {
        guard let name = self[.interface] else {
            guard let expression = self[.bpf] else { return try files() }
            return try FilteredCapture(files(), expression: expression)
        }
        if let operand = operands.first {
            throw Failure("\(operand): -i takes no file; a capture filter goes in --bpf, in quotes")
        }
        guard all(.interface).count == 1 else { throw Failure("give -i once; -i any captures every interface") }
        return try InterfaceCapture(name: name, filter: self[.bpf])
    }

    private func files() throws(Failure) -> any CaptureSource {
        guard let path = operands.first else {
            throw Failure("no capture given; name a pcap file or -i INTERFACE, try pinhole demo, or see pinhole --help")
        }
        if operands.contains("-"), File.standardInput.isTerminal {
            throw Failure("-: standard input is a terminal; pipe a capture in, as in tcpdump -U -w - | pinhole -")
        }
        if has(.follow), operands != ["-"] { return try FollowedCapture(paths: operands) }
        guard operands.count == 1 else { return try MergedCaptures(paths: operands) }
        let file = path == "-" ? File.standardInput : try File(reading: path)
        return file.isRegular ? try StoredCapture(file) : try PipedCapture(file)
    }

    fileprivate func keyLogs(areWatched: Bool) throws(Failure) -> [KeyLogFile] {
        guard has(.keylog) else {
            // The variable is often set for good, so a file that cannot be read is no mistake.
            let log = environment("SSLKEYLOGFILE").flatMap { try? KeyLogFile(path: $0, isWatched: areWatched) }
            return log.map { [$0] } ?? []
        }
        return try all(.keylog).map { (path) throws(Failure) in try KeyLogFile(path: path, isWatched: areWatched) }
    }
}
