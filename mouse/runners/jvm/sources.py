"""From the names of classes to the project's files, and back."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mouse.project.digests import digest_of
from mouse.project.ignore import NEVER_TRACKED
from mouse.project.paths import is_under
from mouse.runners.jvm.suffixes import SUFFIXES

_TEST_FOLDER = re.compile(r"(^|/)src/(test|[a-z]\w*Test)/")
_TEST_NAME = re.compile(r"Test\w*|\w*(Tests?|TestCase|Spec|IT)")
_PACKAGE = re.compile(r"^\s*package\s+([\w.`]+)", re.MULTILINE)
_OUTPUT_FOLDERS = ("target", "build")


class Method(NamedTuple):
    """What a tool can be asked for: all the invocations of a method, and never just one."""

    owner: str
    name: str

    @classmethod
    def of(cls, key: str) -> "Method | None":
        owner, _, name = key.partition("::")[2].partition("#")
        return cls(owner, re.split(r"[(\[#]", name)[0]) if name else None


def is_named_as_test(path: str) -> bool:
    return bool(
        path.endswith(SUFFIXES)
        and _TEST_FOLDER.search(path)
        and _TEST_NAME.fullmatch(PurePosixPath(path).stem)
    )


class Sources:
    """As they are when first asked for. Paths are from the project's root."""

    def __init__(self, root: Path, directory: str) -> None:
        self.root = root
        self._directory = directory
        self._homes: dict[tuple[str, str], str] = {}
        self._texts: dict[str, str] = {}
        self._digests: dict[str, str] = {}

    @cached_property
    def files(self) -> list[str]:
        return [path for path in self.everything if path.endswith(SUFFIXES)]

    @cached_property
    def everything(self) -> list[str]:
        """Files of any kind, but for the build's output."""
        found: list[str] = []
        for folder, folders, names in os.walk(self.root / self._directory):
            relative = os.path.relpath(folder, self.root)
            folders[:] = (name for name in folders if _is_entered(relative, name))
            found += (f"{relative}/{name}".removeprefix("./") for name in names)
        return sorted(found)

    @cached_property
    def junit_settings(self) -> str:
        files = (path for path in self.everything if path.endswith("/junit-platform.properties"))
        return "\n".join(map(self._text, files))

    @property
    def has_random_order(self) -> bool:
        return any("Orderer.Random" in self._text(path) for path in self.tests)

    @cached_property
    def tests(self) -> list[str]:
        return list(filter(is_named_as_test, self.files))

    def digest(self, path: str) -> str | None:
        if path not in self._digests:
            with suppress(OSError):
                self._digests[path] = digest_of((self.root / path).read_bytes())
        return self._digests.get(path)

    def class_in(self, path: str) -> str:
        """The one that the file is named after."""
        package = _PACKAGE.search(self._text(path))
        stem = PurePosixPath(path).stem
        return f"{package[1].replace('`', '')}.{stem}" if package else stem

    def named(self, owner: str, module: str, file_name: str = "") -> str | None:
        """The file that is named after a class, or else its package's file of this name."""
        package, _, simple = owner.partition("$")[0].rpartition(".")
        stem = file_name.rpartition(".")[0] or simple
        wanted = f"{package}.{stem}".removeprefix(".")
        fitting = [path for path in self._by_stem.get(stem, ()) if self.class_in(path) == wanted]
        return min(fitting, key=lambda path: _distance(path, module), default=None)

    def home_of(self, owner: str, module: str) -> str:
        """The file of a test class, which need not be named after it. Empty if there is none."""
        outer = owner.partition("$")[0]
        if outer and (outer, module) not in self._homes:
            home = self.named(outer, module) or self._declaring(outer, module)
            self._homes[outer, module] = home
        return self._homes.get((outer, module), "")

    def line_of(self, path: str, method: str) -> int | None:
        text = self._text(path)
        found = re.search(rf"\b(?:void|fun|def)\s+[`\"']?{re.escape(method)}[`\"']?\s*\(", text)
        return text.count("\n", 0, found.end()) + 1 if found else None

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for path in self.files:
            by_stem[PurePosixPath(path).stem].append(path)
        return dict(by_stem)

    def _declaring(self, outer: str, module: str) -> str:
        package, _, simple = outer.rpartition(".")
        declaration = re.compile(rf"\b(class|object)\s+{re.escape(simple)}\b")
        for path in self.files:
            is_near = is_under(path, module) and self.class_in(path).rpartition(".")[0] == package
            if is_near and declaration.search(self._text(path)):
                return path
        return ""

    def _text(self, path: str) -> str:
        if path not in self._texts:
            with suppress(OSError):
                self._texts[path] = (self.root / path).read_text("utf-8-sig", "replace")
        return self._texts.get(path, "")


class EditedSources(Sources):
    """Earlier ones, of which only the changed paths are looked at again."""

    def __init__(self, earlier: Sources, changed: Iterable[str]) -> None:
        super().__init__(earlier.root, earlier._directory)
        self._earlier, self._changed = earlier, frozenset(changed)

    @cached_property
    def everything(self) -> list[str]:
        kept = set(self._earlier.everything) - self._changed
        return sorted(kept.union(filter(self._is_listed, self._changed)))

    def digest(self, path: str) -> str | None:
        return super().digest(path) if path in self._changed else self._earlier.digest(path)

    def _text(self, path: str) -> str:
        return super()._text(path) if path in self._changed else self._earlier._text(path)

    def _is_listed(self, path: str) -> bool:
        if not (is_under(path, self._directory) and os.path.isfile(self.root / path)):
            return False
        folders = (
            self._directory / f for f in Path(path).relative_to(self._directory).parents[:-1]
        )
        return all(_is_entered(str(folder.parent), folder.name) for folder in folders)


def _is_entered(parent: str, name: str) -> bool:
    is_output = name in _OUTPUT_FOLDERS and "src" not in parent.split("/")  # there, a package
    return not (is_output or name in NEVER_TRACKED or name.startswith("."))


def _distance(path: str, module: str) -> tuple[bool, bool]:
    return not is_under(path, os.path.normpath(f"{module}/src")), not is_under(path, module)
