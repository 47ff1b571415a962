"""What `go list` says of a module, and the tests that its files declare."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from mouse.model.units import Unit

_TESTS = ("TestGoFiles", "XTestGoFiles")
_EMBEDDED = ("EmbedFiles", "TestEmbedFiles", "XTestEmbedFiles")
_COMPILED = ("GoFiles", "CgoFiles", "CFiles", "CXXFiles", "HFiles", "SFiles", "SysoFiles")
FILE_FIELDS = ",".join(("ImportPath", "Dir", "IgnoredGoFiles", *_COMPILED, *_TESTS, *_EMBEDDED))
GRAPH_FIELDS = f"{FILE_FIELDS},Imports,TestImports,XTestImports,Standard,DepOnly,ForTest"
_DECLARATION = re.compile(rb"^func[ \t]+((?:Test|Example|Fuzz)[\w\x80-\xff]*)[ \t]*\(", re.M)
_NAMES_RACE = re.compile(rb"^//go:build .*\brace\b", re.M)
_STARTS_PROGRAMS = "os/exec"


class Declaration(NamedTuple):
    file: str
    line: int | None


@dataclass(frozen=True)
class Package:
    """Paths are from the project's root."""

    root: Path
    listed: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.listed["ImportPath"])

    @cached_property
    def folder(self) -> str:
        return os.path.relpath(os.path.realpath(self.listed["Dir"]), os.path.realpath(self.root))

    @cached_property
    def test_files(self) -> list[str]:
        return self.files(*_TESTS)

    @property
    def embedded(self) -> list[str]:
        return self.files(*_EMBEDDED)

    @property
    def sources(self) -> list[str]:
        return self.files(*_COMPILED)

    @property
    def has_files_without_race(self) -> bool:
        """Whether it is another package when `-race` is taken away."""
        with suppress(OSError):
            left_out = self.files("IgnoredGoFiles")
            return any(_NAMES_RACE.search((self.root / file).read_bytes()) for file in left_out)
        return True

    @cached_property
    def tests(self) -> dict[str, list[Declaration]]:
        """A name can be declared twice: in the package, and in its external tests."""
        found = defaultdict(list)
        for file in self.test_files:
            with suppress(OSError):
                source = (self.root / file).read_bytes()
                for each in _DECLARATION.finditer(source):
                    line = source.count(b"\n", 0, each.start()) + 1
                    found[each[1].decode(errors="replace")].append(Declaration(file, line))
        return dict(found)

    @property
    def main_file(self) -> str:
        """Where a failure of the package as a whole belongs."""
        return self.tests["TestMain"][0].file if "TestMain" in self.tests else self.test_files[0]

    def files(self, *fields: str) -> list[str]:
        return [os.path.normpath(f"{self.folder}/{name}") for name in self.names(*fields)]

    def names(self, *fields: str) -> list[str]:
        return [name for field in fields for name in self.listed.get(field, ())]


def packages_in(listing: str, root: Path) -> Iterator[Package]:
    for text in re.findall(r"^\{$.*?^\}$", listing, re.M | re.S):
        listed = json.loads(text)
        is_made_for_a_test = "ForTest" in listed or listed["ImportPath"].endswith(".test")
        if "Dir" in listed and not (is_made_for_a_test or listed.get("Standard")):
            yield Package(root, listed)


def units_of(packages: Sequence[Package]) -> list[Unit]:
    own = {package.name: package for package in packages if not package.folder.startswith("../")}
    units = []
    for package in packages:
        is_tested = not package.listed.get("DepOnly")
        tests_use = package.names("TestImports", "XTestImports")
        if "TestMain" in package.tests and _may_start_programs(package, own):
            tests_use = list(own)  # what it builds before the first test goes unobserved
        units.append(
            Unit(
                name=package.name,
                folder=package.folder,
                test_files=package.test_files if is_tested else (),
                private=package.files(*_TESTS, "TestEmbedFiles", "XTestEmbedFiles"),
                inputs=package.files("EmbedFiles"),
                uses=package.names("Imports"),
                tests_use=tests_use,
            )
        )
    return units


def _may_start_programs(package: Package, own: dict[str, Package]) -> bool:
    waiting = package.names("Imports", "TestImports", "XTestImports")
    seen: set[str] = set()
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting += own[name].names("Imports") if name in own else ()
    return _STARTS_PROGRAMS in seen
