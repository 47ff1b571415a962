"""Gradle's results, as Mouse's init script reports them."""

import json
import re
from pathlib import Path

from mouse.model.jobs import Job
from mouse.model.outcomes import Omission
from mouse.model.report import RunError
from mouse.runners.jvm.reader import BuildReader, Event
from mouse.runners.jvm.sources import Sources

_WORKER_DIED = re.compile(r"'(Gradle Test Executor \d+)' finished with non-zero exit value (\d+)")
_LEFT_EARLY = re.compile(r"Test process encountered an unexpected problem|Could not complete exec")
_TESTS_FAILED = "There were failing tests"
_UNRESOLVED = re.compile(
    r"(Could not (resolve|find) [\w.-]+:[\w.-]+|Plugin \[id: .* was not found"
    r"|Cannot find a Java installation|No matching toolchains found).*"
)
_OF_THE_CLASS = ("initializationError", "executionError", "classMethod")
_COMPILER_ERROR = re.compile(r": error: |^e: |^\S.*\.groovy: \d+: ")
_COMPILING = re.compile(r":(compile|kapt|ksp)\w*$")
_MOST_DIAGNOSTICS = 1000
_SCRIPT_ERROR = re.compile(r"(?:Build file|Settings file|Script) '(.+)' line: (\d+)")


class GradleReader(BuildReader):
    install = "gradle --refresh-dependencies testClasses"

    def __init__(
        self,
        job: Job,
        sources: Sources,
        folder: Path,
        events: Path,
        *,
        modules: Path,
        failed_in: dict[str, str],
    ) -> None:
        """`failed_in` is given the task in which each test file has a failure."""
        super().__init__(job, sources, folder, events)
        self._modules = modules
        # When a JVM dies, Gradle calls its test skipped and its class finished. So these events
        # wait, by task and JVM, for a sign that it lives.
        self._unconfirmed: dict[tuple[str, str], list[Event]] = {}
        self._vanished: set[str] = set()
        self._death = ""
        self._failures: list[str] = []  # of tasks, other than by failing tests
        self._diagnostics: list[str] = []
        self._tasks_left: set[str] = set()
        self._failed_to_compile = False
        self._failed_in = failed_in

    def read(self, line: str) -> None:
        super().read(line)
        if len(self._diagnostics) < _MOST_DIAGNOSTICS and _COMPILER_ERROR.search(self.lines[-1]):
            self._diagnostics.append(self.lines[-1].strip())

    def take(self, event: Event) -> None:
        if event["kind"] == "modules":
            self._modules.write_text(json.dumps(event["modules"]))
        elif event["kind"] == "planned":
            self._tasks_left.update(event["tasks"])
        elif event["kind"] == "omitted":
            self.omit(Omission.model_validate(event))
        elif event["kind"] == "vanished":
            self._vanished.add(event["worker"])
        elif event["kind"] == "task":
            self._task_ended(event["task"], event["failure"])
        else:
            waiting = self._unconfirmed.setdefault((event["task"], event["worker"]), [])
            waiting.append(event)
            if event["kind"] != "closed" and event.get("verdict") != "skipped":
                self._accept(waiting)

    def ended(self, exit_code: int) -> None:
        if (exit_code or self._death) and self.is_in_a_test:
            return self.crashed(self._death or f"Gradle exited with code {exit_code}")
        self.progress()
        output = "\n".join(self.lines)
        problem = output.partition("* What went wrong:\n")[2].partition("\n* Try:")[0].strip()
        reason = " ".join((self._failures[0] if self._failures else problem).split())[:1000]
        if not exit_code or (self.has_failures and not self._failures):
            self.finish_build(exit_code, other_failure="", has_steps_left=bool(self._tasks_left))
        elif unresolved := _UNRESOLVED.search("\n".join([*self._failures, problem])):
            self.lacks(f"{unresolved[0][:500]}; `{self.install}` fetches what is missing")
        elif self._failures and not self._failed_to_compile:
            self.finish_build(
                exit_code, other_failure=reason, has_steps_left=bool(self._tasks_left)
            )
        elif self._diagnostics:
            self.errors += self.places.build_errors("\n".join(self._diagnostics), otherwise=reason)
        elif reason:
            error = RunError(type="build_failure", message=reason, context=output[-4000:])
            if script := _SCRIPT_ERROR.search(output):
                error.file, error.line = self.places.file(script[1]), int(script[2])
            self.errors.append(error)
        return None

    def _task_ended(self, task: str, failure: str) -> None:
        dead = dict(_WORKER_DIED.findall(failure))
        is_unnamed = not dead and bool(_LEFT_EARLY.search(failure))
        for (its_task, worker), waiting in self._unconfirmed.items():
            if its_task == task and (worker in {*dead, *self._vanished} or is_unnamed):
                code = f" with code {dead[worker]}" if worker in dead else ""
                self._death = f"its JVM exited{code}"
            elif its_task == task and "cancelled" not in failure:
                self._accept(waiting)
        if failure and _TESTS_FAILED not in failure:
            self._failures.append(failure)
            self._failed_to_compile |= bool(_COMPILING.search(task))
        self._tasks_left.discard(task)
        if not self.open_classes:
            self.progress()

    def _accept(self, events: list[Event]) -> None:
        for event in events:
            module, owner = self.module_at(event["module"]), event["class"]
            if event["name"] in _OF_THE_CLASS:
                event["name"] = ""
            if event["kind"] == "finished":
                self.finish(module, event)
                if event["verdict"] == "failed":
                    self._failed_in[self.sources.home_of(owner, module)] = event["task"]
            elif event["kind"] == "started":
                self.begin(module, owner, event["name"])
            elif event["kind"] == "opened":
                self.open_class(module, owner)
            else:
                self.close_class(module, owner)
        events.clear()
