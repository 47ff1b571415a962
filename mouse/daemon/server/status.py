"""Tells bridges the project's status, and when the daemon has time for another change."""

import asyncio
import json
from contextlib import suppress

from mouse.daemon.events.intake import Intake
from mouse.daemon.events.relay import Relay
from mouse.daemon.scheduling.scheduler import Scheduler
from mouse.engine.planning.plan import Step
from mouse.engine.session import Session

_IDLE_INTERVAL_S = 2.0  # `mouse run` changes the stored results without a word
_BOARD_FIRST_S = 0.005
# Between a bridge's changes, so that a flood of them gets at most a tenth of the daemon's time.
_LEAST_REST_S = 0.001
_REST_FACTOR = 9


class StatusServer:
    """The other end of `blackboard.bridges.daemon_link`."""

    def __init__(
        self, session: Session, scheduler: Scheduler, intake: Intake, relay: Relay
    ) -> None:
        self._session = session
        self._scheduler = scheduler
        self._intake = intake
        self._relay = relay

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        telling = asyncio.create_task(self._tell(writer))
        telling.add_done_callback(lambda _: writer.close())  # silence would keep an old status up
        try:
            with suppress(ConnectionError, asyncio.CancelledError):
                async for _ in reader:
                    await self._intake.catch_up()
                    await asyncio.sleep(_LEAST_REST_S + self._intake.latest_take_s * _REST_FACTOR)
                    writer.write(b"\n")
        finally:
            telling.cancel()

    async def _tell(self, writer: asyncio.StreamWriter) -> None:
        news = asyncio.Event()
        self._relay.listeners.add(news)
        told, dependencies = None, None
        try:
            while True:
                news.clear()
                is_news = dependencies != (dependencies := self._dependencies())
                if is_news and told != (line := self._line()):
                    writer.write(told := line)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_IDLE_INTERVAL_S):
                        await news.wait()
                await asyncio.sleep(_BOARD_FIRST_S)
        finally:
            self._relay.listeners.discard(news)

    def _dependencies(self) -> object:
        workspace = self._session.workspace
        workspace.refresh()
        return self._relay.changes, self._scheduler.step, workspace.refreshes

    def _line(self) -> bytes:
        return json.dumps({"online": True, **self._status()}).encode() + b"\n"

    def _status(self) -> dict[str, object]:
        # A report takes a pass over every test, which a save's first run should not wait for.
        if self._scheduler.step is Step.LIKELY or self._session.state().verified == "none":
            return {"status": "error" if self._scheduler.problem else "unknown", "verified": "none"}
        report = self._scheduler.status()
        return {
            "status": "error" if self._scheduler.problem else report.status,
            "verified": report.verified,
            **report.summary.model_dump(include={"total", "passed", "failed", "skipped"}),
        }
