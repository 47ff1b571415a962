"""Follows a build by its console, and by the file in which Mouse's probe writes of each test."""

import json
import os
import re
from abc import abstractmethod
from collections import Counter, deque
from pathlib import Path
from typing import Any

from mouse.model.jobs import Job
from mouse.model.outcomes import ErrorInfo, Outcome, Target
from mouse.model.report import RunError
from mouse.runners.formats.places import Places
from mouse.runners.jvm.sources import Method, Sources
from mouse.runners.jvm.traces import error_in
from mouse.runners.process import garbled
from mouse.runners.process.transcript import MAX_TEST_OUTPUT, Reader, without_colour

Event = dict[str, Any]

_LINES_KEPT = 1000
_NO_JAVA = re.compile(r"JAVA_HOME (environment variable )?is (not|set to an invalid).*")


class BuildReader(Reader):
    poll_s = 0.05
    install: str  # the command that fetches the project's dependencies

    def __init__(self, job: Job, sources: Sources, folder: Path, events: Path) -> None:
        super().__init__()
        self.sources = sources
        self.places = Places(sources.root, folder)
        self.lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self.open_classes: dict[tuple[str, str], str] = {}  # by module and class, to its file
        self.has_failures = False
        self.retries = False  # the build runs a test again when it fails
        self.fails_fast = False  # it calls tests skipped that a failure kept from starting
        self.seed: int | None = None
        self._may_pass_yet: dict[tuple[str, str, str], Outcome] = {}
        self._failures_asked_for: list[bool] = []
        self._job = job
        self._wanted = None if job.tests is None else {test.key for test in job.tests}
        self._events, self._offset = events, 0
        self._running: dict[tuple[str, str, str], list[Target]] = {}
        self._key_counts: Counter[str] = Counter()
        self._files: set[str] = set()

    @abstractmethod
    def take(self, event: Event) -> None: ...

    @abstractmethod
    def ended(self, exit_code: int) -> None:
        """Call `crashed` or `finish_build`, or add to `errors`."""

    def read(self, line: str) -> None:
        self.lines.append(without_colour(line))

    def poll(self) -> None:
        with self._events.open("rb") as stream:
            stream.seek(self._offset)
            added = stream.read()
        whole_lines = added[: added.rfind(b"\n") + 1]
        self._offset += len(whole_lines)
        for line in whole_lines.splitlines():
            try:
                self.take(json.loads(line))
            except garbled.SYMPTOMS as error:
                self.errors = self.errors or [garbled.unreadable(error)]

    def end(self, exit_code: int) -> None:
        self.poll()
        if exit_code and not self._files and (said := _NO_JAVA.search("\n".join(self.lines))):
            self.lacks(f"Java was not found ({said[0]}); install a JDK, or correct JAVA_HOME")
        else:
            self.ended(exit_code)

    def finish_build(self, exit_code: int, *, other_failure: str, has_steps_left: bool) -> None:
        """`other_failure` is that of a step which did not fail for its tests."""
        self.give_up_on_retries()
        if exit_code and other_failure:
            self.fail_command(other_failure)
        elif not exit_code and self.has_failures:
            self.messages.append({"kind": "failures_ignored"})
        if exit_code and has_steps_left:
            self.messages.append({"kind": "stopped_early"})
        if self._failures_asked_for and not (any(self._failures_asked_for) or other_failure):
            exit_code = 0  # JUnit 4 ran more than was asked for, and only that failed
        self.observe(self._files - {""}, seed=self.seed)
        self.conclude(exit_code)

    def give_up_on_retries(self) -> None:
        for outcome in self._may_pass_yet.values():
            self._report(outcome)
        self._may_pass_yet.clear()

    def lacks(self, message: str) -> None:
        context = "\n".join([*self.lines][-20:])
        self.errors.append(RunError(type="command_not_found", message=message, context=context))

    def module_at(self, folder: str) -> str:
        return os.path.relpath(os.path.realpath(folder), os.path.realpath(self.sources.root))

    def open_class(self, module: str, owner: str) -> None:
        """Its file takes the blame for a hang or a crash that is no one test's."""
        if file := self.sources.home_of(owner, module):
            self.open_classes[module, owner] = file
            self.messages.append({"kind": "loading", "file": file, "test_id": file})

    def close_class(self, module: str, owner: str) -> None:
        file = self.open_classes.pop((module, owner), None)
        if file and file not in self.open_classes.values():
            self.messages.append({"kind": "loaded", "file": file})

    def begin(self, module: str, owner: str, name: str) -> None:
        earlier = self._may_pass_yet.get((module, owner, name))
        test = earlier.target if earlier else self._target(module, owner, name)
        self._running.setdefault((module, owner, name), []).append(test)
        if self._is_wanted(test):
            self.start(test)

    def finish(self, module: str, event: Event) -> None:
        """With no name, it is the set-up or teardown of a class."""
        owner, name, verdict = event["class"], event["name"], event["verdict"]
        begun = self._running.get((module, owner, name))
        is_live = bool(begun)  # a report has only the last word on each test
        test = begun.pop(0) if begun else self._target(module, owner, name)
        method = Method.of(test.key)
        outcome = Outcome(
            **test._asdict(),
            file=test.file,
            name=name.replace("()", "") or owner,
            line=self.sources.line_of(test.file, method.name) if method else None,
            passed=verdict == "passed",
            failed=verdict == "failed",
            skipped=verdict == "skipped",
            duration_ms=float(event["ms"]),
        )
        if trace := event["trace"] or ("it failed" if outcome.failed else ""):
            error_info = error_in(trace, test.file, module, self.sources, install=self.install)
            error_info.output = event.get("output", "")[-MAX_TEST_OUTPUT:]
            error_info.phase = "call" if name else "setup"
            outcome.error_info, outcome.hidden_error_info = (
                (error_info, None) if outcome.failed else (None, error_info)
            )
        self._files.add(test.file)
        earlier = self._may_pass_yet.get((module, owner, name))
        if self.retries and outcome.failed and is_live:
            self._may_pass_yet[module, owner, name] = earlier or outcome
            self.withdraw(test)
            return
        if earlier and outcome.passed:
            outcome.hidden_error_info = self._may_pass_yet.pop((module, owner, name)).error_info
        self._report(outcome)

    @property
    def is_in_a_test(self) -> bool:
        return any(self._running.values()) or bool(self.open_classes)

    def crashed(self, how: str) -> None:
        """With no conclusion, the build is started again for the other tests."""
        self.give_up_on_retries()
        error_info = ErrorInfo(message=how, output="\n".join([*self.lines][-50:]), ending="crashed")
        self.messages.append({"kind": "interrupted", "error_info": error_info.model_dump()})
        if not any(self._is_wanted(test) for tests in self._running.values() for test in tests):
            error_info.message = f"the class ended the run: {how}"
            for file in set(self.open_classes.values()):
                self.report(
                    Outcome(
                        test_id=file,
                        key=file,
                        file=file,
                        name=file,
                        failed=1,
                        error_info=error_info,
                    )
                )
        self.progress()

    def _report(self, outcome: Outcome) -> None:
        is_wanted = self._is_wanted(outcome.target)
        is_cut_short = bool(outcome.skipped) and self.fails_fast and self.has_failures
        if is_cut_short or (outcome.failed and outcome.key == outcome.file):
            self.messages.append({"kind": "stopped_early"})
        if outcome.failed:
            self.has_failures = True
            self._failures_asked_for.append(is_wanted)
        if is_wanted and not is_cut_short:
            self.report(outcome)

    def _target(self, module: str, owner: str, name: str) -> Target:
        file = self.sources.home_of(owner, module)
        label = f"{owner}#{name.replace('()', '')}" if name else owner
        key = file if file and not name else f"{file}::{label}"
        # Modules may each have a class of this name.
        test_id = label if module == "." else f"{module}:{label}"
        self._key_counts[key] += 1
        if (number := self._key_counts[key]) > 1:
            return Target(f"{test_id} ({number})", f"{file}::{label}#{number if name else ''}")
        return Target(test_id, key)

    def _is_wanted(self, test: Target) -> bool:
        if test.key in self._job.skip_tests or test.file in self._job.skip_files:
            return False
        if self._wanted is None or test.key == test.file:
            return True
        # A method whose arguments could not be made has invocations when it is run again.
        method_key = re.sub(r"(\[\d+])+$", "", test.key)
        return not self._wanted.isdisjoint((test.key, test.file, method_key))
