"""The `go` program of a suite, and what it says of its settings and packages."""

import json
import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mouse.model.errors import MouseError
from mouse.runners.go.command import GoCommand, words_in
from mouse.runners.go.packages import Package, packages_in
from mouse.runners.memo import Memo
from mouse.runners.protocol import RunnerContext
from mouse.runners.tool import Toolbox

OFFLINE = {"GOPROXY": "off", "GONOPROXY": "none"}  # or go would install what is missing
_ASKED = (
    "GOVERSION GOROOT GOENV GOOS GOARCH GOHOSTOS GOHOSTARCH CGO_ENABLED CC GOWORK GOMOD GOFLAGS"
)
_OLDEST = (1, 20)  # which brought -skip


class Toolchain(Toolbox):
    def __init__(self, context: RunnerContext, command: GoCommand) -> None:
        self.given = {**context.variables, **command.plain.variables}
        super().__init__(replace(context, variables=self.given | OFFLINE))
        self._command = command
        self.facts = Memo(self._ask_for_facts)

    @property
    def go(self) -> str:
        return self.program(self._command.plain.program, hint="install Go, or put it on PATH")

    def flags(self) -> dict[str, str]:
        """Those in force: the command's, over those of GOFLAGS."""
        return self._flags_over(self.facts.get()["GOFLAGS"])

    def flags_to_show(self) -> dict[str, str]:
        """The same, without waiting for go."""
        return self._flags_over((self.facts.latest or {}).get("GOFLAGS", ""))

    def launcher(self) -> list[str]:
        """What go would start the test binaries with."""
        if given := self.flags().get("exec"):
            return words_in(given)
        facts = self.facts.get()
        is_native = (facts["GOOS"], facts["GOARCH"]) == (facts["GOHOSTOS"], facts["GOHOSTARCH"])
        name = f"go_{facts['GOOS']}_{facts['GOARCH']}_exec"
        found = None if is_native else shutil.which(name, path=self.given.get("PATH"))
        return [found] if found else []

    def copy_module_file(self, folder: Path) -> dict[str, str]:
        """With `-mod=mod` go rewrites go.mod and go.sum, so it is given copies."""
        own = self.flags().get("modfile") or self.facts.get()["GOMOD"]
        if self.flags().get("mod") != "mod" or not os.path.isfile(self.folder / own):
            return {}
        copied = folder / "copy.mod"
        for suffix in (".mod", ".sum"):
            with suppress(FileNotFoundError):
                shutil.copyfile(
                    Path(self.folder, own).with_suffix(suffix), copied.with_suffix(suffix)
                )
        return {"modfile": str(copied)}

    def packages(self, *options: str) -> tuple[list[Package], str]:
        """The command's packages, or go's error message."""
        with tempfile.TemporaryDirectory(dir=self.context.scratch) as own:  # calls may overlap
            flags = self._command.flags | self.copy_module_file(Path(own))
            command = self._command._replace(flags=flags)
            answer = self.ask(
                self.go, "list", "-e", *command.listing_options(), *options, *command.packages
            )
        packages = list(packages_in(answer.stdout, self.context.root))
        if answer.returncode:
            return [], answer.stderr or "`go list` failed"
        return packages, "" if packages or "matched no packages" in answer.stderr else (
            answer.stderr or "the command's packages were not found; is there a go.mod?"
        )

    def _flags_over(self, goflags: str) -> dict[str, str]:
        defaults = (word.lstrip("-").partition("=") for word in words_in(goflags))
        return {n.removeprefix("test."): value for n, _, value in defaults} | self._command.values

    def _ask_for_facts(self) -> dict[str, str]:
        answer = self.ask(self.go, "env", "-json", *_ASKED.split())
        if answer.returncode or not answer.stdout:
            raise MouseError(
                f"go cannot start: {self.context.mask(answer.stderr.strip())}",
                hint="run `go mod download`, which also fetches the Go that go.mod asks for",
                code="command_not_found",
            )
        facts: dict[str, str] = json.loads(answer.stdout)
        version = tuple(map(int, re.findall(r"\d+", facts["GOVERSION"])[:2]))
        if version < _OLDEST:
            hint = 'install Go 1.20 or later, or set `runner = "command"`'
            raise MouseError(f"{facts['GOVERSION']} is too old", hint=hint)
        return facts
