"""An orchestrator's folder: its board, its session's phase and Mouse's log."""

import json
import os
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MouseError

_LAST_PHASES = ("sentinels", "zion", "escalated", "completed")


class MatrixFolder:
    """It may not exist yet, and Mouse never creates it."""

    def __init__(self, root: Path, named: str) -> None:
        self.path = Path(os.path.realpath(root / named))
        if root.is_relative_to(self.path) or os.path.isfile(self.path):
            raise MouseError(
                f"--matrix-dir {named!r} is a file, or holds the whole project",
                hint="name the orchestrator's own folder, such as .matrix",
            )
        self.board = self.path / "blackboard.jsonl"
        self.session = self.path / "session.json"

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.path)

    def last_phase(self) -> str | None:
        """The session's phase, if it is one that has no use for tests on every save."""
        try:
            phase = json.loads(self.session.read_bytes())["phase"]
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None  # it is rewritten in place, so it may be half there
        return phase if phase in _LAST_PHASES else None

    def log(self, line: str) -> None:
        logs = self.path / "logs"
        with suppress(OSError):
            logs.mkdir(exist_ok=True)
            with (logs / "continuous-test.log").open("ab") as file:
                file.write(f"{line}\n".encode(errors="backslashreplace"))
