import Export
import Foundation
import Model
import Testing

@Suite struct MaskingTests {
    private static func planted() throws -> [UInt8] {
        let json =
            #"{"a":[{"accessToken":"HUSH1","kept":"plain"}],"credentials":{"x":["HUSH2"]},"#
            + #""pass\u0077ord":"HUSH3\"","in":"{\"secret\":\"HUSH4\"}","to":"http:\/\/a\/?sig=HUSH5","#
            + #""echo":"HUSH-bearer","list":[{"name":"api_key","value":"HUSH6"}],"token":"HUSH-cut"#
        let parts =
            "--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\nHUSH7\r\n"
            + "--b\r\nContent-Disposition: form-data; name=\"j\"\r\n\r\n{\"otp\":\"HUSH8\"}\r\n--b--\r\n"
        let headers =
            "Authorization: Bearer HUSH-bearer\r\nCookie: a=HUSH9; b=HUSH10\r\nX-Api-Key: HUSH11\r\n"
            + "Referer: http://u:HUSH12@a/?code=HUSH13\r\n"
        let answer = "Content-Encoding: gzip\r\nSet-Cookie: s=HUSH14; Path=/\r\nLocation: /#access_token=HUSH15\r\n"
        let upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\n"
        let frame = Array(#"42["a",{"jwt":"HUSH16"}]"#.utf8)
        let form = Array("user%5Bpassword%5D=HUSH17+x&next=%2F%3Ftoken%3DHUSH18".utf8)
        let trailer = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nX-Token: HUSH19\r\n\r\n"
        return Sample.capture([
            (
                Sample.request("GET /?page=2&api_key=HUSH20", headers),
                Sample.response(answer, try piped(Array(json.utf8), through: "gzip"))
            ),
            (
                Sample.request("POST /", "Content-Type: multipart/form-data; boundary=b\r\n", body: Array(parts.utf8)),
                []
            ),
            (
                Sample.request("POST /", "Content-Type: application/x-www-form-urlencoded\r\n", body: form),
                Array(trailer.utf8)
            ),
            (
                Sample.request("GET /ws", upgrade),
                Array("HTTP/1.1 101 \r\n\(upgrade)\r\n".utf8) + [0x81, UInt8(frame.count)] + frame
            ),
        ])
    }

    @Test(arguments: ["text", "jsonl", "har", "curl"]) func noPlantedSecretIsExported(format: String) throws {
        let scratch = try Scratch()
        let path = try scratch.write("in.pcap", Self.planted())
        #expect(try pinhole("dump", path, "--format", format, "--bodies", "full").output.contains("HUSH"))
        let masked = try pinhole("dump", path, "--format", format, "--bodies", "full", "--redact")
        #expect(!(masked.output + masked.errors).contains("HUSH"), "\(masked.output)")
        #expect(masked.output.contains("page=2&api_key=REDACTED") && masked.output.contains("Bearer REDACTED"))
        #expect(format == "curl" || masked.output.contains("plain"))
    }

    @Test(arguments: [
        ("text/xml", "<a><value><![CDATA[HUSH]]></value><name>password</name></a>"),
        ("text/xml", "<a><name> <![CDATA[password]]> </name><value>HUSH</value></a>"),
        ("text/csv", "\nuser,password\nme,HUSH\n"), ("text/csv", "user,password\rme,HUSH\r"),
    ])
    func aSecretIsFoundInARareSpelling(type: String, body: String) {
        var exchange = Exchange(id: 1, started: Timestamp(seconds: 0))
        exchange.response = Message(body: Array(body.utf8), fields: [("content-type", type)])
        let masked = String(decoding: Masker().masked(exchange).response?.body.bytes() ?? [], as: UTF8.self)
        #expect(masked.contains("REDACTED") && !masked.contains("HUSH"))
    }

    @Test func packetsAreRefusedBeforeAFileIsMade() throws {
        let scratch = try Scratch()
        let path = try scratch.write("in.pcap", Self.planted())
        for options in [["--format", "pcapng", "-o"], ["--write"]] {
            let outcome = try run([Paths.binary, "dump", path, "--redact"] + options + [scratch["out"]])
            #expect(outcome.status == 2 && outcome.errors.contains("cannot be masked"))
            #expect(!FileManager.default.fileExists(atPath: scratch["out"]))
        }
    }

    @Test func anyTextIsSurvivedAndOneWithoutSecretsIsUnchanged() {
        var random = SeededRandom(6)
        let harmless = ["\"", "\\", "{", "}", "[", "]", ":", ",", "=", "&", "%", "a", "1", "\n", " ", "<", ">", "://"]
        for round in 0..<600 {
            let pieces = harmless + (round % 2 == 0 ? [] : ["token", "Bearer ", "eyJ.", "@", "'", "--b"])
            let body = Array((0..<30).compactMap { _ in pieces.randomElement(using: &random) }.joined().utf8)
            let type = ["text/plain", "application/x-www-form-urlencoded", "multipart/mixed; boundary=b"][round % 3]
            var exchange = Exchange(id: 1, started: Timestamp(seconds: 0))
            exchange.response = Message(body: body, fields: [("content-type", type)])
            let masked = Masker().masked(exchange).response?.body.bytes()
            #expect(round % 2 == 1 || masked == body)
        }
    }

    @Test func theKeysMaskCopySaveAndPage() throws {
        let scratch = try Scratch()
        try scratch.write("in.pcap", Self.planted())
        let tmux = try Tmux("cd \(scratch.path); PAGER='cp -t .' $PINHOLE in.pcap", width: 100)
        try tmux.tmux(["set", "-g", "set-clipboard", "on"])
        try tmux.wait(for: "HUSH20", "4 rows")
        try tmux.type("*")
        #expect(try !tmux.wait(for: "secrets are masked").contains("HUSH"))
        // The selected row is masked in the background, and has no URL to copy until then.
        try tmux.wait(for: "s = REDACTED")
        try tmux.type("yu")
        try tmux.wait(for: "copied the URL")
        #expect(try tmux.tmux(["show-buffer"]) == "http://127.0.0.1:9000/?page=2&api_key=REDACTED")
        try tmux.type("yc")
        try tmux.wait(for: "copied the curl command")
        #expect(try tmux.tmux(["show-buffer"]).contains("-H 'Cookie: a=REDACTED; b=REDACTED'"))
        try tmux.type("xoxh\r")
        try tmux.wait(for: "saved", "traffic.har")
        try tmux.type("xh\r")
        try tmux.wait(for: "File exists")
        try tmux.press("C-u", "Enter")
        try tmux.type("*j1xp1\rb\r")
        try tmux.wait(for: "saved 5 B to password")
        let script = "cat password; grep -c HUSH traffic.har; grep -c plain pinhole-*.txt; stat -c %a traffic.har"
        #expect(try shell(script, in: scratch.path).lines == ["HUSH70", "1", "600"])
    }
}
