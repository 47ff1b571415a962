"""Takes part in an orchestrator's session, through the board in its folder."""

import asyncio
from contextlib import suppress
from typing import Any

import structlog
from pydantic import ValidationError

from blackboard import Blackboard, BlackboardError, Event
from blackboard.bridged_paths import BridgedPaths
from blackboard.bridges import jsonl
from blackboard.bridges.crossing import Crossing, position_of
from blackboard.bridges.jsonl_append import Appender
from mouse.daemon.integrations.orchestrator_folder import MatrixFolder
from mouse.model.events import AGENT, AGENT_STATUS, FILE_CHANGED, TEST_RESULT, RunFinished
from mouse.present.phrases import printable
from mouse.present.short_result import short_result

log = structlog.get_logger()

_POLL_S = 0.25
_FAREWELL_S = 1.0


class Lines:
    """Chooses the events that the orchestrator hears of, and words them."""

    def __init__(self) -> None:
        self._told: set[tuple[str, str]] = set()  # failures, since the last settled result
        self._has_run = False  # since it last said that it was idle

    def __call__(self, event: Event) -> dict[str, Any] | None:
        if event.agent != AGENT:
            return None
        if event.event_type == AGENT_STATUS and event.data.get("status") == "idle":
            has_run, self._has_run = self._has_run, False
            return _status_line("idle") if has_run else None
        if event.event_type == TEST_RESULT:
            with suppress(ValidationError):  # anybody may post under Mouse's name
                result = RunFinished.model_validate(event.data)
                self._has_run |= bool(result.report.suites)
                if self._is_news(result):
                    return {"agent": AGENT, "event_type": TEST_RESULT, "data": short_result(result)}
        return None

    def _is_news(self, result: RunFinished) -> bool:
        if result.stage == "settled":
            self._told.clear()
            return True
        new = {(f.suite, f.test_id) for f in result.report.failures if f.is_new is not False}
        untold = new - self._told
        self._told |= new
        return bool(untold)


class Matrix:
    def __init__(self, folder: MatrixFolder, board: Blackboard, *, is_late: bool = False) -> None:
        """Make it before the project is scanned, so that the folder is never a part of it."""
        self._folder = folder
        self._board = board
        self._crossing: Crossing | None = None
        self._is_late = is_late  # results have gone by that the orchestrator has not heard
        self._paths = BridgedPaths(board.folder.parent)
        self._paths.add(folder.path)
        self._began_at = board.last_seq()
        jsonl.mark_start(board, folder.board)

    async def run(self) -> None:
        """Returns when the session has moved on."""
        joining = asyncio.create_task(self._stay_joined())
        try:
            while not (phase := self._folder.last_phase()):
                if (await asyncio.wait([joining], timeout=_POLL_S))[0]:
                    joining.result()
            log.info("the session has moved on", phase=phase)
        finally:
            if self._crossing:
                await self._crossing.flush(_FAREWELL_S)
            joining.cancel()
            await asyncio.wait([joining])
            if not self._folder.session.exists():
                self._paths.discard(self._folder.path)  # a mistyped name must not hide sources

    async def _stay_joined(self) -> None:
        complaint = None
        while True:
            try:
                if self._folder.exists:
                    await self._join()
            except BlackboardError as error:
                if complaint != (complaint := str(error)):
                    log.warning("waiting to join the orchestrator's board", why=complaint)
            self._is_late = True
            await asyncio.sleep(_POLL_S)

    async def _join(self) -> None:
        path = self._folder.board
        with Crossing(self._board, str(path), accept=(), say=_say) as crossing:
            self._paths.add(self._folder.path)
            # Results from before would be stamped with the present time, and may be out of date.
            start = self._board.last_seq() if self._is_late else self._began_at
            position_of(self._board, crossing.name).save(start)
            if self._is_late:  # the answer is the last known verdict
                self._board.post(FILE_CHANGED, {"file": "."}, agent=AGENT)
            self._crossing = crossing
            try:
                await self._announce("started")
                await jsonl.carry(crossing, path, Lines())
            except asyncio.CancelledError:
                await self._announce("stopped")
                raise
            finally:
                self._crossing = None

    async def _announce(self, status: str) -> None:
        with suppress(OSError):  # a timeout is one too
            async with asyncio.timeout(_FAREWELL_S):
                await Appender(self._folder.board).append(_status_line(status))


def _status_line(status: str) -> dict[str, Any]:
    return {"agent": AGENT, "event_type": AGENT_STATUS, "data": {"agent": AGENT, "status": status}}


def _say(message: str) -> None:
    log.info("orchestrator", said=printable(message))
