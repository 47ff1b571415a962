"""The ignored paths that are tracked all the same, and why."""

import os
import re
import threading
from collections.abc import Iterable
from pathlib import Path

from mouse.model.sources import LISTING
from mouse.project import git
from mouse.project.checkouts import Checkouts
from mouse.project.digests import stamp_of
from mouse.project.ignore import NEVER_TRACKED, IgnoreFiles
from mouse.project.settings import SETTINGS_FILES

# Runners and their launchers load these by name, often before a probe could see it.
# The files are listed before any suite is known, so the runners cannot be asked.
_LOADED_BY_CONVENTION = re.compile(
    r"""
    \.env(\..+)? | \.(flask|test)env
    | (conftest|sitecustomize)\.py | \.?pytest\.(ini|toml) | \.?behave(\.ini|rc) | \.python-version
    | \.(mocharc|babelrc|swcrc|npmrc|yarnrc)(\.\w+)? | (jest|vite|vitest|babel|playwright)\.config\.\w+
    | \.rspec(-local)? | go\.work | (gradle|local)\.properties | rust-toolchain(\.toml)?
    """,
    re.VERBOSE,
)


def is_loaded_by_convention(path: str) -> bool:
    return bool(_LOADED_BY_CONVENTION.fullmatch(path.rpartition("/")[2]))


class Inclusions:
    """Safe to share between threads."""

    def __init__(self, root: Path, ignore_files: IgnoreFiles, checkouts: Checkouts) -> None:
        self._root = root
        self._ignore_files = ignore_files
        self._checkouts = checkouts
        self.used = set(SETTINGS_FILES)  # files and folders that tests opened or looked for
        self.listed: set[str] = set()  # folders, with a trailing slash; empty for the root
        self.committed: frozenset[str] = frozenset()  # git tracks them, whatever it ignores
        self.revision = 0  # rises whenever any of those changes
        self._above_used: set[str] = set()
        self._above_committed: frozenset[str] = frozenset()
        self._index_stamp: str | None = None
        self._lock = threading.Lock()

    def add(self, paths: Iterable[str]) -> None:
        """A folder is `name/`, and its listing `name/*`. Installed files and git's own stay out."""
        before = len(self.used), len(self.listed)
        for path in paths:
            if not NEVER_TRACKED.isdisjoint(path.split("/")):
                continue
            self._above_used.update(folders_above(path))
            if path.rpartition("/")[2] == LISTING:
                self.listed.add(path.removesuffix(LISTING))
            else:
                self.used.add(path.removesuffix("/"))
        self.revision += before != (len(self.used), len(self.listed))

    def reach_into(self, folder: str) -> bool:
        return folder in self._above_used or folder in self.used or folder in self._above_committed

    def holds_committed(self, folder: str) -> bool:
        return folder in self._above_committed

    def follow_git(self) -> frozenset[str]:
        """Returns `committed`. Git is asked only when its index, or what is left out, has changed."""
        with self._lock:
            try:
                stamp = stamp_of(os.stat(self._ignore_files.index_file))
            except OSError:
                stamp = None
            checkouts = self._checkouts.met.copy()
            stamp = stamp and f"{stamp}:{self._ignore_files.revision}:{len(checkouts)}"
            if stamp == self._index_stamp:
                return self.committed
            paths = git.tracked_but_ignored(self._root) if stamp else []
            # After a `git init` in one of the project's own folders, git still tracks its files.
            paths += git.tracked_within(self._root, checkouts) if stamp else []
            self._index_stamp = stamp  # only now, so that git is asked again if it timed out
            committed = frozenset(p for p in paths if not self._ignore_files.excludes_path(p))
            if committed != self.committed:
                self._above_committed = frozenset(f for p in committed for f in folders_above(p))
                self.committed = committed
                self.revision += 1
            return committed


def folders_above(path: str) -> list[str]:
    """Outermost first, and without the root."""
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts))]
