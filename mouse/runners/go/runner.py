"""Runs `go test`, and asks `go list` what depends on what."""

import asyncio
import json
import os
import random
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from mouse.model.coverage import Measurement
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import RunResult, Target
from mouse.model.units import Unit
from mouse.project.paths import folder_of, is_under
from mouse.runners.formats.places import Places
from mouse.runners.go.command import GoCommand
from mouse.runners.go.coverage import PROFILE, measurement_in
from mouse.runners.go.faults import errors_in
from mouse.runners.go.packages import FILE_FIELDS, GRAPH_FIELDS, Package, packages_in, units_of
from mouse.runners.go.plan import name_of, pattern_for, shares_of, wrapper
from mouse.runners.go.reader import GoReader
from mouse.runners.protocol import Environment, Listener, Reference, Setting
from mouse.runners.tool import Invocation, ToolRunner

_OFFLINE = {"GOPROXY": "off", "GONOPROXY": "none"}  # or go would install what is missing
_ASKED = "GOVERSION GOROOT GOENV GOOS GOARCH CGO_ENABLED CC GOWORK GOMOD GOFLAGS"
_HAS_RACE_DETECTOR = """linux/amd64 linux/arm64 linux/ppc64le linux/s390x darwin/amd64 darwin/arm64
    freebsd/amd64 netbsd/amd64"""
_CONFIG = re.compile(r"(^|/)(go\.(mod|sum|work|work\.sum)|vendor/modules\.txt)$")
_LOCAL_MODULE = re.compile(r"""(?:=>|^\s*(?:use\b)?)\s*(?:"([./][^"]*)"|((?:\.|/\w)\S*))""", re.M)
_OLDEST = (1, 20)  # which brought -skip


class GoRunner(ToolRunner):
    def __init__(self, setting: Setting) -> None:
        command = GoCommand.of(setting.suite.command or "go test ./...")
        if not command:
            raise MouseError(
                f"`{setting.mask(setting.suite.command or '')}` is no plain `go test`",
                hint='set `runner = "command"` to run it as it stands',
            )
        self._given = {**setting.variables, **command.plain.variables}
        super().__init__(replace(setting, variables=self._given | _OFFLINE))
        self._own_command = command
        self._packages: list[Package] = []

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        directory = self.setting.suite.directory
        if not (path.endswith("_test.go") and is_under(path, directory)):
            return False
        inside = Path(path).relative_to(directory)
        return not (
            any(part in ("testdata", "vendor") or part[0] in "._" for part in inside.parts)
            or any((self.folder / each / "go.mod").exists() for each in inside.parents[:-1])
        )

    def is_config(self, path: str) -> bool:
        return bool(_CONFIG.search(path))

    def reference(self) -> Reference:
        return Reference(self.setting.suite.command or "go test ./...")

    def environment(self) -> Environment:
        for name in ("_facts", "_command"):
            vars(self).pop(name, None)
        facts, command = self._facts, self._command
        witnesses = [self._go, f"{facts['GOROOT']}/VERSION", facts["GOENV"], *self._outside()]
        typed = self._typed(command.options(), command.packages)
        return Environment(typed, [*filter(os.path.isabs, witnesses)], {"go": facts["GOVERSION"]})

    def units(self) -> Sequence[Unit]:
        packages, _ = self._list("-deps", "-test", f"-json={GRAPH_FIELDS}")
        return units_of(packages)

    async def run(self, job: Job, listener: Listener) -> RunResult:
        self._packages, complaint = await asyncio.to_thread(
            self._list, "-find", f"-json={FILE_FIELDS}"
        )
        if complaint:
            errors = errors_in(self.setting.mask(complaint), Places(self.setting.root, self.folder))
            is_broken = errors[0].type == "build_failure"
            return RunResult(errors=errors, build_status="fail" if is_broken else "skipped")
        if self._command.flags.get("shuffle") == "on":
            job = replace(job, seed=job.seed or random.randrange(1, 1 << 31))
        return await super().run(job, listener)

    def invocation(self, job: Job) -> Invocation:
        command, flags = self._command, self._command.flags
        run = job.filter or flags.get("run", "")
        shares = shares_of(job, self._packages, run=run, skip=flags.get("skip", ""))
        logs = self.setting.scratch / "go"
        shutil.rmtree(logs, ignore_errors=True)
        logs.mkdir(parents=True)
        reader = GoReader(job, shares, self.setting.root, self.folder, logs)
        if not shares:
            return Invocation(["/bin/sh", "-c", ":"], reader)
        restored = {name: self._given.get(name) for name in _OFFLINE}
        (logs / "exec").write_bytes(os.fsencode(wrapper(shares, logs, restored)))
        changes: dict[str, str | None] = {"run": None, "skip": None, "failfast": "false"}
        changes |= {"json": "", "count": flags.get("count", "1")}
        changes |= {"race": "false"} if job.is_likely else {}
        changes |= {"shuffle": str(job.seed)} if job.seed and "shuffle" in flags else {}
        changes |= {"coverprofile": str(job.coverage / PROFILE)} if job.coverage else {}
        changes["exec"] = """/bin/sh -c '. "$MOUSE_GO_EXEC"' sh"""
        is_whole = len(shares) == len(self._packages)
        packages = command.packages if is_whole else [share.package.name for share in shares]
        arguments = [self._go, "test", *_around(command.options(**changes), packages)]
        variables = {"MOUSE_GO_EXEC": str(logs / "exec")}
        return Invocation([*arguments, *command.passed_on], reader, variables)

    def coverage(self, folder: Path) -> Measurement:
        if not (folder / PROFILE).exists():
            hint = "check that `go test -cover` works by hand"
            raise MouseError("go left no coverage profile", hint=hint, code="parse")
        packages = self._packages
        if "coverpkg" in self._command.flags or "coverpkg" in self._facts["GOFLAGS"]:
            packages = [*packages, *self._list("-deps", "-test", f"-json={GRAPH_FIELDS}")[0]]
        return measurement_in(os.fsdecode((folder / PROFILE).read_bytes()), packages)

    def rerun_command(self, tests: Sequence[Target]) -> str:
        names = defaultdict(list)
        for test in tests:
            folder = os.path.relpath(folder_of(test.file), self.setting.suite.directory)
            names[folder if folder == "." else f"./{folder}"].append(name_of(test))
        command = self._own_command
        with suppress(MouseError):  # with no go, there is still a command to show
            command = self._command
        commands = []
        for folder, each in names.items():
            run = pattern_for(each) if all(each) else command.flags.get("run")
            commands.append(self._typed(command.options(count="1", run=run), [folder]))
        return self.setting.from_the_root(" && ".join(commands))

    @property
    def _go(self) -> str:
        return self.program(self._own_command.plain.program, hint="install Go, or put it on PATH")

    @cached_property
    def _facts(self) -> dict[str, str]:
        answer = self.ask(self._go, "env", "-json", *_ASKED.split())
        if answer.returncode or not answer.stdout:
            raise MouseError(
                f"go cannot start: {self.setting.mask(answer.stderr.strip())}",
                hint="run `go mod download`, which also fetches the Go that go.mod asks for",
                code="command_not_found",
            )
        facts: dict[str, str] = json.loads(answer.stdout)
        version = tuple(map(int, re.findall(r"\d+", facts["GOVERSION"])[:2]))
        if version < _OLDEST:
            hint = 'install Go 1.20 or later, or set `runner = "command"`'
            raise MouseError(f"{facts['GOVERSION']} is too old", hint=hint)
        return facts

    @cached_property
    def _command(self) -> GoCommand:
        """A command that the user wrote says for itself whether it wants `-race`."""
        facts, command = self._facts, self._own_command
        compiler = shutil.which(facts["CC"].partition(" ")[0], path=self._given.get("PATH"))
        can_race = (
            f"{facts['GOOS']}/{facts['GOARCH']}" in _HAS_RACE_DETECTOR.split()
            and bool(compiler and facts["CGO_ENABLED"] == "1")
            and not re.search(r"-(race|[am]san)\b", facts["GOFLAGS"])
        )
        wants_race = can_race and not self.setting.suite.command
        return command._replace(flags={"race": ""}) if wants_race else command

    def _list(self, *options: str) -> tuple[list[Package], str]:
        """The packages, or go's complaint."""
        command = self._command
        answer = self.ask(
            self._go, "list", "-e", *command.listing_options(), *options, *command.packages
        )
        packages = list(packages_in(answer.stdout, self.setting.root))
        if answer.returncode:
            return [], answer.stderr or "`go list` failed"
        return packages, "" if packages or "matched no packages" in answer.stderr else (
            answer.stderr or "the command's packages were not found; is there a go.mod?"
        )

    def _outside(self) -> Iterator[str]:
        """The sources of modules that are used from a folder beyond the project."""
        root = os.path.realpath(self.setting.root)
        for manifest in filter(os.path.isfile, (self._facts["GOMOD"], self._facts["GOWORK"])):
            if not is_under(os.path.realpath(manifest), root):
                yield manifest
            for named in _LOCAL_MODULE.findall(os.fsdecode(Path(manifest).read_bytes())):
                module = os.path.realpath(Path(manifest).parent / "".join(named))
                for folder, folders, names in os.walk(module):
                    if is_under(folder, root) or os.path.basename(folder).startswith("."):
                        folders.clear()
                    elif sources := [name for name in names if name.endswith((".go", ".mod"))]:
                        yield from (folder, *(f"{folder}/{name}" for name in sources))

    def _typed(self, options: list[str], packages: list[str]) -> str:
        command = self._own_command
        words = ["test", *_around(options, packages), *command.passed_on]
        return self.setting.mask(command.plain.typed(*words))


def _around(options: list[str], packages: list[str]) -> list[str]:
    """Packages cannot follow a flag that go does not know, such as the tests' own."""
    return [*options, *packages] if options in ([], ["-race"]) else [*packages, *options]
