"""Go's build cache does not notice a change to a C file outside the package that includes it."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mouse.runners.go.packages import Package

_INCLUDED = (".h", ".hh", ".hpp", ".hxx", ".inc", ".c", ".cc", ".cpp", ".a")


def rebuilding_flags(packages: Sequence[Package], folder: Path) -> list[str]:
    """The cache goes by flags too, and `-D` has no effect but on relative imports."""
    users = [package for package in packages if package.names("CgoFiles")]
    if not users:
        return []
    stamps = []
    for place, folders, names in os.walk(folder):
        folders[:] = (name for name in folders if name[0] != "." and name != "node_modules")
        for path in (f"{place}/{name}" for name in names if name.endswith(_INCLUDED)):
            with suppress(OSError):
                stamps.append((place, path, os.stat(path).st_ctime_ns))
    flags = []
    for package in users:
        if outside := sorted(each for each in stamps if each[0] != package.listed["Dir"]):
            digest = hashlib.sha256(ascii(outside).encode()).hexdigest()[:16]
            flags.append(f"-gcflags={package.name}=-D=/{digest}")
    return flags
