"""Makes compiler warnings fail as they do in a fresh clone, although Mouse keeps bytecode.

Where such warnings are errors, a project's file is compiled anew unless it has passed the same
filters before. An installed one gets the bytecode that it was installed with, as it does by hand.
"""

from __future__ import annotations

import _thread
import posix
import sys
import warnings
from contextlib import suppress
from importlib.util import source_hash
from io import FileIO

from .places import Places

# Bound now, because tests mock `os` and fake the file system.
_access, _stat, _unlink, _mkdir = posix.access, posix.stat, posix.unlink, posix.mkdir
_rename, _pid = posix.rename, posix.getpid


class Compiling:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._prefix = sys.pycache_prefix or "\0"
        self._unproven: dict[str, tuple[str, bytes]] = {}

    def before_reading(self, bytecode: str) -> None:
        if not (bytecode.startswith(self._prefix) and _are_errors()):
            return
        folder, _, name = bytecode[len(self._prefix) :].rpartition("/")
        source = f"{folder}/{name.partition('.')[0]}.py"
        if self._places.in_project(source):
            self._drop_unless_proven(source, bytecode)
        elif not _access(bytecode, posix.F_OK):
            _copy(f"{folder}/__pycache__/{name}", bytecode)

    def executed(self, source: str) -> None:
        if proof := self._unproven.pop(source, None):
            with suppress(OSError):
                _write(*proof)

    def _drop_unless_proven(self, source: str, bytecode: str) -> None:
        status, file = _stat(source), f"{bytecode}.filters"
        proof = source_hash(repr((status.st_mtime_ns, status.st_size, warnings.filters)).encode())
        with suppress(OSError):
            if _read(file) == proof:
                return
        with suppress(OSError):
            _unlink(bytecode)
        self._unproven[source] = file, proof


def _are_errors() -> bool:
    return any(
        action == "error"
        and (issubclass(SyntaxWarning, category) or issubclass(DeprecationWarning, category))
        for action, _, category, _, _ in warnings.filters
    )


def _copy(origin: str, file: str) -> None:
    with suppress(OSError):
        content = _read(origin)
        for end in (index for index, character in enumerate(file) if character == "/"):
            with suppress(OSError):
                _mkdir(file[:end])
        _write(file, content)


def _read(file: str) -> bytes:
    with FileIO(file) as stream:
        return stream.readall()


def _write(file: str, content: bytes) -> None:
    unfinished = f"{file}.{_pid()}-{_thread.get_ident()}"
    with FileIO(unfinished, "w") as stream:
        stream.write(content)
    _rename(unfinished, file)
