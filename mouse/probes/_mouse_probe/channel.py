"""JSON lines between this process and Mouse."""

from __future__ import annotations

import json
import posix
from typing import Any

from . import ascii_paths

_PROTOCOL = 1  # see runners/process/messages.py
_LOST_THE_LINK = 86  # an exit code, which Mouse puts into words


class Channel:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        # Bound now, because tests mock `os` and `json`, and fake the file system.
        self._write = posix.write
        self._read = posix.read
        self._encode = json.JSONEncoder(ensure_ascii=False).encode
        self._decode = json.JSONDecoder().decode
        self._stat, self._pid, self._exit = posix.fstat, posix.getpid, posix._exit
        self._held = b""
        self._owner, self._inode = self._pid(), self._stat(descriptor).st_ino
        posix.set_inheritable(descriptor, False)

    def send(self, kind: str, *, hold: bool = False, **fields: Any) -> None:
        """`hold` sends it with the next message, which must be about to follow."""
        is_owner = self._pid() == self._owner
        if not is_owner and kind != "wrote":
            return  # a child that a test forked has gone on with the run, and has no say in it
        text = self._encode({"protocol": _PROTOCOL, "kind": kind, **fields}) + "\n"
        if ascii_paths.IS_NEEDED:
            text = ascii_paths.to_mouse(text)
        line = text.encode(errors="replace")
        if hold:
            self._held += line
            return
        if not self._is_intact():
            if is_owner:
                self._exit(_LOST_THE_LINK)
            return
        line, self._held = (self._held if is_owner else b"") + line, b""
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
        return dict(ascii_paths.from_mouse(job)) if ascii_paths.IS_NEEDED else job

    def _is_intact(self) -> bool:
        """A test may have closed it, and its number may now be a file of the project's."""
        try:
            return self._stat(self.descriptor).st_ino == self._inode
        except OSError:
            return False
