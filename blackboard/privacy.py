"""Folders that no other user can enter. Every command imports this, so it stays light."""

import os
from pathlib import Path

from blackboard.errors import BlackboardError


def make_folders(folder: Path) -> None:
    """Unlike `mkdir(parents=True)`, this leaves none of the new ones to the umask."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except FileNotFoundError:
        make_folders(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def check_owner(folder: Path) -> None:
    """Whoever owns a folder, or the one above it, can put anything in its place."""
    user = os.geteuid()
    for path, owners in ((folder.parent, {user, 0}), (folder, {user})):
        if os.path.exists(path) and not {path.lstat().st_uid, path.stat().st_uid} <= owners:
            raise _anothers(path)
    if os.path.exists(folder) and folder.stat().st_mode & 0o022:
        _check_contents(folder)


def make_private(folder: Path) -> None:
    """For a folder whose parent is Mouse's too."""
    try:
        make_folders(folder)
    finally:
        check_owner(folder)  # which also explains a refusal
    above = folder.parent.stat()
    if above.st_mode & 0o022 and above.st_uid == os.geteuid():
        folder.parent.chmod(above.st_mode & 0o755)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)


def _check_contents(folder: Path) -> None:
    """What another user left there could be bytecode, which the tests would run."""
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            if path.lstat().st_uid != os.geteuid():
                raise _anothers(path)


def _anothers(path: Path) -> BlackboardError:
    return BlackboardError(
        f"{path} belongs to another user",
        hint="remove it, or set XDG_STATE_HOME to a folder of your own",
    )
