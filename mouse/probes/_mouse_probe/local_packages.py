"""Tells the extensions that were installed from the project's own sources from all others."""

from __future__ import annotations

import posix
from collections.abc import Iterable, Iterator

_SITE = "-packages/"


def built_from_a_folder(extensions: Iterable[str]) -> Iterator[str]:
    """Those that an installer built from a local folder, as `pip install .` does."""
    listed: dict[str, bytes] = {}
    for path in extensions:
        site, is_installed, inner = path.rpartition(_SITE)
        if is_installed:
            if site not in listed:
                listed[site] = _local_files(site + _SITE)
            if inner.encode("utf-8", "surrogateescape") in listed[site]:
                yield path


def _local_files(site: str) -> bytes:
    try:
        notes = [site + name for name in posix.listdir(site) if name.endswith(".dist-info")]
    except OSError:
        return b""
    local = (note for note in notes if b'"dir_info"' in _content(f"{note}/direct_url.json"))
    return b"".join(_content(f"{note}/RECORD") for note in local)


def _content(path: str) -> bytes:
    """Without `open`, which a test may have left replaced."""
    try:
        descriptor = posix.open(path, posix.O_RDONLY)
    except OSError:
        return b""
    try:
        return posix.read(descriptor, posix.fstat(descriptor).st_size)
    finally:
        posix.close(descriptor)
