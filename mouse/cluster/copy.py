"""Brings a worker's copy of a project up to date."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from mouse.cluster.messages import Entry
from mouse.cluster.store import Store
from mouse.project.digests import file_stamp
from mouse.project.inclusions import folders_above


class _Notes(BaseModel):
    """A cache. Without it the copy is made afresh."""

    version: int = 1
    written: dict[str, tuple[Entry, str]] = {}  # each with its stamp then
    made_by_setup: set[str] = set()
    setup: str = ""  # a digest of the last set-up that succeeded, and of what it was to install


class Copy:
    def __init__(self, folder: Path, name: str) -> None:
        """`name` is that of the project's own folder, which some tests rely on."""
        self.root = folder / "files" / name
        self.state = folder / "state"
        self._notes_file = folder / "notes.json"
        try:
            self._notes = _Notes.model_validate_json(self._notes_file.read_bytes())
        except (OSError, ValidationError):
            self._notes = _Notes()
        self.root.mkdir(parents=True, exist_ok=True)
        self.state.mkdir(exist_ok=True)

    @property
    def setup(self) -> str:
        return self._notes.setup

    def update(self, store: Store, entries: Mapping[str, Entry]) -> list[str]:
        """Returns the paths that it wrote. What earlier tests left or changed is undone."""
        notes, written = self._notes, []
        kept = notes.made_by_setup - notes.written.keys()
        for path in list(self._extras(entries)):
            if path not in kept:
                _remove(self.root / path)
        notes.written = {path: each for path, each in notes.written.items() if path in entries}
        for path, entry in entries.items():
            file = self.root / path
            if notes.written.get(path) != (entry, _stamp(file)):
                _write(file, entry, store)
                notes.written[path] = entry, _stamp(file)
                written.append(path)
        self._save()
        return written

    def note_setup(self, digest: str, entries: Mapping[str, Entry]) -> None:
        self._notes.setup, self._notes.made_by_setup = digest, set(self._extras(entries))
        self._save()

    def _extras(self, entries: Mapping[str, Entry]) -> Iterator[str]:
        """The outermost paths that the project does not have."""
        folders = {folder for path in entries for folder in folders_above(path)}
        folders.update(path for path, entry in entries.items() if entry.kind == "folder")
        waiting = [""]
        while waiting:
            prefix = waiting.pop()
            for each in os.scandir(self.root / prefix):
                path = prefix + each.name
                if path in folders and each.is_dir(follow_symlinks=False):
                    waiting.append(f"{path}/")
                elif path in folders or path not in entries:
                    yield path

    def _save(self) -> None:
        self._notes_file.write_text(self._notes.model_dump_json(), "utf-8")


def _stamp(file: Path) -> str:
    try:
        return file_stamp(file.lstat())
    except OSError:
        return ""


def _write(file: Path, entry: Entry, store: Store) -> None:
    if entry.kind == "folder":
        return file.mkdir(parents=True, exist_ok=True)
    _remove(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    if entry.kind == "link":
        return file.symlink_to(entry.content)
    shutil.copyfile(store.path_of(entry.content), file)
    return file.chmod(entry.mode)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
