"""All of this user's state folders: whose they are, and removing one."""

import os
import re
import shutil
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from blackboard import platforms
from blackboard.location import state_home, state_name
from blackboard.origin import ORIGIN_NAME, Origin, read_origin
from mouse.daemon import instance_lock
from mouse.model.errors import MouseError
from mouse.runners.databases import drop_databases
from mouse.runners.protocol import databases_folder
from mouse.store.folders import size_of
from mouse.store.runs import Runs

# `unreachable`: its drive is not mounted, or cannot be read. `unknown`: nothing names the project.
Presence = Literal["present", "missing", "unreachable", "other_host", "unknown"]

_NAME = re.compile(r".+-[0-9a-f]{12}(-.+)?")


class StateFolder(NamedTuple):
    state: Path
    root: Path | None
    project: Presence
    host: str | None
    is_running: bool
    pid: int | None  # None also for another host's daemon, and for one that is just starting
    size_bytes: int

    @property
    def is_prunable(self) -> bool:
        return self.project == "missing" and not self.is_running


def state_folders() -> list[StateFolder]:
    try:
        with os.scandir(state_home()) as entries:
            folders = [
                Path(entry.path)
                for entry in entries
                if _NAME.fullmatch(entry.name) and entry.is_dir(follow_symlinks=False)
            ]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise MouseError(
            f"cannot list {state_home()}: {error.strerror}", hint="check XDG_STATE_HOME"
        ) from None
    return [_describe(folder) for folder in sorted(folders)]


def remove_state_folder(state: Path) -> bool:
    """False if a daemon runs on it. Nothing else removes a state folder."""
    try:
        if (lock := instance_lock.acquire(state)) is None:
            return False
        try:
            if problems := drop_databases(state):
                hint = f"if that server is gone, delete {databases_folder(state)}"
                raise MouseError(problems[0].removesuffix("."), hint=hint)
            # These two go last, so that a removal which is cut short can be repeated.
            for entry in state.iterdir():
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry)
                elif entry.name not in (instance_lock.LOCK_NAME, ORIGIN_NAME):
                    entry.unlink()
        finally:
            os.close(lock)  # NFS cannot remove a file that is open
        shutil.rmtree(state)
    except OSError as error:
        if os.path.lexists(state):  # or another process has removed it meanwhile
            raise MouseError(
                f"cannot remove {state}: {error.strerror}", hint="check its permissions"
            ) from None
    return True


def _describe(state: Path) -> StateFolder:
    origin = read_origin(state)
    root = Path(origin.root) if origin else _root_of_latest_run(state)
    project: Presence
    if root is None or not state.name.startswith(state_name(root)):
        root, project = None, "unknown"
    elif origin and origin.is_another_hosts(state):
        project = "other_host"
    else:
        project = _presence(root, origin)
    pid = None
    with suppress(OSError):
        pid = instance_lock.holder(state)
    return StateFolder(
        state=state,
        root=root,
        project=project,
        host=origin.host if origin else None,
        is_running=pid is not None,
        pid=None if project == "other_host" else pid or None,
        size_bytes=size_of(str(state)),
    )


def _presence(root: Path, origin: Origin | None) -> Presence:
    try:
        root.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return "missing" if _is_its_drive_mounted(root, origin) else "unreachable"
    except (OSError, ValueError):
        return "unreachable"
    return "present"


def _is_its_drive_mounted(root: Path, origin: Origin | None) -> bool:
    if origin:
        return platforms.mounts().get(Path(origin.mount_point)) == origin.file_system
    # An earlier release recorded no mount. One that is not there leaves an empty folder, or none.
    with suppress(OSError):
        return any(root.parent.iterdir())
    return False


def _root_of_latest_run(state: Path) -> Path | None:
    """For the folder of an earlier release. Takes no lock, as another host may be using it."""
    address = f"{(state / 'state.db').as_uri()}?immutable=1"
    with (
        suppress(sqlite3.Error, ValueError, zlib.error),
        closing(sqlite3.connect(address, uri=True)) as database,
    ):
        if report := Runs(database).latest():
            return Path(report.root)
    return None
