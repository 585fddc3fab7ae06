"""Real clients accept the proxy, or reject it and get a row that says so. What is saved reopens alike."""

from lab import *


class Clients(Scenario):
    def test_curl_and_the_saved_file(self):
        with Proxy("--write", "saved.pcapng") as proxy:
            version = ["-w", "%{http_version}"]
            self.assertPrints(proxy.curl("--http1.1", NGINX + "/one", *version), "hello\n1.1")
            self.assertPrints(proxy.curl("--http2", NGINX + "/two", *version), "hello\n2")
            self.assertPrints(proxy.curl("--http1.1", "--tls-max", "1.2", NGINX + "/old"), "hello\n")
            self.assertPrints(proxy.curl("-x", f"socks5://127.0.0.1:{proxy.port}", NGINX + "/socks"), "hello\n")
            self.assertPrints(proxy.curl("http://127.0.0.1:8080/plain"), "hello\n")
        self.assertEqual(
            [(row["protocol"], row["request"]["url"], row["response"]["status"]) for row in proxy.requests],
            [("HTTP/1.1", NGINX + "/one", 200), ("HTTP/2", NGINX + "/two", 200), ("HTTP/1.1", NGINX + "/old", 200),
             ("HTTP/2", NGINX + "/socks", 200), ("HTTP/1.1", "http://127.0.0.1:8080/plain", 200)])
        self.assertEqual(proxy.problems, [])
        for row in proxy.requests[:4]:
            self.assertEqual(row["tls"]["chain"], [fingerprint("server.pem")])
            self.assertTrue(row["tls"]["verdict"]["accepted"])

        self.assertEqual(os.stat("saved.pcapng").st_mode & 0o777, 0o600)
        reopened = sh(f"'{PINHOLE}' dump saved.pcapng --format jsonl --verdicts --cacert roots.pem")
        self.assertEqual(parse_rows(reopened), proxy.rows)
        tshark = f"tshark -r saved.pcapng -d tcp.port=={proxy.port},http -T fields "
        seen = sh(tshark + "-e http.request.uri -e http2.headers.path -e x509sat.uTF8String")
        for text in ["/one", "/two", "/old", "pinhole proxy CA"]:
            self.assertIn(text, seen)

    def test_socks5_resolves_names(self):
        origin = Origin(certificate="origin")
        with Proxy() as proxy:
            self.assertPrints(proxy.curl("-x", f"socks5h://127.0.0.1:{proxy.port}", origin.url), f"{origin.port} /")
        self.assertEqual(origin.names, ["api.test"])

    def test_wrong_ca(self):
        origin = Origin(certificate="origin")
        with Proxy() as proxy:
            self.assertEqual(proxy.curl("--cacert", "root.pem", origin.url).returncode, 60)
            wait_for(lambda: "unknown_ca" in proxy.output.read_text())
        self.assertEqual([code for code, _ in proxy.problems], ["tls-alert"])
        self.assertEqual(proxy.rows[-1]["tls"]["chain"], [fingerprint("origin.pem")])
        self.assertEqual(origin.heads, [])

    def test_wrong_pin(self):
        origin = Origin(certificate="origin")
        with Proxy() as proxy:
            self.assertEqual(proxy.curl("--pinnedpubkey", pin("origin.key"), origin.url).returncode, 90)
            wait_for(lambda: "closed-after-handshake" in proxy.output.read_text())
        self.assertEqual([code for code, _ in proxy.problems], ["closed-after-handshake"])
        self.assertEqual(proxy.rows[-1]["tls"]["chain"], [fingerprint("origin.pem")])

    def test_a_pin_of_the_leaf_key_outlasts_a_restart(self):
        pinned = pin("ca/leaf-key.pem")
        for _ in range(2):
            with Proxy() as proxy:
                self.assertPrints(proxy.curl("--pinnedpubkey", pinned, NGINX), "hello\n")

    def test_strict_clients(self):
        four, six = Origin(certificate="origin"), Origin(certificate="origin", address="::1")
        with Proxy() as proxy:
            for origin, host, check in [(four, "api.test", "hostname"), (four, LONG_NAME, "hostname"),
                                        (four, "127.0.0.1", "ip"), (six, "[::1]", "ip")]:
                with secure(proxy.tunnel(f"{host}:{origin.port}"), host.strip("[]")) as stream:
                    self.assertEqual(ask(stream, "/"), (200, origin.reply("/")))
                    Path("leaf.pem").write_text(ssl.DER_cert_to_PEM_cert(stream.getpeercert(True)))
                sh(f"openssl verify -x509_strict -purpose sslserver -verify_{check} {host.strip('[]')} "
                   "-CAfile ca/ca.pem leaf.pem")
            with secure(proxy.tunnel(four.authority), name=None) as stream:
                self.assertIn(("DNS", "api.test"), stream.getpeercert()["subjectAltName"])

    def test_passthrough(self):
        origin = Origin(certificate="origin")
        with Proxy("--passthrough", "API.*") as proxy:
            pinned = proxy.curl("--cacert", "root.pem", "--pinnedpubkey", pin("origin.key"), origin.url + "/private")
            self.assertPrints(pinned, f"{origin.port} /private")
            self.assertPrints(proxy.curl(f"https://other.test:{origin.port}/open"), f"{origin.port} /open")
        self.assertEqual([row["request"]["url"] for row in proxy.requests], [f"https://other.test:{origin.port}/open"])

    def test_key_log_has_both_legs(self):
        origin = Origin(certificate="origin")
        with Proxy("--write-keylog", "both.keys") as proxy:
            logging = ["env", "SSLKEYLOGFILE=curl.keys"]
            client = curl("-x", proxy.url, "--cacert", "ca/ca.pem", origin.url, inside=logging)
            self.assertPrints(client, f"{origin.port} /")
        secrets = lambda path: {line for line in Path(path).read_text().splitlines() if "TRAFFIC" in line}
        self.assertEqual(len(secrets("both.keys")), 8)
        self.assertEqual(secrets("both.keys"), secrets("curl.keys") | secrets(f"origin-{origin.port}.keys"))
        self.assertEqual(os.stat("both.keys").st_mode & 0o777, 0o600)

    def test_the_certificate_page(self):
        with Proxy() as proxy:
            self.assertIn("Certificate Trust Settings", proxy.curl("http://pinhole.test/").stdout)
            self.assertPrints(proxy.curl("http://PINHOLE.test/ca.pem"), Path("ca/ca.pem").read_text())
            socks = proxy.curl("-x", f"socks5h://127.0.0.1:{proxy.port}", "http://pinhole.test/ca.pem")
            self.assertPrints(socks, Path("ca/ca.pem").read_text())
            self.assertEqual(ask(proxy.connect(), "http://pinhole.test/ca.cer"), (200, der("ca/ca.pem")))
            self.assertEqual(ask(proxy.connect(), "http://pinhole.test/ca-key.pem")[0], 404)


main()
