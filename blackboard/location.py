"""Where a project is, and where its state lives. Every command imports this, so it stays light."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from blackboard import platforms
from blackboard.errors import BlackboardError
from blackboard.origin import read_origin, record_origin, this_host
from blackboard.privacy import make_private


def find_project(start: Path) -> Path:
    """The nearest folder upward with `mouse.toml`, `[tool.mouse]` or `.git`, else `start`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (
            os.path.isfile(folder / "mouse.toml")
            or os.path.exists(folder / ".git")
            or _has_mouse_table(folder / "pyproject.toml")
        ):
            return folder
    return start


def _has_mouse_table(pyproject: Path) -> bool:
    try:
        if not pyproject.is_file():
            return False
        with pyproject.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(1 << 20)  # whoever reads the settings refuses more
    except OSError:
        return False
    if "mouse" not in text:
        return False

    import tomllib

    try:
        tools = tomllib.loads(text).get("tool")
    except (ValueError, RecursionError):
        # A typo must not move the project: whoever reads the settings will report it.
        return re.search(r"^\s*\[+\s*tool\.mouse\s*[.\]]", text, re.MULTILINE) is not None
    return isinstance(tools, dict) and "mouse" in tools


def resolve_project(directory: str | None) -> Path:
    """The project that `-C DIR` names: DIR itself, or without it the one around this process."""
    if directory is None:
        try:
            return find_project(Path.cwd())
        except FileNotFoundError:
            raise BlackboardError(
                "the current folder no longer exists", hint="change to the project's folder"
            ) from None
    if not os.path.isdir(directory):
        raise BlackboardError(f"{directory!r} is not a folder", hint="name the project's folder")
    return Path(directory).resolve()


def state_name(project: Path) -> str:
    """For a project's real path."""
    digest = hashlib.sha256(os.fsencode(project)).hexdigest()[:12]
    return f"{_plain(project.name)[:32].lstrip('.-') or 'project'}-{digest}"


def _plain(name: str) -> str:
    # Read as UTF-8, so that programs in different locales agree on the folder.
    return re.sub(r"[^A-Za-z0-9_.-]", "_", os.fsencode(name).decode(errors="surrogateescape"))


def state_path(project: Path) -> Path:
    """Where the project's state folder is, or would be.

    SQLite's log and Unix sockets work within one machine only. So on a network file system the
    first host keeps the usual folder, and each of the others has one with its name.
    """
    usual = state_home() / state_name(project.resolve())
    own = usual.with_name(f"{usual.name}-{_plain(this_host())}")
    if os.path.isdir(own):  # even once the usual one is free again
        return own
    origin = read_origin(usual)
    return own if origin and origin.is_another_hosts(usual) else usual


def state_dir(project: Path) -> Path:
    """The project's private state folder, created if need be."""
    folder = state_path(project)
    try:
        make_private(folder)
        if not record_origin(folder, project.resolve()):  # another host came first
            make_private(folder := state_path(project))
            record_origin(folder, project.resolve())
    except OSError as error:
        raise BlackboardError(
            f"cannot create the state folder {folder}: {error.strerror}",
            hint="set XDG_STATE_HOME to a folder that you can write to",
        ) from error
    return folder


def state_home() -> Path:
    """The folder that holds every project's state folder."""
    configured = os.environ.get("XDG_STATE_HOME", "")
    # The XDG specification has a relative value ignored.
    if os.path.isabs(configured):
        return Path(configured, "mouse")
    try:
        return Path.home() / ".local" / "state" / "mouse"
    except RuntimeError:
        raise BlackboardError(
            "there is no home folder to keep state in", hint="set XDG_STATE_HOME or HOME"
        ) from None


@contextmanager
def socket_address(path: str | Path) -> Iterator[str]:
    """An address for the Unix socket at `path`, however deep its folder. Use it in the block."""
    if len(os.fsencode(path)) <= platforms.MAX_SOCKET_PATH_BYTES:
        yield str(path)
        return
    path = Path(path)
    if platforms.has_proc():
        folder = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield f"/proc/self/fd/{folder}/{path.name}"
        finally:
            os.close(folder)
    else:
        import tempfile

        with tempfile.TemporaryDirectory(dir="/tmp") as shortcut:
            os.symlink(path.parent.absolute(), f"{shortcut}/to")
            yield f"{shortcut}/to/{path.name}"
