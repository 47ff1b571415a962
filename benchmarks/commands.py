"""Running programs, in an environment that favours nobody."""

import os
import shlex
import subprocess
import sys
from collections.abc import Container, Mapping
from pathlib import Path

# These would change what is measured. PYTHONDONTWRITEBYTECODE alone doubles pytest's start-up.
_INTERFERING_PREFIXES = ("PYTHON", "PYTEST_", "MOUSE_", "COVERAGE_", "VIRTUAL_ENV", "GIT_")


class BenchmarkError(Exception):
    """The benchmark cannot go on; the message says why."""


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def clean_environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_INTERFERING_PREFIXES)
    }


def run(
    *arguments: str | Path,
    directory: Path | None = None,
    environment: Mapping[str, str] | None = None,
    exit_codes: Container[int] = (0,),
) -> str:
    """Run a program to its end and return its standard output."""
    command = [str(argument) for argument in arguments]
    finished = subprocess.run(
        command,
        cwd=directory,
        env=environment or clean_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if finished.returncode not in exit_codes:
        last_words = (finished.stdout[-1000:] + finished.stderr[-2000:]).strip()
        raise BenchmarkError(
            f"`{shlex.join(command)}` exited with {finished.returncode}:\n{last_words}"
        )
    return finished.stdout
