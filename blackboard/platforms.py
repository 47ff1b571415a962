"""How Linux differs from other systems. Every command imports this, so it stays light.

The portable paths are written for macOS, and are untested there. With `PORTABLE_VARIABLE` set,
Linux takes them too, which is how the tests reach them.
"""

import os
import re
import sys
from pathlib import Path

PORTABLE_VARIABLE = "_MOUSE_PORTABLE"  # probes/_mouse_reaper.py reads it too
IS_MACOS = sys.platform == "darwin"
MAX_SOCKET_PATH_BYTES = 103  # on macOS; Linux allows 107
MOUNT_TABLE = Path("/proc/self/mounts")

_SHARED_FILE_SYSTEM = re.compile(
    r"nfs4?|cifs|smb3|smbfs|afpfs|webdav|9p|drvfs|vboxsf|prl_fs|ceph|lustre|afs|gpfs|beegfs"
    r"|(mac|osx)fuse|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs|vmhgfs-fuse)"
)
_OCTAL_ESCAPE = re.compile(r"\\([0-7]{3})")


def is_portable_forced() -> bool:
    return bool(os.environ.get(PORTABLE_VARIABLE))


def _is_linux() -> bool:
    return sys.platform == "linux" and not is_portable_forced()


def has_inotify() -> bool:
    return _is_linux()


def has_proc() -> bool:
    return _is_linux() and os.path.isdir("/proc/self/fd")


def keeps_passed_descriptors() -> bool:
    """Whether a socket that was sent to another process may be closed before that has it."""
    return _is_linux()


def exit_descriptor(pid: int) -> int | None:
    """It becomes readable when the process ends. None if the system gives none for it."""
    try:
        return os.pidfd_open(pid) if _is_linux() else None
    except (AttributeError, OSError):  # an old kernel or build of Python, or it has ended
        return None


def mounts() -> dict[Path, str]:
    """The type of the file system at each mount point."""
    try:
        if not has_proc():
            import psutil

            return {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
        lines = os.fsdecode(MOUNT_TABLE.read_bytes()).split("\n")
    except OSError:
        return {}
    return {
        Path(_OCTAL_ESCAPE.sub(lambda code: chr(int(code[1], 8)), place)): kind
        for _device, place, kind, *_ in (line.split(" ") for line in lines if line)
    }


def file_system_of(path: Path, kinds: dict[Path, str]) -> str:
    """Its type, by what `mounts` gave. Empty if that does not say."""
    return next((kinds[folder] for folder in (path, *path.parents) if folder in kinds), "")


def is_shared(file_system: str) -> bool:
    """Whether other machines can write to a file system of this type."""
    return bool(_SHARED_FILE_SYSTEM.fullmatch(file_system))
