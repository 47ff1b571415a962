"""The names by which JavaScript reaches a file, whether or not that file exists yet."""

import posixpath
import re
from collections.abc import Iterator

from mouse.impact.javascript.syntax import SUFFIXES
from mouse.model.sources import Snapshot

AMBIENT_TYPES = "ambient:"
MOCKS_FOLDER = "__mocks__"

_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_IMPLIED = (*_DECLARATIONS, *SUFFIXES, ".json")
_WRITTEN_AS = {
    ".ts": (".js",),
    ".tsx": (".js", ".jsx"),
    ".jsx": (".js",),
    ".mts": (".mjs",),
    ".cts": (".cjs",),
}
_SNAPSHOT = re.compile(r"(.*/)?__snapshots__/([^/]+)\.snap|(.*)\.(?:snap|snapshot)")


def module(base: str) -> str:
    """Whatever a path from the project's root means, with or without a suffix or `index`."""
    return f"module:{base}"


def exactly(path: str) -> str:
    return f"file:{path}"


def sources_in(folder: str) -> str:
    return f"sources:{folder}"


def manual_mock(base_or_package: str) -> str:
    return f"mock:{base_or_package}"


def names_of(path: str) -> Iterator[str]:
    yield exactly(path)
    yield from map(module, _bases_of(path))
    if not path.endswith(SUFFIXES):
        return
    if path.endswith(_DECLARATIONS):
        yield AMBIENT_TYPES
    folders = path.split("/")
    for depth, folder in enumerate(folders[:-1]):
        if folder == "src":
            yield sources_in("/".join(folders[: depth + 1]))
        elif folder == MOCKS_FOLDER:
            beside, package = folders[:depth] + folders[depth + 1 :], folders[depth + 1 :]
            for mocked in (beside, package):
                yield from map(manual_mock, _bases_of("/".join(mocked)))


def exists(base: str, files: Snapshot) -> bool:
    if base in files:
        return True
    stem, suffix = posixpath.splitext(base)
    stems = [base, joined(base, "index")]
    if suffix in SUFFIXES:
        stems.append(stem)
    candidates = (each + implied for each in stems for implied in _IMPLIED)
    return any(path in files and base in _bases_of(path) for path in candidates)


def joined(folder: str, *relative: str) -> str:
    return posixpath.normpath(posixpath.join(folder, *relative))


def owner_of_snapshot(path: str) -> str | None:
    found = _SNAPSHOT.fullmatch(path)
    return found and (found[3] or (found[1] or "") + found[2])


def _bases_of(path: str) -> Iterator[str]:
    yield path
    suffix = next((suffix for suffix in _IMPLIED if path.endswith(suffix)), None)
    if suffix:
        stem = path.removesuffix(suffix)
        yield stem
        yield from (stem + written for written in _WRITTEN_AS.get(suffix.removeprefix(".d"), ()))
        folder, _, name = stem.rpartition("/")
        if name == "index":
            yield folder or "."
