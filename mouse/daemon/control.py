"""Answers the commands that arrive on the daemon's socket: one JSON line in, one document out."""

import asyncio
import json
import os
from contextlib import suppress
from typing import Any

import structlog

from mouse.daemon.intake import EVERYTHING, Intake
from mouse.daemon.scheduler import Scheduler
from mouse.engine.session import Session
from mouse.engine.standing import exit_code
from mouse.model.errors import MouseError
from mouse.model.report import DaemonState, RunError, StatusReport, Verified
from mouse.present.commentary import commentary
from mouse.present.text import rendered

log = structlog.get_logger()

# Up to this many files, `mouse status` checks the disk itself rather than trust the watcher.
_CHEAP_TO_SCAN = 2000


class Control:
    def __init__(
        self, session: Session, scheduler: Scheduler, intake: Intake, *, bus_only: bool
    ) -> None:
        self._session = session
        self._scheduler = scheduler
        self._intake = intake
        self._bus_only = bus_only

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, KeyError, asyncio.CancelledError):
            request = json.loads(await reader.readline())
            answering = asyncio.create_task(self._answer(request))
            leaving = asyncio.create_task(reader.read())  # a caller who has gone waits no longer
            try:
                await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
                if answering.done():
                    writer.write(json.dumps(answering.result()).encode())
                    await writer.drain()
            finally:
                answering.cancel()
                leaving.cancel()
        writer.close()

    async def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """A caller who got no answer would ask again for ever."""
        try:
            return await self._obey(request)
        except MouseError as error:
            fault = error
        except Exception as error:
            log.exception("a command failed")
            fault = MouseError(
                f"the daemon failed: {error}", hint="try `mouse restart`", code="crash"
            )
        root = str(self._session.workspace.root)
        report = StatusReport(run_id=None, root=root, status="error", errors=[RunError.of(fault)])
        report.daemon = DaemonState(running=True, pid=os.getpid(), activity="recovering")
        return _reply(report, request, "settled")

    async def _obey(self, request: dict[str, Any]) -> dict[str, Any]:
        match request["command"]:
            case "status":
                return _reply(self._status(), request, "settled")
            case "wait":
                return await self._wait(request)
            case "pause":
                await self._scheduler.pause()
            case "stay":
                self._scheduler.leaves_when_idle = False
            case "resume":
                self._scheduler.resume()
        return {"is_paused": self._scheduler.is_paused}

    def _status(self) -> StatusReport:
        files = self._session.workspace.files
        self._intake.drain()
        self._check_environment()
        if self._bus_only:
            outputs = self._session.waves.outputs
            if not all(map(outputs.is_written, files.differing(files.look(EVERYTHING)))):
                return self._scheduler.status("none")
        elif len(files.digests) <= _CHEAP_TO_SCAN or not self._intake.is_watching:
            self._intake.announce(EVERYTHING)
        report = self._scheduler.status()
        if report.verified == "likely" and report.status == "pass":
            report.status = "unknown"
            report.mouse_commentary = commentary(report)
        return report

    async def _wait(self, request: dict[str, Any]) -> dict[str, Any]:
        self._intake.announce(EVERYTHING)
        self._check_environment()
        depth: Verified = request["depth"]
        try:
            async with asyncio.timeout(request["timeout"]):
                report = await self._scheduler.wait(depth)
        except TimeoutError:
            report = self._status()
            report.warnings.append(f"No {depth} verdict came in time.")
            return _reply(report, request, depth) | {"exit_code": 3}
        return _reply(report, request, depth)

    def _check_environment(self) -> None:
        if self._session.environment_moved():
            self._scheduler.stir(interrupt=True)


def _reply(report: StatusReport, request: dict[str, Any], depth: Verified) -> dict[str, Any]:
    text = rendered(report, as_json=bool(request.get("json")))
    return {"exit_code": exit_code(report, depth=depth), "text": text}
