"""A server that cannot be used gives the client an error and the list a row."""

from lab import *


class Upstreams(Scenario):
    def assertFails(self, url, reason):
        with Proxy() as proxy:
            self.assertIn("502", proxy.curl("-f", url).stderr)
        self.assertRegex(dict(proxy.problems)["upstream-failed"], "(?i)" + reason)
        return proxy

    def test_untrusted(self):
        origin = Origin(certificate="stranger")
        proxy = self.assertFails(origin.url, "trust|self.signed")
        self.assertEqual(origin.heads, [])
        self.assertFalse(proxy.rows[-1]["tls"]["verdict"]["accepted"])

    def test_wrong_name(self):
        origin = Origin(certificate="misnamed")
        self.assertFails(origin.url, "name")
        self.assertEqual(origin.heads, [])

    def test_refused(self):
        for scheme in "http", "https":
            self.assertFails(scheme + "://api.test:1/", "refused")

    def test_no_such_host(self):
        self.assertFails("https://missing.invalid/", "missing.invalid")

    def test_not_tls(self):
        origin = Origin(lambda stream: stream.recv(1 << 16) and stream.sendall(response(b"cleartext")))
        self.assertFails("https://" + origin.authority, "TLS|handshake")

    def test_socks5_gets_an_error_code(self):
        with Proxy() as proxy:
            self.assertEqual(proxy.curl("-x", f"socks5h://127.0.0.1:{proxy.port}", "http://api.test:1/").returncode, 97)
        self.assertIn("upstream-failed", dict(proxy.problems))

    def test_a_client_of_http2_alone_gets_an_alert(self):
        with Proxy() as proxy, self.assertRaisesRegex(ssl.SSLError, "INTERNAL_ERROR"):
            secure(proxy.tunnel(Origin(certificate="stranger").authority), alpn=["h2"])
        self.assertIn("upstream-failed", dict(proxy.problems))

    def test_reverse_tells_both_kinds_of_client(self):
        with Proxy("--reverse", "https://api.test:1") as proxy:
            for scheme in "http", "https":
                self.assertIn("502", curl("-f", "--cacert", "ca/ca.pem", f"{scheme}://127.0.0.1:{proxy.port}").stderr)
        self.assertEqual([code for code, _ in proxy.problems], ["upstream-failed"] * 2)

    def test_insecure_goes_on_and_keeps_the_verdict(self):
        origin = Origin(certificate="stranger")
        with Proxy("--insecure") as proxy:
            self.assertPrints(proxy.curl(origin.url), f"{origin.port} /")
        self.assertFalse(proxy.requests[0]["tls"]["verdict"]["accepted"])

    def test_client_certificate(self):
        issue("client", "extendedKeyUsage=clientAuth")
        sh("cat client.pem client.key > identity.pem")
        origin = Origin(certificate="origin", mutual=True)
        with Proxy("--client-cert", "identity.pem") as proxy:
            self.assertPrints(proxy.curl(origin.url), f"{origin.port} /")
        with Proxy() as proxy:
            self.assertNotEqual(proxy.curl("-f", origin.url).returncode, 0)
        self.assertIn("upstream-failed", dict(proxy.problems))


main()
