"""Answers the commands that arrive on the daemon's socket: one JSON line in, one document out.

Two stay open. On `follow`, scenes go out and the commands of a view's keys come in. `own` is
silent, and only ties the daemon to the process that started it.
"""

import asyncio
import json
import os
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any

import structlog

from mouse.daemon.events.intake import EVERYTHING, Intake
from mouse.daemon.recovery.fatal_errors import FatalErrorHandler
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.daemon.server.live import Feed, Relay
from mouse.engine.results.status import exit_code
from mouse.engine.session import Session
from mouse.model.errors import MouseError
from mouse.model.report import DaemonState, RunError, StatusReport, Verified
from mouse.present.commentary import commentary
from mouse.present.short import short_status
from mouse.present.text import rendered
from mouse.runners.process import garbled
from mouse.runners.process.stopping import stopping

log = structlog.get_logger()

# Up to this many files, `mouse status` checks the disk itself rather than trust the watcher.
_CHEAP_TO_SCAN = 2000
_RESTARTS_ITSELF = {"renews_itself": True}


class Control:
    def __init__(
        self,
        session: Session,
        scheduler: Scheduler,
        intake: Intake,
        relay: Relay,
        fatal_errors: FatalErrorHandler,
        must_stop: asyncio.Event,
        *,
        bus_only: bool,
    ) -> None:
        self._session = session
        self._scheduler = scheduler
        self._intake = intake
        self._relay = relay
        self._fatal_errors = fatal_errors
        self._must_stop = must_stop
        self._bus_only = bus_only
        self.is_closing = False  # the daemon only waits for a test to finish
        self.has_given_a_verdict = False

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.CancelledError, *garbled.SYMPTOMS):
            request = json.loads(await reader.readline())
            if self.is_closing and request["command"] != "status":
                await reader.read()  # the caller asks again once this daemon has gone
            elif request["command"] == "follow":
                await self._follow(reader, writer, is_owner=request["owner_of"] == os.getpid())
            elif request["command"] == "own":
                await reader.read()
                self._part_with(is_owner=request["owner_of"] == os.getpid())
            else:
                await self._answer_once(request, reader, writer)
        writer.close()

    async def _answer_once(
        self, request: dict[str, Any], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        answering = asyncio.create_task(self._answer(request))
        leaving = asyncio.create_task(reader.read())  # a caller who has gone waits no longer
        try:
            await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
            # After a fault of the machine the caller asks again, and is answered on firm ground.
            if answering.done() and not self._fatal_errors.problem:
                writer.write(json.dumps(answering.result() | _RESTARTS_ITSELF).encode())
                await writer.drain()
        finally:
            answering.cancel()
            leaving.cancel()

    async def _follow(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *, is_owner: bool
    ) -> None:
        sending = asyncio.create_task(self._send_updates(writer))
        try:
            with suppress(OSError):
                async for line in reader:
                    await self._answer(json.loads(line))
            self._part_with(is_owner=is_owner)
        finally:
            sending.cancel()

    def _part_with(self, *, is_owner: bool) -> None:
        # Even an owner that is killed takes its daemon along, unless `mouse start` has kept it.
        if is_owner and self._scheduler.leaves_when_idle:
            self._must_stop.set()

    async def _send_updates(self, writer: asyncio.StreamWriter) -> None:
        feed = Feed(self._session, self._scheduler, self._relay, bus_only=self._bus_only)
        try:
            async with aclosing(feed.lines()) as lines:
                async for line in lines:
                    writer.write(line)
                    await writer.drain()
        except ConnectionError:
            pass
        except Exception as error:
            if not self._fatal_errors.is_fatal(error):
                log.exception("a view could not be served")
            writer.close()  # or it would go on showing an old verdict

    async def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        """A caller who got no answer would ask again for ever."""
        try:
            self._session.workspace.health.check()
            return await self._obey(request)
        except Exception as error:
            if self._fatal_errors.is_fatal(error):
                return {}
            if isinstance(error, MouseError):
                problem = error
            else:
                log.exception("a command failed")
                problem = MouseError(
                    f"the daemon failed: {error}", hint="try `mouse restart`", code="crash"
                )
        return error_reply(self._session.workspace.root, problem, "recovering", request)

    async def _obey(self, request: dict[str, Any]) -> dict[str, Any]:
        match request["command"]:
            case "status":
                return _reply(self._status(), request, "settled")
            case "wait":
                return await self._wait(request)
            case "pause":
                return await self._pause(request.get("patience_s"))
            case "stay":
                self._scheduler.leaves_when_idle = False
                self._relay.changed()
            case "resume":
                self._scheduler.resume()
            case "run_all" | "run_failing" as command:
                self._scheduler.run_again(everything=command == "run_all")
        return {"is_paused": self._scheduler.is_paused}

    async def _pause(self, patience_s: float | None) -> dict[str, Any]:
        try:
            async with asyncio.timeout(patience_s):
                await self._scheduler.pause()
        except TimeoutError:
            return {"is_paused": True, "waiting": stopping.notes}
        return {"is_paused": self._scheduler.is_paused}

    def _status(self) -> StatusReport:
        files = self._session.workspace.files
        self._intake.drain()
        self._check_environment()
        if self._bus_only:
            outputs = self._session.coordinator.outputs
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
        self.has_given_a_verdict = True
        return _reply(report, request, depth)

    def _check_environment(self) -> None:
        if self._session.environment_moved():
            self._scheduler.stir(interrupt=True)


def error_report(root: Path, problem: MouseError, activity: str) -> StatusReport:
    report = StatusReport(
        run_id=None, root=str(root), status="error", errors=[RunError.of(problem)]
    )
    report.daemon = DaemonState(running=True, pid=os.getpid(), activity=activity)
    return report


def error_reply(
    root: Path, problem: MouseError, activity: str, request: dict[str, Any]
) -> dict[str, Any]:
    return _reply(error_report(root, problem, activity), request, "settled") | _RESTARTS_ITSELF


def _reply(report: StatusReport, request: dict[str, Any], depth: Verified) -> dict[str, Any]:
    text = rendered(report, as_json=bool(request.get("json")))
    return {
        "exit_code": exit_code(report, depth=depth),
        "text": text,
        "short": short_status(report),
    }
