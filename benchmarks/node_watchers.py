"""`vitest --watch` and `jest --watch`, timed by a reporter that does nothing but say when."""

import os
import queue
import shutil
import signal
import subprocess
import threading
import time
from typing import Self

from benchmarks.commands import BenchmarkError, run
from benchmarks.edits import Edit, saved
from benchmarks.stats import Sample
from benchmarks.workspace import Copy

_MARK = b"@@stopwatch "
_PATIENCE_S = 180
_QUIET_S = 1.0
_NEVER_STARTED_S = 10.0
# Each runner calls only the methods that it knows.
_REPORTER = """
const say = (word) => require('node:fs').writeSync(1, `\\n@@stopwatch ${word}\\n`);
module.exports = class {
  onRunStart() { say('started'); }
  onTestRunStart() { say('started'); }
  onTestCaseResult(test, result) { say(result ? result.status : test.result().state); }
  onTestFileResult(test, result) { if (result.testExecError) say('failed'); }
  onTestModuleEnd(module) { if (module.errors().length) say('failed'); }
  onRunComplete() { say('ended'); }
  onTestRunEnd() { say('ended'); }
};
"""


class Watcher:
    """A runner's own watch mode on its own copy of a project, for the length of a `with`."""

    def __init__(self, runner: str, copy: Copy) -> None:
        self.label = f"{runner} --watch"
        self._runner = runner
        self._copy = copy
        self._words: queue.SimpleQueue[tuple[float, str]] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        copy = self._copy
        # Vitest loads a reporter as it would a source file, which CommonJS does not survive.
        (copy.folder / "stopwatch.cjs").write_text(_REPORTER)
        (copy.folder / "stopwatch.mjs").write_text(
            "import { createRequire } from 'node:module';\n"
            "export default createRequire(import.meta.url)('./stopwatch.cjs');\n"
        )
        command = [str(copy.root / "node_modules/.bin" / self._runner), "--coverage=false"]
        if self._runner == "jest":
            # An earlier benchmark's cache would hold these very edits, compiled.
            shutil.rmtree(copy.folder / "cache", ignore_errors=True)
            command.append(f"--cacheDirectory={copy.folder / 'cache'}")
            # Its watch mode starts with no run, and so would start with an empty cache.
            run(*command, directory=copy.root)
            command.append(f"--reporters={copy.folder / 'stopwatch.cjs'}")
        else:
            command.append(f"--reporter={copy.folder / 'stopwatch.mjs'}")
        self._process = subprocess.Popen(
            [*command, "--watch"],
            cwd=copy.root,
            env=copy.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        threading.Thread(target=self._stamp_words, daemon=True).start()
        try:
            if self._follow(time.monotonic(), _PATIENCE_S).first_failure_s is not None:
                raise BenchmarkError(f"{self.label} fails {copy.root} with no edit in it")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def measure(self, edit: Edit) -> Sample:
        """Save the edit, undo it after the run, and return once the watcher is at rest again."""
        with saved(edit, self._copy.root) as saved_at:
            sample = self._follow(saved_at, _NEVER_STARTED_S)
        self._follow(time.monotonic(), _NEVER_STARTED_S)
        return sample

    def _follow(self, since: float, start_within_s: float) -> Sample:
        """Until it is quiet, since one save can start two runs."""
        heard: list[tuple[float, str]] = []
        patience_s = start_within_s
        while True:
            try:
                arrived_at, word = self._words.get(timeout=patience_s)
            except queue.Empty:
                if patience_s == _PATIENCE_S:
                    raise BenchmarkError(f"{self.label} hangs in {self._copy.root}") from None
                break
            if word == "exited":
                raise BenchmarkError(f"{self.label} exited with {self._process.wait()}")
            heard.append((arrived_at - since, word))
            patience_s = _QUIET_S if word == "ended" else _PATIENCE_S
        first_s = {word: time_s for time_s, word in reversed(heard)}
        return Sample(
            first_failure_s=first_s.get("failed"),
            verdict_s=first_s.get("ended"),
            tests_run=sum(word in ("passed", "failed") for _, word in heard),
        )

    def _stamp_words(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                if line.startswith(_MARK):
                    self._words.put((time.monotonic(), line.removeprefix(_MARK).decode().strip()))
        self._words.put((time.monotonic(), "exited"))
