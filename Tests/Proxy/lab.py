"""Origins, clients and the proxy under test, for the scenarios beside this file.

ProxyTests.swift runs each scenario in fresh network and mount namespaces, in a scratch folder, with nginx on
127.0.0.1:8443. Every name and address used here exists only there.
"""

import base64, contextlib, hashlib, itertools, json, os, re, signal, socket, ssl, subprocess, threading, time, unittest
from pathlib import Path

PINHOLE = os.environ["PINHOLE"]
NGINX = "https://127.0.0.1:8443"
PATIENCE = 60
LONG_NAME = ".".join(["x" * 61] * 4) + ".test"
ports = itertools.count(9000)


def sh(command):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


def wait_for(condition):
    for _ in range(PATIENCE * 50):
        if condition():
            return
        time.sleep(0.02)
    raise TimeoutError("gave up waiting")


def issue(name, *extensions, by="root"):
    signer = f"-CA {by}.pem -CAkey {by}.key" if by else ""
    sh(f"openssl req -x509 -config /dev/null -noenc -newkey ec -pkeyopt group:P-256 -subj /CN={name} {signer} "
       f"-out {name}.pem -keyout {name}.key " + " ".join("-addext " + entry for entry in extensions))


def der(path):
    return ssl.PEM_cert_to_DER_cert(Path(path).read_text())


def fingerprint(path):
    return hashlib.sha256(der(path)).hexdigest()


def pin(key):
    spki = subprocess.check_output(["openssl", "pkey", "-in", key, "-pubout", "-outform", "DER"])
    return "sha256//" + base64.b64encode(hashlib.sha256(spki).digest()).decode()


def set_up():
    if len(sh("ip -o link show up").splitlines()) != 1:
        raise SystemExit("run this through ProxyTests.swift, which isolates it")
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "CURL_CA_BUNDLE"]:
        del os.environ[name]
    socket.setdefaulttimeout(PATIENCE)
    Path("hosts").write_text(f"127.0.0.1 localhost api.test other.test {LONG_NAME}\n169.254.7.7 link.test\n")
    sh("mount --bind hosts /etc/hosts")
    issue("root", "basicConstraints=critical,CA:true", "keyUsage=keyCertSign", by=None)
    names = f"subjectAltName=DNS:api.test,DNS:other.test,DNS:{LONG_NAME},IP:127.0.0.1,IP:::1"
    issue("origin", names)
    issue("stranger", names, by=None)
    issue("misnamed", "subjectAltName=DNS:elsewhere.test")
    sh(f"cat root.pem server.pem > roots.pem && '{PINHOLE}' ca --ca-dir ca")


def read_head(stream):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := stream.recv(1)):
        head += byte
    return head


def read(stream, count=1 << 30):
    """`count` bytes, or fewer if the stream ends."""
    data = bytearray()
    while len(data) < count and (more := stream.recv(min(count - len(data), 1 << 16))):
        data += more
    return bytes(data)


def response(body):
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def ask(stream, target, headers="", method="GET", host="api.test", body=b""):
    """Sends a request and returns the response's status and body."""
    stream.sendall(f"{method} {target} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n".encode() + body)
    head = read_head(stream)
    return int(head[9:12]), read(stream, content_length(head))


def content_length(head):
    found = re.search(rb"(?i)\ncontent-length: *(\d+)", head)
    return int(found[1]) if found else 0


def secure(stream, name="api.test", roots="ca/ca.pem", alpn=()):
    context = ssl.create_default_context(cafile=roots)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    context.check_hostname = name is not None
    if alpn:
        context.set_alpn_protocols(alpn)
    return context.wrap_socket(stream, server_hostname=name)


def curl(*arguments, inside=()):
    return subprocess.run([*inside, "curl", "-qsS", "-m", str(PATIENCE), *arguments], capture_output=True, text=True)


class Origin:
    """A server that runs `serve(stream)` for each client; by default it answers with its port and the target."""

    def __init__(self, serve=None, certificate=None, address="127.0.0.1", mutual=False):
        self.port, self.heads, self.names, self.accepted, self.context = next(ports), [], [], 0, None
        self.authority = f"api.test:{self.port}"
        self.url = ("https://" if certificate else "http://") + self.authority
        if certificate:
            self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.context.load_cert_chain(certificate + ".pem", certificate + ".key")
            self.context.set_alpn_protocols(["chat", "http/1.1"])
            self.context.sni_callback = lambda _, name, __: self.names.append(name)
            self.context.keylog_filename = f"origin-{self.port}.keys"
            if mutual:
                self.context.load_verify_locations("root.pem")
                self.context.verify_mode = ssl.CERT_REQUIRED
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, self.port), family=family, backlog=512)
        listener.settimeout(None)
        threading.Thread(target=self.accept, args=(listener, serve or self.answer), daemon=True).start()

    def accept(self, listener, serve):
        while True:
            stream = listener.accept()[0]
            self.accepted += 1
            threading.Thread(target=self.handle, args=(stream, serve), daemon=True).start()

    def handle(self, stream, serve):
        with contextlib.suppress(OSError):
            with self.context.wrap_socket(stream, server_side=True) if self.context else stream as stream:
                serve(stream)

    def answer(self, stream):
        while head := read_head(stream):
            self.heads.append(head)
            stream.sendall(response(self.reply(head.split()[1].decode()) + read(stream, content_length(head))))

    def reply(self, target):
        return f"{self.port} {target}".encode()


class Proxy:
    """`pinhole proxy` for the length of a `with` block, after which `rows` holds what it printed."""

    def __init__(self, *options, address="127.0.0.1", port=None, inside=()):
        self.address, self.port = address, port or next(ports)
        self.url = f"http://{address}:{self.port}"
        self.output, self.errors = Path(f"{self.port}.jsonl"), Path(f"{self.port}.log")
        self.command = [*inside, PINHOLE, "proxy", "--listen", f"{address}:{self.port}", "--headless", "--ca-dir", "ca",
                        "--cacert", "roots.pem", "--format", "jsonl", "--verdicts", *options]

    def __enter__(self):
        with self.output.open("w") as output, self.errors.open("w") as errors:
            self.process = subprocess.Popen(self.command, stdout=output, stderr=errors)
        wait_for(lambda: "listening on" in self.errors.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.errors.read_text()
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        try:
            assert self.process.wait(PATIENCE) == 0, self.errors.read_text()
        finally:
            self.process.kill()
        self.rows = parse_rows(self.output.read_text())
        self.requests = [row for row in self.rows if row["request"] and row["request"]["method"] != "CONNECT"]
        self.problems = [(problem["code"], problem["detail"]) for row in self.rows for problem in row["problems"]]

    def connect(self):
        return socket.create_connection((self.address, self.port))

    def tunnel(self, authority):
        stream = self.connect()
        status, body = ask(stream, authority, method="CONNECT", host=authority)
        assert status == 200, (status, body)
        return stream

    def curl(self, *arguments):
        return curl("-x", self.url, "--cacert", "ca/ca.pem", *arguments)


def parse_rows(text):
    return sorted(map(json.loads, text.splitlines()), key=lambda row: row["id"])


class Scenario(unittest.TestCase):
    maxDiff = None

    def assertPrints(self, outcome, expected):
        self.assertEqual((outcome.stdout, outcome.stderr), (expected, ""))


def main():
    set_up()
    unittest.main(warnings="ignore")
