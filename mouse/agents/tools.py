"""The tools. Each class is one tool's arguments, and its docstring is what the agent reads."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from mouse.agents.commands import Commands
from mouse.model.errors import MouseError
from mouse.model.history import FlakyTest
from mouse.model.report import Affected, Failure, Report, StatusReport
from mouse.present import answers
from mouse.present.lookup import failure_named
from mouse.present.phrases import listed
from mouse.project.paths import project_path


def _no_flag(name: str) -> str:
    if name.startswith("-") or not name.isprintable():
        raise ValueError("give a name, with no leading dash or control character")
    return name


_Text = Annotated[str, Field(min_length=1, max_length=4096)]
_Name = Annotated[_Text, AfterValidator(_no_flag)]
_Id = Annotated[_Text, Field(pattern=r"^[^\x00]*$")]
_Limit = Annotated[int, Field(ge=1, le=1000, description="How many to list.")]


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    runs_tests: ClassVar[bool] = False

    @abstractmethod
    async def answer(self, commands: Commands) -> str: ...


class Status(Tool):
    """Where the whole project's tests stand, at once. Runs nothing: after an edit, use `wait`."""

    limit: _Limit = answers.USUAL_LIMIT

    async def answer(self, commands: Commands) -> str:
        return answers.of_status(*await _status(commands), limit=self.limit)


class Wait(Tool):
    """The verdict on every edit saved so far. Call it after editing, and before you finish."""

    runs_tests = True

    depth: Literal["likely", "settled", "full"] = Field(
        default="settled",
        description="likely: a quick look that can fail but never pass. "
        "settled: every test that the edits can reach. full: every test.",
    )
    fail_fast: bool = Field(
        default=False, description="Answer at the first confirmed failure. Best after an edit."
    )
    timeout: float = Field(default=50, ge=0, le=3600, description="Seconds until it gives up.")
    limit: _Limit = answers.USUAL_LIMIT

    async def answer(self, commands: Commands) -> str:
        await commands.have_daemon()
        flags = [] if self.depth == "settled" else [f"--{self.depth}"]
        flags += ["--fail-fast"] * self.fail_fast
        found = await _status(commands, "wait", f"--timeout={self.timeout}", *flags)
        return answers.of_status(*found, limit=self.limit)


class _Choosing(Tool):
    paths: list[_Text] = Field(
        default=[],
        max_length=200,
        description="Source or test files, or folders, from the project's root. "
        "FILE:LINE is the tests that execute that line's function. "
        "Default: git's uncommitted changes.",
    )
    since: _Name | None = Field(default=None, description="All that changed since this git ref.")
    suites: list[_Name] = Field(default=[], max_length=50, description="Only these suites.")

    def choice(self, root: Path) -> Iterator[str]:
        if self.since:
            yield f"--since={self.since}"
        yield from (f"--suite={suite}" for suite in self.suites)
        yield "--"
        yield from (f"./{project_path(root, path)}" for path in self.paths)


class ListAffected(_Choosing):
    """Which test files a change can reach, or which tests execute a FILE:LINE. Runs nothing."""

    limit: _Limit = 10

    async def answer(self, commands: Commands) -> str:
        outcome = await commands.ask("affected", *self.choice(commands.root))
        return answers.of_affected(Affected.model_validate_json(outcome.json), limit=self.limit)


class Run(_Choosing):
    """Run chosen tests now, in fresh processes. To check your edits, `wait` is quicker."""

    runs_tests = True

    tests: list[_Id] = Field(default=[], max_length=200, description="Tests, by their ids.")
    all: bool = Field(default=False, description="Every test of every suite.")
    only_failed: bool = Field(default=False, description="What failed last time.")
    limit: _Limit = answers.USUAL_LIMIT

    async def answer(self, commands: Commands) -> str:
        if self.all + self.only_failed + bool(self.paths or self.since or self.tests) > 1:
            raise MouseError(
                "these arguments exclude each other",
                hint="give one of `all`, `only_failed`, or `paths`, `tests` and `since`",
            )
        scope = ["--all"] * self.all + ["--only-failed"] * self.only_failed
        outcome = await commands.ask("run", *scope, *self.choice(commands.root), *self.tests)
        run = Report.model_validate_json(outcome.json)
        if run.status != "pass":
            return answers.of_bad_run(run, limit=self.limit)
        # The tests that ran may be few, or none: only the project's status can say PASS.
        return answers.of_status(*await _status(commands), limit=self.limit, after=run)


class ShowFailure(Tool):
    """One failure in full: message, traceback, output, related changes, and how to rerun it."""

    test: _Text = Field(description="The test's id, or a part that only it has.")
    suite: _Name | None = Field(default=None, description="If several suites have that id.")

    async def answer(self, commands: Commands) -> str:
        status, _ = await _status(commands)
        if failure := self.among(status.failures):
            return answers.of_failure(failure, status)
        # A run beside a daemon, or of a deferred suite, can leave the status as it was.
        runs = await commands.ask("history", "--limit=1")
        if json.loads(runs.json)["runs"]:
            latest = Report.model_validate_json((await commands.ask("report", "latest")).json)
            if failure := self.among(latest.failures):
                return answers.of_failure(failure, latest)
        known = listed([failure.test_id for failure in status.failures], 5)
        raise MouseError(
            f"no failure like {self.test!r} is known (verified: {status.verified})",
            hint=f"name one of {known}" if known else "call `wait` for a verdict",
        )

    def among(self, failures: list[Failure]) -> Failure | None:
        return failure_named(self.test, self.suite, failures)


class ListFlaky(Tool):
    """The tests that past runs have shown to be unstable, with the evidence."""

    limit: _Limit = 10

    async def answer(self, commands: Commands) -> str:
        found = json.loads((await commands.ask("flaky")).json)["flaky_tests"]
        return answers.of_flaky(list(map(FlakyTest.model_validate, found)), limit=self.limit)


async def _status(
    commands: Commands, name: str = "status", *arguments: str
) -> tuple[StatusReport, bool]:
    """The report, and whether it is a verdict at the depth asked for."""
    outcome = await commands.ask(name, *arguments)
    return StatusReport.model_validate_json(outcome.json), outcome.exit_code != 3


TOOLS: dict[str, type[Tool]] = {
    "status": Status,
    "wait": Wait,
    "affected": ListAffected,
    "run": Run,
    "failure": ShowFailure,
    "flaky": ListFlaky,
}
