"""JSON lines between this process and Mouse."""

from __future__ import annotations

import json
import posix
from typing import Any


class Channel:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        # Bound now, because tests mock `os` and `json`, and fake the file system.
        self._write = posix.write
        self._read = posix.read
        self._encode = json.JSONEncoder(ensure_ascii=False).encode
        self._decode = json.JSONDecoder().decode
        self._held = b""
        posix.set_inheritable(descriptor, False)

    def send(self, kind: str, *, hold: bool = False, **fields: Any) -> None:
        """`hold` sends it with the next message, which must be about to follow."""
        line = (self._encode({"kind": kind, **fields}) + "\n").encode(errors="replace")
        if hold:
            self._held += line
            return
        line, self._held = self._held + line, b""
        while line:
            line = line[self._write(self.descriptor, line) :]

    def receive(self) -> dict[str, Any]:
        """Wait for this process's one job, and leave if Mouse has gone."""
        chunks = [b""]
        while not chunks[-1].endswith(b"\n"):
            chunks.append(self._read(self.descriptor, 1 << 16))
            if not chunks[-1]:
                posix._exit(0)
        job: dict[str, Any] = self._decode(b"".join(chunks).decode())
        return job
