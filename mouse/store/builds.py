"""What each build was last made from. Losing a record costs one build."""

import fcntl
import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mouse.model.builds import Build
from mouse.project import git
from mouse.project.digests import digest_of, read_state

BUILDS_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class BuildRecord:
    # Digests, by path. None while it is not known what the outputs were made from.
    sources: dict[str, str] | None = None
    outputs: dict[str, str] = field(default_factory=dict)
    built_at_ns: int = 0  # when any of the outputs last changed


class BuildRecords:
    """These read files, so call them in a thread. `sources` are a build's present digests."""

    def __init__(self, root: Path, state: Path) -> None:
        self._root = root
        self._folder = state / "builds"

    def get(self, build: Build) -> BuildRecord | None:
        return _load(self._file(build))

    def all_outputs(self) -> set[str]:
        records = filter(None, map(_load, self._folder.glob("*.json")))
        return {path for record in records for path in record.outputs}

    def note_attempt(self, build: Build) -> None:
        """A build that fails or is stopped may leave anything behind."""
        self._save(build, BuildRecord())

    def note_built(
        self, build: Build, sources: Mapping[str, str] | None, outputs: Iterable[str]
    ) -> None:
        digests = self._digests(outputs)
        known = None if sources is None else dict(sources)
        record = BuildRecord(sources=known, outputs=digests, built_at_ns=self._latest(digests))
        self._save(build, record)

    def is_current(self, build: Build, sources: Mapping[str, str]) -> bool:
        """Whether its outputs are known to have been made from these very sources."""
        record = self.get(build)
        return bool(record and record.sources == sources and self._is_intact(record))

    def changed_since_built(self, build: Build, sources: Mapping[str, str]) -> list[str]:
        """The sources that its outputs cannot have been made from.

        Content decides. Only for a build that was made unobserved do the files' times say which
        content it saw.
        """
        record = self.get(build)
        if not (record and record.outputs):
            # A checkout gives a committed binary and its sources their times in any order.
            made = [path for path in self._existing(build.outputs) if not self._is_committed(path)]
            return self._newer(sources, self._latest(made, "st_mtime_ns"), "st_mtime_ns")
        built_at_ns = self._latest([*record.outputs, *build.outputs])
        if record.sources is None:
            is_as_before = self._latest(record.outputs) == record.built_at_ns
            since_ns = self._latest(record.outputs, "st_mtime_ns") if is_as_before else built_at_ns
            return self._newer(sources, since_ns, "st_mtime_ns")
        differing = sorted({path for path, _ in record.sources.items() ^ sources.items()})
        if self._latest(record.outputs) == record.built_at_ns:
            return differing
        suspects = differing if self._is_intact(record) else sources
        # A file that is moved into place keeps its old modification time.
        return self._newer(suspects, built_at_ns, "st_ctime_ns")

    def check(self, build: Build, sources: Mapping[str, str]) -> list[str]:
        """`changed_since_built`, which also records what it has found."""
        record, changed = self.get(build), self.changed_since_built(build, sources)
        outputs = self._existing({*build.outputs, *(record.outputs if record else ())})
        is_recorded = (
            record
            and (record.sources, record.built_at_ns) == (sources, self._latest(outputs))
            and record.outputs.keys() == set(outputs)
        )
        if not (is_recorded or (changed and record and record.outputs)):
            self.note_built(build, None if changed else sources, outputs)
        return changed

    @contextmanager
    def lock(self) -> Iterator[bool]:
        """False if another run, perhaps in another process, is building. It does not wait."""
        self._folder.mkdir(exist_ok=True)
        with (self._folder / "lock").open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                is_held = False
            else:
                is_held = True
            yield is_held

    def _is_intact(self, record: BuildRecord) -> bool:
        is_untouched = self._latest(record.outputs) == record.built_at_ns
        is_whole = len(self._existing(record.outputs)) == len(record.outputs)
        return is_whole and (is_untouched or self._digests(record.outputs) == record.outputs)

    def _is_committed(self, path: str) -> bool:
        return not os.path.isabs(path) and git.was_committed(self._root, path)

    def _existing(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if os.path.isfile(self._root / path)]

    def _digests(self, paths: Iterable[str]) -> dict[str, str]:
        states = {path: read_state(str(self._root / path)) for path in paths}
        return {path: state.digest for path, state in states.items() if state}

    def _newer(self, paths: Iterable[str], moment_ns: int, time: str) -> list[str]:
        return sorted(path for path in paths if 0 < moment_ns < self._latest([path], time))

    def _latest(self, paths: Iterable[str], time: str = "st_ctime_ns") -> int:
        latest = 0
        for path in paths:
            try:
                latest = max(latest, getattr(os.stat(self._root / path), time))
            except OSError:
                continue
        return latest

    def _file(self, build: Build) -> Path:
        return self._folder / f"{digest_of(ascii(build.key).encode())[:24]}.json"

    def _save(self, build: Build, record: BuildRecord) -> None:
        self._folder.mkdir(exist_ok=True)
        draft = self._folder / f"{os.getpid()}.{threading.get_ident()}.draft"
        draft.write_text(json.dumps({"version": BUILDS_VERSION, **vars(record)}))
        draft.replace(self._file(build))


def _load(file: Path) -> BuildRecord | None:
    try:
        fields = json.loads(file.read_bytes())
        return BuildRecord(**fields) if fields.pop("version") == BUILDS_VERSION else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
