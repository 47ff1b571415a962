"""Tells bridges the project's status: a JSON line at each change, and the end when Mouse has gone."""

import asyncio
import json
from contextlib import closing, suppress

from mouse.daemon.feed import Relay
from mouse.daemon.policy import Step
from mouse.daemon.scheduler import Scheduler
from mouse.engine.session import Session

_IDLE_INTERVAL_S = 2.0  # `mouse run` changes the standing results without a word
_BOARD_FIRST_S = 0.005


class Beacon:
    def __init__(self, session: Session, scheduler: Scheduler, relay: Relay) -> None:
        self._session = session
        self._scheduler = scheduler
        self._relay = relay

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        news = asyncio.Event()
        self._relay.listeners.add(news)
        told, grounds = None, None
        with closing(writer), suppress(ConnectionError, asyncio.CancelledError):
            try:
                while not reader.at_eof():
                    news.clear()
                    if grounds != (grounds := self._grounds()) and told != (line := self._line()):
                        writer.write(told := line)
                        await writer.drain()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_IDLE_INTERVAL_S):
                            await news.wait()
                    await asyncio.sleep(_BOARD_FIRST_S)
            finally:
                self._relay.listeners.discard(news)

    def _grounds(self) -> object:
        workspace = self._session.workspace
        workspace.refresh()
        return self._relay.changes, self._scheduler.step, workspace.refreshes

    def _line(self) -> bytes:
        return json.dumps({"online": True, **self._status()}).encode() + b"\n"

    def _status(self) -> dict[str, object]:
        # A report takes a pass over every test, which a save's first wave should not wait for.
        if self._scheduler.step is Step.LIKELY or self._session.verified == "none":
            return {"status": "error" if self._scheduler.fault else "unknown", "verified": "none"}
        report = self._scheduler.status()
        return {
            "status": "error" if self._scheduler.fault else report.status,
            "verified": report.verified,
            **report.summary.model_dump(include={"total", "passed", "failed", "skipped"}),
        }
