"""Which tests each package runs, and the script that tells its test binary so."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mouse.model.jobs import Job
from mouse.model.outcomes import Target, Usage
from mouse.project.witnesses import is_before
from mouse.runners.go.packages import Package

_LONGEST_ARGUMENT = 100_000


class Share(NamedTuple):
    """One package's part of a job, as patterns for `-run` and `-skip`."""

    package: Package
    run: str = ""
    skip: str = ""


def name_of(test: Target) -> str:
    """Go writes a name's spaces as underscores, so what follows a space is Mouse's numbering."""
    return test.key.partition("::")[2].partition(" ")[0]


def pattern_for(names: Iterable[str]) -> str:
    paths = [name.split("/") for name in dict.fromkeys(names)]
    whole = {path[0] for path in paths if len(path) == 1}
    paths = [path for path in paths if len(path) == 1 or path[0] not in whole]
    pattern = "|".join("/".join(f"^{_quoted(part)}$" for part in path) for path in paths)
    if len(pattern) > _LONGEST_ARGUMENT and len(whole) < len(paths):
        return pattern_for(path[0] for path in paths)
    return pattern


def shares_of(job: Job, packages: Iterable[Package], *, run: str, skip: str) -> list[Share]:
    """A file stands for its whole package, unless tests are named: they share one process."""
    shares = []
    for package in packages:
        files = set(package.test_files)
        # One with no tests must still compile, and costs little if it is unchanged.
        is_only_built = not files and job.tests is None
        if not (job.files is None or is_only_built) and files.isdisjoint(job.files or ()):
            continue
        declared = {name: places for name, places in package.tests.items() if name != "TestMain"}
        left_out = {
            name
            for name, places in declared.items()
            if all(f"{place.file}::{name}" in job.skip_tests for place in places)
        }
        own_run = run
        if job.tests is not None:
            tests = [test for test in job.tests if test.file in files]
            names, whole = [*filter(None, map(name_of, tests))], {t.key for t in tests} & files
            if not (whole or job.filter):
                own_run = pattern_for(names)
            wanted = {name.partition("/")[0] for name in names}
            wanted |= {name for name, at in declared.items() if whole & {p.file for p in at}}
            left_out |= declared.keys() - wanted if wanted else set()
        is_done = files & job.skip_tests or (left_out and left_out == declared.keys())
        if not is_done:
            skips = filter(None, (skip, pattern_for(sorted(left_out))))
            shares.append(Share(package, own_run, "|".join(skips)))
    return shares


def wrapper(shares: Sequence[Share], logs: Path, restored: Mapping[str, str | None]) -> str:
    """For `-exec`: go's own flags cannot differ between packages."""
    lines = [
        f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}"
        for name, value in restored.items()
    ]
    lines += ["binary=$1", "shift", 'case "$(pwd -P)" in']
    for number, (package, run, skip) in enumerate(shares):
        flags = {"testlogfile": f"{logs}/{number}", "run": run, "skip": skip}
        given = shlex.join(f"-test.{name}={value}" for name, value in flags.items() if value)
        folder = shlex.quote(os.path.realpath(package.listed["Dir"]))
        lines.append(f'{folder}) set -- {given} "$@";;')
    return "\n".join([*lines, "esac", 'exec "$binary" "$@"', ""])


def usage_in(log: Path, package: Package, *, since: float) -> Usage:
    """From the list of opened files that a test binary writes for go's own cache of results."""
    usage = Usage()
    root = f"{os.path.realpath(package.root)}/"
    folder = package.listed["Dir"]
    entries = os.fsdecode(log.read_bytes()).splitlines() if log.exists() else []
    usage.spawns = not entries  # the process died, and what it used is not known
    seen = set()
    for entry in entries:
        action, _, name = entry.partition(" ")
        if action == "chdir":
            folder = name
        elif action == "open" and "\0" not in name:
            seen.add(os.path.join(folder, name))
    for path in map(os.path.realpath, seen):
        is_own, is_file = f"{path}/".startswith(root), os.path.isfile(path)
        # Starting a program is logged as opening it.
        usage.spawns |= is_file and os.access(path, os.X_OK)
        if is_own and os.path.isdir(path):
            usage.listed.add(os.path.relpath(path, root))
        elif is_own and is_file and is_before(os.path.getmtime(path), since):  # not its own write
            usage.reads.add(path.removeprefix(root))
    return usage


def _quoted(name: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name)
