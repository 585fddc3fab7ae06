"""Sends Chromium each Set-Cookie of a table, and prints what it stored."""

import email.utils, json, time
from browser import Chromium, Server, reply

SHOP = "https://www.shop.test"
NOW = time.time()
SOON = email.utils.formatdate(NOW + 86400 * 30, usegmt=True)
_, DAY, MONTH, YEAR, CLOCK, _ = SOON.split()
cases = []


def add(values, server=SHOP, page=None, beside=()):
    cases.extend(dict(headers=["Set-Cookie: " + value, *beside], server=server, page=(page or server) + "/")
                 for value in values)


add(["a=b", "a", "=b", "a=", "=", ";", "; Secure", "=a=b", " a b = c d ", 'a="b;c"', "a=b, c=d", "é=ü", "a=b\x01c",
     "a=b\x7f", "a=b\tc", "a=b; Path=/\x01", "a=b; Unknown=1", "a=b; Secure=no; HTTPONLY=false", "a=b;;; Secure"])
add(f"{name}=b{attributes}"
    for name in ["__Secure-a", "__Host-a", "__HOST-a", "__secure-a", "__Http-a", "__Host-Http-a"]
    for attributes in ["", "; Secure", "; Path=/", "; Secure; Path=/", "; Secure; Path=/; HttpOnly",
                       "; Secure; HttpOnly"])
add("__Host-a=b; Secure; " + attributes for attributes in [
    "Path=/; Domain=shop.test", "Path=/; Domain=www.shop.test", "Path=/; Domain=", "Path=/a", "Path=/a; Path=/",
    "Path=/; Path=/a", "Path="])
add(["_Host-a=b", "__Hosta=b", "=__Host-a; Secure; Path=/", "__Secure-a; Secure", "__Http-a; Secure; HttpOnly"])
add("a=b; " + attributes for attributes in [
    "SameSite=None", "SameSite=none; Secure", "SameSite=Lax", "SameSite=STRICT", "SameSite=Other", "SameSite",
    "SameSite=None; SameSite=Lax", "SameSite=None; SameSite=Other", 'SameSite="None"', "Partitioned",
    "Partitioned; Secure", "Partitioned; Secure; SameSite=None", "Path=/x", "Path=x", "Path=/x; Path=", 'Path="/x"'])
add("a=b; Domain=" + domain for domain in [
    "shop.test", ".shop.test", "SHOP.test", "www.shop.test", "a.www.shop.test", "hop.test", "other.test", "test",
    ".test", "", ".", "..shop.test", "shop.test.", "shop.test:443", "https://shop.test", "*.shop.test", '"shop.test"',
    "other.test; Domain=shop.test", "shop.test; Domain=other.test", "shop.test; Domain=", "other.test; Domain=",
    "é.test"])
add("a=b; Max-Age=" + age for age in [
    "600", "0", "-1", "+600", "0600", "600s", "6.5", "", '"600"', "-", "99999999", "9" * 30, "-" + "9" * 30,
    "600; Max-Age=6000", "600; Max-Age=x", f"600; Expires={SOON}", f"x; Expires={SOON}", f"0; Expires={SOON}",
    "600; Expires=Thu, 01 Jan 1970 00:00:00 GMT"])
add("a=b; Expires=" + date for date in [
    SOON, f'"{SOON}"', f"Monday, {DAY}-{MONTH}-{YEAR[2:]} {CLOCK} GMT", f"Mon {MONTH} {DAY} {CLOCK} {YEAR}",
    f"{DAY} {MONTH.upper()} {YEAR} {CLOCK} +0900", f"{YEAR} {MONTH} {DAY} {CLOCK}", f"{DAY} {MONTH} {YEAR}",
    f"{YEAR}-01-02T03:04:05Z", f"30 Feb {YEAR} {CLOCK}", f"32 Jan {YEAR} {CLOCK}", f"{DAY} {MONTH} {YEAR} 24:00:00",
    f"{DAY} {MONTH} {YEAR} 10:61:00", f"{DAY} {MONTH} {YEAR} 10:30", f"{DAY}th {MONTH} {YEAR} {CLOCK}", "0", "-1", "",
    "never", "Thu, 01 Jan 1970 00:00:00 GMT", "01 Jan 70 00:00:01", "01 Jan 1600 00:00:00", "31 Dec 9999 23:59:59",
    SOON + "; Expires=never"])
add(["a=" + "b" * 4095, "a=" + "b" * 4096, "a=" + "é" * 2048, "a=b; Path=/" + "x" * 1023, "a=b; Path=/" + "x" * 1024,
     "a=b; Path=/y; Path=/" + "x" * 1024, "a=b; Domain=" + "x" * 1025])
# The server's clock is years behind.
add([f"a=b; Expires={day} Jan 2020 00:00:00 GMT" for day in [10, 20]], beside=["Date: Wed, 15 Jan 2020 00:00:00 GMT"])
for server in ["http://www.shop.test", "http://localhost", "http://a.localhost", "http://127.0.0.1"]:
    add(["a=b", "a=b; Secure", "__Host-a=b; Secure; Path=/", "a=b; SameSite=None"], server)
add(["a=b; Domain=127.0.0.1", "a=b; Domain=0.0.1", "__Host-a=b; Secure; Path=/; Domain=127.0.0.1"], "http://127.0.0.1")
add(["a=b; Domain=localhost"], "http://localhost")
add(["a=b; Domain=co.uk", "a=b; Domain=uk", "a=b; Domain=shop.co.uk"], "https://www.shop.co.uk")
add(["a=b; Domain=github.io"], "https://shop.github.io")
add(["a=b; Domain=github.io"], "https://github.io")
add(["a=b", "a=b; SameSite=Lax", "a=b; SameSite=Strict; Secure", "a=b; SameSite=None; Secure; Partitioned"],
    page="https://other.test")


def answer(_, path):
    if path.startswith("/case/"):
        return reply(200, cases[int(path.split("/")[2])]["headers"])


def facts(cookie, now):
    return {"domain": cookie["domain"], "path": cookie["path"], "isSecure": cookie["secure"],
            "isHTTPOnly": cookie["httpOnly"], "sameSite": cookie.get("sameSite"),
            "secondsLeft": None if cookie["session"] else cookie["expires"] - now}


server, results, page = Server(answer), [], None
with Chromium() as chromium:
    for number, case in enumerate(cases):
        if page != case["page"]:
            chromium.visit(page := case["page"])
        chromium.fetch(f"{case['server']}/case/{number}", credentials="include", mode="no-cors")
        now = time.time()
        stored = [facts(cookie, now) for cookie in chromium.call("Storage.getCookies")["cookies"]]
        chromium.call("Storage.clearCookies")
        results.append({**server.take()[0], "time": int(now), "stored": stored[0] if stored else None})
print(json.dumps(results))
