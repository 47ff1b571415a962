"""From what a user types to tests: a test's id, a line of a source file, or a path."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from mouse.engine.planning.callers import callers_of, functions_of
from mouse.engine.planning.selection import prepare_selection, settling
from mouse.engine.workspace.chosen import ChosenTests
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.locations import Locator
from mouse.impact.source_cache import unseen_edit
from mouse.model.errors import MouseError
from mouse.model.ids import is_within, target_for, ways_to_split
from mouse.model.outcomes import WHOLE_COMMAND, Target
from mouse.model.sources import Span, is_file
from mouse.project.paths import is_under, project_path

_LINE = re.compile(r"(.+?):(\d{1,9})(:\d+)?")  # editors add a column
_NAMED = "it was named"
HOW_TO_NAME = "name a file or folder of the project, a test by its id, or FILE:LINE"


class Naming:
    def __init__(self, workspace: Workspace, runtimes: Sequence[SuiteRuntime], cwd: Path) -> None:
        """An id may name a test of any suite. A line or a path reaches only those of `runtimes`."""
        self._workspace = workspace
        self._runtimes = runtimes
        self._cwd = cwd
        self.chosen = ChosenTests()

    def path_of(self, name: str) -> str:
        """A name is from the current folder if that is in the project, else from its root."""
        root, cwd = self._workspace.root, self._cwd
        is_from_cwd = cwd.is_relative_to(root) or Path(os.path.realpath(cwd / name)).is_relative_to(
            root
        )
        return project_path(root, name, base=cwd if is_from_cwd else root)

    async def add_all(self, names: Sequence[str], suites: Sequence[SuiteRuntime]) -> ChosenTests:
        """A path stands for the test files under it, or else for those that it reaches."""
        for name in names:
            if not await self.add_unless_a_path(name, suites):
                await self._add_path(name)
        return self.chosen

    async def add_unless_a_path(self, name: str, suites: Sequence[SuiteRuntime]) -> bool:
        """`suites` are those in which to look for an id."""
        if os.path.exists(self._cwd / name) or self._file_named(name):
            return False
        if (line := _LINE.fullmatch(name)) and (file := self._file_named(line[1])):
            await self._add_line(file, int(line[2]))
            return True
        split = ((self._file_named(start), rest) for start, rest in ways_to_split(name))
        file, rest = next((each for each in split if each[0]), (None, name))
        if file and file.endswith(".go") and "/" in rest:  # Go writes a subtest's spaces so
            rest = re.sub(r" (?![#(]\d)", "_", rest)
        test_id = f"{file or ''}{rest}"
        found = {runtime: self._tests_with(runtime, test_id, file) for runtime in suites}
        if file and not any(found.values()):
            raise MouseError(
                f"Mouse knows no test {test_id}",
                hint=f"check the id; if the test is new, run {file} once",
            )
        for runtime, tests in found.items():
            self.chosen.add(runtime.suite.name, tests, _NAMED)
        self.chosen.names += [test_id] if any(found.values()) else []
        return any(found.values())

    def _file_named(self, name: str) -> str | None:
        """Ids are printed from the project's root, so that is tried too."""
        digests = self._workspace.files.digests
        try:
            path = self.path_of(name)
        except MouseError:
            return None
        return path if path in digests else name if name in digests else None

    def _tests_with(self, runtime: SuiteRuntime, test_id: str, file: str | None) -> list[Target]:
        store, masked = runtime.store, runtime.context.mask(test_id)
        records = (store.records | runtime.provisional).values()
        known = [record.target for record in records if is_within(record.test_id, masked)]
        if any(test.test_id == masked for test in known):
            return known
        if file is None:  # the runner's ids hold no path
            return [] if any(is_under(test.file, test_id) for test in known) else known
        has_run = store.observed_at.get(file) == self._workspace.files.digests[file]
        if file.endswith(".py") and known:  # its runners take the name of a class or a function
            return [Target.named(test_id)]
        if has_run and file not in store.records:  # which it is if it failed to load
            return known
        if known:  # the group may have gained a test
            return [Target.named(file)]
        if not runtime.index.is_test_file(file):
            return []
        definition = Locator.on_disk(self._workspace.root, file).find(test_id)
        if not (definition and definition.is_exact):
            return []
        is_whole = definition.is_a_group and not file.endswith(".py")
        return [Target.named(file) if is_whole else target_for(test_id, file)]

    async def _add_line(self, file: str, line: int) -> None:
        workspace = self._workspace
        content = workspace.sources.read_any(file)
        if content is not None and not (count := len(content.splitlines())) >= line > 0:
            raise MouseError(f"{file} has no line {line}", hint=f"it has {count:,}")
        self.chosen.names.append(f"{file}:{line}")
        around = [f for f in await functions_of(workspace, file) if f.first <= line <= f.last][:1]
        why: str | None
        for runtime in self._runtimes:
            if not runtime.speaks(file):
                why = "the file is not in its language"
            elif not around:
                why = f"Mouse finds no function at line {line}"
            elif (why := await self._add_callers(runtime, file, around)) is None:
                continue
            self.chosen.fall_backs[runtime.suite.name] = why
            await self._add_reached(runtime, [file])

    async def _add_callers(
        self, runtime: SuiteRuntime, file: str, around: list[Span]
    ) -> str | None:
        """Returns why they are not known, if they are not."""
        [(name, callers)] = (await callers_of(self._workspace, runtime, file, around)).items()
        if callers.runs_on_import:
            return f"{name} runs while modules are imported"
        if not (callers.records or callers.is_complete):
            if runtime.kind.records:
                return "the calls of its tests are not yet recorded; `mouse run --all --record` does that"
            return f"Mouse does not follow the calls of {runtime.suite.runner} tests"
        tests = (Target.named(r.file) if callers.is_by_file else r.target for r in callers.records)
        self.chosen.add(runtime.suite.name, tests, f"it executes {name} in {file}")
        return None

    async def _add_path(self, name: str) -> None:
        path = self._file_named(name) or self.path_of(name)
        files = [
            file for file in self._workspace.files.digests if is_under(file, path) and is_file(file)
        ]
        if not files:
            raise MouseError(f"{name} does not exist", hint=HOW_TO_NAME)
        self.chosen.names.append(path)
        own = {r: sorted(filter(r.index.is_test_file, files)) for r in self._runtimes}
        for runtime, test_files in own.items():
            self.chosen.add(runtime.suite.name, map(Target.named, test_files), _NAMED)
            if not any(own.values()):
                await self._add_reached(runtime, files)
        self.chosen.folders += [path] if files != [path] else []

    async def _add_reached(self, runtime: SuiteRuntime, files: list[str]) -> None:
        present = dict.fromkeys(files, "")
        edits = [unseen_edit(file, present, present) for file in files]
        await prepare_selection(self._workspace, [runtime], edits)
        selection = settling(self._workspace, runtime, edits)
        if selection.whole:
            self.chosen.add(runtime.suite.name, [Target.named(WHOLE_COMMAND)], selection.whole)
        for file, reason in sorted(selection.files.items()):
            self.chosen.add(runtime.suite.name, [Target.named(file)], reason)
