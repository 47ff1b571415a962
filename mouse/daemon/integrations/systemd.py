"""Tells a service manager how the daemon is, by systemd's notify protocol."""

import asyncio
import faulthandler
import os
import socket
from contextlib import suppress

from mouse.model.events import RunFinished
from mouse.project.variables import SUPERVISION_VARIABLES

_MORE_TIME_TO_STOP_US = 60_000_000
_PINGS_PER_PERIOD = 4
_PATIENCE_S = 5.0  # with a full queue, for a message that is sent only once


class Notifier:
    """Silent without a manager."""

    def __init__(self, *, is_supervised: bool) -> None:
        """Takes the manager's variables away, so that no child speaks in the daemon's name."""
        given = {name: os.environ.pop(name, "") for name in SUPERVISION_VARIABLES}
        address, period_us = given["NOTIFY_SOCKET"] if is_supervised else "", given["WATCHDOG_USEC"]
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._ping_interval_s = 0.0
        if address and period_us.isdecimal() and given["WATCHDOG_PID"] in ("", str(os.getpid())):
            self._ping_interval_s = int(period_us) / 1e6 / _PINGS_PER_PERIOD
            faulthandler.enable()  # so that the watchdog's SIGABRT logs where the daemon hung

    @property
    def has_manager(self) -> bool:
        return bool(self._address)

    def verdict(self, result: RunFinished) -> None:
        if self._address and result.stage == "settled":
            project = result.project
            word = "flaky" if project.status == "pass" and project.failed else "failed"
            counts = f"{project.passed} passed, {project.failed} {word}"
            self._send(f"STATUS=Last verdict: {project.status} ({counts})")

    def stopping(self) -> None:
        self._send("STOPPING=1\nSTATUS=Stopping", patience_s=_PATIENCE_S)

    def still_stopping(self, why: str) -> None:
        status = f"Stopping: {' '.join(why.splitlines())}"
        self._send(f"EXTEND_TIMEOUT_USEC={_MORE_TIME_TO_STOP_US}\nSTATUS={status}")

    async def run(self, status: str = "Watching") -> None:
        """Start this once events are taken. Pings come from the loop, so they end if it hangs."""
        self._send(f"READY=1\nSTATUS={' '.join(status.splitlines())}", patience_s=_PATIENCE_S)
        while self._ping_interval_s:
            self._send("WATCHDOG=1")
            await asyncio.sleep(self._ping_interval_s)
        await asyncio.Event().wait()

    def _send(self, message: str, *, patience_s: float = 0) -> None:
        if not self._address:
            return
        # A manager that has gone, or does not read, must not hold up a verdict.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.settimeout(patience_s)
            link.sendto(message.encode(errors="replace"), self._address)
