"""Maven's results: from the probe on the JUnit Platform, and else from Surefire's fresh XML."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.report import RunError
from mouse.project.digests import stamp_of
from mouse.runners.formats import junit
from mouse.runners.jvm.poms import Pom
from mouse.runners.jvm.reader import BuildReader, Event
from mouse.runners.jvm.sources import Sources

_GOAL = re.compile(r"\[INFO] --- (?P<plugin>\S+) .*@ (?P<module>\S+) ---")
_RUNNING = re.compile(r"(?:\[INFO] )?Running ([\w.$]+)")
_TALLY = re.compile(
    r"(?:\[\w+] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+"
    r"(?P<timed>, Time elapsed.*?)?(?: -+ in (?P<owner>.+))?"
)
_FORK_DIED = re.compile(r"\[ERROR].*(forked VM terminated|(error|timeout).* in the fork).*")
_UNRESOLVED = re.compile(
    r"Could not resolve dependencies|could not be resolved|Non-resolvable|No plugin found for"
)
_LEFT_OUT = re.compile(r"\[INFO] .* SKIPPED")
_FAILED_GOAL = re.compile(r"\[ERROR] (Failed to execute goal (?P<goal>\S+) .*?on project .*)")
_TEST_GOAL = re.compile(r".*:maven-(surefire-plugin:.*:test|failsafe-plugin:.*:verify)")
_NOT_FOR_A_TEST = re.compile(r"No tests|flakes?\b|Execution \S+ of goal")
_SEED = re.compile(r".*To reproduce ordering use flag -D\w+\.runOrder\.random\.seed=(\d+)")
_COMPILER = re.compile(r"Failed to execute goal \S*(compile|Compile)|Compilation failure")


class SurefireReader(BuildReader):
    install = "mvn -U dependency:go-offline"

    def __init__(
        self,
        job: Job,
        sources: Sources,
        folder: Path,
        events: Path,
        *,
        poms: list[Pom],
        on_compiled: Callable[[], None],
        ends_with_surefire: bool = True,
    ) -> None:
        super().__init__(job, sources, folder, events)
        self._module = self.module_at(str(folder))
        self._modules = {pom.name: pom.folder for pom in poms} or {"": self._module}
        self._on_compiled = on_compiled
        self._ends_with_surefire = ends_with_surefire
        self._unprobed = set(self._modules.values())
        self._read_reports = {(file, stamp) for _, file, stamp in self._reports()}
        self._awaits_a_report = False
        self._death = ""

    def read(self, line: str) -> None:
        super().read(line)
        line = self.lines[-1]
        if goal := _GOAL.fullmatch(line):
            self._module = self._modules.get(goal["module"], self._module)
            self.progress()
        elif running := _RUNNING.fullmatch(line):
            self.open_class(self._module, running[1])
        elif tally := _TALLY.fullmatch(line):
            self._awaits_a_report = True
            for module, owner in list(self.open_classes):
                if not self._death and tally["timed"] and tally["owner"] in (owner, None):
                    self.close_class(module, owner)
        elif line == "[INFO] Tests are skipped.":
            self.messages.append({"kind": "passes_without_tests"})
        elif seed := _SEED.fullmatch(line):
            self.seed = self.seed or int(seed[1])
        elif died := _FORK_DIED.match(line):
            self._death = self._death or died[0].removeprefix("[ERROR] ")
        elif code := re.fullmatch(r"\[ERROR] Process Exit Code: (\d+)", line):
            self._death = f"its JVM exited with code {code[1]}"

    def take(self, event: Event) -> None:
        module = self.module_at(event["module"])
        if event["kind"] == "listening":
            self._unprobed.discard(module)
        elif event["kind"] == "started":
            self.begin(module, event["class"], event["name"])
        else:
            self.finish(module, event)

    def poll(self) -> None:
        # Listed first: the probe has written its events before any report of its module is written.
        reports = list(self._reports()) if self._awaits_a_report else []
        super().poll()
        for module, file, stamp in reports:
            if module in self._unprobed and (file, stamp) not in self._read_reports:
                with suppress(MouseError):  # it is still being written
                    self._read_report(module, file, stamp)
                    self._awaits_a_report = False

    def ended(self, exit_code: int) -> None:
        for module, file, stamp in self._reports():
            if (file, stamp) not in self._read_reports:
                try:
                    self._read_report(module, file, stamp)
                except MouseError as error:
                    self.errors.append(RunError.of(error))
        if self.is_in_a_test and (self._death or exit_code):
            return self.crashed(self._death or f"Maven exited with code {exit_code}")
        self.give_up_on_retries()
        self.progress()
        error_lines = [line for line in self.lines if line.startswith(("[ERROR]", "[FATAL]"))]
        said = "\n".join(error_lines) if exit_code else ""
        goals = [goal for line in said.splitlines() if (goal := _FAILED_GOAL.match(line))]
        if unresolved := next(filter(_UNRESOLVED.search, said.splitlines()), None):
            return self.lacks(f"{unresolved[8:500]}; `{self.install}` fetches what is missing")
        if _COMPILER.search(said) or "problems were encountered while processing the POM" in said:
            self.errors += self.places.build_errors(said, otherwise=self._reason(error_lines))
        elif (self._death and exit_code) or (said and not (goals or self.has_failures)):
            message = f"Maven failed: {self._death or self._reason(error_lines)}"
            self.errors.append(RunError(type="crash", message=message, context=said[-4000:]))
        else:
            self._finish_build(exit_code, goals)
        return None

    def _finish_build(self, exit_code: int, failed_goals: list[re.Match[str]]) -> None:
        others = [
            goal[1].removesuffix(" -> [Help 1]")[:1000]
            for goal in failed_goals
            if not (self.has_failures and _TEST_GOAL.fullmatch(goal["goal"]))
            or _NOT_FOR_A_TEST.search(goal[1])
        ]
        # In quiet mode Maven does not say which modules it left out.
        has_a_summary = "[INFO] BUILD FAILURE" in self.lines or len(self._modules) == 1
        left_modules_out = any(map(_LEFT_OUT.fullmatch, self.lines)) or not has_a_summary
        if not (exit_code and (left_modules_out or others)):
            self._on_compiled()
        self.finish_build(
            exit_code,
            other_failure="\n".join(others),
            has_steps_left=left_modules_out or bool(others) or not self._ends_with_surefire,
        )

    @staticmethod
    def _reason(error_lines: list[str]) -> str:
        telling = [line for line in error_lines if re.search(r"Failed to execute|FATAL| @ ", line)]
        return (telling or error_lines)[0][8:1000].strip()

    def _reports(self) -> Iterator[tuple[str, Path, str]]:
        for module in sorted(self._unprobed):
            for file in sorted((self.sources.root / module / "target").glob("*/TEST-*.xml")):
                with suppress(OSError):
                    if not file.parent.name.endswith("classes"):
                        yield module, file, stamp_of(file.stat())

    def _read_report(self, module: str, file: Path, stamp: str) -> None:
        for result in junit.results_in(file):
            is_of_class = result.name in ("", result.group)
            event = {
                "class": result.group or result.name,
                "name": "" if is_of_class else result.name,
                "verdict": result.verdict,
                "ms": result.duration_ms,
                "trace": result.trace or result.message,
                "output": result.output,
            }
            self.finish(module, event)
        self._read_reports.add((file, stamp))
