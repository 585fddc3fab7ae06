"""A headless Chromium, and the one server that it can reach, for the tables beside this file.

BrowserTests.swift runs each table in a fresh network namespace, in a folder with server.pem and server.key. A table
prints what crossed the wire and what Chromium made of it, as JSON, and the test holds pinhole's verdicts against that.
"""

import base64, contextlib, hashlib, itertools, json, os, socket, ssl, subprocess, threading

PAGE = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


def reply(status, headers):
    return "\r\n".join([f"HTTP/1.1 {status} X", *headers, "Content-Length: 0", "Connection: close", "", ""])


def server_pin():
    key = subprocess.check_output(["openssl", "pkey", "-in", "server.key", "-pubout", "-outform", "DER"])
    return base64.b64encode(hashlib.sha256(key).digest()).decode()


class Server:
    """Answers on ports 80 and 443. `answer(method, path)` gives a whole response, or None for an empty page."""

    def __init__(self, answer):
        self.answer, self.exchanges = answer, []
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain("server.pem", "server.key")
        for scheme, port in [("http", 80), ("https", 443)]:
            listener = socket.create_server(("127.0.0.1", port))
            threading.Thread(target=self.accept, args=(listener, scheme), daemon=True).start()

    def accept(self, listener, scheme):
        while True:
            threading.Thread(target=self.serve, args=(listener.accept()[0], scheme), daemon=True).start()

    def serve(self, stream, scheme):
        with contextlib.suppress(OSError):
            with self.context.wrap_socket(stream, server_side=True) if scheme == "https" else stream as stream:
                lines = [line.decode() for line in itertools.takewhile(bytes.strip, stream.makefile("rb"))]
                if not lines:
                    return
                method, path, version = lines[0].split(" ")
                host = next(line[5:].strip() for line in lines if line.startswith("Host:"))
                response = self.answer(method, path)
                if response:
                    # The absolute form keeps the scheme, which the bytes alone would lose.
                    request = f"{method} {scheme}://{host}{path} {version}" + "".join(lines[1:]) + "\r\n"
                    self.exchanges.append({"request": request, "response": response})
                stream.sendall((response or PAGE).encode())

    def take(self):
        taken, self.exchanges = self.exchanges, []
        return taken


class Chromium:
    """One tab, driven through the DevTools protocol."""

    def __enter__(self):
        if len(subprocess.check_output(["ip", "-o", "link", "show", "up"]).splitlines()) != 1:
            raise SystemExit("run this through BrowserTests.swift, which isolates it")
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >chromium.log 2>&1', "sh",
             "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile", "--no-proxy-server",
             "--disable-background-networking", "--remote-debugging-pipe",
             "--ignore-certificate-errors-spki-list=" + server_pin(),
             "--host-resolver-rules=MAP *.test 127.0.0.1, MAP *.co.uk 127.0.0.1, MAP *github.io 127.0.0.1",
             "--disable-features=HttpsUpgrades,HttpsFirstBalancedModeAutoEnable", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, "HOME": os.getcwd()})
        self.numbers, self.session = itertools.count(1), {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        return self

    def __exit__(self, *_):
        # Chromium leaves when its pipe closes.
        self.process.stdin.close()
        self.process.wait()

    def receive(self, is_wanted):
        while True:
            text = bytearray()
            while (byte := self.process.stdout.read(1)) != b"\0":
                assert byte, "Chromium has gone"
                text += byte
            if is_wanted(message := json.loads(text)):
                return message

    def send(self, method, **parameters):
        number = next(self.numbers)
        message = {"id": number, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        return number

    def call(self, method, **parameters):
        number = self.send(method, **parameters)
        message = self.receive(lambda message: message.get("id") == number)
        assert "result" in message, message
        return message["result"]

    def visit(self, url):
        """The URL at which the tab arrives."""
        self.send("Page.navigate", url=url)
        frame = self.receive(lambda message: message.get("method") == "Page.frameNavigated"
                             and message["params"]["frame"]["url"] != "about:blank")["params"]["frame"]
        assert "unreachableUrl" not in frame, frame
        return frame["url"]

    def evaluate(self, script):
        outcome = self.call("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in outcome, outcome
        return outcome["result"].get("value")

    def fetch(self, url, **options):
        """Whether the page's script may read the response."""
        return self.evaluate(
            f"fetch({json.dumps(url)}, {json.dumps(options)}).then(answer => answer.type != 'opaque', () => false)")
