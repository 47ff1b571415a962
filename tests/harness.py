"""Drives Mouse as a user does: real commands, on a real folder."""

import json
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from blackboard import Blackboard, Event
from blackboard.location import state_dir
from mouse.daemon.client import Client
from tests.forked import run_mouse
from tests.toolchains import need as need

Value = TypeVar("Value")

PATIENCE_S = 90
BUG = "bug in Mouse"


class Answer(NamedTuple):
    exit_code: int
    out: str
    err: str

    @property
    def report(self) -> dict[str, Any]:
        return json.loads(self.out)


def eventually(condition: Callable[[], Value]) -> Value:
    deadline, pause_s = time.monotonic() + PATIENCE_S, 0.02
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.3, 0.25)  # asking takes time from what is waited for
    return value


def failed_ids(report: Mapping[str, Any]) -> set[str]:
    return {failure["test_id"] for failure in report["failures"]}


def counts(report: Mapping[str, Any]) -> tuple[int, int, int]:
    summary = report["summary"]
    return summary["passed"], summary["failed"], summary["skipped"]


class Project:
    def __init__(self, root: Path, environ: Mapping[str, str]) -> None:
        self.root = root
        self.environ = dict(environ)
        root.mkdir(parents=True, exist_ok=True)

    def write(self, files: Mapping[str, str]) -> None:
        for path, text in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(textwrap.dedent(text).lstrip("\n"))

    def replace(self, path: str, old: str, new: str) -> None:
        text = (self.root / path).read_text()
        assert old in text
        (self.root / path).write_text(text.replace(old, new, 1))

    def command(self, *arguments: str) -> list[str]:
        return [sys.executable, "-P", "-m", "mouse", "-C", str(self.root), *arguments]

    def mouse(self, *arguments: str) -> Answer:
        arguments = ("-C", str(self.root), *arguments)
        return self._checked(Answer(*run_mouse(arguments, self.environ, self.root, PATIENCE_S * 2)))

    def _checked(self, answer: Answer) -> Answer:
        assert "Traceback (most recent call last)" not in answer.err, answer.err
        assert BUG not in answer.out + answer.err, answer.err + self.log()
        return answer

    def mouse_unforked(self, *arguments: str) -> Answer:
        """Like `mouse`, in a new interpreter: for variables that Python reads as it starts."""
        ended = subprocess.run(
            self.command(*arguments), env=self.environ, capture_output=True, encoding="utf-8"
        )
        return self._checked(Answer(ended.returncode, ended.stdout, ended.stderr))

    def log(self) -> str:
        path = state_dir(self.root) / "daemon.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def run(self, *arguments: str) -> dict[str, Any]:
        return self.mouse("run", "--json", *arguments).report

    def status(self) -> dict[str, Any]:
        return self.mouse("status", "--json").report

    def wait(self, *arguments: str) -> dict[str, Any]:
        answer = self.mouse("wait", "--json", f"--timeout={PATIENCE_S}", *arguments)
        assert answer.exit_code != 3, answer.out
        return answer.report

    def warm_up(self) -> None:
        """Start the daemon, and wait until checkpoints and traces are ready."""
        self.wait()
        eventually(lambda: self.activity() == "idle")

    def activity(self) -> str | None:
        """Asked in this process: polling with commands would starve the daemon's own runs."""
        answer = Client(self.root).ask("status", json=True)
        return answer and json.loads(answer["text"])["daemon"]["activity"]

    def events(self, *types: str, after: int = 0) -> list[Event]:
        with Blackboard.of(self.root) as board:
            return board.read(*types, after=after)

    def last_seq(self) -> int:
        with Blackboard.of(self.root) as board:
            return board.last_seq()

    def result(self, stage: str, *, after: int) -> dict[str, Any]:
        """The first TEST_RESULT of this stage after a `seq`."""
        return eventually(
            lambda: [
                event.data
                for event in self.events("TEST_RESULT", after=after)
                if event.data["stage"] == stage
            ]
        )[0]

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True
        )

    def tree(self) -> dict[str, bytes | None]:
        return {
            str(path.relative_to(self.root)): path.read_bytes() if path.is_file() else None
            for path in self.root.rglob("*")
        }
