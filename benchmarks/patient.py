"""A small generated project that is broken and fixed for ever, and knows which tests fail."""

import argparse
import itertools
import random
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from benchmarks.driver import MouseDriver
from benchmarks.generated import generate, module_path
from benchmarks.projects import Project
from benchmarks.workspace import Copy, Workspace

MODULES = 20
_ANSWER = re.compile(r"(def answer\(\):\n    return )(-?)[^\n]*")
_REVISION = re.compile(r"(\nREVISION = \d+\n)?\Z")
_SHARE_OUTSIDE_BODIES = 0.04


class Patient:
    """Every save has a content that Mouse has never seen."""

    def __init__(self, copy: Copy, seed: int) -> None:
        self.root = copy.root
        self._random = random.Random(seed)
        self._revisions = itertools.count(1)
        generate(copy.root, MODULES, seed)

    def broken(self) -> list[int]:
        """Read from the disk, so that git may change the files too."""
        answers = (_ANSWER.search(self._file(number).read_text()) for number in range(MODULES))
        return [number for number, answer in enumerate(answers) if answer and answer[2]]

    def failing(self) -> set[str]:
        return {f"test_{number}" for number in self.broken()}

    def next_save(self, number: int | None = None) -> "Save":
        """It fixes a module if any is broken, and else breaks one."""
        broken = self.broken()
        if number is None:
            number = self._random.choice(broken or range(MODULES))
        revision, breaks = next(self._revisions), number not in broken
        value = f"-{revision}" if breaks else f"{number} + 0 * {revision}"
        text = _ANSWER.sub(rf"\g<1>{value}", self._file(number).read_text())
        if self._random.random() < _SHARE_OUTSIDE_BODIES:
            text = _REVISION.sub(f"\nREVISION = {revision}\n", text, count=1)
        return Save(self._file(number), text, breaks=breaks)

    def missed(self, report: Any) -> set[str]:
        """What fails, and this verdict does not say so."""
        return self.failing() - (_named(report) if report["status"] != "pass" else set())

    def invented(self, report: Any) -> set[str]:
        """What this verdict complains of with no cause."""
        # One that was killed and then passed again stays listed, and fails nothing.
        excused = {flaky["test_name"] for flaky in report["flaky_candidates"]}
        is_red = report["status"] != "pass" and not self.failing()
        wrong = _named(report) - self.failing() - (set() if is_red else excused)
        return wrong | {error["message"] for error in report["errors"]}

    def _file(self, number: int) -> Path:
        return self.root / module_path(number)


class Save:
    def __init__(self, file: Path, text: str, *, breaks: bool) -> None:
        self.file = file
        self.breaks = breaks
        self._text = text

    def __call__(self) -> None:
        self.file.write_text(self._text)


def add_installed_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--installed",
        action="store_true",
        help="use this interpreter's Mouse and pytest, and install nothing",
    )


def empty_project(name: str, options: argparse.Namespace) -> MouseDriver:
    """A driver, not yet started, for an empty folder."""
    workspace = Workspace(options.work)
    project = Project(name=name, version="1", previous_version="", package_directory="app")
    if not options.installed:
        return MouseDriver(workspace.install_mouse(name), workspace.empty_copy(project))
    copy = Copy(project, workspace.folder / project.release / "installed")
    shutil.rmtree(copy.root, ignore_errors=True)
    copy.root.mkdir(parents=True)
    mouse = MouseDriver(Path(sys.executable).parent, copy)
    mouse.environment |= {"MOUSE_PYTHON": sys.executable, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return mouse


def _named(report: Any) -> set[str]:
    return {failure["test_name"] for failure in report["failures"]}
