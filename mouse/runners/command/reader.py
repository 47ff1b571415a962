"""Finds a command's results: in the XML that it wrote, in what it prints, or in its exit code."""

import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.outcomes import WHOLE_COMMAND, ErrorInfo, Outcome, Target
from mouse.model.report import RunError
from mouse.project.digests import stamp_of
from mouse.project.ignore import NEVER_TRACKED
from mouse.runners.command.checks import Checks
from mouse.runners.formats import junit
from mouse.runners.formats.places import Places
from mouse.runners.formats.problems import Problems, outcomes_of
from mouse.runners.formats.results import Outcomes, Result
from mouse.runners.formats.tap import Tap
from mouse.runners.process.transcript import MAX_TEST_OUTPUT, NOT_FOUND, Reader, without_colour

_LINES_KEPT = 200
_MOST_PROBLEMS = 500
_NO_CHECKS = Checks()
_NO_MODULE = re.compile(r"python[\d.]*: No module named (mypy|ruff|pyright)$")


class CommandReader(Reader):
    def __init__(
        self,
        command: str,
        root: Path,
        folder: Path,
        checks: Checks = _NO_CHECKS,
        advice: Callable[[], str | None] = lambda: None,
    ) -> None:
        """`advice` says how to install what the command lacks, if that is known."""
        super().__init__()
        self._advice = advice
        self.expects_tests = True
        self.may_be_killed = checks.only_reads
        self._checks = checks
        self._problems = Problems(checks.tools)
        self._places = Places(root, folder)
        self._command = command
        self._folder = folder
        self._outcomes = Outcomes(self._places)
        self._stale_reports = set(self._xml_files())
        self._tap = Tap(self._take)
        self._unconfirmed: list[Result] = []  # it may yet turn out not to be TAP
        self._has_results = self._has_failures = False
        self._lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self._began = time.monotonic()
        self.start(Target(command, WHOLE_COMMAND))

    def read(self, line: str) -> None:
        line = without_colour(line)
        self._lines.append(line)
        self._tap.read(line)
        self._problems.read(line)

    def end(self, exit_code: int) -> None:
        cut_short = self._tap.end()
        if self._tap.is_tap:
            self._report(self._unconfirmed)
        has_reports = self._tap.is_tap or self._read_reports()
        whole = Outcome(
            test_id=self._command,
            key=WHOLE_COMMAND,
            file="",
            name=self._command,
            duration_ms=(time.monotonic() - self._began) * 1000,
        )
        output = "\n".join(self._lines)[-MAX_TEST_OUTPUT:]
        last_words = output.strip().rpartition("\n")[2]
        has_problems = bool(exit_code) and self._report_problems()
        is_missing = exit_code in NOT_FOUND or (exit_code and _NO_MODULE.search(last_words))
        if is_missing and not self._has_results:
            advice = self._advice() or "install what it needs"
            missing = f"`{self._command}` could not run ({last_words}); {advice}"
            self.errors.append(RunError(type="command_not_found", message=missing, context=output))
        elif self._checks.is_all:
            whole.passed, whole.failed = (
                int(exit_code == 0),
                int(bool(exit_code) and not has_problems),
            )
            if whole.failed:
                message = self._ending(exit_code)
                whole.error_info = ErrorInfo(message=message, output=output, is_static=True)
        elif cut_short:
            message = f"the command stopped early: {cut_short}"
            whole.failed, whole.error_info = (
                1,
                ErrorInfo(message=message, output=output, ending="crashed"),
            )
        elif not (has_reports or self.errors):
            if self.expects_tests:
                self.warnings.append(
                    f"`{self._command}` gave no TAP and wrote no JUnit XML, so only its exit code"
                    " is known and no test is counted."
                )
            whole.passed, whole.failed = int(exit_code == 0), int(exit_code != 0)
            message = self._ending(exit_code)
            whole.error_info = ErrorInfo(message=message, output=output) if exit_code else None
            self.raw_output = output
        elif self._has_results:
            whole.passed = int(exit_code == 0 and not self._has_failures)
        self.report(whole)
        self.conclude(exit_code)

    def _ending(self, exit_code: int) -> str:
        return f"the command exited with code {exit_code}\n" + "\n".join([*self._lines][-10:])

    def _report_problems(self) -> bool:
        """Of a command that failed. Warnings count if nothing else can be the reason."""
        found = self._problems.found
        problems = [problem for problem in found if problem.severity == "error"]
        if not problems and self._checks.is_all and self._checks.counts_warnings:
            problems = [problem for problem in found if problem.severity == "warning"]
        if len(problems) > _MOST_PROBLEMS:
            self.warnings.append(
                f"`{self._command}` found {len(problems):,} problems, of which the first"
                f" {_MOST_PROBLEMS} are listed."
            )
        for outcome in outcomes_of(problems[:_MOST_PROBLEMS], self._places):
            self.report(outcome)
        return bool(problems)

    def _take(self, result: Result) -> None:
        self._unconfirmed.append(result)
        if self._tap.is_tap:
            self._report(self._unconfirmed)
            self._unconfirmed = []

    def _report(self, results: list[Result]) -> None:
        for result in results:
            self._has_results = True
            self._has_failures |= result.verdict == "failed"
            self.report(self._outcomes.of(result))

    def _read_reports(self) -> bool:
        has_any = False
        for file, _ in sorted(set(self._xml_files()) - self._stale_reports):
            try:
                with suppress(OSError):
                    if junit.is_report(file):
                        has_any = True
                        self._report(junit.results_in(file))
            except MouseError as error:
                self.errors.append(RunError.of(error))
        return has_any

    def _xml_files(self) -> Iterator[tuple[Path, str]]:
        """Reports are usually ignored files, so the project's file list will not do."""
        if self._checks.is_all:
            return
        for folder, folders, names in os.walk(self._folder):
            folders[:] = (name for name in folders if name not in NEVER_TRACKED)
            for file in (Path(folder, name) for name in names if name.lower().endswith(".xml")):
                with suppress(OSError):
                    if file.is_file():
                        yield file, stamp_of(file.stat())
