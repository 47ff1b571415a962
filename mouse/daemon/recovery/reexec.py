"""Starts the daemon afresh in its own process, so that its pid, lock and environment stay."""

import atexit
import os
import sys
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from mouse.daemon.instance_lock import HANDOVER_VARIABLE
from mouse.project import subprocesses


class Handover(BaseModel):
    """What one daemon tells the next, which may be of another release: each field has a default."""

    model_config = ConfigDict(serialize_by_alias=True)

    lock: int | None = None  # a descriptor
    is_paused: bool = False
    leaves_when_idle: bool = False
    errors_in_a_row: int = Field(default=0, alias="faults_in_a_row")
    notices: list[str] = []


class ReExec:
    def __init__(self, root: Path, arguments: list[str]) -> None:
        """Make it before anything takes variables away, or registers work for the exit."""
        given = os.environ.pop(HANDOVER_VARIABLE, None)
        self.received = Handover.model_validate_json(given) if given else None
        self._environ = dict(os.environ)
        self._command = [sys.executable, "-P", "-m", "mouse", "-C", str(root), "watch", *arguments]
        self._handover: Handover | None = None
        atexit.register(self._begin_again)  # last, once threads and helpers have been waited for

    def at_exit(self, handover: Handover) -> None:
        self._handover = handover

    def _begin_again(self) -> None:
        if handover := self._handover:
            if handover.lock is not None:
                os.set_inheritable(handover.lock, True)
            try:
                os.getcwd()
            except FileNotFoundError:
                os.chdir("/")
            environ = self._environ | {HANDOVER_VARIABLE: handover.model_dump_json()}
            subprocesses.kill_all()
            os.execve(sys.executable, self._command, environ)
