"""`pinhole send` against a socket that records, against nginx, and against servers that behave badly."""

import queue
from lab import *

# What a file holds, and what must arrive.
MALFORMED = [
    (b"get / http/1.1\nHost: a\n\n", b"get / http/1.1\r\nHost: a\r\n\r\n"),
    (b"GET /a b HTTP/1.1\nHost : a\n  folded\nno colon\n\n",
     b"GET /a b HTTP/1.1\r\nHost : a\r\n  folded\r\nno colon\r\n\r\n"),
    (b"\xef\xbb\xbfGET / HTTP/1.1\r\n\r\n", b"GET / HTTP/1.1\r\n\r\n"),
    (b"GET / HTTP/1.1\nHost: a", b"GET / HTTP/1.1\r\nHost: a"),
    (b"GET /\n", b"GET /\r\n"),
    (b"POST / HTTP/1.1\nContent-Length: 3\n\nhello\nworld\n",
     b"POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\nhello\nworld\n"),
    (b"POST / HTTP/1.1\nContent-Length: 30\n\na\nb", b"POST / HTTP/1.1\r\nContent-Length: 30\r\n\r\na\nb"),
    (b"PUT / HTTP/1.1\nContent-Length: 2\n\n\xff\nGET /2 HTTP/1.1\n\n",
     b"PUT / HTTP/1.1\r\nContent-Length: 2\r\n\r\n\xff\nGET /2 HTTP/1.1\r\n\r\n"),
    (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0",) * 2,
    (b"\x00\x1b[2J\xff",) * 2,
]
GET = b"GET / HTTP/1.1\nHost: a\n\n"


def send(url, text, *options):
    outcome = subprocess.run([PINHOLE, "send", "--cacert", "roots.pem", *options, url], input=text, capture_output=True)
    return outcome.returncode, outcome.stdout.decode(), outcome.stderr.decode()


def answering(answer, closes=True):
    def serve(stream):
        read_head(stream)
        stream.sendall(answer)
        if not closes:
            read(stream)
    return Origin(serve).url


class Recorder(Origin):
    """Answers and half-closes once `size` bytes have come, and keeps all that comes until the client closes."""

    def __init__(self, **options):
        self.size, self.records = 0, queue.Queue()
        super().__init__(self.record, **options)

    def record(self, stream):
        data = read(stream, self.size)
        stream.sendall(b"HTTP/1.1 400 No\r\n\r\n")
        socket.socket.shutdown(stream, socket.SHUT_WR)
        with contextlib.suppress(ssl.SSLError):
            data += read(stream)
        self.records.put(data)

    def arrival(self, text, expected, *options):
        self.size = len(expected)
        send(self.url, text, *options)
        return self.records.get(timeout=PATIENCE)


class AsTyped(Scenario):
    def test_malformed_requests_arrive_as_typed(self):
        for certificate in (None, "origin"):
            server = Recorder(certificate=certificate)
            for text, expected in MALFORMED:
                self.assertEqual(server.arrival(text, expected), expected)

    def test_line_ends_change_only_where_asked(self):
        server = Recorder()
        head, body = b"POST / HTTP/1.1\nTransfer-Encoding: chunked\n\n", b"2\nhi\n0\n\n"
        crlf = lambda text: text.replace(b"\n", b"\r\n")
        for where, expected in (("none", head + body), ("head", crlf(head) + body), ("all", crlf(head + body))):
            self.assertEqual(server.arrival(head + body, expected, "--line-ends", where), expected)

    def test_a_large_body_arrives_whole(self):
        text = b"PUT / HTTP/1.1\r\nContent-Length: 6000000\r\n\r\n" + b"\0\n" * 3000000
        self.assertTrue(Recorder().arrival(text, text) == text)

    def test_nginx_judges_the_bytes_and_the_saved_capture_holds_them(self):
        cases = [(GET, "200"), (b"GET / HTTP/1.1\n\n", "400"), (b"get / http/1.1\nHost: a\n\n", "400"),
                 (b"GET /a b HTTP/1.1\nHost: a\n\n", "400"), (b"GET / HTTP/1.1\nHost : a\n\n", "400")]
        for url in ("http://127.0.0.1:8080", NGINX):
            for text, status in cases:
                code, output, errors = send(url + "/unused", text, "--write", "sent.pcapng")
                self.assertEqual((code, errors), (0, ""))
                self.assertIn(f"status       {status} SP\n", output)
                parts = lambda sheet: re.findall(r"(?m)^(?:method|target|version|status|header) .*", sheet)
                self.assertEqual(parts(sh(f"'{PINHOLE}' dump --format wire sent.pcapng")), parts(output))
                os.remove("sent.pcapng")

    def test_nginx_answers_a_simple_request_and_a_pipeline(self):
        code, output, _ = send(NGINX, b"GET /\n")
        self.assertEqual((code, output.splitlines()[-1]), (0, "body         hello LF"))
        code, output, _ = send(NGINX, b"HEAD / HTTP/1.1\nHost: a\n\n" + GET)
        self.assertEqual((code, output.count("status       200"), output.count("hello LF")), (0, 2, 1))

    def test_through_an_upstream_proxy_and_with_a_client_certificate(self):
        issue("client")
        sh("cat client.pem client.key > both.pem")
        server = Origin(certificate="origin", mutual=True)
        with Proxy("--passthrough", "*") as proxy:
            self.assertEqual(send(server.url, GET, "--upstream-proxy", proxy.url, "--client-cert", "both.pem")[0], 0)
        self.assertEqual(proxy.rows[0]["request"]["method"], "CONNECT")
        self.assertEqual(server.heads, [GET.replace(b"\n", b"\r\n")])

    def test_the_practice_server_is_reached_directly(self):
        hello = b"GET /hello.txt HTTP/1.1\nHost: practice\n\n"
        code, output, _ = send("practice", hello, "--upstream-proxy", "http://127.0.0.1:9")
        self.assertEqual(code, 0)
        self.assertIn("body         Hello, world!", output)


class Trouble(Scenario):
    def assertEnds(self, outcome, code, words):
        self.assertEqual((outcome[0], outcome[2].count("\n")), (code, 1), outcome)
        self.assertIn(words, outcome[2])

    def test_an_unfinished_request_is_named(self):
        self.assertEnds(send(NGINX, b"GET / HTTP/1.1\nHost: a\n"), 1, "no empty line ends it, so the server is waiting")
        short = b"PUT /upload/ HTTP/1.1\nHost: a\nContent-Length: 9\n\nabc"
        self.assertEnds(send(NGINX, short), 1, "has 3 bytes, but Content-Length is 9, so the server is waiting")

    def test_an_answer_that_is_not_http_is_shown(self):
        outcome = send(answering(b"SSH-2.0-x\r\n", closes=False), GET)
        self.assertEnds(outcome, 1, "the answer is not HTTP/1")
        self.assertIn("not HTTP     SSH-2.0-x CR LF\n", outcome[1])
        self.assertIn("not HTTP     00 1b 5b 32 4a", send(answering(b"\0\x1b[2J"), GET)[1])

    def test_an_answer_that_is_missing_or_cut_off(self):
        self.assertEnds(send(answering(b""), GET), 1, "no response: the server closed the connection")
        self.assertEnds(send(answering(b"", closes=False), GET, "--timeout", "1"), 1, "was silent for 1 s")
        outcome = send(answering(response(b"hello")[:-2]), GET)
        self.assertEnds(outcome, 1, "the response is not whole")
        self.assertIn("body         hel\n", outcome[1])

    def test_nothing_is_sent_or_printed_without_a_connection(self):
        stranger = Origin(certificate="stranger")
        send("http://127.0.0.1:9", GET, "--write", "unmade.pcapng")
        self.assertFalse(Path("unmade.pcapng").exists())
        for outcome, words in ((send("http://127.0.0.1:9", GET), "cannot connect to 127.0.0.1:9"),
                               (send(stranger.url, GET), "--insecure"),
                               (send("https://127.0.0.1:8080", GET), "the answer is not TLS"),
                               (send(NGINX, GET, "--redact"), "cannot be masked"),
                               (send(NGINX, b""), "nothing to send"),
                               (send(NGINX, GET.decode().encode("utf-16")), "UTF-16"),
                               (send("api.test", GET), "not a URL")):
            self.assertEnds(outcome, 2, words)
            self.assertEqual(outcome[1], "")
        self.assertEqual(stranger.heads, [])
        self.assertEqual(send(stranger.url, GET, "--insecure")[0], 0)

    def endless(self, piece, pause):
        def serve(stream):
            read_head(stream)
            stream.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            for _ in range(2000):
                stream.sendall(piece)
                time.sleep(pause)
        return Origin(serve).url

    def test_a_flood_is_broken_off(self):
        self.assertEnds(send(self.endless(b"\0" * 65536, 0), GET), 1, "passed 64 MiB")

    def test_a_stream_is_printed_until_an_interrupt_or_the_readers_end(self):
        Path("get").write_bytes(GET)
        command = ["env", "--default-signal", PINHOLE, "send", self.endless(b"tick\n", 0.05), "get"]
        for end, code in ((lambda child: child.send_signal(signal.SIGINT), -signal.SIGINT),
                          (lambda child: child.stdout.close(), 0)):
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
                self.assertTrue(any(b"tick" in line for line in child.stdout))
                end(child)
                self.assertEqual((child.wait(PATIENCE), child.stderr.read()), (code, b""))


main()
