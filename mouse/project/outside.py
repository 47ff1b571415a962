"""Files outside the project that tests use."""

import os
import re
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from mouse.model.sharing import FOLDER, MISSING, UNKNOWN
from mouse.project.digests import digest_of, read_state
from mouse.project.fingerprints import is_before

# Libraries read these by themselves.
_THE_SYSTEMS = re.compile(
    r"/etc/(localtime|timezone|mime\.types|os-release|(ssl|pki|fonts)/.*)"
    r"|/usr/(share|lib)/(os-release|(zoneinfo|locale|fonts|ssl|ca-certificates)(/.*)?)"
)
_OF_A_PREFIX = ("bin", "lib", "lib64", "include", "share/locale", "pyvenv.cfg")
_LARGEST_COMPARED_BYTES = 64 * 1024 * 1024


def is_toolchain(path: str, folders: Collection[str]) -> bool:
    """`folders` are prefixes or hold packages. The folders above them count too."""
    return any(
        f"{folder}/".startswith(f"{path.rstrip('/')}/")
        or f"{path}/".startswith(tuple(f"{folder}/{part}/" for part in _OF_A_PREFIX))
        for folder in folders
    )


def is_the_systems(path: str) -> bool:
    return bool(_THE_SYSTEMS.fullmatch(path))


def describe(path: str, *, is_listed: bool = False, as_of: float | None = None) -> str:
    """UNKNOWN, which equals nothing, if it has changed since `as_of`."""
    try:
        status = os.stat(path)
        is_folder = stat.S_ISDIR(status.st_mode)
        if is_folder and not is_listed:
            return FOLDER
        if as_of is not None and not is_before(status.st_ctime, as_of):
            return UNKNOWN
        if is_folder:
            return digest_of(ascii(sorted(os.listdir(path))).encode())
    except (FileNotFoundError, NotADirectoryError):
        return MISSING
    except (OSError, ValueError):
        return UNKNOWN
    state = read_state(path) if status.st_size <= _LARGEST_COMPARED_BYTES else None
    return state.digest if state else UNKNOWN


def counterparts(path: str, was: str, old_root: str, root: Path) -> Iterator[str]:
    """Where a test here may look, if one in the other checkout looked at this path.

    It may have named the path outright, from its checkout, or by searching upward from that.
    """
    yield path
    folder, name = os.path.split(path)
    if os.path.commonpath([path, old_root]) != "/":
        moved = os.path.normpath(root / os.path.relpath(path, old_root))
        if was == MISSING or os.path.lexists(moved):
            yield moved
    if was == MISSING and Path(old_root).is_relative_to(folder):
        yield from (str(above / name) for above in root.parents)


def in_another_checkout(sources: Collection[str], root: Path) -> Path | None:
    """The other copy of the project that these sources, which tests have loaded, belong to."""
    top = next((each for each in (root, *root.parents) if (each / ".git").exists()), root)
    by_checkout: dict[Path, list[bool]] = {}
    for source in map(Path, sources):
        other = next((each for each in source.parents if (each / ".git").exists()), top)
        if other != top and not top.is_relative_to(source.parent):
            twin = top / source.relative_to(other)
            by_checkout.setdefault(other, []).append(twin.is_relative_to(root) and twin.is_file())
    return next((each for each, twins in by_checkout.items() if sum(twins) * 2 > len(twins)), None)
