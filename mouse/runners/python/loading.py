"""Follows a process that is to become a checkpoint, and lets it clean up if it does not."""

import asyncio
import signal
from contextlib import suppress
from pathlib import Path

from mouse.runners.process import garbled
from mouse.runners.process.attempt import CLEAN_UP_S
from mouse.runners.process.child import Child, Message
from mouse.runners.process.stopping import stopping

_PATIENCE_S = 300.0
_PATIENCE_ONCE_STOPPED_S = 5.0
_EXIT_GRACE_S = 2.0
_BUSY_WITH = "the loading of the tests"


class Loading:
    def __init__(self, child: Child, stop_file: Path, *, runs_project_code: bool) -> None:
        self.imports: list[str] | None = None  # the installed modules that the tests import
        self._child = child
        self._stop_file = stop_file
        self._runs_project_code = runs_project_code
        self._answer: Message = {"kind": "refused", "reason": "the tests cannot be loaded"}
        self._is_cleaning_up = self._is_unreadable = False

    async def follow(self, request: Message) -> Message:
        """Its answer. Unless that is `ready`, the process has ended."""
        is_kept = False
        try:
            await self._child.send(request)
            await self._to_the_end(_PATIENCE_S)
            is_kept = self._answer["kind"] == "ready"
            return self._answer
        except asyncio.CancelledError:
            if self._runs_project_code:
                self._ask_to_stop()
                await stopping.let_finish(
                    lambda: self._to_the_end(_PATIENCE_ONCE_STOPPED_S), lambda: _BUSY_WITH
                )
            raise
        finally:
            if not is_kept:
                self._child.kill()
            with suppress(OSError):
                self._stop_file.unlink()

    async def _to_the_end(self, patience_s: float) -> None:
        if not await self._read(patience_s):
            self._child.signal(signal.SIGINT)
            has_ended = await self._read(_EXIT_GRACE_S)
            if not (has_ended or (self._is_cleaning_up and await self._read(CLEAN_UP_S))):
                stopping.warn(f"Mouse killed {_BUSY_WITH}; its clean-up may not have run.")
                return
        if self._answer["kind"] != "ready":
            await self._child.exit_code(CLEAN_UP_S)  # for its exit handlers

    async def _read(self, patience_s: float) -> bool:
        """Whether it became ready or ended in time."""
        deadline = asyncio.get_running_loop().time() + patience_s
        try:
            while (message := await self._child.receive(deadline)) and message["kind"] != "done":
                match message["kind"]:
                    case "imports":
                        self.imports = message["modules"]
                    case "cleaning_up":
                        self._is_cleaning_up = True
                    case _ if self._is_unreadable:
                        pass
                    case "unreadable":
                        self._give_up(message["error"])
                    case "refused" | "unfit":
                        self._answer = dict(message)  # it still has to tear its session down
                    case "ready":
                        self._answer = dict(message)
                        break
        except TimeoutError:
            return False
        return True

    def _give_up(self, error: Exception) -> None:
        """It may have said that it is ready, and would then wait for ever."""
        self._is_unreadable = True
        self._answer = {"kind": "refused", "reason": garbled.unreadable(error).message}
        self._ask_to_stop()
        self._child.hang_up()

    def _ask_to_stop(self) -> None:
        with suppress(OSError):
            self._stop_file.touch()
