"""What a daemon's processes hold, and what lies in files."""

import os
import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from tests.daemon.support import processes_of
from tests.harness import Project


def network_sockets(pids: Iterable[int]) -> list[str]:
    """Their own TCP sockets that listen, and any UDP ones."""
    held = set()
    for pid in pids:
        for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
            with suppress(OSError):
                held.add(os.readlink(descriptor))
    return [
        f"{table.name} {row[1]}"
        for table in Path("/proc/net").glob("[tu][cd]p*")
        for row in map(str.split, table.read_text().splitlines()[1:])
        if f"socket:[{row[9]}]" in held and (row[3] == "0A" or "udp" in table.name)
    ]


def command_lines(project: Project) -> dict[str, bytes]:
    lines = {}
    for pid in processes_of(project):
        with suppress(OSError):
            lines[f"the command line of {pid}"] = Path(f"/proc/{pid}/cmdline").read_bytes()
    return lines


def contents(folder: Path) -> dict[str, bytes]:
    """Every file's bytes, and for a store also what it holds compressed."""
    found = {}
    for file in filter(Path.is_file, folder.rglob("*")):
        with suppress(FileNotFoundError):
            found[str(file)] = file.read_bytes()
        if file.suffix == ".db":
            found[f"{file}, unpacked"] = b"\n".join(_unpacked(file))
    return found


def leaks(places: dict[str, bytes], pattern: str) -> dict[str, bytes]:
    """The first match in each place, with what is around it."""
    search = re.compile(pattern.encode()).search
    return {
        place: content[max(0, match.start() - 60) : match.end() + 40]
        for place, content in places.items()
        if (match := search(content))
    }


def _unpacked(store: Path) -> Iterator[bytes]:
    with closing(sqlite3.connect(store)) as db:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            for row in db.execute(f"SELECT * FROM {table}"):
                for blob in (value for value in row if isinstance(value, bytes)):
                    with suppress(zlib.error):
                        yield zlib.decompress(blob)
