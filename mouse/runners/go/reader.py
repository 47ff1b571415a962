"""Reads the events of `go test -json`."""

import re
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from mouse.model.jobs import Job
from mouse.model.outcomes import SESSION, ErrorInfo, Outcome, Target, Usage
from mouse.project.paths import folder_of
from mouse.runners.formats.places import Places
from mouse.runners.gate import Gate, GatedReader
from mouse.runners.go.errors import DEATH, error_in, errors_in
from mouse.runners.go.packages import Declaration, Package
from mouse.runners.go.plan import Share, top_level_key
from mouse.runners.go.usage import usage_in

_LINES_KEPT = 5000
_ENDINGS = ("pass", "fail", "skip")
# After a long line with no end, go takes its own marked line for more of the test's output.
_MISSED_ENDING = re.compile(r"\x16 *--- (PASS|FAIL|SKIP): (\S+) \((\d+\.\d+)s\)\n$")


@dataclass
class _Test:
    name: str
    target: Target
    place: Declaration
    output: deque[str] = field(default_factory=lambda: deque(maxlen=_LINES_KEPT))
    is_paused: bool = False
    was_parallel: bool = False
    error_below: ErrorInfo | None = None
    last_subtest_failed: bool = False


@dataclass
class _Progress:
    package: Package
    running: dict[str, _Test] = field(default_factory=dict)
    starts: Counter[str] = field(default_factory=Counter)
    output: deque[str] = field(default_factory=lambda: deque(maxlen=_LINES_KEPT))
    # A subtest's panic is printed under its top-level test, so their reports wait for that.
    unexplained: list[tuple[_Test, float]] = field(default_factory=list)
    has_failure: bool = False
    has_died: bool = False
    is_unbuilt: bool = False
    is_over: bool = False


class GoReader(GatedReader):
    def __init__(
        self,
        job: Job,
        shares: Sequence[Share],
        root: Path,
        folder: Path,
        logs: Path,
        gate: Gate | None = None,
    ) -> None:
        super().__init__(gate)
        self.aborted: set[str] = set()  # top-level tests that may have subtests left to start
        self._job, self._root, self._logs = job, root, logs
        self._places = Places(root, folder)
        self._packages = {share.package.name: _Progress(share.package) for share in shares}
        self._said: deque[str] = deque(maxlen=_LINES_KEPT)  # by go itself, and its compiler
        self._build_failed = False
        self._began = time.time()

    def read(self, line: str) -> None:
        try:
            event = from_json(line) if line.startswith('{"') else {}
        except ValueError:
            event = {}
        action = event.get("Action")
        if not action or action == "build-output":
            self._said.append(event.get("Output", line).rstrip("\n"))
            self._build_failed |= line.endswith(("[build failed]", "[setup failed]"))
        elif action == "build-fail":
            self._build_failed = True
        elif progress := self._packages.get(event.get("Package", "")):
            self._take(progress, action, event)

    def end(self, exit_code: int) -> None:
        self.exit_code, packages = exit_code, self._packages.values()
        nothing_ran = not any(progress.is_over or progress.starts for progress in packages)
        said = "\n".join(self._said)
        was_stopped = exit_code < 0 or "signal: interrupt" in said
        if was_stopped:
            self.aborted.clear()
        if not was_stopped and (self._build_failed or (exit_code and nothing_ran and said)):
            self.errors += errors_in(said, self._places)
        usage: dict[str, Usage] = {}
        for number, progress in enumerate(() if self._job.is_likely else packages):
            used = usage_in(self._logs / str(number), progress.package, since=self._began)
            usage |= dict.fromkeys(progress.package.test_files, used)
        # What is compiled in must be watched, though it be prose or ignored by git.
        embedded = {file for progress in packages for file in progress.package.embedded}
        sources = {file for progress in packages for file in progress.package.sources}
        built = Usage(reads=embedded, listed=set(map(folder_of, embedded)), modules=sources)
        self.observe(usage, usage | {SESSION: built}, seed=self._job.seed)
        if any(error.type == "command_not_found" for error in self.errors):
            return
        is_over = exit_code == 0 or self.errors or all(progress.is_over for progress in packages)
        if is_over and not any(progress.has_died for progress in packages):
            self.conclude(exit_code)

    def _take(self, progress: _Progress, action: str, event: dict[str, Any]) -> None:
        name, output = event.get("Test", ""), event.get("Output", "")
        test = progress.running.get(name)
        if test and (missed := _MISSED_ENDING.search(output)) and missed[2] == name:
            self._finish(progress, test, missed[1].lower(), float(missed[3]) * 1000)
        elif action == "output":
            (test.output if test else progress.output).append(output)
            if not name and output.endswith(("[build failed]\n", "[setup failed]\n")):
                self._build_failed = progress.is_unbuilt = True
        elif action == "run" and not name.startswith("Benchmark"):
            self._begin(progress, name)
        elif test and action in ("pause", "cont"):
            test.is_paused, test.was_parallel = action == "pause", True
            (self.withdraw if test.is_paused else self.start)(test.target)
        elif test and action == "pass" and _was_cut_short(test, progress.package):
            self._close(progress, has_failed=False)
        elif test and action in _ENDINGS:
            self._finish(progress, test, action, event.get("Elapsed", 0) * 1000)
        elif not name and action in _ENDINGS:
            self._close(progress, has_failed=action == "fail" and not progress.is_unbuilt)
        else:
            self.progress()

    def _begin(self, progress: _Progress, name: str) -> None:
        package, top = progress.package, name.partition("/")[0]
        progress.starts[name] += 1
        places = package.tests.get(top) or [Declaration(package.main_file, None)]
        place = places[(progress.starts[top] - 1) % len(places)]
        key = f"{place.file}::{name}"
        progress.starts[key] += 1
        key += f" ({progress.starts[key]})" if progress.starts[key] > 1 else ""
        if parent := _parent_of(name, progress):
            parent.last_subtest_failed = False
        progress.running[name] = _Test(name, Target(key, key), place)
        self.start(Target(key, key))

    def _finish(self, progress: _Progress, test: _Test, action: str, elapsed_ms: float) -> None:
        del progress.running[test.name]
        if action != "fail":
            return self._report(test, action, elapsed_ms)
        progress.has_failure = True
        # Nothing tells a parent that gave up after a subtest from one that had no more of them.
        if (parent := _parent_of(test.name, progress)) and not test.was_parallel:
            parent.last_subtest_failed = True
        if test.last_subtest_failed:
            self.aborted.add(top_level_key(test.target.key))
        output = "".join(test.output)
        is_silent = all(line.lstrip().startswith(("===", "---")) for line in test.output)
        top = test.name.partition("/")[0]
        if is_silent and not test.error_below and top in progress.running:
            self.withdraw(test.target)
            return progress.unexplained.append((test, elapsed_ms))
        error_info = self._error_info(progress, test.place.file, output, f"{test.name} failed")
        progress.has_died |= bool(DEATH.search(output))
        if top == test.name:
            self._explain(progress, top, error_info if DEATH.search(output) else None)
        if is_silent:
            error_info = test.error_below or error_info
        for name, above in progress.running.items():
            if test.name.startswith(f"{name}/"):
                above.error_below = above.error_below or error_info
        return self._report(test, action, elapsed_ms, error_info)

    def _explain(self, progress: _Progress, top: str, error_info: ErrorInfo | None) -> None:
        for entry in [e for e in progress.unexplained if top in ("", e[0].name.partition("/")[0])]:
            progress.unexplained.remove(entry)
            test, elapsed_ms = entry
            self._report(
                test, "fail", elapsed_ms, error_info or ErrorInfo(message=f"{test.name} failed")
            )

    def _close(self, progress: _Progress, *, has_failed: bool) -> None:
        progress.is_over = True
        self._explain(progress, "", None)
        # A test may only have printed a panic: a process that died prints no last word.
        ended_well = not {"FAIL\n", "PASS\n"}.isdisjoint(progress.output)
        active = [test for test in progress.running.values() if not test.is_paused]
        output = "".join([*(line for test in active for line in test.output), *progress.output])
        output = re.sub(r"^(FAIL|PASS|ok  )(\t.*)?\n", "", output, flags=re.M)
        culprits = [] if progress.has_died and not ended_well else _culprits(active, output)
        progress.has_died = bool(culprits) or (progress.has_died and not ended_well)
        for test in progress.running.values():
            if progress.has_died and "/" in test.name:
                self.aborted.add(top_level_key(test.target.key))
            if test in culprits:
                error_info = self._error_info(progress, test.place.file, output, "")
                if not DEATH.search(output):
                    error_info.message = f"the test ended its process\n{error_info.message}".strip()
                error_info.ending = (
                    "crashed" if error_info.ending == "raised" else error_info.ending
                )
                self._report(test, "fail", 0, error_info)
            else:
                self.withdraw(test.target)
        is_explained = progress.has_died or (progress.has_failure and ended_well)
        if has_failed and not is_explained and progress.package.test_files:
            file = progress.package.main_file
            error_info = self._error_info(
                progress, file, output, "the package failed outside any test"
            )
            error_info.phase = "teardown" if progress.starts else "collect"
            whole = _Test(progress.package.name, Target.named(file), Declaration(file, None))
            self._report(whole, "fail", 0, error_info)

    def _error_info(self, progress: _Progress, file: str, output: str, otherwise: str) -> ErrorInfo:
        places = Places(self._root, self._root / progress.package.folder)
        return error_in(output, file, places, otherwise=otherwise)

    def _report(
        self, test: _Test, action: str, took_ms: float, error_info: ErrorInfo | None = None
    ) -> None:
        if test.target.key in self._job.skip_tests:
            return self.withdraw(test.target)
        if error_info:
            error_info = error_info.model_copy(update={"line": error_info.line or test.place.line})
        return self.report(
            Outcome(
                **test.target._asdict(),
                **test.place._asdict(),
                name=test.name,
                passed=action == "pass",
                failed=action == "fail",
                skipped=action == "skip",
                duration_ms=took_ms,
                error_info=error_info,
            )
        )


def _parent_of(name: str, progress: _Progress) -> _Test | None:
    """A subtest's own name can have a slash in it."""
    while name := name.rpartition("/")[0]:
        if name in progress.running:
            return progress.running[name]
    return None


def _was_cut_short(test: _Test, package: Package) -> bool:
    """When a test ends its process with code 0, go gives the package's pass as the test's."""
    return bool(test.output) and f"ok  \t{package.name}\t" in test.output[-1]


def _culprits(active: list[_Test], output: str) -> list[_Test]:
    """Of tests that ran side by side, those in the stack of the goroutine that ended them all."""
    stack = output.partition("\ngoroutine ")[2].partition("\n\n")[0]
    named = [t for t in active if re.search(rf"\.{t.name.partition('/')[0]}\b", stack)]
    return named or active
