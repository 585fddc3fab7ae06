import Foundation
import Testing

/// An output that nobody reads holds up neither the proxy's clients nor its end.
@Suite struct StallTests {
    /// `pipe` is open and unread. `fetch N` asks for the 4 MiB file so often, and counts the answers.
    private static let setUp = """
        sed -i 's|location /slow|location /large { alias slow; } &|' nginx.conf; kill $(<nginx.pid); wait
        nginx -e stderr -p "$PWD" -c nginx.conf & await curl -sI $HTTP
        mkfifo pipe; exec 3<>pipe
        PROXY="$PINHOLE proxy --ca-dir ca --listen 8081"
        through() { no_proxy= curl -s -m 60 -x 127.0.0.1:8081 "$@"; }
        fetch() { through -o /dev/null -w '%{http_code}\\n' "$HTTP/large?[1-$1]" | grep -c 200; }

        """

    @Test func unreadRowsAreSpooledAndAllComeLater() throws {
        let outcome = try Namespace().shell(
            Self.setUp + """
                $PROXY --format jsonl --bodies full >pipe 2>log & proxy=$!; await grep listening log
                fetch 6
                cat pipe >rows 3>&- & exec 3>&-; kill $proxy; wait $proxy; echo $?; wait $!
                python3 -c 'import json; print(*[len(json.loads(r)["response"]["body"]["text"]) for r in open("rows")])'
                """)
        let sizes = Array(repeating: "4194304", count: 6).joined(separator: " ")
        #expect(outcome.lines == ["6", "0", sizes], "\(outcome.errors)")
    }

    @Test func anUnreadRecordingIsSpooledToo() throws {
        let outcome = try Namespace().shell(
            Self.setUp + """
                exec 3>&-; $PROXY --write pipe >/dev/null 2>log & proxy=$!; await grep listening log
                fetch 8
                cat pipe >saved & await test -s saved; kill $proxy; wait $proxy; echo $?; wait $!
                $PINHOLE dump saved | grep -c '200 GET .* 4.1 MB [^[]*$'
                """)
        #expect(outcome.lines == ["8", "0", "8"], "\(outcome.errors)")
    }

    @Test func pastTheLimitWholeRowsAreLeftOutAndCounted() throws {
        let outcome = try Namespace().shell(
            Self.setUp + """
                $PROXY --format jsonl --bodies full --spool-limit 15 >pipe 2>log & proxy=$!; await grep listening log
                fetch 12; await grep 'rows are left out' log
                cat pipe >rows 3>&- & exec 3>&-; kill $proxy; wait $proxy; wait $!
                printed=$(python3 -c 'import json; print(len([json.loads(row) for row in open("rows")]))')
                echo $((printed + $(grep -Eo '[0-9]+ rows? left out' log | cut -d' ' -f1)))
                """)
        #expect(outcome.lines == ["12", "12"], "\(outcome.errors)")
    }

    /// The limit has room for one body, and for not quite two.
    @Test func rowsThatWaitToBePrintedCostNoLaterBodyItsRoom() throws {
        let outcome = try Namespace().shell(
            Self.setUp + """
                $PROXY --format jsonl --bodies sha256 --spool-limit 6 >rows 2>log & proxy=$!; await grep listening log
                fetch 12; kill $proxy; wait $proxy
                grep -c '"size":4194304' rows; grep -c 'cut short' log
                """)
        #expect(outcome.lines == ["12", "12", "0"], "\(outcome.errors)")
    }

    @Test func aBodyPastTheLimitCostsOnlyItself() throws {
        let outcome = try Namespace().shell(
            Self.setUp + """
                $PROXY --format jsonl --bodies sha256 --spool-limit 2 >rows 2>log & proxy=$!; await grep listening log
                for _ in 1 2 3; do fetch 1; through -r 0-1499999 $HTTP/large | wc -c; done | sort -u
                kill $proxy; wait $proxy
                grep -c '"size":1500000' rows; grep -c 'was kept: the spool is at its limit' rows
                grep -c 'large bodies are cut short' log
                """)
        #expect(outcome.lines == ["1", "1500000", "3", "3", "1"], "\(outcome.errors)")
    }

    @Test(arguments: ["TERM", "HUP"]) func oneSignalEndsAStalledProxyWithItsFileFinished(signal: String) throws {
        let outcome = try Namespace().shell(
            Self.setUp + """
                $PROXY --bodies full --write saved &>pipe & proxy=$!; await through $HTTP/first
                fetch 1; through $HTTP/last; kill -\(signal) $proxy; wait $proxy; echo $?
                $PINHOLE dump saved | grep -c '200 GET'
                """)
        #expect(outcome.lines == ["1", "hello", "2", "3"], "\(outcome.errors)")
    }

    @Test(arguments: ["TERM", "HUP"]) func aSignalFinishesTheDocumentOfAStoredCaptureToo(signal: String) throws {
        let outcome = try Namespace().shell(
            Self.setUp + """
                $PINHOLE run --ca-dir ca --write in.pcapng curl -so /dev/null "$HTTP/large?[1-12]" 2>/dev/null
                $PINHOLE dump in.pcapng --format har -o out.har --write pipe 2>log & dump=$!
                hasRows() { head -c 500000 <&3; test -s out.har; }
                head -c 9000000 <&3 >/dev/null; await hasRows; kill -\(signal) $dump; wait $dump; kill -l $?
                python3 -c 'import json; print(0 < len(json.load(open("out.har"))["log"]["entries"]) < 12)'
                grep -c 'a signal stopped the reading' log
                """)
        #expect(outcome.lines == [signal, "True", "1"], "\(outcome.errors)")
    }

    @Test(arguments: ["TERM", "HUP"]) func anInspectorOnAStalledTerminalRelaysAndEnds(signal: String) throws {
        let namespace = try Namespace()
        let driver = """
            import os, pty, signal, subprocess, sys, termios
            master, terminal = pty.openpty()
            termios.tcsetwinsize(terminal, (24, 80))
            words = ["setsid", "-c", os.environ["PINHOLE"], "proxy", "--ca-dir", "ca", "--listen", "8081"]
            process = subprocess.Popen([*words, "--write", "saved"], stdin=terminal, stdout=terminal, stderr=terminal)
            seen = b""
            while b"listens" not in seen:
                seen += os.read(master, 4096)
            termios.tcflow(terminal, termios.TCOOFF)
            os.write(master, b"\\x0c")
            subprocess.run(["bash", "-c", "fetch 3"])
            process.send_signal(signal.SIG\(signal))
            print(signal.Signals(-process.wait(30)).name, bool(termios.tcgetattr(terminal)[3] & termios.ECHO))
            """
        try namespace.folder.write("driver.py", driver.utf8)
        let outcome = try namespace.shell(
            Self.setUp
                + "export -f fetch through; TERM=xterm python3 driver.py; $PINHOLE dump saved | grep -c '200 GET'")
        #expect(outcome.lines == ["3", "SIG\(signal) True", "3"], "\(outcome.errors)")
    }

    @Test(arguments: ["-o >(true)", "-o /dev/full", "--format pcapng -o /dev/full"])
    func theCommandOutlivesItsRows(output: String) throws {
        let script = "for n in 1 2 3 4; do curl -s $HTTP/$n; sleep 0.3; done; exit 7"
        let outcome = try Namespace().shell("$PINHOLE run --ca-dir ca \(output) --write saved sh -c '\(script)'")
        #expect(outcome.status == 7 && outcome.lines == Array(repeating: "hello", count: 4), "\(outcome.errors)")
        #expect(outcome.errors.contains("rows are no longer printed") == output.hasSuffix("full"))
    }

    @Test(arguments: ["", "--headless"]) func controlZSaysThatClientsWait(option: String) throws {
        let scratch = try Scratch()
        let namespace = try Namespace.unshare("n").joined(separator: " ") + " sh -c 'ip link set lo up; exec \"$@\"' sh"
        let tmux = try Tmux("PATH=$PATH:/sbin; \(namespace) $PINHOLE proxy --ca-dir \(scratch["ca"]) \(option)")
        try tmux.wait(for: "on 127.0.0.1:8080")
        try tmux.press("C-z")
        try tmux.wait(for: "the proxy's clients will wait until fg", "Stopped")
        try tmux.enter("kill %1; fg; echo ended $((1 + 1))")
        try tmux.wait(for: "ended 2")
    }
}
