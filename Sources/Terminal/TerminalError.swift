import Platform

extension Failure {
    static func unknownTerminal(_ name: String) -> Failure {
        Failure("TERM=\(name) is not in the terminfo database; try TERM=xterm-256color")
    }
}
