"""The builds of a workspace's packages, and which of them each suite may need."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mouse.model.builds import Build, WorkspaceBuilds, below
from mouse.model.suite import Suite
from mouse.project.paths import is_under
from mouse.runners.node import manifest
from mouse.runners.node.guards import build_variables
from mouse.runners.node.monorepo import Monorepo
from mouse.runners.node.scripts import steps_of
from mouse.runners.node.step import Step
from mouse.runners.node.task_runners import Task, UnknownTasksError, task_runner_of
from mouse.runners.node.tasks import Division, divided

_BUILD = "build"
_ENTRY_FIELDS = ("main", "module", "exports", "bin")
_FOR_TESTS = r"(tests?|__tests__|e2e|coverage)/"
_SETTINGS = r"([^/]*\.(json|[cm]?[jt]s|ya?ml|lock)|\.[^/]*rc)"  # beside the workspace's manifest
# They finish no test that would show progress, and take many minutes on a cold cache.
_TASKS_TIMEOUT_S = 3600
_BUILDERS = ("turbo", "nx", "lerna")


def with_builds(root: Path, suites: list[Suite]) -> list[Suite]:
    homes = {
        posixpath.relpath(folder, root)
        for suite in suites
        for folder in manifest.upwards(root / suite.directory)
        if folder.is_relative_to(root) and (folder / "package.json").is_file()
    }
    for home in sorted(homes):
        if (repo := Monorepo(root / home)).members:
            suites = _Builds(repo, home).given_to(suites)
    return suites


class _Builds:
    def __init__(self, repo: Monorepo, home: str) -> None:
        self._repo = repo
        self._home = home
        self._runner = task_runner_of(repo)
        self._division = divided(repo) or Division()
        self._tests = self._division.tests
        self._variables = build_variables(repo.home)
        self._builds: dict[Task, Build] = {}
        for member in repo.members:
            if _BUILD in repo.scripts_of(member):
                self._add(Task(member, _BUILD), set())
        for tasks in self._tests.values():
            for task in tasks:
                self._add(task, set())

    def given_to(self, suites: list[Suite]) -> list[Suite]:
        suites = self._as_divided(suites)
        given = [self._given_to(suite) if self._may_need(suite) else suite for suite in suites]
        # A test script that builds its package must not do so under another package's tests.
        builders = [s for s in suites if self._member(s) != "." and self._builds_itself(s)]
        for index, suite in enumerate(given):
            needs = self._repo.needs(self._member(suite)) if suite.builds.in_order else []
            earlier = [
                each.name
                for each in builders
                if (other := self._member(each)) in needs
                and self._member(suite) not in self._repo.needs(other)
                and not each.after
            ]
            if not suite.runs_tests:  # it may build anything again
                earlier = [
                    each.name
                    for each in suites
                    if each.runs_tests and is_under(each.directory, self._home)
                ]
            given[index] = replace(suite, after=tuple(dict.fromkeys([*suite.after, *earlier])))
        return given

    def _as_divided(self, suites: list[Suite]) -> list[Suite]:
        """Also where the settings spell out the suites that would have been found."""
        others, omissions = self._division.other_command, tuple(self._division.omissions)
        members = {test.member for test in self._tests}
        first = next((suite for suite in suites if self._member(suite) in members), None)
        return [
            replace(suite, runs_tests=False, timeout=suite.timeout or _TASKS_TIMEOUT_S)
            if others and (suite.directory, suite.command) == (self._home, others)
            else replace(suite, omissions=omissions)
            if suite is first
            else suite
            for suite in suites
        ]

    def _member(self, suite: Suite) -> str:
        return posixpath.relpath(suite.directory, self._home)

    def _may_need(self, suite: Suite) -> bool:
        member = self._member(suite)
        is_ours = member == "." or member in self._repo.members
        if not is_ours or suite.always_builds or suite.language not in ("javascript", "typescript"):
            return False
        is_built_by_root = member == "." and (suite.build_command or self._builds_itself(suite))
        return not (is_built_by_root and suite.runs_tests)

    def _builds_itself(self, suite: Suite) -> bool:
        member = self._member(suite)
        if member != "." and member not in self._repo.members:
            return False
        return any(
            _BUILD in step.scripts
            or self._runs_builds(step)
            or (step.program == "tsc" and "--noEmit" not in step.arguments and member == ".")
            for step in steps_of(suite.command or "npm test", self._repo.home / member)
        )

    def _runs_builds(self, step: Step) -> bool:
        """A task runner does, unless it runs no task but those that it is given."""
        if step.program not in _BUILDERS:
            return False
        if any(_BUILD in word for word in step.arguments):
            return True
        if step.program == "turbo":
            return {"--parallel", "--only"}.isdisjoint(step.arguments)
        return step.program == "nx" or (self._repo.home / "nx.json").is_file()

    def _given_to(self, suite: Suite) -> Suite:
        repo, member = self._repo, self._member(suite)
        needs = repo.needs(member)
        if member == ".":
            needs = [*needs, *(each for other in repo.members for each in repo.needs(other))]
        required = [
            task
            for test, tasks in self._tests.items()
            if test.member == member and _runs(suite, test, repo)
            for task in tasks
        ]
        own = self._builds.get(Task(member, _BUILD))
        left_out = own.key if own and self._builds_itself(suite) else None
        builds = WorkspaceBuilds(
            in_order=tuple(build for build in self._builds.values() if build.key != left_out),
            declared=self._keys(Task(each, _BUILD) for each in needs),
            required=self._keys(required),
            # A task runner's script says for itself whether a package is built before its tests.
            own=own.key if own and suite.build_command and not self._tests else None,
        )
        return replace(suite, builds=builds, build_command=None)

    def _keys(self, tasks: Iterable[Task]) -> frozenset[str]:
        return frozenset(self._builds[task].key for task in tasks if task in self._builds)

    def _add(self, task: Task, begun: set[Task]) -> None:
        if task in self._builds or task in begun:
            return
        begun.add(task)
        repo, runner, directory = self._repo, self._runner, self._from_root(task.member)
        earlier = [Task(each, _BUILD) for each in repo.needs(task.member)]
        earlier = [each for each in earlier if _BUILD in repo.scripts_of(each.member)]
        command, runs_in = manifest.script_command(repo.home / task.member, task.name), directory
        if runner and runner.knows(task):
            with suppress(UnknownTasksError):
                earlier = [*earlier * (task.name == _BUILD), *runner.before(task)]
            command, runs_in = runner.command_for(task), self._home
        for each in earlier:
            self._add(each, begun)
        needs = [self._builds[each] for each in earlier if each in self._builds]
        self._builds[task] = Build(
            key=f"{directory}#{task.name}",
            name=directory if task.name == _BUILD else f"{directory} ({task.name})",
            directory=directory,
            command=command,
            runs_in=runs_in,
            variables=self._variables,
            is_repeated=task.name != _BUILD,
            imported_as=repo.name_of(task.member),
            sources="|".join(self._sources(task, [each.member for each in earlier])),
            outputs=tuple(dict.fromkeys(self._entries(task.member))),
            needs=frozenset(key for build in needs for key in (build.key, *build.needs)),
        )

    def _sources(self, task: Task, earlier: list[str]) -> Iterator[str]:
        """Its package, those that it may bundle, and what its script names elsewhere."""
        repo = self._repo
        steps = repo.steps_of(task.member, task.name)
        reads_tests = any("tsc" in step.program for step in steps)
        for member in dict.fromkeys([task.member, *repo.needs(task.member), *earlier]):
            is_whole = reads_tests and member == task.member
            yield f"{below(self._from_root(member))}{'' if is_whole else f'(?!{_FOR_TESTS})'}.*"
        for word in (word for step in steps for word in step.arguments):
            if (named := word.rpartition("=")[2]).startswith("../"):
                folder = posixpath.dirname(self._from_root(f"{task.member}/{named}"))
                if folder and not is_under(self._from_root(task.member), folder):
                    yield f"{below(folder)}.*"
        yield below(self._home) + _SETTINGS

    def _entries(self, member: str) -> Iterator[str]:
        fields = self._repo.members[member].fields
        for entry in [*_strings([fields.get(name) for name in _ENTRY_FIELDS])] or ["index.js"]:
            path = self._from_root(f"{member}/{entry.partition('*')[0]}")
            if is_under(path, self._from_root(member)) and path != self._from_root(member):
                # Node completes `main`, and a pattern stands for a folder.
                yield from [path] if re.search(r"\.\w+$", path) else [f"{path}.js", path]

    def _from_root(self, path: str) -> str:
        return posixpath.normpath(f"{self._home}/{path}")


def _runs(suite: Suite, test: Task, repo: Monorepo) -> bool:
    steps = steps_of(suite.command or "npm test", repo.home / test.member)
    return any(test.name in step.scripts for step in steps)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
