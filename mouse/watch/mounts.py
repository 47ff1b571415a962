"""File systems on which a change made from another machine raises no event."""

import os
import re
from pathlib import Path

MOUNT_TABLE = Path("/proc/self/mounts")

_SILENT = re.compile(
    r"nfs4?|cifs|smb3|smbfs|9p|drvfs|vboxsf|prl_fs|ceph|lustre|afs"
    r"|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs|vmhgfs-fuse)"
)
_OCTAL_ESCAPE = re.compile(r"\\([0-7]{3})")


def silent_file_system(root: Path) -> str | None:
    """The type of such a file system, if the project is on one or holds one."""
    try:
        table = os.fsdecode(MOUNT_TABLE.read_bytes())
    except OSError:
        return None
    kinds: dict[Path, str] = {}
    for line in filter(None, table.split("\n")):
        _device, place, kind, *_ = line.split(" ")
        kinds[Path(_OCTAL_ESCAPE.sub(lambda code: chr(int(code[1], 8)), place))] = kind
    holding = [kinds[folder] for folder in (root, *root.parents) if folder in kinds][:1]
    held = [kind for place, kind in kinds.items() if place.is_relative_to(root)]
    return next((kind for kind in holding + held if _SILENT.fullmatch(kind)), None)
