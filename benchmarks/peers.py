"""The tools that Mouse is compared with, each started at the moment of a save."""

import json
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.commands import BenchmarkError, progress
from benchmarks.edits import Edit, saved
from benchmarks.projects import Project
from benchmarks.stats import Sample
from benchmarks.workspace import Workspace

_PLUGIN = Path(__file__).with_name("stopwatch_plugin.py")


@dataclass(frozen=True, kw_only=True)
class Peer:
    name: str
    label: str
    arguments: tuple[str, ...]
    requirements: tuple[str, ...] = ()
    # For the one run on the unedited project, which fills the peer's database.
    baseline_arguments: tuple[str, ...] = ()
    # Its verdict is what Mouse's likely one is compared with, however long it takes.
    always_finishes: bool = False


PEERS = {
    peer.name: peer
    for peer in (
        Peer(name="pytest", label="pytest -x", arguments=("-x",)),
        Peer(
            name="testmon",
            label="pytest --testmon",
            arguments=("--testmon",),
            requirements=("pytest-testmon==2.2.0",),
            baseline_arguments=("--testmon",),
            always_finishes=True,
        ),
        Peer(
            name="difftest",
            label="pytest --diff",
            arguments=("--diff",),
            requirements=("pytest-difftest==0.3.0",),
            baseline_arguments=("--diff-baseline",),
        ),
    )
}

# Where pytest and the peers keep what they know, at the top of the project.
_MEMORY = (".pytest_cache", ".testmondata*")


class HangError(BenchmarkError):
    """A test did not finish."""


class CrashError(BenchmarkError):
    """pytest ended without a verdict."""


class PeerRunner:
    """A peer in its own copy of a project, with a database that is up to date before each edit."""

    def __init__(self, workspace: Workspace, project: Project, peer: Peer) -> None:
        self.peer = peer
        self.copy = workspace.copy(project, peer.name, peer.requirements)
        self._baseline = self.copy.folder / "baseline"
        self._log = self.copy.folder / "last-run.log"
        shutil.copy2(_PLUGIN, self.copy.site_packages)
        if not self._baseline.exists():
            self._record_baseline()

    def measure(self, edit: Edit) -> Sample:
        """Time the peer as it is normally used, or up to its first failure on a large project."""
        peer = self.peer
        if not self.copy.project.large or peer.always_finishes or "-x" in peer.arguments:
            return self.run(edit, *peer.arguments)
        stopped = self.run(edit, *peer.arguments, "-x")
        return Sample(
            first_failure_s=stopped.first_failure_s, verdict_s=None, tests_run=stopped.tests_run
        )

    def run(self, edit: Edit, *arguments: str) -> Sample:
        """Save the edit, run pytest with these arguments, and leave the copy as it was."""
        self._forget()
        shutil.copytree(self._baseline, self.copy.root, dirs_exist_ok=True)
        try:
            with saved(edit, self.copy.root, keep_mtimes=True) as saved_at:
                return self._pytest(arguments, saved_at, self.copy.project.hang_after_s)
        finally:
            # Otherwise the next run would pay for compiling the undo.
            self.copy.compile_bytecode()

    def _record_baseline(self) -> None:
        name = self.copy.project.name
        progress(f"{name}: running the whole suite once for {self.peer.label}")
        self._forget()
        sample = self._pytest(self.peer.baseline_arguments, time.monotonic(), hang_after_s=0)
        if sample.first_failure_s is not None or not sample.tests_run:
            raise BenchmarkError(f"{name}'s tests do not pass before any edit; see {self._log}")
        partial = self._baseline.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        for path in self._memory():
            path.rename(partial / path.name)
        partial.rename(self._baseline)

    def _memory(self) -> list[Path]:
        return [path for pattern in _MEMORY for path in self.copy.root.glob(pattern)]

    def _forget(self) -> None:
        for path in self._memory():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def _pytest(self, arguments: tuple[str, ...], since: float, hang_after_s: int) -> Sample:
        result_path = self.copy.folder / "stopwatch.json"
        result_path.unlink(missing_ok=True)
        environment = self.copy.environment() | {
            "STOPWATCH_RESULT": str(result_path),
            "STOPWATCH_HANG_AFTER_S": str(hang_after_s),
        }
        # Rendering hundreds of tracebacks takes longer than the tests, so peers skip it.
        pytest = [str(self.copy.python.with_name("pytest")), "-q", "--tb=no", "-p", _PLUGIN.stem]
        with self._log.open("w") as log:
            exit_code = subprocess.call(
                [*pytest, *arguments],
                cwd=self.copy.root,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        if exit_code == -signal.SIGALRM:
            raise HangError(f"a test hung for {hang_after_s} s; see {self._log}")
        result = json.loads(result_path.read_text()) if result_path.exists() else None
        failed_at = result and result["first_failure_at"]
        nothing_selected = 5
        if not result or (failed_at is None and exit_code not in (0, nothing_selected)):
            raise CrashError(f"pytest exited with {exit_code} and no verdict; see {self._log}")
        return Sample(
            first_failure_s=None if failed_at is None else failed_at - since,
            verdict_s=result["verdict_at"] - since,
            tests_run=result["tests_run"],
        )
