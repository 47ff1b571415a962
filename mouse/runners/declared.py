"""Makes a suite as strict as its project's Makefile or CI files do, or names the difference.

Mouse never runs such a command as it stands, since it may deploy, or use a live service. It takes
only options that are known to add checks, and only if the commands of a file agree on them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from mouse.model.outcomes import Omission
from mouse.model.suite import Suite
from mouse.runners.comparing import AS_A_SUITE, ASSIGNMENT, Compare, Comparison, Declared
from mouse.runners.conventions import SCRIPTS, family
from mouse.runners.registry import KINDS
from mouse.runners.task_files import is_a_makefile, is_for_ci, task_files, tasks_in

# In a `test` target. A CI file's lint steps are no part of its test command.
_CHECK = re.compile(
    r"(python\S* -m |npx |bundle exec |\S+ run )?(flake8|pylint|ruff|black|isort|mypy|pyright|eslint"
    r"|tsc|rubocop|golangci-lint|staticcheck|go vet|cargo (clippy|fmt))\b"
    r"|(make|just) \S*(lint|check|flake|mypy|types?\b|style|vet)"
)
_A_CHECK = Comparison(has_more=True, starts_the_runner=False, advice=AS_A_SUITE)


class _Found(NamedTuple):
    declared: Declared
    comparison: Comparison


def with_declared_checks(root: Path, suites: list[Suite], guessed: Sequence[str]) -> list[Suite]:
    """`guessed` names the suites whose command the user has not set."""
    return [
        _with_checks(root, suite, suites)
        if suite.name in guessed and suite.when != "manual" and _compare_of(suite)
        else suite
        for suite in suites
    ]


def _with_checks(root: Path, suite: Suite, suites: list[Suite]) -> Suite:
    alike = [s for s in suites if _compare_of(s) == _compare_of(suite) and s.when != "manual"]
    here = [each for each in alike if each.directory == suite.directory]
    if suite is not here[0]:
        return suite  # the first one names what they all leave out
    folder = root / suite.directory
    found = list(_compared(suite, folder, folder))
    if suite is alike[0] and all(each.directory != "." for each in alike):
        found += _compared(suite, root, folder if len(alike) == 1 else root)
    if len(here) == 1:
        suite = _as_strict(root, suite, [each for each in found if each.declared.folder == folder])
    for declared, comparison in found:
        is_taken = not comparison.stricter or (suite.command or "").startswith(comparison.stricter)
        if comparison.has_more or not is_taken:
            why = f"{declared.file.relative_to(root)} runs it; {comparison.advice}"
            return replace(suite, other_command=Omission(what=_shown(declared.command), why=why))
    return suite


def _as_strict(root: Path, suite: Suite, found: list[_Found]) -> Suite:
    """All CI files count as one, so a nightly job does not decide for the others."""
    runs = (each for each in found if each.comparison.starts_the_runner)
    groups = groupby(runs, lambda each: is_for_ci(each.declared.file) or each.declared.file)
    files = [list(group) for _, group in groups]
    for group in sorted(files, key=lambda group: not group[0].comparison.stricter):
        for commands in (
            {each.comparison.verbose for each in group},
            {each.comparison.stricter for each in group},
        ):
            if len(commands) == 1 and (command := commands.pop()):
                first = group[0].declared
                source = f"{first.file.relative_to(root)} runs `{_shown(first.command)}`"
                return replace(suite, command=command, command_source=source)
    return suite


def _compared(suite: Suite, home: Path, folder: Path) -> Iterator[_Found]:
    compare = _compare_of(suite)
    assert compare
    for file in task_files(home):
        has_targets = is_a_makefile(file)
        for task in (task for task in tasks_in(file) if task.is_main):
            declared = Declared(task.command, file, folder, suite.command)
            if comparison := compare(declared):
                yield _Found(declared, comparison)
            elif has_targets and _CHECK.match(task.command):
                yield _Found(declared, _A_CHECK)


def _compare_of(suite: Suite) -> Compare | None:
    scripts = SCRIPTS.get(family(suite.language))
    return scripts.compare if scripts else KINDS[suite.runner].compare


def _shown(command: str) -> str:
    """A variable's value may be a secret."""
    return re.sub(rf"(?<!\S){ASSIGNMENT.pattern}", r"\1=... ", command)
