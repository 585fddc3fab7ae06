"""Bytes pass unchanged and as they come, whichever way the proxy is used."""

import queue, random
from lab import *


class Relaying(Scenario):
    def test_websocket(self):
        def echo(stream):
            read_head(stream)
            stream.sendall(b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                           b"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n")
            stream.sendall(b"\x81\x04" + bytes(byte ^ 1 for byte in read(stream, 10)[6:]))

        upgrade = ("Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                   "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n")
        tls, plain = Origin(echo, "origin"), Origin(echo)
        with Proxy() as proxy:
            for stream, target in [(secure(proxy.tunnel(tls.authority)), "/"), (proxy.connect(), plain.url + "/")]:
                self.assertEqual(ask(stream, target, upgrade)[0], 101)
                stream.sendall(b"\x81\x84\1\1\1\1" + bytes(byte ^ 1 for byte in b"ping"))
                self.assertEqual(read(stream, 6), b"\x81\x04ping")
                stream.close()
        self.assertEqual([[message["from"] for message in row["messages"]] for row in proxy.requests],
                         [["client", "server"]] * 2)

    def test_an_event_arrives_before_the_next_is_sent(self):
        head = b"HTTP/1.1 200 OK\r\ncontent-TYPE:  text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        first, rest = head + b"9;x=y\r\ndata: 1\n\n\r\n", b"4\r\ndata\r\n05\r\n: 2\n\n\r\n0\r\nSum: 3\r\n\r\n"
        arrived = threading.Semaphore(0)

        def events(stream):
            read_head(stream)
            stream.sendall(first)
            arrived.acquire()
            stream.sendall(rest)

        tls, plain = Origin(events, "origin"), Origin(events)
        with Proxy() as proxy:
            for stream, target in [(secure(proxy.tunnel(tls.authority)), "/"), (proxy.connect(), plain.url + "/")]:
                stream.sendall(f"GET {target} HTTP/1.1\r\nHost: api.test\r\n\r\n".encode())
                self.assertEqual(read(stream, len(first)), first)
                arrived.release()
                self.assertEqual(read(stream, len(rest)), rest)
        self.assertEqual([row["response"]["trailers"] for row in proxy.requests], [[["Sum", "3"]]] * 2)

    def test_several_origins_on_one_connection(self):
        a, b = Origin(), Origin()
        with Proxy() as proxy, proxy.connect() as stream:
            self.assertEqual(ask(stream, a.url + "/1?q"), (200, a.reply("/1?q")))
            body = f"GET {a.url}/ HTTP/1.1\r\n\r\n".encode()
            posted = ask(stream, b.url + "/2", f"Content-Length: {len(body)}\r\n", "POST", body=body)
            self.assertEqual(posted, (200, b.reply("/2") + body))
            self.assertEqual(ask(stream, a.url), (200, a.reply("/")))
            order = [a, b, b, a]
            stream.sendall("".join(f"GET {each.url}/p HTTP/1.1\r\nHost: api.test\r\n\r\n" for each in order).encode())
            expected = b"".join(response(each.reply("/p")) for each in order)
            self.assertEqual(read(stream, len(expected)), expected)
        self.assertEqual((len(proxy.requests), proxy.problems), (7, []))

    def test_a_client_that_waits_for_the_end_gets_it(self):
        origin = Origin(lambda stream: read_head(stream) and stream.sendall(response(b"bye")))
        with Proxy() as proxy:
            for ending in "HTTP/1.0", "HTTP/1.1\r\nConnection: close":
                stream = proxy.connect()
                stream.sendall(f"GET {origin.url}/ {ending}\r\n\r\n".encode())
                self.assertEqual(read(stream), response(b"bye"))

    def test_sni_and_alpn_are_mirrored(self):
        origin = Origin(certificate="origin")
        with Proxy() as proxy:
            for alpn, chosen in [(["h2", "chat"], "chat"), (["h2", "http/1.1"], "http/1.1"), ([], None)]:
                stream = secure(proxy.tunnel(f"127.0.0.1:{origin.port}"), "other.test", alpn=alpn)
                self.assertEqual(stream.selected_alpn_protocol(), chosen)
        self.assertEqual(origin.names, ["other.test"] * 3)

    def test_half_close(self):
        heard = queue.Queue()

        def speak_first(stream):
            stream.sendall(b"220 ready\r\n")
            stream.shutdown(socket.SHUT_WR)
            heard.put(read(stream))

        payload = b"\0" + random.Random(1).randbytes(3 << 20)
        with Proxy() as proxy:
            stream = proxy.tunnel(Origin(lambda stream: stream.sendall(read(stream))).authority)
            stream.sendall(payload)
            stream.shutdown(socket.SHUT_WR)
            self.assertTrue(read(stream) == payload)

            stream = proxy.tunnel(Origin(speak_first).authority)
            self.assertEqual(read(stream), b"220 ready\r\n")
            stream.sendall(b"still here")
            stream.close()
            self.assertEqual(heard.get(timeout=PATIENCE), b"still here")

            origin, stream = Origin(), proxy.connect()
            stream.sendall(f"GET {origin.url}/ HTTP/1.1\r\nHost: api.test\r\n\r\n".encode())
            stream.shutdown(socket.SHUT_WR)
            self.assertEqual(read(stream), response(origin.reply("/")))

    def test_a_client_that_does_not_read_holds_the_server_back(self):
        stalled = queue.Queue()

        def flood(stream):
            stream.settimeout(1)
            try:
                for _ in range(256):
                    stream.sendall(bytes(1 << 20))
                stalled.put(False)
            except TimeoutError:
                stalled.put(True)

        with Proxy() as proxy, secure(proxy.tunnel(Origin(flood, "origin").authority)):
            self.assertTrue(stalled.get(timeout=PATIENCE))

    def test_reverse(self):
        for origin in Origin(certificate="origin"), Origin():
            with Proxy("--reverse", origin.url) as proxy:
                for front in "http://127.0.0.1", "https://127.0.0.1", "https://localhost":
                    self.assertPrints(curl("--cacert", "ca/ca.pem", f"{front}:{proxy.port}/r"), f"{origin.port} /r")
            self.assertEqual([row["response"]["status"] for row in proxy.requests], [200] * 3)
            self.assertEqual(origin.names, ["api.test"] * 3 if origin.context else [])

    def test_reverse_with_http2(self):
        with Proxy("--reverse", NGINX) as proxy:
            for scheme, how in ("https", "--http2"), ("http", "--http2-prior-knowledge"):
                self.assertPrints(curl("--cacert", "ca/ca.pem", how, f"{scheme}://127.0.0.1:{proxy.port}"), "hello\n")
        self.assertEqual([row["protocol"] for row in proxy.requests], ["HTTP/2"] * 2)

    def test_upstream_proxy(self):
        tls, plain = Origin(certificate="origin"), Origin()
        with Proxy("--auth", "outer:secret", "--passthrough", "*") as outer:
            with Proxy("--upstream-proxy", f"http://outer:secret@127.0.0.1:{outer.port}") as inner:
                for origin in tls, plain:
                    self.assertPrints(inner.curl(origin.url), f"{origin.port} /")
                    self.assertNotIn(b"proxy-authorization", origin.heads[0].lower())
            with Proxy("--upstream-proxy", f"socks5://outer:secret@127.0.0.1:{outer.port}") as socks:
                for origin in tls, plain:
                    self.assertPrints(socks.curl(origin.url), f"{origin.port} /")
            with Proxy("--upstream-proxy", outer.url) as unknown:
                self.assertIn("502", unknown.curl("-f", tls.url).stderr)
        self.assertEqual(inner.requests[0]["tls"]["chain"], [fingerprint("origin.pem")])
        self.assertIn(tls.authority, [row["request"]["url"] for row in outer.rows if row["request"]])
        self.assertIn("407", dict(unknown.problems)["upstream-failed"])


main()
