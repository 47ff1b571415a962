"""Serves the shop's products, and the page that lists them."""

import json
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PRODUCTS = [{"name": "Cheddar", "cents": 450}, {"name": "Brie", "cents": 625}]
PAGE = Path(__file__).parent.parent / "web/src"


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path != "/products":
            super().do_GET()
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(PRODUCTS).encode())


def server(port: int) -> ThreadingHTTPServer:
    return ThreadingHTTPServer(("127.0.0.1", port), partial(Handler, directory=PAGE))


if __name__ == "__main__":
    server(int(sys.argv[1])).serve_forever()
