import Model
import Testing

@Suite struct CommandLineTests {
    @Test(arguments: [
        ("missing.pcap", "missing.pcap: No such file"), ("/dev/null", "/dev/null: is empty"), (".", "is a folder"),
        ("h2-tls.keys", "not a pcap"), ("h2-tls.pcap --nope", "unknown option --nope"),
        ("h2-tls.pcap --keyl x", "unknown option --keyl"), ("h2-tls.pcap --keylog", "--keylog needs a value"),
        ("h2-tls.pcap --keylog absent", "absent: No such file"), ("dump h2-tls.pcap --format xml", "not one of text"),
        ("h2-tls.pcap --cacert h2-tls.keys", "h2-tls.keys"), ("", "no capture given"),
        ("dump h2-tls.pcap --output /dev/full", "No space left"),
    ])
    func unusableInputGetsOneLine(words: String, cause: String) throws {
        let outcome = try shell("$PINHOLE \(words)")
        #expect(outcome.status == 2 && outcome.output.isEmpty)
        #expect(outcome.errors.split(separator: "\n").count == 1 && outcome.errors.contains(cause))
    }

    @Test(arguments: ["proxy", "audit --host a.test"]) func passwordOfReverseIsNotRepeated(command: String) throws {
        let outcome = try shell("$PINHOLE \(command) --reverse http://me:HUSH@localhost:1")
        #expect(outcome.status == 2 && outcome.errors.contains("holds a user name"))
        #expect(!outcome.errors.contains("HUSH"))
    }

    @Test func unknownLinkTypeIsNamed() throws {
        let scratch = try Scratch()
        let outcome = try pinhole(scratch.write("usb.pcap", pcapFile([(Dialogue.start, [1, 2])], linkType: 189)))
        #expect(outcome.status == 2 && outcome.errors.contains("link type 189 (USB_LINUX)"))
    }

    @Test func outputNeverReplacesAnInput() throws {
        let scratch = try Scratch()
        let original = try bytes(of: Paths.capture("h1-methods.pcap"))
        let path = try scratch.write("a.pcap", original)
        #expect(try pinhole("dump", path, "-o", path).status == 2)
        #expect(try bytes(of: path) == original)
    }

    @Test(arguments: ["head -c -700 h1-methods.pcap", "gzip -c h1-methods.pcap | head -c -900"])
    func cutFileGivesWhatCameBefore(producer: String) throws {
        let outcome = try shell("$PINHOLE dump <(\(producer))")
        let whole = try pinhole("h1-methods.pcap")
        #expect(outcome.status == 0 && outcome.errors.contains("cut short") && outcome.lines.first == whole.lines.first)
    }

    @Test func keyLogComesFromTheEnvironment() throws {
        let outcome = try shell("SSLKEYLOGFILE=h2-tls.keys $PINHOLE h2-tls.pcap")
        #expect(outcome.lines.count == 6 && outcome.errors.isEmpty)
    }

    @Test func demoPrintsItsListWithoutATerminal() throws {
        let lines = try pinhole("demo").lines
        #expect(lines.count == 31 && lines[4].contains("401 GET https://api.reed-cliff.test/v2/me"))
    }

    @Test func closedPipeEndsQuietly() throws {
        let outcome = try shell("exec 3> >(true); wait $!; $PINHOLE demo >&3")
        #expect(outcome.status == 0 && outcome.errors.isEmpty)
    }

    @Test(arguments: ["text", "jsonl"]) func trafficCannotReachTheTerminal(format: String) throws {
        let hostile = "\u{1B}]0;x\u{7}\u{9B}\u{202E}"
        var dialogue = Dialogue()
        dialogue.send(.client, get("/" + hostile, "X: \(hostile)\r\n"))
        dialogue.send(.server, ok(hostile))
        let scratch = try Scratch()
        let outcome = try pinhole(scratch.write("a.pcap", pcapFile(dialogue)), "--format", format, "--bodies", "full")
        #expect(outcome.lines.joined().escapingControls == outcome.lines.joined())
        if format == "jsonl" {
            #expect(try outcome.jsonLines().first?["response"]["body"]["text"].text == hostile)
        } else {
            #expect(outcome.lines.contains(#"\x1b]0;x\x07\x9b\u{202e}"#))
        }
    }

    @Test func largeBodiesComeOutWhole() throws {
        let text = String(repeating: "é日😀\"", count: 40000)
        var random = SeededRandom(1)
        let binary = (0..<200_001).map { _ in UInt8.random(in: 0...255, using: &random) }
        var dialogue = Dialogue()
        dialogue.send(.client, Array("PUT / HTTP/1.1\r\nContent-Length: 200001\r\n\r\n".utf8) + binary)
        dialogue.send(.server, ok(text))
        let scratch = try Scratch()
        let path = try scratch.write("a.pcap", pcapFile(dialogue))
        let row = try #require(pinhole(path, "--format", "jsonl", "--bodies", "full").jsonLines().first)
        #expect(row["response"]["body"]["text"].text == text)
        #expect(row["request"]["body"]["base64"].text == Data(binary).base64EncodedString())
    }
}
