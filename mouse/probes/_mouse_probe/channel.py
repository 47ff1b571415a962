"""JSON lines between this process and Mouse."""

from __future__ import annotations

import json
import posix
import sys
from contextlib import suppress
from typing import Any

from . import ascii_paths

_PROTOCOL = 2  # see runners/process/messages.py
_LOST_THE_LINK = 86  # an exit code, which Mouse puts into words
_ROUTINE = ("started", "finished")  # see runners/process/bell.py
_MOST_UNREAD_BYTES = 32_000 if sys.platform == "linux" else 7000  # or a write would block


class Channel:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        # Bound now, because tests mock `os` and `json`, and fake the file system.
        self._write = posix.write
        self._read = posix.read
        self._encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
        self._decode = json.JSONDecoder().decode
        self._stat, self._pid, self._exit = posix.fstat, posix.getpid, posix._exit
        self._held = b""
        self._owner, self._inode = self._pid(), self._stat(descriptor).st_ino
        self._bell: tuple[int, int] | None = None  # its descriptor and inode
        self._unread_bytes = 0  # at most
        posix.set_inheritable(descriptor, False)

    def use_bell(self, descriptor: int | None) -> None:
        """Mouse will put off reading routine messages, until this is rung."""
        if descriptor is not None:
            with suppress(OSError):  # it then reads a moment later
                self._bell = descriptor, self._stat(descriptor).st_ino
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
        if not self._is_intact(self.descriptor, self._inode):
            if is_owner:
                self._exit(_LOST_THE_LINK)
            return
        line, self._held = (self._held if is_owner else b"") + line, b""
        if self._unread_bytes + len(line) > _MOST_UNREAD_BYTES:
            self._ring()
        self._unread_bytes += len(line)
        while line:
            line = line[self._write(self.descriptor, line) :]
        if kind not in _ROUTINE:
            self._ring()

    def receive(self) -> dict[str, Any]:
        """Wait for this process's one job, and leave if Mouse has gone."""
        chunks = [b""]
        while not chunks[-1].endswith(b"\n"):
            chunks.append(self._read(self.descriptor, 1 << 16))
            if not chunks[-1]:
                posix._exit(0)
        job: dict[str, Any] = self._decode(b"".join(chunks).decode())
        return dict(ascii_paths.from_mouse(job)) if ascii_paths.IS_NEEDED else job

    def _ring(self) -> None:
        self._unread_bytes = 0
        if self._bell and self._is_intact(*self._bell):
            with suppress(OSError):  # it is full of earlier rings
                self._write(self._bell[0], b"!")

    def _is_intact(self, descriptor: int, inode: int) -> bool:
        """A test may have closed it, and its number may now be a file of the project's."""
        try:
            return self._stat(descriptor).st_ino == inode
        except OSError:
            return False
