"""A recorded main checkout, and Mouse in other checkouts of it."""

import json
import shutil
import subprocess
from typing import Any

from benchmarks.commands import progress
from benchmarks.driver import MouseDriver
from benchmarks.workspace import Copy, Workspace


class Checkouts:
    def __init__(self, workspace: Workspace, main: Copy, purpose: str) -> None:
        self.main = main
        self._workspace = workspace
        self._commands = workspace.install_mouse(purpose)
        self._cache = main.folder / "results-cache"
        self._state = main.folder / "state"

    def record(self) -> None:
        """As the CI recipe does on the main branch."""
        progress(f"{self.main.project.name}: recording")
        for folder in (self._cache, self._state):
            shutil.rmtree(folder, ignore_errors=True)
        self.main.git("branch", "-M", "main")
        mouse = MouseDriver(self._commands, self.main, keeps_state=True)
        mouse.environment["MOUSE_RESULTS_CACHE"] = str(self._cache)
        mouse.mouse("run", "--all", "--record")

    def worktree(self, name: str, requirements: tuple[str, ...] = ()) -> MouseDriver:
        """On the same machine, with no settings."""
        mouse = self._driver(name, True, requirements)
        mouse.environment["XDG_STATE_HOME"] = str(self._state)
        for folder in self._state.glob("mouse/*/origin.json"):  # of an earlier run
            if json.loads(folder.read_text())["root"] == str(mouse.copy.root):
                shutil.rmtree(folder.parent)
        return mouse

    def clone(self, name: str, requirements: tuple[str, ...] = ()) -> MouseDriver:
        """As on another machine, which has only the results cache."""
        mouse = self._driver(name, False, requirements)
        mouse.environment["MOUSE_RESULTS_CACHE"] = str(self._cache)
        return mouse

    def _driver(self, name: str, is_a_worktree: bool, requirements: tuple[str, ...]) -> MouseDriver:
        copy = self._workspace.checkout(
            self.main, name, is_a_worktree=is_a_worktree, requirements=requirements
        )
        return MouseDriver(self._commands, copy, keeps_state=True)


def report_of(mouse: MouseDriver, *arguments: str) -> Any:
    return json.loads(mouse.mouse(*arguments, "--json", exit_codes=(0, 1, 2)))


def own_command(copy: Copy, environment: dict[str, str], *flags: str) -> int:
    """Its exit code."""
    command = [str(copy.python), "-m", "pytest", "-q", "-p", "no:cacheprovider", *flags]
    return subprocess.run(command, cwd=copy.root, env=environment, capture_output=True).returncode
