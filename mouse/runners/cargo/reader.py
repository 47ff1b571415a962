"""Reads cargo's messages as it builds, and then hands each test program to its own reader."""

import os
import re
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from mouse.model.jobs import Job
from mouse.model.outcomes import SESSION, Usage
from mouse.runners.cargo.crates import Crate, inside, note_artifact, watched_by_script
from mouse.runners.cargo.errors import cargos_error, compile_error
from mouse.runners.cargo.harness import Harness
from mouse.runners.cargo.plan import Memory, Plan, Step
from mouse.runners.cargo.usage import usage_of
from mouse.runners.formats.places import Places
from mouse.runners.gate import Gate, GatedReader
from mouse.runners.process.transcript import without_colour

_RUNNING = re.compile(r" {5}Running .* \((.+)\)$")
_DOCTESTS = re.compile(r" {3}Doc-tests (\S+)$")
_LIBTEST = '{ "type": "'
_LINES_KEPT = 500
_MOST_ERRORS = 20


class CargoReader(GatedReader):
    def __init__(
        self,
        job: Job,
        plan: Plan,
        memory: Memory,
        root: str,
        workspace: Path,
        gate: Gate | None = None,
    ) -> None:
        super().__init__(gate)
        self._job, self._plan, self._memory = job, plan, memory
        self._root, self._workspace = root, workspace
        self._places = Places(Path(root), workspace)
        self._crates: dict[str, Crate] = {}
        self._scripts: dict[str, Crate] = {}  # by package
        self._programs: dict[str, Crate] = {}  # those not yet run, by file name
        self._libraries: dict[str, Crate] = {}
        self._ran: set[str] = set()
        self._current: tuple[Step, Harness] | None = None
        self._said: deque[str] = deque(maxlen=_LINES_KEPT)
        self._is_built = self._has_crashed = False

    def read(self, line: str) -> None:
        if not self._is_built:
            self.progress()
            if message := _object(line):
                return self._take(message)
            return self._said.append(without_colour(line))
        # What a test's child prints may lack its newline, and so come before an event.
        _, mark, rest = line.partition(_LIBTEST)
        if self._current and mark and (event := _object(mark + rest)):
            return self._current[1].take(event)
        line = without_colour(line)
        if (program := _RUNNING.search(line)) and (
            crate := self._programs.pop(os.path.basename(program[1]), None)
        ):
            self._begin(crate, is_doc=False)
        elif (library := _DOCTESTS.search(line)) and library[1] in self._libraries:
            self._begin(self._libraries[library[1]], is_doc=True)
        elif self._current:
            self._current[1].read(line)
        return None

    def end(self, exit_code: int) -> None:
        self.exit_code = exit_code
        self._finish()
        if self._is_built:
            self._memory.crates = self._crates
            self._observe()
        elif exit_code >= 0:
            self.errors = self.errors or [cargos_error("\n".join(self._said), self._places)]
        if self._has_crashed:
            self.messages.append({"kind": "blind"})  # start again, even if no test has finished
        elif self._is_built and exit_code >= 0:
            self.conclude(exit_code)

    def _take(self, message: dict[str, Any]) -> None:
        package = message.get("package_id", "")
        match message.get("reason"):
            case "compiler-artifact" if "path+file:" in package:
                crate = note_artifact(self._crates, message, self._workspace)
                if message["executable"] and message["profile"]["test"]:
                    self._programs[os.path.basename(message["executable"])] = crate
                if crate.kind == "lib":
                    self._libraries[crate.name.replace("-", "_")] = crate
                elif crate.kind == "custom-build":
                    self._scripts[package] = crate
            case "build-script-executed" if script := self._scripts.get(package):
                script.sources.update(watched_by_script(message["out_dir"], script.folder))
            case "compiler-message" if message["message"]["level"].startswith("error"):
                if len(self.errors) < _MOST_ERRORS:
                    self.errors.append(compile_error(message["message"], self._places))
            case "build-finished":
                self._is_built = message["success"]

    def _begin(self, crate: Crate, *, is_doc: bool) -> None:
        self._finish()
        if (step := (crate.root, is_doc)) not in self._plan.left_out:
            self._ran.add(crate.root)
            known = self._job.skip_tests
            harness = Harness(
                self, crate, is_doc=is_doc, root=self._root, places=self._places, known=known
            )
            self._current = step, harness

    def _finish(self) -> None:
        if self._current:
            (step, harness), self._current = self._current, None
            is_partial = bool(self._job.filter) or self._plan.is_resumed(step[0])
            if harness.end(self._memory, is_partial=is_partial):
                self._memory.done.add(step)
            else:
                self._has_crashed = True

    def _observe(self) -> None:
        root, crates = self._root, self._crates.values()
        usage: dict[str, Usage] = {}
        for crate in crates:
            if crate.root in self._ran:
                files = inside(root, crate.test_files)
                usage |= {file: usage.get(file, Usage()) for file in files}
                if (top := os.path.relpath(crate.root, root)) in files:
                    usage[top] |= usage_of(crate, root)
        # What is compiled in must be watched, though it be prose or ignored by git.
        sources = {path for crate in crates for path in crate.sources}
        modules = {path for path in sources if path.endswith(".rs")}
        built = Usage(reads=inside(root, sources - modules), modules=inside(root, modules))
        manifests = {f"{crate.folder}/Cargo.toml" for crate in crates}
        outside = (path for path in sources | manifests if not path.startswith(f"{root}/"))
        self.observe(usage, usage | {SESSION: built}, outside=outside)


def _object(line: str) -> dict[str, Any]:
    with suppress(ValueError):
        if line.startswith("{"):
            return dict(from_json(line))
    return {}
