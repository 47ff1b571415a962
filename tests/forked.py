"""Runs a `mouse` command in a fork of a process that has already imported Mouse.

Imports are most of a short command, and the tests give hundreds. Daemons, and what is run from
`Project.command`, still start from nothing.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "tests.preloaded"])


def run_mouse(
    arguments: Sequence[str], environ: Mapping[str, str], cwd: Path, timeout_s: float
) -> tuple[int, str, str]:
    with tempfile.TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        process = _CONTEXT.Process(target=_command, args=(arguments, dict(environ), cwd, out, err))
        process.start()
        process.join(timeout_s)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout_s)
        return process.exitcode, out.read_text(), err.read_text()


def _command(arguments: Sequence[str], environ: dict, cwd: Path, out: Path, err: Path) -> None:
    from mouse.cli import main

    os.environ.clear()
    os.environ.update(environ)
    os.chdir(cwd)
    for descriptor, path in enumerate((os.devnull, out, err)):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    sys.argv = ["mouse", *arguments]
    main()
