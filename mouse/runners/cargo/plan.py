"""Which tests each crate runs, and the scripts that see to it.

Cargo always gets the same packages and targets: asking for fewer would change their features.
"""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mouse.model.jobs import Job
from mouse.model.outcomes import Target
from mouse.runners.cargo.crates import Crate, inside

DOCTESTS = "doctests"
DOCTEST = re.compile(r"(?P<file>.+) - (?P<item>.*?) ?\(line (?P<line>\d+)\)")
Step = tuple[str, bool]  # a crate's root, and whether it is its doctests

# A doctest's program comes this way too, and has no list of sources beside it. Its counts
# are set aside, since cargo-llvm-cov leaves doctests out.
_RUNNER = """binary=$1
shift
if [ ! -f "$binary.d" ]; then
    [ -z "$MOUSE_DOCTEST_PROFILE" ] || export LLVM_PROFILE_FILE="$MOUSE_DOCTEST_PROFILE"
    exec "$binary" "$@"
fi
read -r sources < "$binary.d"
only= finished=
case "$sources " in
{cases}
esac
# Without libtest in it (harness = false), it would not understand the flags.
LC_ALL=C grep -qF RUST_TEST_TIME_INTEGRATION "$binary" || exec "$binary" "$@"
if [ -n "$finished" ] && [ -z "$only" ]; then
    only=$("$binary" "$@" --list | sed -n 's/: test$//p' | grep -vxFf "$finished") || exit 0
fi
# To libtest any value allows JSON, and to a compiler that a test starts this one allows nothing.
export RUSTC_BOOTSTRAP="${{RUSTC_BOOTSTRAP:-0}}"
case " $* " in *" --exact "*) ;; *) only=${{only:+--exact $only}};; esac
exec "$binary" "$@" $only -Zunstable-options --format=json --report-time
"""
_RUSTDOC = """#!/bin/sh
case " $* " in *" --test "*)
case "$(cd "$CARGO_MANIFEST_DIR" && pwd -P)" in
{cases}
esac
esac
exec {rustdoc} "$@"
"""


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

    def runner(self, folder: Path, workspace: Path) -> str:
        cases = []
        for number, root in enumerate(self._crates):
            if (root, False) in self.left_out:
                action = "exit 0"
            elif only := self._only.get((root, False)):
                action = f"only={shlex.quote(' '.join(only))}"
            elif finished := self._finished[root]:
                (folder / f"finished-{number}").write_text("\n".join(finished))
                action = f"finished={shlex.quote(str(folder / f'finished-{number}'))}"
            else:
                continue
            names = (name.replace(" ", "\\ ") for name in (root, os.path.relpath(root, workspace)))
            cases.append("|".join(f"*{shlex.quote(f'.d: {n} ')}*" for n in names) + f") {action};;")
        return _RUNNER.format(cases="\n".join(cases))

    def rustdoc(self, variables: Mapping[str, str]) -> str | None:
        """None if every doctest is to run."""
        cases = []
        for crate in self._crates.values():
            step, folder = (crate.root, True), shlex.quote(crate.folder)
            if crate.kind == "lib" and step in self.left_out:
                cases.append(f"{folder}) exit 0;;")
            elif crate.kind == "lib" and (only := self._only.get(step)):
                filters = shlex.join(f"--test-args={doctest_filter(name)}" for name in only)
                cases.append(f'{folder}) set -- "$@" {filters};;')
        rustdoc = shlex.quote(variables.get("RUSTDOC", "rustdoc"))
        return _RUSTDOC.format(cases="\n".join(cases), rustdoc=rustdoc) if cases else None

    def _narrow(self, step: Step, tests: list[Target], job: Job) -> None:
        names = [name for name in map(name_of, tests) if is_doctest(name) == step[1]]
        if step[1] and not job.is_likely and any(test.key == test.file for test in tests):
            return
        if not names:
            self.left_out.add(step)
        elif all(names) and DOCTESTS not in names and not job.filter:
            self._only[step] = names


def key_of(crate: Crate, name: str, root: str) -> str:
    """Several programs can share a module, and with it its tests."""
    file = crate.file_of(name)
    is_plain = crate.kind == "lib" or file == crate.root
    suffix = "" if is_plain else f" (--{crate.kind} {crate.name})"
    return f"{os.path.relpath(file, root)}::{name}{suffix}"
