"""A chat endpoint on loopback that says what a test tells it to."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import pytest

ANSWER = {
    "root_cause": "The discount is added.",
    "suggestion": "Subtract it.",
    "fix_code": "return price - discount",
    "confidence": 0.75,
}
TRICKLE = 0


class Received(NamedTuple):
    path: str
    headers: dict[str, str]
    body: dict[str, Any]


def completion(content: str | None, finish_reason: str = "stop") -> tuple[int, str]:
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, json.dumps({"choices": [choice]})


class Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.received: list[Received] = []
        self.script: list[tuple[int, str]] = []  # when it runs out, answers are good
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(Received(self.path, headers, body))
        good = completion(json.dumps(ANSWER | {"summary": "Prices are wrong."}))
        status, text = self.server.script.pop(0) if self.server.script else good
        self.send_response(status or 200)
        self.send_header("content-type", "application/json")
        self.send_header("location", f"{self.server.url}/elsewhere")
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(text.encode())
            while status == TRICKLE and not self.server.closing.wait(0.02):
                self.wfile.write(b" ")

    def log_message(self, *_: object) -> None:
        pass


@pytest.fixture
def server() -> Iterator[Server]:
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
