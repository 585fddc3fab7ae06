"""Sends Chromium each Strict-Transport-Security of a table, and prints whether it then refused plain HTTP."""

import json
from browser import Chromium, Server, reply

cases = [("https", None, [value]) for value in [
    "max-age=600", 'MAX-AGE = "600"', "max-age=600; includeSubDomains; preload", "includeSubDomains;;max-age=600;",
    "max-age=600; other=1; other", "max-age=" + "9" * 30, "max-age=0", "includeSubDomains", "max-age", "max-age=",
    "max-age=-1", "max-age=+600", "max-age=1y", "max-age: 600", 'max-age="600', "max-age=600, includeSubDomains",
    "max-age=600 includeSubDomains", "max-age=600; max-age=600", "max-age=600; includeSubDomains=true",
    "max-age=600; includeSubDomains; includesubdomains", "max-age=600; a b", '"max-age=600"']]
cases += [("https", None, ["max-age=600", "max-age=0"]), ("https", None, ["preload", "max-age=600"]),
          ("http", None, ["max-age=600"]), ("https", "127.0.0.1", ["max-age=600"])]


def answer(_, path):
    if path.startswith("/case/"):
        values = cases[int(path.split("/")[2])][2]
        return reply(200, ["Content-Type: text/html"] + ["Strict-Transport-Security: " + value for value in values])


server, results = Server(answer), []
with Chromium() as chromium:
    for number, (scheme, address, _) in enumerate(cases):
        host = address or f"host{number}.test"
        chromium.visit(f"{scheme}://{host}/case/{number}")
        results.append({**server.take()[0], "isUpgraded": chromium.visit(f"http://{host}/").startswith("https:")})
print(json.dumps(results))
