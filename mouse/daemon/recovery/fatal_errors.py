"""Ends the daemon's work at the first machine error, wherever that is raised."""

import asyncio
from typing import Any

from mouse.daemon.recovery.upgrade import Installed, upgraded
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MachineError, MouseError
from mouse.store.repair import state_error


class FatalErrorHandler:
    def __init__(self, workspace: Workspace, installed: Installed) -> None:
        self._workspace = workspace
        self._installed = installed
        self._raised = asyncio.Event()
        self.problem: MachineError | None = None
        asyncio.get_running_loop().set_exception_handler(self._on_stray_error)

    def is_fatal(self, error: BaseException) -> bool:
        """Whether it is a machine error. If so, nothing more may be answered."""
        self.problem = self.problem or self._cause_of(error)
        if self.problem:
            self._raised.set()
        return self.problem is not None

    async def run(self) -> None:
        await self._raised.wait()

    def _cause_of(self, error: BaseException) -> MachineError | None:
        try:
            self._workspace.health.check()
        except MachineError as problem:
            return problem
        if found := state_error(error, self._workspace.state):
            return found
        # What was imported late may not fit what was imported early.
        is_mixed = not isinstance(error, MouseError) and self._installed.is_edited
        return upgraded() if is_mixed else None

    def _on_stray_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if not ("exception" in context and self.is_fatal(context["exception"])):
            log_stray_error(loop, context)


def log_stray_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Python 3.11 complains of a caller who connects just as the loop ends."""
    if not isinstance(context.get("exception"), asyncio.CancelledError):
        loop.default_exception_handler(context)
