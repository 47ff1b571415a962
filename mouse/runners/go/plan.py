"""Which tests each package runs, and the script that tells its test binary so."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from mouse.model.jobs import Job
from mouse.model.outcomes import Target
from mouse.runners.go.packages import Package

_LONGEST_ARGUMENT = 100_000
_WRAPPER = """{first}
mouse_binary=$1
shift
for mouse_word; do
    shift
    case $mouse_word in -test.run=*|-test.skip=*) ;; *) set -- "$@" "$mouse_word";; esac
done
case "$(pwd -P)" in
{cases}
esac
exec {launcher} "$mouse_binary" "$@"
"""


class Share(NamedTuple):
    """One package's part of a job, as patterns for `-run` and `-skip`."""

    package: Package
    run: str = ""
    skip: str = ""


def name_of(test: Target) -> str:
    """Go writes a name's spaces as underscores, so what follows a space is Mouse's numbering."""
    return test.key.partition("::")[2].partition(" ")[0]


def top_level_key(key: str) -> str:
    test = Target.named(key)
    return f"{test.file}::{name_of(test).partition('/')[0]}"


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
        own_run = job.filter or run
        if job.tests is not None:
            tests = [test for test in job.tests if test.file in files]
            names, whole = [*filter(None, map(name_of, tests))], {t.key for t in tests} & files
            if not (whole or own_run):
                own_run = pattern_for(names)
            wanted = {name.partition("/")[0] for name in names}
            wanted |= {name for name, at in declared.items() if whole & {p.file for p in at}}
            left_out |= declared.keys() - wanted if wanted else set()
        is_done = files & job.skip_tests or (left_out and left_out == declared.keys())
        if not is_done:
            skips = filter(None, (skip, pattern_for(sorted(left_out))))
            shares.append(Share(package, own_run, "|".join(skips)))
    return shares


def ran_in_part(job: Job, key: str) -> bool:
    """Whether the job took only some of a test's subtests. Its pass then says nothing of it."""
    test = Target.named(key)
    name = name_of(test)
    if job.filter and name.count("/") < job.filter.count("/"):
        return True
    asked = [name_of(each) for each in job.tests or () if each.file == test.file]
    is_whole = any(not each or f"{name}/".startswith(f"{each}/") for each in asked)
    return not is_whole and any(each.startswith(f"{name}/") for each in asked)


def wrapper(shares: Sequence[Share], logs: Path, first: str, launcher: Sequence[str]) -> str:
    """For `-exec`: go's own flags cannot differ between packages."""
    cases = []
    for number, (package, run, skip) in enumerate(shares):
        # What a launcher starts may not be able to reach the folder of logs.
        flags = {"testlogfile": "" if launcher else f"{logs}/{number}", "run": run, "skip": skip}
        given = shlex.join(f"-test.{name}={value}" for name, value in flags.items() if value)
        folder = shlex.quote(os.path.realpath(package.listed["Dir"]))
        cases.append(f'{folder}) set -- {given} "$@";;')
    return _WRAPPER.format(first=first, cases="\n".join(cases), launcher=shlex.join(launcher))


def _quoted(name: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name)
