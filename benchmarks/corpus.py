"""The cases of the triage corpus, each laid out as a project."""

import socket
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

CLASSES = {"real": "real_failure", "flaky": "flaky_candidate", "environment": "environment_issue"}

_LUCK = """
import os

CLOSED_PORT, BUSY_PORT = {closed}, {busy}


def unlucky(times=1):
    with open({tally!r}, "a") as tally:
        tally.write("x")
    return os.path.getsize({tally!r}) <= times
"""


@dataclass(frozen=True, kw_only=True)
class Case:
    name: str
    classification: str
    test: str
    files: Mapping[str, str] = field(default_factory=dict)
    before: Mapping[str, str] = field(default_factory=dict)
    misleading: bool = False
    pattern: str | None = None
    timeout: int | None = None

    @contextmanager
    def laid_out(self, root: Path) -> Iterator[None]:
        """The project as it is before its failure, if it has such a version."""
        tally = root.with_name(f"{root.name}.tally")
        tally.unlink(missing_ok=True)
        root.mkdir(parents=True, exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as busy:
            with socket.create_server(("127.0.0.1", 0)) as closing:
                closed = closing.getsockname()[1]
            luck = _LUCK.format(closed=closed, busy=busy.getsockname()[1], tally=str(tally))
            test = f"from luck import *\n{self.test}\n"
            _write(root, {"luck.py": luck, "test_case.py": test, **self.before})
            yield

    def break_it(self, root: Path) -> None:
        for path in self.before:
            (root / path).unlink()
        _write(root, self.files)


def cases() -> list[Case]:
    tables = tomllib.loads(Path(__file__).with_name("triage_corpus.toml").read_text())
    return [
        Case(name=name, classification=CLASSES[kind], **fields)
        for kind, table in tables.items()
        for name, fields in table.items()
    ]


def _write(root: Path, files: Mapping[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
