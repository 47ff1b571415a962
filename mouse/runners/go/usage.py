"""The project's files that a package's tests use as they run."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mouse.model.outcomes import Usage
from mouse.project.fingerprints import is_before
from mouse.runners.go.packages import Package

_FILE_NAME = re.compile(rb"""["`]([\w./-]{0,200}\.[A-Za-z]\w{0,20})["`]""")


def usage_in(log: Path, package: Package, *, since: float) -> Usage:
    """From the list of files that a test binary writes for go's own cache of results."""
    root = os.path.realpath(package.root)
    entries = os.fsdecode(log.read_bytes()).splitlines() if log.exists() else []
    usage = Usage(spawns=not entries)  # the process died, and what it used is not known
    for action, name in {*_logged(entries, package), *_unlogged(package)}:
        path = os.path.realpath(name)
        is_opened = action == "open"
        # Starting a program is logged as opening it.
        usage.spawns |= is_opened and os.path.isfile(path) and os.access(path, os.X_OK)
        for own in (each for each in {path, name} if f"{each}/".startswith(f"{root}/")):
            if is_opened and os.path.isdir(path):
                usage.listed.add(os.path.relpath(own, root))
            elif own != root and not _was_written(path, since):
                usage.reads.add(os.path.relpath(own, root))
    return usage


def _logged(entries: list[str], package: Package) -> Iterator[tuple[str, str]]:
    folder = os.path.realpath(package.listed["Dir"])
    for entry in entries:
        action, _, name = entry.partition(" ")
        if action == "chdir":
            folder = name
        elif action in ("open", "stat") and "\0" not in folder + name:
            yield action, os.path.normpath(os.path.join(folder, name))


def _unlogged(package: Package) -> Iterator[tuple[str, str]]:
    """The log begins after `init` and TestMain's set-up, so go by convention and by name too."""
    folder = os.path.realpath(package.listed["Dir"])
    for place, _, names in os.walk(f"{folder}/testdata"):
        yield "open", place
        yield from (("stat", f"{place}/{name}") for name in names)
    for file in (*package.test_files, *package.files("GoFiles")):
        with suppress(OSError):
            for name in map(os.fsdecode, {*_FILE_NAME.findall((package.root / file).read_bytes())}):
                path = os.path.normpath(os.path.join(folder, name))
                if os.path.isfile(path) or os.path.basename(name).startswith(".env"):
                    yield "stat", path
    if "TestMain" in package.tests:
        yield "stat", f"{folder}/.env"


def _was_written(path: str, since: float) -> bool:
    with suppress(OSError):
        return not is_before(os.path.getmtime(path), since)
    return False
