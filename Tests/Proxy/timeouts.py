"""Silent peers are given up on. They all wait at once, since each wait takes seconds."""

from lab import *


class Timeouts(Scenario):
    def test_silent_peers(self):
        origin = Origin(certificate="origin")
        with Proxy() as proxy:
            silent, unfinished, handshaking = proxy.connect(), proxy.connect(), proxy.tunnel(origin.authority)
            unfinished.sendall(b"GET http://api.test/ HTTP/1.1\r\nHo")
            handshaking.sendall(b"\x16\x03\x01\x02\x00\x01")
            self.assertIn("504", proxy.curl("-f", "https://" + Origin(read).authority).stderr)
            for stream in silent, unfinished, handshaking:
                self.assertNotIn(b" 200 ", read(stream))
        self.assertRegex(" ".join(detail for code, detail in proxy.problems if code == "upstream-failed"), "no answer within")


main()
