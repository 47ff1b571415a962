"""What the lenses' commands do."""

import asyncio
import shlex
import subprocess
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from mouse.daemon.client import mouse_command
from mouse.model.report import Report
from mouse.present.phrases import one_line


class Chosen(BaseModel):
    """A command's one argument."""

    root: str
    tests: list[str] = Field(default=[], max_length=10_000)  # ids, paths or FILE:LINE; none is all
    suite: str | None = None

    @property
    def words(self) -> list[str]:
        suite = [f"--suite={self.suite}"] if self.suite else []
        if self.tests:
            return [*suite, "--", *self.tests]
        return ["--all", *(suite or ["--skip-manual"])]


async def run_tests(root: Path, chosen: Chosen) -> tuple[str, str]:
    """Returns the run's status, and a line about it."""
    try:
        process = await asyncio.create_subprocess_exec(
            *mouse_command(root, "run", "--json", *chosen.words),
            cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        )  # fmt: skip
    except (OSError, ValueError) as error:
        return "error", f"`mouse run` did not start: {error}"
    try:
        out, err = await process.communicate()
    except asyncio.CancelledError:
        process.terminate()  # its test finishes and cleans up
        raise
    try:
        report = Report.model_validate_json(out)
    except ValidationError:
        return "error", err.decode(errors="replace").strip().rpartition("\n")[2].removeprefix(
            "mouse: "
        )
    return report.status, one_line(report)


def debug_command(chosen: Chosen) -> str:
    return shlex.join(["mouse", "debug", *chosen.tests[:1]])
