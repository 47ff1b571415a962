"""Which tests each crate runs.

Cargo always gets the same packages and targets: asking for fewer would change their features.
"""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mouse.model.jobs import Job
from mouse.model.outcomes import Target
from mouse.runners.cargo.crates import Crate, inside

DOCTESTS = "doctests"
DOCTEST = re.compile(r"(?P<file>.+) - (?P<item>.*?) ?\(line (?P<line>\d+)\)")
Step = tuple[str, bool]  # a crate's root, and whether it is its doctests


@dataclass
class Memory:
    """What one start of cargo leaves for the next, after a crash."""

    crates: dict[str, Crate]
    done: set[Step] = field(default_factory=set)
    suspects: dict[str, list[str]] = field(default_factory=dict)  # by crate, who ran at a crash


def name_of(test: Target) -> str:
    """Without the crate, which follows it where the file does not tell."""
    name = test.key.partition("::")[2]
    return name if DOCTEST.match(name) else name.partition(" ")[0]


def is_doctest(name: str) -> bool:
    return name == DOCTESTS or bool(DOCTEST.match(name))


def doctest_filter(name: str) -> str:
    """rustdoc splits its tests' arguments at spaces, so one word of the name must do."""
    found = DOCTEST.match(name)
    return max((found["item"] or found["file"]).split(), key=len) if found else ""


class Plan:
    def __init__(self, job: Job, memory: Memory, root: str) -> None:
        self.left_out = set(memory.done)
        self._only: dict[Step, list[str]] = {}
        self._finished: dict[str, list[str]] = {}
        self._crates = memory.crates
        owned = {crate.root: inside(root, crate.test_files) for crate in memory.crates.values()}
        # A file that the last build did not know may be any crate's.
        is_narrow = job.files is not None and set(job.files) <= set().union(*owned.values())
        for crate in memory.crates.values():
            files, top = owned[crate.root], os.path.relpath(crate.root, root)
            for step, key in (
                ((crate.root, False), top),
                ((crate.root, True), f"{top}::{DOCTESTS}"),
            ):
                if key in job.skip_tests or (is_narrow and files.isdisjoint(job.files or ())):
                    self.left_out.add(step)
                elif is_narrow and job.tests is not None:
                    self._narrow(step, [test for test in job.tests if test.file in files], job)
            done = (Target.named(key) for key in job.skip_tests)
            self._finished[crate.root] = [
                name_of(test)
                for test in done
                if test.file in files and test.key == key_of(crate, name_of(test), root)
            ]

    def is_resumed(self, root: str) -> bool:
        return bool(self._finished.get(root))

    def program_cases(self, folder: Path, workspace: Path) -> Iterator[str]:
        """For a shell's `case` on the list of a program's sources."""
        for number, root in enumerate(self._crates):
            if (root, False) in self.left_out:
                action = "exit 0"
            elif only := self._only.get((root, False)):
                action = f"mouse_only={shlex.quote(' '.join(only))}"
            elif finished := self._finished[root]:
                (folder / f"finished-{number}").write_text("\n".join(finished))
                action = f"mouse_finished={shlex.quote(str(folder / f'finished-{number}'))}"
            else:
                continue
            names = spellings_of(root, workspace)
            yield "|".join(f"*{shlex.quote(f'.d: {n} ')}*" for n in names) + f") {action};;"

    def doctest_cases(self) -> Iterator[str]:
        """For a shell's `case` on a package's folder."""
        for crate in self._crates.values():
            step, folder = (crate.root, True), shlex.quote(crate.folder)
            if crate.kind == "lib" and step in self.left_out:
                yield f"{folder}) exit 0;;"
            elif crate.kind == "lib" and (only := self._only.get(step)):
                filters = shlex.join(f"--test-args={doctest_filter(name)}" for name in only)
                yield f'{folder}) set -- "$@" {filters};;'

    def _narrow(self, step: Step, tests: list[Target], job: Job) -> None:
        names = [name for name in map(name_of, tests) if is_doctest(name) == step[1]]
        if step[1] and not job.is_likely and any(test.key == test.file for test in tests):
            return
        if not names:
            self.left_out.add(step)
        elif all(names) and DOCTESTS not in names and not job.filter:
            self._only[step] = names


def spellings_of(file: str, workspace: Path) -> list[str]:
    """As rustc's list of a program's sources may have it."""
    return [name.replace(" ", "\\ ") for name in (file, os.path.relpath(file, workspace))]


def key_of(crate: Crate, name: str, root: str) -> str:
    """Several programs can share a module, and with it its tests."""
    file = crate.file_of(name)
    is_plain = crate.kind == "lib" or file == crate.root
    suffix = "" if is_plain else f" (--{crate.kind} {crate.name})"
    return f"{os.path.relpath(file, root)}::{name}{suffix}"
