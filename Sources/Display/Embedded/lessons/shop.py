"""The servers that record-web records: shop.test and api.shop.test over HTTP/1.1, and a WebSocket at chat.shop.test."""

import asyncio
import base64
import hmac
import json
import os
import ssl
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import websockets

LOGIN = "Basic " + base64.b64encode(b"student:oolong").decode()
SIGNING_KEY = os.urandom(32)
TOKEN_SECONDS = 5
ALLOW_SHOP = {"Access-Control-Allow-Origin": "https://shop.test"}
ALLOW_ALL = {"Access-Control-Allow-Origin": "*"}

CORS_PAGE = """<link rel="icon" href="data:,">
<script type="module">
const api = "https://api.shop.test";
let report = "";
async function call(method, path, options) {
  const seen = await fetch(api + path, {method, ...options})
    .then(response => response.text(), String);
  report += `${method} ${path}: ${seen.trim()}\\n`;
}
await call("GET", "/teas");
await call("POST", "/reviews", {body: "Lovely tea."});
await call("PUT", "/basket", {body: '{"packs":2}',
  headers: {"Content-Type": "application/json"}});
await call("DELETE", "/basket");
await call("GET", "/offers", {credentials: "include"});
await call("GET", "/account", {credentials: "include"});
await fetch("/report", {method: "POST", body: report});
console.log("finished");
</script>
"""

LIVE_PAGE = """<link rel="icon" href="data:,">
<script>
const socket = new WebSocket("wss://chat.shop.test/chat");
socket.onopen = () => socket.send("Any oolong?");
socket.onmessage = message => {
  if (message.data == "Sold out") socket.close(1000, "bye");
};
socket.onclose = () => {
  const events = new EventSource("/events");
  events.onmessage = event => console.log(event.data);
  events.onerror = () => {
    if (events.readyState == events.CLOSED) console.log("finished");
  };
};
</script>
"""

# What follows each Last-Event-ID.
EVENTS = {
    None: ["retry: 1000\nid: 1\ndata: Order packed\n\n", "id: 2\ndata: Order shipped\n\n"],
    "2": ["id: 3\ndata: Order delivered\n\n"],
}


def compact(value: dict) -> str:
    return json.dumps(value, separators=(",", ":"))


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def signed(text: str) -> str:
    return text + "." + base64url(hmac.digest(SIGNING_KEY, text.encode(), "sha256"))


def new_token() -> str:
    claims = {"sub": "student", "exp": int(time.time()) + TOKEN_SECONDS}
    return signed(".".join(base64url(compact(part).encode()) for part in [{"alg": "HS256"}, claims]))


def is_valid(token: str) -> bool:
    text = token.rpartition(".")[0]
    if token != signed(text):
        return False
    return time.time() < json.loads(base64.urlsafe_b64decode(text.split(".")[1] + "=="))["exp"]


class Shop(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def start(self, status: int, headers: dict) -> None:
        self.send_response_only(status)
        for name, value in {"Date": self.date_time_string(), **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def answer(self, status: int, text: str, headers: dict = {}, kind: str = "text/plain") -> None:
        self.start(status, {**headers, "Content-Type": kind, "Content-Length": len(text)})
        self.wfile.write(text.encode())

    def route(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Host"] == "api.shop.test":
            self.api()
        else:
            self.site()

    do_GET = do_POST = do_PUT = do_DELETE = do_OPTIONS = route

    def site(self) -> None:
        match self.path:
            case "/":
                cookie = "session=k7f3a9; Domain=shop.test; Secure; HttpOnly"
                self.answer(200, CORS_PAGE, {"Set-Cookie": cookie}, "text/html")
            case "/live":
                self.answer(200, LIVE_PAGE, kind="text/html")
            case "/report":
                self.start(204, {})
            case "/events":
                self.events()
            case _ if self.headers["Authorization"] != LOGIN:
                self.answer(401, "Please log in\n", {"WWW-Authenticate": 'Basic realm="Tea shop"'})
            case "/orders":
                self.answer(200, "2 packs of green tea\n")
            case "/admin":
                self.answer(403, "For staff only\n")
            case "/token":
                grant = {"access_token": new_token(), "token_type": "Bearer", "expires_in": TOKEN_SECONDS}
                self.answer(200, compact(grant), {"Cache-Control": "no-store"}, "application/json")

    def api(self) -> None:
        match self.path:
            case "/orders" if is_valid(self.headers["Authorization"].removeprefix("Bearer ")):
                self.answer(200, "2 packs of green tea\n")
            case "/orders":
                self.answer(401, "Get a new token\n", {"WWW-Authenticate": 'Bearer error="invalid_token"'})
            case "/teas":
                self.answer(200, "green, oolong\n", ALLOW_SHOP)
            case "/reviews":
                self.answer(201, "Review saved\n")
            case "/basket" if self.command == "OPTIONS":
                allowed = {"Access-Control-Allow-Methods": "PUT", "Access-Control-Allow-Headers": "Content-Type"}
                self.start(204, ALLOW_SHOP | allowed)
            case "/basket":
                self.answer(200, "2 packs\n", ALLOW_SHOP)
            case "/offers":
                self.answer(200, "Free cup\n", ALLOW_ALL)
            case "/account":
                self.answer(200, "Welcome back\n", ALLOW_SHOP | {"Access-Control-Allow-Credentials": "true"})

    def events(self) -> None:
        events = EVENTS.get(self.headers["Last-Event-ID"])
        if not events:
            self.start(204, {})
            return
        self.start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events:
            self.wfile.write(f"{len(event):x}\r\n{event}\r\n".encode())
            time.sleep(1)
        self.wfile.write(b"0\r\n\r\n")


async def chat(socket: websockets.WebSocketServerProtocol) -> None:
    await socket.recv()
    await socket.send("One pack left")
    await asyncio.sleep(1)
    pong = await socket.ping(b"there?")
    await pong
    await asyncio.sleep(1)
    await socket.send("Sold out")
    await socket.wait_closed()


async def main() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("shop.pem", "shop.key")
    tls.num_tickets = 0
    # Without compression, a frame's payload is the message itself.
    async with websockets.serve(chat, "127.0.0.2", 443, ssl=tls, compression=None, origins=["https://shop.test"]):
        server = ThreadingHTTPServer(("127.0.0.1", 443), Shop)
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        await asyncio.to_thread(server.serve_forever)


asyncio.run(main())
