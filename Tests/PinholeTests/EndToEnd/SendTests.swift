import Testing

/// The request editor in a real terminal. Tests/Proxy/sending.py covers files and pipes.
@Suite struct SendTests {
    @Test func requestsToNginxShareAConnectionAndAreSaved() throws {
        let namespace = try Namespace()
        let script = "$PINHOLE send $HTTPS/first --cacert server.pem --write all.pcapng; echo status $?"
        let tmux = try Tmux(namespace.command(script).joined(separator: " "))
        try tmux.wait(for: "GET /first HTTP/1.1 CR LF", "Nothing is sent until")
        try tmux.press("C-s")
        try tmux.wait(for: "status       200", "stays open, after 1 send")
        try tmux.press("C-x")
        try tmux.type("GET /second HTTP/1.1\r\nHost : a\n\r")
        try tmux.press("C-s")
        try tmux.wait(for: "status       400", "the next send opens a new one")
        try tmux.press("C-p", "C-s")
        try tmux.wait(for: "status       200", "stays open, after 1 send")
        try tmux.press("Escape")
        try tmux.wait(for: "3 rows")
        try tmux.type("wsaved.pcapng\r")
        try tmux.wait(for: "saved ")
        try tmux.press("q")
        try tmux.wait(for: "status 0")
        for name in ["all.pcapng", "saved.pcapng"] {
            let rows = try pinhole("dump", "--format", "jsonl", namespace.folder[name]).lines
            let clients = rows.compactMap { $0.firstMatch(of: /"client":("[^"]*"|\{[^}]*\})/)?.1 }
            try #require(clients.count == 3, "\(rows)")
            #expect(clients[0] == clients[1] && clients[1] != clients[2])
            let wire = try pinhole("dump", "--format", "wire", namespace.folder[name]).output
            #expect(wire.contains("header       Host : a CR LF\nempty line   CR LF\n"), "\(wire)")
        }
    }
}
