"""Degraded mode: during a machine error, the daemon gives the cause and waits for a fix."""

import asyncio
import json
import os
import time
from contextlib import suppress
from pathlib import Path

import structlog

from blackboard.errors import BlackboardError
from blackboard.location import state_dir
from mouse.daemon.integrations.systemd import Notifier
from mouse.daemon.recovery.fatal_errors import log_stray_error
from mouse.daemon.recovery.reexec import Handover
from mouse.daemon.recovery.upgrade import Installed, upgraded
from mouse.daemon.scheduling.housekeeping import UNUSED_LIMIT_S
from mouse.daemon.server.messages import error_reply, error_report, line_of, parse
from mouse.daemon.server.socket import InstanceLock
from mouse.engine.workspace.health import project_gone
from mouse.model.errors import MachineError, MouseError
from mouse.model.feed import FeedUpdate
from mouse.model.live import ViewUpdate
from mouse.model.report import RunError
from mouse.project.threads import in_thread
from mouse.store.room import write_error

log = structlog.get_logger()

_ACTIVITY = "halted until this is fixed"
_TRIES_AT_ONCE = 3
_LONGEST_PAUSE_S = 300
_LOOK_INTERVALS_S = 0.5, 30.0
_PATIENCE_FOR_THE_PROJECT_S = 10.0
_JUST_TRIED_S = 1.0


class DegradedMode:
    def __init__(
        self, root: Path, problem: MouseError, handover: Handover, installed: Installed
    ) -> None:
        self._root = root
        self._problem = problem
        self._handover = handover
        self._installed = installed
        self._began_at = time.monotonic()
        self._is_over = asyncio.Event()
        tries = handover.errors_in_a_row - _TRIES_AT_ONCE
        self._pause_s = min(2**tries, _LONGEST_PAUSE_S) if tries >= 0 else 0

    async def wait(self, instance: InstanceLock | None, notifier: Notifier) -> bool:
        """True when it is time to begin again, False when it is time to leave."""
        if await self._may_go_on():
            return True
        log.error("degraded", why=str(self._problem))
        if instance:
            asyncio.get_running_loop().set_exception_handler(log_stray_error)
            await asyncio.start_unix_server(self._serve, sock=instance.listener)
        pinging = asyncio.create_task(notifier.run(f"Degraded: {self._problem}"))
        try:
            while notifier.has_manager or not self._is_abandoned():
                least_s, most_s = _LOOK_INTERVALS_S
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(max(self._degraded_s / 10, least_s), most_s)):
                        await self._is_over.wait()
                if self._is_over.is_set() or await self._may_go_on():
                    return True
        finally:
            pinging.cancel()
        return False

    @property
    def _degraded_s(self) -> float:
        return time.monotonic() - self._began_at

    def _is_abandoned(self) -> bool:
        if not os.path.isdir(self._root):
            return self._degraded_s > _PATIENCE_FOR_THE_PROJECT_S
        degraded_s = max(self._degraded_s, self._handover.errors_in_a_row * self._pause_s)
        return self._handover.leaves_when_idle and degraded_s > UNUSED_LIMIT_S

    async def _may_go_on(self, *, is_awaited: bool = False) -> bool:
        if obstacle := await in_thread(self._obstacle):
            self._problem = obstacle
            self._pause_s = min(self._pause_s, _JUST_TRIED_S)  # its end will be seen
            return False
        return self._degraded_s >= min(
            self._pause_s, _JUST_TRIED_S if is_awaited else self._pause_s
        )

    def _obstacle(self) -> MouseError | None:
        if not os.path.isdir(self._root):
            return project_gone(self._root)
        try:
            problem = write_error(state_dir(self._root))
        except BlackboardError as error:
            return MachineError(error.message, hint=error.hint or "run `mouse doctor`")
        return problem or (None if self._installed.can_start() else upgraded())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        handover = self._handover
        with suppress(OSError, ValueError, MouseError, asyncio.CancelledError):
            request = parse(await reader.readline())
            command = request.command
            if self._is_over.is_set() or await self._may_go_on(
                is_awaited=command in ("wait", "resume")
            ):
                self._is_over.set()  # the caller asks again, and the next daemon answers
            elif command in ("follow", "own"):
                update = ViewUpdate(
                    report=error_report(self._root, self._problem, _ACTIVITY),
                    is_staying=not handover.leaves_when_idle,
                )
                writer.write(line_of(update))
                await reader.read()
            elif command == "feed":
                errors = [RunError.of(self._problem)]
                root = str(self._root)
                writer.write(
                    line_of(
                        FeedUpdate(root=root, status="error", activity=_ACTIVITY, errors=errors)
                    )
                )
                await reader.read()
            else:
                handover.is_paused = {"pause": True, "resume": False}.get(
                    command, handover.is_paused
                )
                handover.leaves_when_idle &= command != "stay"
                reply = error_reply(self._root, self._problem, _ACTIVITY, as_json=request.as_json)
                writer.write(json.dumps(reply | {"is_paused": handover.is_paused}).encode())
                await writer.drain()
        writer.close()
