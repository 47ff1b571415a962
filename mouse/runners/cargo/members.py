"""The workspace's packages: which of them the command tests, and what their sources look at."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from mouse.model.outcomes import Omission
from mouse.runners.cargo.command import CargoCommand
from mouse.runners.reading import content_of

_MAIN = re.compile(rb"^(?:pub )?(?:async )?fn main\((?:[^\n]*\}[ \t\r]*$|.*?^\})", re.M | re.S)
_LOOKS = re.compile(
    rb"(?<![\w.])(?<!fn )(?:args|vars)(?:_os)?\(\)|::(?:parse|try_parse|from_args)\(\)"
    rb"""|get_matches\(\)|(?:argh|Arguments|Parser)::from_env\(\)|(?<!env!\()"RUSTC_BOOTSTRAP"""
)
_SOURCE_FOLDERS = ("src", "tests", "examples", "benches")


class Members:
    def __init__(self, metadata: str = "") -> None:
        """From what `cargo metadata --no-deps` prints, or nothing if it failed."""
        said: dict[str, Any] = {}
        with suppress(ValueError):
            said = json.loads(metadata)
        self._packages: list[dict[str, Any]] = said.get("packages", [])
        self._default: list[str] | None = said.get("workspace_default_members")
        # Code that could tell that libtest was given flags and a variable.
        inspecting = {package["name"]: _inspecting_files(package) for package in self._packages}
        self.inspecting_files = sorted(
            {str(file) for files in inspecting.values() for file in files}
        )
        libraries = {
            package["name"]
            for package in self._packages
            if any(_may_be_linked(file, package) for file in inspecting[package["name"]])
        }
        self.inspecting_folders = [
            os.path.realpath(_folder_of(package))
            for package in self._packages
            if libraries & {package["name"], *(each["name"] for each in package["dependencies"])}
        ]

    @property
    def build_script_reads_bootstrap(self) -> bool:
        targets = (target for package in self._packages for target in package["targets"])
        scripts = (Path(each["src_path"]) for each in targets if "custom-build" in each["kind"])
        return any(b"RUSTC_BOOTSTRAP" in content_of(script) for script in scripts)

    def left_out(self, command: CargoCommand) -> list[Omission]:
        why = "the suite's command leaves it out; add `--workspace` to test it"
        return [
            Omission(what=f"the workspace member {package['name']}", why=why)
            for package in self._packages
            if not self._is_chosen(package, command)
        ]

    def _is_chosen(self, package: dict[str, Any], command: CargoCommand) -> bool:
        if not {"--workspace", "--all"}.isdisjoint(command.options):
            return not _is_named(package, command.values_of("--exclude"))
        if specs := command.values_of("-p", "--package"):
            return _is_named(package, specs)
        return self._default is None or package["id"] in self._default


def _is_named(package: dict[str, Any], specs: Sequence[str]) -> bool:
    names = (re.split("[@:]", spec.rpartition("#")[2])[0] for spec in specs)
    return package["id"] in specs or any(fnmatchcase(package["name"], name) for name in names)


def _inspecting_files(package: dict[str, Any]) -> list[Path]:
    """No test calls `main`, which is where most programs read their arguments."""
    roots = (Path(target["src_path"]) for target in package["targets"])
    below = (
        file for name in _SOURCE_FOLDERS for file in (_folder_of(package) / name).rglob("*.rs")
    )
    return [
        file
        for file in {*roots, *below}
        if _LOOKS.search(source := content_of(file)) and _LOOKS.search(_MAIN.sub(b"", source))
    ]


def _may_be_linked(file: Path, package: dict[str, Any]) -> bool:
    """Whether it may be part of the package's library."""
    for target in package["targets"]:
        if Path(target["src_path"]) == file:
            return target["kind"][0] not in ("bin", "test", "bench", "example", "custom-build")
    source = _folder_of(package) / "src"
    return file.is_relative_to(source) and not file.is_relative_to(source / "bin")


def _folder_of(package: dict[str, Any]) -> Path:
    return Path(package["manifest_path"]).parent
