"""Other checkouts inside a project: clones and linked work trees, but not submodules."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from mouse.project.ignore import IgnoreFiles, read_if_present
from mouse.project.paths import is_under

GIT_ENTRY = ".git"
SUBMODULES_FILE = ".gitmodules"

_SUBMODULE_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*(?:"(.*)"|([^#;\r\n]*))', re.M | re.I)


class Checkouts:
    """Asks only the disk, so the event loop may call it. Safe to share between threads."""

    def __init__(self, root: Path, ignore_files: IgnoreFiles, wanted: Collection[str]) -> None:
        """One that holds a `wanted` folder is part of the project."""
        self._root = root
        self._ignore_files = ignore_files
        self._wanted = wanted
        self.met: set[str] = set()

    def is_separate(self, path: str) -> bool:
        """A project that is in no repository may well be made of several, so they all count."""
        if not os.access(f"{self._root}/{path}/{GIT_ENTRY}", os.F_OK):
            return False
        folder, top = self._root / path, self._ignore_files.repository
        if (
            not os.path.exists(top / GIT_ENTRY)
            or self._ignore_files.is_brought_back(path)
            or any(is_under(wanted, path) for wanted in self._wanted)
            or any(folder in _submodules_of(f) for f in folder.parents if f.is_relative_to(top))
        ):
            return False
        self.met.add(path)
        return True

    def clones(self) -> list[str]:
        """Those met that are repositories of their own, as a dependency may be."""
        return [path for path in self.met.copy() if os.path.isdir(self._root / path / GIT_ENTRY)]


def _submodules_of(repository: Path) -> Iterator[Path]:
    text = os.fsdecode(read_if_present(str(repository / SUBMODULES_FILE)))
    for quoted, bare in _SUBMODULE_PATH.findall(text):
        yield repository / re.sub(r"\\(.)", r"\1", quoted or bare.strip())
