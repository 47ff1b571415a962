"""Finds the test runs that somebody else has started in this checkout."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from mouse.runners.command_lines import RunnerProcess, is_command, recognise

# A new process may still be its parent's copy, or a wrapper that has yet to become the runner.
_LOOKS_AT_A_PROCESS = 8


@dataclass(frozen=True)
class Sought:
    languages: Collection[str]
    commands: Collection[Sequence[str]] = ()  # of the suites whose runner Mouse does not know


class ManualRuns:
    def __init__(self, root: Path, state: Path) -> None:
        self._root = root.resolve()
        self._store = str(state.resolve() / "state.db")
        self._looks: dict[int, int] = {}  # that are left, by process
        self._found: dict[int, str] = {}

    def scan(self, sought: Sought) -> dict[int, str]:
        """Each one's program, by process id. It blocks, but reads only processes that are new."""
        looks = _LOOKS_AT_A_PROCESS if self._looks else 1
        with suppress(OSError, IndexError):  # a sandbox may list no process
            self._looks = {pid: self._looks.get(pid, looks) for pid in psutil.pids()}
        self._found = {pid: name for pid, name in self._found.items() if _is_running(pid)}
        for pid in [pid for pid, left in self._looks.items() if left]:
            self._looks[pid] -= 1
            with suppress(psutil.Error, OSError):  # it has ended, or is another user's
                self._examine(psutil.Process(pid), sought)
        return dict(self._found)

    def _examine(self, process: psutil.Process, sought: Sought) -> None:
        words = _words(process)
        runner = recognise(words)
        if runner and runner.language in sought.languages:
            program = runner.program
        elif any(is_command(words, command) for command in sought.commands):
            program = "the test command"
        else:
            return
        if not self._is_here(Path(process.cwd())):
            return
        self._looks[process.pid] = 0
        family = [process, *process.parents()]
        if any(each.pid == os.getpid() for each in family) or any(map(self._excuses, family)):
            return
        if process.is_running():  # or its parents were lost with it
            self._found[process.pid] = program

    def _is_here(self, folder: Path) -> bool:
        """A worktree or a clone inside the project is another checkout."""
        if not folder.is_relative_to(self._root):
            return False
        between = [folder, *folder.parents][: len(folder.parts) - len(self._root.parts)]
        return not any(map(_is_another_checkout, between))

    def _excuses(self, process: psutil.Process) -> bool:
        """Whether it is a runner in watch mode, or `mouse run`, which has the store open."""
        try:
            runner = _runner(process)
            return bool(runner and runner.watches) or any(
                file.path == self._store for file in process.open_files()
            )
        except psutil.AccessDenied:
            return False


def _runner(process: psutil.Process) -> RunnerProcess | None:
    words = _words(process)
    runner = recognise(words)
    if runner and runner.program == "vitest":
        return recognise(words, is_interactive=bool(process.terminal()))
    return runner


def _words(process: psutil.Process) -> list[str]:
    """A program that sets its title has one string in place of its arguments."""
    words = list(filter(None, process.cmdline()))
    words = words[0].split() if len(words) == 1 else words
    if words == ["node", "(vitest)"]:  # only the shell or npx that started it still has them
        parent = process.parent()
        outer = " ".join(parent.cmdline()).split() if parent else []
        return outer[outer.index("vitest") :] if "vitest" in outer else ["vitest"]
    return words


def _is_another_checkout(folder: Path) -> bool:
    marker = folder / ".git"
    return marker.is_dir() or (marker.is_file() and b"/worktrees/" in marker.read_bytes())


def _is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, OSError):
        return False
