"""Settings files that look as if they count, and that no suite reads."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from mouse.doctor.checks import Check
from mouse.model.suite import Suite
from mouse.project.manifests import table_in
from mouse.project.paths import folder_of, is_under
from mouse.runners.command.checks import Checks
from mouse.runners.detection import is_the_projects_own
from mouse.runners.pytest.layout import SETTINGS_FILES, is_configured, settings_in
from mouse.runners.reading import text_of

_MISNAMED = re.compile(r"\.?mouse(\.toml|rc|\.ya?ml|\.json|\.ini|\.cfg)", re.IGNORECASE)
_OF_A_RUNNER = {
    "vitest": re.compile(r"vitest\.config\.[cm]?[jt]s"),
    "jest": re.compile(r"jest\.config\.([cm]?[jt]s|json)"),
    "mocha": re.compile(r"\.mocharc\.\w+"),
    "pytest": re.compile(r"\.?pytest\.(ini|toml)"),
    "behave": re.compile(r"behave\.ini|\.behaverc"),
}


def of_mouse(root: Path) -> Iterator[Check]:
    has_own = os.path.exists(root / "mouse.toml")
    if has_own and table_in(root / "pyproject.toml", "tool", "mouse") is not None:
        finding = "[tool.mouse] in pyproject.toml is not read, since there is a mouse.toml"
        yield _unused(finding, "keep the settings in one of them")
    for name in sorted(filter(_MISNAMED.fullmatch, os.listdir(root))):
        if name != "mouse.toml" and not has_own:
            yield _unused(f"{name} is not read", "put Mouse's settings in mouse.toml")


def of_runners(root: Path, files: Collection[str], suites: Sequence[Suite]) -> Iterator[Check]:
    own = sorted(path for path in files if is_the_projects_own(folder_of(path)))
    for runner, pattern in _OF_A_RUNNER.items():
        found = [path for path in own if pattern.fullmatch(path.rpartition("/")[2])]
        for path in found:
            if not any(_may_read(root, suite, runner, path, found) for suite in suites):
                fix = f"add a suite that runs {runner} with it, or delete it"
                yield _unused(f"{path} is not used by any suite", fix)
    for directory in dict.fromkeys(suite.directory for suite in suites if suite.runner == "pytest"):
        commands = " ".join(suite.command or "" for suite in suites)
        yield from _hidden_from_pytest(root, directory, commands)


def _may_read(root: Path, suite: Suite, runner: str, path: str, found: list[str]) -> bool:
    """`found` are all of that runner's files."""
    home, command = folder_of(path), suite.command or ""
    if suite.runner == "command":  # Mouse cannot see what it starts
        is_a_check = Checks.of(command, root / suite.directory).is_all
        return not is_a_check and (is_under(path, suite.directory) or runner in command)
    if suite.runner != runner:
        return False
    if home == suite.directory or path.rpartition("/")[2] in command:
        return True
    if is_under(suite.directory, home):  # a runner looks upwards, unless it finds one nearer
        nearer = [each for each in found if each != path and folder_of(each) == suite.directory]
        return not nearer or any("../" in text_of(root / each) for each in nearer)
    if runner == "pytest":  # it never looks below the paths that it is given
        return os.path.relpath(home, suite.directory) in command
    return is_under(path, suite.directory)  # as one of its `projects`


def _hidden_from_pytest(root: Path, directory: str, commands: str) -> Iterator[Check]:
    """pytest reads only one file in a folder."""
    if not (used := settings_in(root / directory)):
        return
    for name in SETTINGS_FILES:
        path = f"{directory}/{name}".removeprefix("./")
        is_hidden = name != used.name and name not in commands and os.path.isfile(root / path)
        if is_hidden and is_configured(root, {path: ""}, directory):
            finding = f"pytest's settings in {path} are not read, since it reads {used.name}"
            yield _unused(finding, "keep them in one file")


def _unused(finding: str, fix: str) -> Check:
    return Check("unused file", "warning", finding, fix)
