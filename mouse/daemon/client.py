"""Talks to a project's daemon, and starts and stops it. `mouse status` imports this: keep it light."""

import _socket
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blackboard.location import socket_address, state_dir
from mouse.daemon import instance_lock
from mouse.model.errors import MouseError

if TYPE_CHECKING:
    from subprocess import Popen

_START_PATIENCE_S = 120
_POLL_S = 0.005
_LONGEST_S = 1e6  # that a socket can be told to wait
_GRACE_S = 1.0  # after a deadline, for the daemon's own account of it
_RESTART_NOTE = "restarting"


def mouse_command(root: Path, *arguments: str) -> list[str]:
    """Starts this same Mouse. `-P` keeps a project's own `mouse` package from replacing it."""
    return [sys.executable, "-P", "-m", "mouse", "-C", str(root), *arguments]


def request_line(command: str, **arguments: object) -> bytes:
    return json.dumps({"command": command, **arguments}).encode() + b"\n"


class Client:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._state = state_dir(root)
        self._started: Popen[bytes] | None = None
        self._has_warned = False
        self.deadline: float | None = None  # by the monotonic clock; past it comes TimeoutError

    @property
    def pid(self) -> int | None:
        return instance_lock.holder(self._state)

    @property
    def started_pid(self) -> int | None:
        """Of the process that `start` made, if it made one."""
        return self._started.pid if self._started else None

    @property
    def is_restarting(self) -> bool:
        try:
            age_s = time.time() - (self._state / _RESTART_NOTE).stat().st_mtime
            return abs(age_s) < _START_PATIENCE_S
        except OSError:
            return False

    def check_it_left_cleanly(self) -> None:
        """For a daemon that has gone. One that is killed leaves its socket behind."""
        has_failed = self._started and self._started.poll() in range(1, 256)
        if has_failed or (self._state / instance_lock.SOCKET_NAME).exists():
            log_path = self._state / instance_lock.LOG_NAME
            raise MouseError("the daemon died", hint=f"see {log_path}", code="crash")

    @contextmanager
    def restarting(self) -> Iterator[None]:
        """Meanwhile, views wait for the next daemon."""
        note = self._state / _RESTART_NOTE
        note.touch()
        try:
            yield
        finally:
            note.unlink(missing_ok=True)

    def ask(self, command: str, **arguments: object) -> dict[str, Any] | None:
        """The daemon's answer; None if there is no daemon, or it left before answering."""
        while True:
            if (link := self.call(command, **arguments)) is None:
                return None
            try:
                reply = b"".join(iter(partial(link.recv, 1 << 20), b""))
                answer: dict[str, Any] = json.loads(reply)
            except (OSError, ValueError):
                if self.pid is None:
                    return None
                time.sleep(_POLL_S)  # it is stopping
            else:
                self._warn_if_left_behind(answer)
                return answer
            finally:
                link.close()

    def call(self, command: str, **arguments: object) -> _socket.socket | None:
        """A link on which the command has been sent; None if there is no daemon."""
        began_at = time.monotonic()
        while True:
            left_s = None if self.deadline is None else self.deadline - time.monotonic()
            if left_s is not None and left_s <= -_GRACE_S:
                raise TimeoutError
            if command == "wait":
                arguments["timeout"] = left_s and max(0, left_s)
            link = _socket.socket(_socket.AF_UNIX)
            try:
                link.settimeout(None if left_s is None else min(left_s + _GRACE_S, _LONGEST_S))
                with socket_address(self._state / instance_lock.SOCKET_NAME) as address:
                    link.connect(address)
                link.sendall(request_line(command, **arguments))
            except OSError as error:
                link.close()
                if self.pid is None:
                    return None
                if isinstance(error, PermissionError):
                    error.filename = self._state / instance_lock.SOCKET_NAME
                    raise
                if time.monotonic() > began_at + _START_PATIENCE_S:
                    raise MouseError(
                        f"a daemon holds the lock in {self._state}, but takes no connection",
                        hint="if another machine shares that folder, set XDG_STATE_HOME to a"
                        " local one; otherwise `mouse restart`",
                    ) from None
                time.sleep(_POLL_S)  # it is starting, or stopping
            else:
                return link

    def start(self, arguments: list[str]) -> None:
        """Returns once events are taken."""
        import subprocess

        if self.ask("ping"):
            return
        log_path = self._state / instance_lock.LOG_NAME
        command = mouse_command(self._root, "watch", *arguments)
        with log_path.open("ab") as log:
            offset = log.tell()
            daemon = self._started = subprocess.Popen(
                [*command, "--detached"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                start_new_session=True,
            )
        deadline = time.monotonic() + _START_PATIENCE_S
        while time.monotonic() < deadline:
            has_ended = daemon.poll() is not None
            if self.ask("ping"):  # perhaps one that somebody else started at the same time
                return
            if has_ended:
                break
            time.sleep(_POLL_S)
        said = log_path.read_bytes()[offset:].decode(errors="replace").strip().rpartition("\n")[2]
        if said.startswith("mouse: "):
            message, _, hint = said.removeprefix("mouse: ").rpartition("; ")
            raise MouseError(message, hint=hint)
        from mouse.store.room import write_error

        if problem := write_error(self._state):  # which the daemon could not put in its log
            raise problem
        raise MouseError("the daemon did not start", hint=f"see {log_path}", code="crash")

    def _warn_if_left_behind(self, answer: dict[str, Any]) -> None:
        if not (answer.get("renews_itself") or self._has_warned):
            self._has_warned = True
            print("mouse: the daemon is of an older Mouse; `mouse restart` it", file=sys.stderr)

    def stop_started(self) -> None:
        """Ends the process that `start` made, even one that is still starting, and no other."""
        if daemon := self._started:
            self._end(daemon.pid, lambda: daemon.poll() is None)

    def stop(self, *, force: bool = False) -> bool:
        """Returns once it has gone; False if there was none. `force` kills a running test."""
        while (pid := self.pid) == 0:
            time.sleep(_POLL_S)
        if pid:
            self._end(pid, lambda: self.pid == pid, force=force)
        return pid is not None

    def _end(self, pid: int, is_alive: Callable[[], bool], *, force: bool = False) -> None:
        from mouse.daemon.termination import Termination

        Termination(pid, is_alive, self._state / instance_lock.STOPPING_NAME).wait(force=force)
