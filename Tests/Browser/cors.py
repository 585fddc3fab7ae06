"""Makes each request of a table with and without credentials, and prints whether Chromium let it through."""

import json
from browser import Chromium, Server, reply

SHOP = "https://shop.test"
ORIGIN, CREDENTIALS, METHODS, HEADERS = (
    f"Access-Control-Allow-{name}: " for name in ["Origin", "Credentials", "Methods", "Headers"])
OPEN = [ORIGIN + SHOP, CREDENTIALS + "true"]
JSON = {"Content-Type": "application/json"}
cases = []


def simple(given, status=200, page=SHOP + "/", server="https://api.test", **options):
    cases.append(dict(page=page, server=server, options=options, preflight=None, response=reply(status, given)))


def preflighted(method, asked, headers, status=204):
    cases.append(dict(page=SHOP + "/", server="https://api.test", options=dict(method=method, headers=asked),
                      preflight=reply(status, headers), response=reply(200, OPEN)))


simple([])
for value in ["*", SHOP, SHOP + "/", SHOP + "/cart", SHOP + ":443", SHOP + ":8443", SHOP.upper(), "http://shop.test",
              "shop.test", "https://*.test", "https://other.test", "null", "", f'"{SHOP}"', f"  {SHOP}\t",
              f"{SHOP}, https://other.test", f"{SHOP} https://other.test", "*, *", SHOP + ","]:
    simple([ORIGIN + value, CREDENTIALS + "true"])
simple([ORIGIN + SHOP, ORIGIN + SHOP])
simple([ORIGIN + "*", ORIGIN + ""])
simple([ORIGIN.lower() + SHOP])
for values in [["True"], ["false"], ["1"], [""], ["true", "true"]]:
    simple([ORIGIN + SHOP] + [CREDENTIALS + value for value in values])
for status in [404, 500]:
    simple(OPEN, status)
    simple([], status)
for headers in [[], [ORIGIN + "*"], OPEN]:
    simple(headers + ["Location: /open"], 302)
simple(OPEN, method="POST", headers={"Content-Type": "text/plain"})
simple(OPEN, method="POST", mode="no-cors")
simple(OPEN, mode="no-cors")
simple([], method="POST", server=SHOP)
simple([], method="PUT", server=SHOP, headers=JSON)
# The server's host has a cookie, which the request shows when it has credentials.
for headers in [[ORIGIN + "*"], [ORIGIN + SHOP], OPEN]:
    simple(headers, server="https://cookie.shop.test")

for status in [200, 204, 299, 301, 304, 307, 401, 404, 405, 500]:
    preflighted("PUT", {}, OPEN + [METHODS + "PUT", "Location: /open"], status)
preflighted("PUT", {}, [METHODS + "PUT"])
preflighted("PUT", {}, [ORIGIN + "*", METHODS + "PUT"])
preflighted("PUT", {}, [ORIGIN + SHOP, METHODS + "PUT"])
preflighted("PUT", {}, OPEN + ["Allow: PUT"])
for values in [["GET, POST"], ["put"], ["*"], ["*, PUT"], ["GET,PUT"], ["GET", "PUT"], [", PUT,,"], ["GET PUT"], [""],
               ["PUT, a b"], ['"PUT"'], ["PUT;"]]:
    preflighted("PUT", {}, OPEN + [METHODS + value for value in values])
for method in ["put", "patch", "PATCH"]:
    for value in ["PUT, PATCH", "put, patch"]:
        preflighted(method, {}, OPEN + [METHODS + value])
for method in ["GET", "HEAD", "POST"]:
    preflighted(method, {"X-A": "1"}, OPEN + [METHODS + "DELETE", HEADERS + "x-a"])
preflighted("GET", {"X-A": "1"}, OPEN + [METHODS + "GET POST", HEADERS + "x-a"])
preflighted("PUT", {}, OPEN + [METHODS + "PUT", HEADERS + "x-a x-b"])
preflighted("PUT", {"Accept": "text/html", "Content-Type": "text/plain"}, OPEN + [METHODS + "PUT"])
for values in [[], ["X-A"], ["X-A, X-B"], ["x-b", "X-a"], ["*"], ["*, x-a"], ["X-*"], ["X-A; X-B"]]:
    preflighted("GET", {"X-A": "1", "X-B": "2"}, OPEN + [HEADERS + value for value in values])
for asked in [JSON, {"Accept": "a" * 129}, {"Range": "bytes=-5"}]:
    for values in [[], ["*"], ["Content-Type, Accept, Range"]]:
        preflighted("POST", asked, OPEN + [HEADERS + value for value in values])
for value in ["x-a", "*", "Authorization", "*, authorization"]:
    preflighted("GET", {"Authorization": "Bearer a"}, OPEN + [HEADERS + value])

# A sandboxed page has the origin null. Over cleartext, no Sec-Fetch header tells where a request came from.
for value in ["null", "NULL", "*", SHOP]:
    simple([ORIGIN + value, CREDENTIALS + "true"], page=SHOP + "/sandboxed")
for server in ["http://shop.test", "http://api.test", SHOP]:
    for headers in [[], [ORIGIN + "http://shop.test"]]:
        simple(headers, page="http://shop.test/", server=server, method="POST")


def answer(method, path):
    if path.startswith("/case/"):
        case = cases[int(path.split("/")[2])]
        return case["preflight"] if method == "OPTIONS" else case["response"]
    return {"/open": reply(200, OPEN + [METHODS + "PUT"]), "/login": reply(200, OPEN + ["Set-Cookie: a=b"]),
            "/sandboxed": reply(200, ["Content-Type: text/html", "Content-Security-Policy: sandbox allow-scripts"])
            }.get(path)


server, results, page = Server(answer), [], None
with Chromium() as chromium:
    chromium.visit("https://cookie.shop.test/login")
    for number, case in enumerate(cases):
        if page != case["page"]:
            chromium.visit(page := case["page"])
        for mode in ["omit", "include"]:
            server.take()
            is_allowed = chromium.fetch(f"{case['server']}/case/{number}/{mode}", credentials=mode, **case["options"])
            results.append({**server.take()[0], "hasCredentials": mode == "include", "isAllowed": is_allowed})
print(json.dumps(results))
