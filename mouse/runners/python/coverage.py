"""Reads what coverage.py measured, with the project's own copy of it."""

import json
import shlex
import subprocess
from pathlib import Path
from typing import Any

from mouse.model.coverage import FileCoverage, Marks, Measurement, tallied
from mouse.model.errors import MouseError
from mouse.project.interpreter import find_interpreter
from mouse.project.subprocesses import capture_text
from mouse.runners.bytecode import bytecode_folder
from mouse.runners.process.reaper import PROBES
from mouse.runners.protocol import RunnerContext

_NOT_INSTALLED = 3
_TIMEOUT_S = 600


def coverage_left(context: RunnerContext, folder: Path, python: Path | None = None) -> Measurement:
    directory, problem = context.suite.directory, folder / "problem"
    python = python or find_interpreter(context.root, directory, context.python, context.variables)
    try:
        answer = capture_text(
            [python, PROBES / "_mouse_coverage.py", folder],
            cwd=context.root / directory,
            variables={**context.variables, "PYTHONPYCACHEPREFIX": str(bytecode_folder(context))},
            timeout_s=_TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _failure(context, str(error)) from None
    if answer.returncode == _NOT_INSTALLED:
        typed = shlex.quote(str(python))
        raise MouseError(
            f"coverage.py is not installed for {typed}",
            hint=context.installer(python).advice("coverage"),
            code="command_not_found",
        )
    if problem.exists():
        raise _failure(context, problem.read_text("utf-8"))
    if answer.returncode:
        raise _failure(context, answer.stderr.strip().rpartition("\n")[2])
    files = json.loads((folder / "figures.json").read_bytes())
    return {name: _file(figures) for name, figures in files.items()}


def _failure(context: RunnerContext, words: str) -> MouseError:
    return MouseError(
        f"coverage.py failed: {context.mask(words)[:300]}",
        hint="check its settings, and that it runs by hand",
        code="parse",
    )


def _file(figures: dict[str, Any]) -> FileCoverage:
    missing = set(figures["missing_lines"])
    lines = {line: line not in missing for line in figures["statements"]}
    return FileCoverage(
        lines=lines,
        statements=dict(lines.items()),
        branches=_branches(figures),
        ends=dict(figures["ends"]),
    )


def _branches(figures: dict[str, Any]) -> Marks | None:
    summary = figures["summary"]
    if "num_branches" not in summary:
        return None
    marks: Marks = {tuple(way): True for way in figures.get("executed_branches", ())}
    marks |= {tuple(way): False for way in figures.get("missing_branches", ())}
    counts = summary["covered_branches"], summary["num_branches"]
    # The lists do not allow for `pragma: no branch`, and older releases have none.
    return marks if (sum(marks.values()), len(marks)) == counts else tallied(*counts)
