"""From the names that people and programs give to project-relative paths."""

import os
from pathlib import Path

from mouse.model.errors import MouseError

_LONGEST_PATH = 4096


def project_path(root: Path, named: str, *, base: Path | None = None) -> str:
    """`named`, which need not exist, relative to `root`. A relative name starts from `base`."""
    if not _is_file_name(named):
        hint = "name a file or folder of the project"
        raise MouseError(f"{named[:200]!r} is not a path", hint=hint)
    path = Path(os.path.abspath((base or root) / named))
    if path.is_relative_to(absolute_root := os.path.abspath(root)):
        return path.relative_to(absolute_root).as_posix()
    # Resolve only the links that lead into the project: those inside it are its own sources.
    real_root = os.path.realpath(root)
    for start in (*reversed(path.parents), path):
        real = Path(os.path.realpath(start))
        if real.is_relative_to(real_root):
            return (real.relative_to(real_root) / path.relative_to(start)).as_posix()
        if not os.path.exists(real):
            break  # so it holds no link
    raise MouseError(f"{named!r} is outside the project", hint=f"name a path inside {root}")


def is_under(path: str, folder: str) -> bool:
    """Whether one project-relative path is another, or lies below it."""
    return folder in (".", path) or path.startswith(f"{folder}/")


def _is_file_name(named: str) -> bool:
    try:
        return 0 < len(named.strip()) <= _LONGEST_PATH and b"\0" not in os.fsencode(named)
    except UnicodeEncodeError:
        return False


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or "."
