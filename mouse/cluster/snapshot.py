"""The files that workers get, each by the hash of its content.

Their names go in lists, which are sent by hash too. So a save sends one file and one short list.
"""

import json
import os
import re
import zlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from dotenv import dotenv_values

from mouse.cluster.messages import ClusterError, Entry
from mouse.cluster.used_files import contents_of, paths_in
from mouse.model.outcomes import Usage
from mouse.model.sources import Snapshot, content_part, is_file, is_listing
from mouse.project import git
from mouse.project.digests import digest_of
from mouse.project.ignore import NEVER_TRACKED
from mouse.project.inclusions import folders_above, is_loaded_by_convention
from mouse.project.secrets import holds_secret
from mouse.project.tree import Tree

LARGEST_FILE_BYTES = 256 << 20

_LISTS = 64
_MOUSES_OWN = ("mouse.toml", ".env.test")  # what they say is sent apart, without its secrets
_HOLDS_VARIABLES = re.compile(r"(^|/)\.env[^/]*$|\.env$")
# They hold secrets, or say where a toolchain is, and a worker has its own.
_OF_ONE_MACHINE = re.compile(
    r"(^|/)(\.(env|npmrc|yarnrc)[^/]*|\.python-version|local\.properties)$"
)


class SentFiles:
    """It reads the disk and asks git, so make it in a thread."""

    def __init__(self, tree: Tree, digests: Snapshot, named: Collection[str]) -> None:
        """`named` are globs of files that are sent although they are ignored, or hold secrets."""
        self._tree, self._root = tree, tree.root
        self._sources: dict[str, bytes | str] = {}  # by digest: a list, or a file's path
        paths = [path for path in digests if not is_listing(path)]
        withheld = self._ignored(paths)
        for path in filter(self._has_secrets, paths):
            withheld |= {path, self._real(path)}
        self.entries: dict[str, Entry] = {}
        for path in paths:
            if path not in withheld:
                self._add(path.removesuffix("/"), digests[path] if is_file(path) else None)
        for path in _matching(self._root, named):
            self._add_file(path, None)
        # A runner finds these by itself, so no test is seen to miss them.
        self.unsent_setup = [
            path
            for path in sorted(withheld - self.entries.keys())
            if is_loaded_by_convention(path) and not _OF_ONE_MACHINE.search(path)
        ]
        self._folders = {folder for path in self.entries for folder in folders_above(path)}
        lists: list[list[tuple[str, Entry]]] = [[] for _ in range(_LISTS)]
        for path, entry in sorted(self.entries.items()):
            lists[zlib.crc32(os.fsencode(path)) % _LISTS].append((path, entry))
        contents = [json.dumps(each).encode() for each in lists if each]
        self.lists = tuple(map(digest_of, contents))
        self._sources |= dict(zip(self.lists, contents, strict=True))

    def content(self, digest: str) -> bytes:
        """Raises ClusterError. A worker can ask for nothing but what the lists name."""
        source = self._sources.get(digest, b"")
        try:
            content = source if isinstance(source, bytes) else (self._root / source).read_bytes()
        except OSError:
            content = b""
        if digest_of(content) != digest:
            raise ClusterError(
                f"{source if isinstance(source, str) else 'a file'} changed while it was sent"
            )
        return content

    def withheld_in(self, usage: Mapping[str, Usage]) -> dict[str, dict[str, str]]:
        """By test file: the contents of the paths that it uses, and that were not sent."""
        paths = {file: list(paths_in(used, self._root)) for file, used in usage.items()}
        unsent = filter(self.is_withheld, set[str]().union(*paths.values()))
        contents = contents_of(unsent, self._root)
        return {
            file: {p: contents[p] for p in used if p in contents} for file, used in paths.items()
        }

    def is_withheld(self, path: str) -> bool:
        if path == "." or not NEVER_TRACKED.isdisjoint(path.split("/")):
            return False
        real = self._real(path)
        is_reached = real == path or any(
            each in self.entries for each in (path, *folders_above(path))
        )
        is_sent = is_reached and (real == "." or real in self.entries or real in self._folders)
        return not is_sent and os.path.exists(self._root / path)

    def _real(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(self._root / path), self._root)

    def _ignored(self, paths: list[str]) -> set[str]:
        if git.is_repository(self._root):
            return git.ignored_among(self._root, paths) - self._tree.included.committed
        return set(filter(self._tree.is_private, paths))

    def _has_secrets(self, path: str) -> bool:
        if path in _MOUSES_OWN:
            return True
        if not _HOLDS_VARIABLES.search(path) or not is_file(path):
            return False
        try:
            values = dotenv_values(self._root / path, interpolate=False, encoding="utf-8-sig")
        except (OSError, ValueError):
            return True
        return any(holds_secret(name, value or "") for name, value in values.items())

    def _add(self, path: str, digest: str | None) -> None:
        """A link is sent as a link, so that it brings nothing along that is withheld."""
        file = self._root / path
        if os.path.realpath(file.parent) != str(file.parent):
            return
        if file.is_symlink():
            target = os.path.realpath(file)
            if Path(target).is_relative_to(self._root):
                self.entries[path] = Entry("link", os.path.relpath(target, file.parent))
        elif digest:
            self._add_file(path, content_part(digest))
        elif file.is_dir():
            self.entries[path] = Entry("folder")

    def _add_file(self, path: str, digest: str | None) -> None:
        try:
            status = (self._root / path).stat()
            if status.st_size <= LARGEST_FILE_BYTES and os.access(self._root / path, os.R_OK):
                digest = digest or digest_of((self._root / path).read_bytes())
                self.entries[path] = Entry("file", digest, status.st_mode & 0o777)
                self._sources[digest] = path
        except OSError:
            pass  # it has just been deleted, which outdates the run


def _matching(root: Path, globs: Collection[str]) -> Iterable[str]:
    """A folder stands for all that is in it."""
    from wcmatch import glob

    patterns = [each for pattern in globs for each in (pattern, f"{pattern.rstrip('/')}/**")]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NODIR
    found = (os.path.normpath(path) for path in glob.glob(patterns, root_dir=root, flags=flags))
    # The project's settings must not be able to name the user's other files.
    return [path for path in found if os.path.realpath(root / path) == f"{root}/{path}"]
