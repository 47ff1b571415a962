"""Answers the commands that arrive on the daemon's socket."""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from pathlib import Path

from mouse.daemon import logs
from mouse.daemon.events.intake import Intake
from mouse.daemon.events.relay import Relay
from mouse.daemon.events.watching import FileWatch
from mouse.daemon.recovery.fatal_errors import FatalErrorHandler
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.daemon.server.live import Updates
from mouse.daemon.server.messages import (
    RESTARTS_ITSELF,
    Reply,
    Request,
    error_reply,
    parse,
    status_reply,
)
from mouse.engine.planning.callers import tests_by_function
from mouse.engine.session import Session
from mouse.model.errors import MachineError, MouseError
from mouse.model.report import StatusReport
from mouse.present.commentary import commentary
from mouse.project.tree import EVERYTHING
from mouse.runners.process.stopping import stopping

# Up to this many files, `mouse status` checks the disk itself rather than trust the watcher.
_CHEAP_TO_SCAN = 2000
_STATUS_PATIENCE_S = 0.06  # for changes to be read; after that the status is unknown


class Control:
    def __init__(
        self,
        session: Session,
        scheduler: Scheduler,
        intake: Intake,
        watch: FileWatch,
        relay: Relay,
        fatal_errors: FatalErrorHandler,
        *,
        stop: Callable[[], None],
        bus_only: bool,
    ) -> None:
        self._session = session
        self._scheduler = scheduler
        self._intake = intake
        self._watch = watch
        self._relay = relay
        self._fatal_errors = fatal_errors
        self._stop = stop
        self._bus_only = bus_only
        self.is_ready = asyncio.Event()  # until then, only `status` is answered
        self.is_closing = False  # likewise, while the daemon waits for a test to finish
        self.has_given_a_verdict = False

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, asyncio.CancelledError):
                await self._serve(reader, writer)
        except Exception as error:
            if not self._fatal_errors.is_fatal(error):
                logs.reported(error, "serving a command")
        finally:
            writer.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            request = parse(await _next_line(reader))
        except MouseError as error:
            root = self._session.workspace.root
            return await _send(writer, error_reply(root, error, "", as_json=False))
        if request.command != "status":
            await self.is_ready.wait()
        if self.is_closing and request.command != "status":
            await reader.read()  # the caller asks again once this daemon has gone
        elif request.command in ("follow", "feed"):
            await self._follow(request, reader, writer)
            self._part_with(request)
        elif request.command == "suspend":
            async with self._scheduler.suspended():
                writer.write(b"\n")
                await reader.read()
        elif request.command == "own":
            await reader.read()
            self._part_with(request)
        else:
            await self._answer_once(request, reader, writer)
        return None

    async def _answer_once(
        self, request: Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        answering = asyncio.create_task(self._answer(request))
        leaving = asyncio.create_task(reader.read())  # a caller who has gone waits no longer
        try:
            await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
            # After a fatal error the caller asks again, and the next daemon answers.
            if answering.done() and not self._fatal_errors.problem:
                await _send(writer, answering.result())
        finally:
            answering.cancel()
            leaving.cancel()

    async def _follow(
        self, request: Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        updates = Updates(self._session, self._scheduler, self._relay, bus_only=self._bus_only)
        lines = updates.for_the_feed() if request.command == "feed" else updates.for_a_view()
        sending = asyncio.create_task(self._send_updates(lines, writer))
        try:
            with suppress(OSError):
                while line := await _next_line(reader):
                    await self._answer(parse(line))
        finally:
            sending.cancel()

    def _part_with(self, request: Request) -> None:
        # Even an owner that is killed takes its daemon along, unless `mouse start` has kept it.
        if request.owner_of == os.getpid() and self._scheduler.leaves_when_idle:
            self._stop()

    async def _send_updates(
        self, lines: AsyncGenerator[bytes, None], writer: asyncio.StreamWriter
    ) -> None:
        try:
            async with aclosing(lines):
                async for line in lines:
                    writer.write(line)
                    await writer.drain()
        except ConnectionError:
            pass
        except Exception as error:
            if not self._fatal_errors.is_fatal(error):
                logs.reported(error, "serving a view")
            writer.close()  # or it would go on showing an old verdict

    async def _answer(self, request: Request) -> Reply:
        """A caller who got no answer would ask again for ever."""
        workspace = self._session.workspace
        try:
            workspace.health.check()
            return await self._obey(request)
        except Exception as error:
            if self._fatal_errors.is_fatal(error):
                return {}
            problem = (
                error if isinstance(error, MouseError) else logs.reported(error, request.command)
            )
        return error_reply(workspace.root, problem, "recovering", as_json=request.as_json)

    async def _obey(self, request: Request) -> Reply:
        match request.command:
            case "status":
                return status_reply(await self._status(), as_json=request.as_json)
            case "wait":
                return await self._wait(request)
            case "pause":
                try:
                    async with asyncio.timeout(request.patience_s):
                        await self._scheduler.pause()
                except TimeoutError:
                    return {"is_paused": True, "waiting": stopping.notes}
            case "stay":
                self._scheduler.leaves_when_idle = False
                self._relay.changed()
            case "resume":
                self._scheduler.resume()
            case "run_all" | "run_failing":
                self._scheduler.run_again(everything=request.command == "run_all")
            case "focus":
                return await self._focus(request)
            case "functions":
                functions = await tests_by_function(self._session.workspace, request.path)
                return {"functions": [function.model_dump() for function in functions]}
            case "refresh":  # `mouse run` has stored results
                self._relay.changed()
        return {"is_paused": self._session.is_paused, "is_suspended": self._session.is_suspended}

    async def _focus(self, request: Request) -> Reply:
        if request.names is not None:
            await self._intake.catch_up(EVERYTHING)  # a test may have been written just now
            try:
                await self._session.set_focus(request.names, Path(request.path))
            except MachineError:
                raise
            except MouseError as error:
                return {"error": error.message, "hint": error.hint}
            self._scheduler.wake()
        return {"focus": self._session.workspace.focus.names}

    async def _status(self) -> StatusReport:
        """It waits for no tool, and says that it does not know rather than give an old verdict."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_STATUS_PATIENCE_S):
                await self.is_ready.wait()
        if not self.is_ready.is_set():
            report = self._scheduler.status("none")
            report.daemon.activity = "starting"
            return report
        self._scheduler.check_environments()
        if not await self._has_read_every_save():
            return self._scheduler.status("none")
        report = self._scheduler.status()
        if report.verified == "likely" and report.status == "pass":
            report.status = "unknown"
            report.mouse_commentary = commentary(report)
        return report

    async def _has_read_every_save(self) -> bool:
        if not await self._intake.has_caught_up((), _STATUS_PATIENCE_S):
            return False
        is_large = len(self._session.workspace.files.digests) > _CHEAP_TO_SCAN
        if (is_large and self._watch.sees_every_save) or not (
            saves := await self._session.unread_saves()
        ):
            return True
        return not self._bus_only and await self._intake.has_caught_up(saves, _STATUS_PATIENCE_S)

    async def _wait(self, request: Request) -> Reply:
        depth, as_json = request.depth, request.as_json
        began_at = asyncio.get_running_loop().time()
        await self._intake.catch_up(EVERYTHING)
        self._scheduler.check_environments()
        try:
            deadline = None if request.timeout is None else began_at + request.timeout
            async with asyncio.timeout_at(deadline):
                report = await self._scheduler.wait(depth, fails_fast=request.fail_fast)
        except TimeoutError:
            report = await self._status()
            report.warnings.append(f"No {depth} verdict came in time.")
            return status_reply(report, as_json=as_json, depth=depth) | {"exit_code": 3}
        self.has_given_a_verdict = True
        has_failed_early = request.fail_fast and report.status == "fail"
        return status_reply(report, as_json=as_json, depth="none" if has_failed_early else depth)


async def _next_line(reader: asyncio.StreamReader) -> bytes:
    try:
        return await reader.readline()
    except ValueError:  # it is too long
        return b"?"


async def _send(writer: asyncio.StreamWriter, reply: Reply) -> None:
    writer.write(json.dumps(reply | RESTARTS_ITSELF).encode())
    await writer.drain()
