"""A file that pinhole is writing when SIGKILL comes still opens, in pinhole and in Wireshark, and has lost nothing.

KILLS in the environment sets how often each test kills, and SEED chooses the moments.
"""

import random, shlex

from lab import *

KILLS = int(os.environ.get("KILLS", 2))
moments = random.Random(int(os.environ.get("SEED", 1)))
RULES = ["--rule", "~u /small => replace response.body tea coffee",
         "--rule", "~u /large => set request.body @large; replace response.body tea coffee"]
LARGE = b"tea" + bytes(700_000)
DIGESTS = {"small": hashlib.sha256(b"coffee").hexdigest(), "large": hashlib.sha256(b"coffee" + LARGE[3:]).hexdigest()}
TMUX = "tmux -u -f /dev/null -S tmux.socket"


def echo(stream):
    while head := read_head(stream):
        stream.sendall(response(read(stream, content_length(head))))


def dump(path):
    command = [PINHOLE, "dump", path, "--format", "jsonl", "--bodies", "sha256"]
    return parse_rows(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def answered(path):
    """The digests of the whole responses in a file, by their URLs."""
    rows = [row for row in dump(path) if row["response"] and row["response"]["complete"] and "changes" in row]
    return {row["request"]["url"]: row["response"]["body"]["sha256"] for row in rows}


def notes(path):
    return {row["note"] for row in dump(path) if "note" in row}


def size(path):
    return os.path.getsize(path) if os.path.exists(path) else 0


class Traffic(threading.Thread):
    """Sends requests through the proxy until it is gone, and keeps the URLs of those that were answered."""

    def __init__(self, proxy, origin, count=100):
        super().__init__()
        self.proxy, self.origin, self.count, self.done = proxy, origin, count, []
        self.start()

    def run(self):
        with contextlib.suppress(OSError, ValueError), secure(self.proxy.tunnel(self.origin.authority)) as stream:
            for number in range(self.count):
                target = f"/{number}/{'small' if number % 3 else 'large'}"
                ask(stream, target, "Content-Length: 3\r\n", "POST", self.origin.authority, b"tea")
                self.done.append(self.origin.url + target)
                time.sleep(0.02)


class Inspector:
    """The proxy's inspector, in tmux."""

    def __init__(self, *options):
        self.proxy = Proxy()
        words = [PINHOLE, "proxy", "--listen", f"127.0.0.1:{self.proxy.port}",
                 "--ca-dir", "ca", "--cacert", "roots.pem"]
        self.tmux = f"{TMUX}{self.proxy.port}"
        command = "exec env LC_ALL=C.UTF-8 " + shlex.join([*words, *RULES, *options])
        self.id = int(sh(f"{self.tmux} new-session -dP -F '#{{pane_pid}}' -x 120 -y 30 {shlex.quote(command)}"))

    def __enter__(self):
        self.wait(f":{self.proxy.port}")
        return self

    def __exit__(self, *_):
        os.kill(self.id, signal.SIGKILL)
        wait_for(lambda: subprocess.run(f"{self.tmux} has-session", shell=True, capture_output=True).returncode)

    def type(self, text):
        sh(f"{self.tmux} send-keys -l -- {shlex.quote(text)}")

    def wait(self, text):
        wait_for(lambda: text in sh(f"{self.tmux} capture-pane -p"))


class Killing(Scenario):
    @classmethod
    def setUpClass(cls):
        cls.origin = Origin(echo, certificate="origin")
        Path("large").write_bytes(LARGE)

    def assertHolds(self, path, urls, proxy):
        found = answered(path)
        self.assertEqual(set(urls) - found.keys(), set())
        self.assertEqual(found, {url: DIGESTS[url.split("/")[-1]] for url in found})
        # Wireshark takes some ports for those of other protocols.
        command = ["tshark", "-r", path, "-d", f"tcp.port=={proxy.port},http", "-T", "fields", "-e", "http.request.uri"]
        tshark = subprocess.run(command, capture_output=True, text=True)
        # The kernel may end a write half way, and Wireshark then reads up to there.
        if tshark.returncode:
            self.assertIn("cut short in the middle of a packet", tshark.stderr)
            print(path, "ends in the middle of a block")
        self.assertEqual({url.removeprefix(self.origin.url) for url in urls} - set(tshark.stdout.split()), set())
        os.remove(path)

    def test_a_headless_recording(self):
        for _ in range(KILLS):
            proxy = Proxy(*RULES, "--write", "headless.pcapng").__enter__()
            self.addCleanup(proxy.process.kill)
            traffic = Traffic(proxy, self.origin)
            wait_for(lambda: len(traffic.done) > 3)
            done = traffic.done[:]
            wait_for(lambda: size("headless.pcapng") and done[-1] in answered("headless.pcapng"))
            time.sleep(moments.uniform(0, 0.7))
            proxy.process.kill()
            proxy.process.wait()
            traffic.join()
            self.assertHolds("headless.pcapng", done, proxy)

    def test_a_recording_with_notes(self):
        for _ in range(KILLS):
            with Inspector("--write", "noted.pcapng") as inspector:
                traffic = Traffic(inspector.proxy, self.origin)
                wait_for(lambda: len(traffic.done) > 3)
                done = traffic.done[:]
                inspector.wait("/3/large")
                inspector.type("g;first\rj;second\r")
                wait_for(lambda: "second" in notes("noted.pcapng"))
                for number in range(moments.randrange(1, 8)):
                    inspector.type(f"j;later {number}\r")
                    time.sleep(moments.uniform(0, 0.15))
            traffic.join()
            self.assertLessEqual({"first", "second"}, notes("noted.pcapng"))
            self.assertHolds("noted.pcapng", done, inspector.proxy)

    def test_a_save_over_an_earlier_one(self):
        for _ in range(KILLS):
            with Inspector() as inspector:
                traffic = Traffic(inspector.proxy, self.origin, count=12)
                traffic.join()
                inspector.wait("/11/small")
                inspector.type("g;kept\r")
                started = time.monotonic()
                inspector.type("w\x15saved.pcapng\r")
                inspector.wait("packets to saved.pcapng")
                duration = time.monotonic() - started
                inspector.type("w\x15saved.pcapng\r")
                inspector.wait("overwrite saved.pcapng?")
                inspector.type("y")
                time.sleep(moments.uniform(0, duration))
            self.assertEqual(notes("saved.pcapng"), {"kept"})
            self.assertHolds("saved.pcapng", traffic.done, inspector.proxy)


main()
