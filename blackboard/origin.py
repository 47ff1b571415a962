"""Which project, on which machine, a state folder is for. Every command imports this."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from blackboard import platforms

ORIGIN_NAME = "origin.json"

_VERSION = 1  # later ones may only add fields


class Origin(NamedTuple):
    root: str
    host: str
    is_shared: bool  # that host has the state folder on a network file system
    device: int  # the project's, which tells when the next two are out of date
    mount_point: str
    file_system: str

    def is_another_hosts(self, state: Path) -> bool:
        """On a local disk, another name is this machine's earlier one, or a restored CI cache's."""
        return self.host != this_host() and (self.is_shared or _is_on_a_network(state))


def this_host() -> str:
    return os.uname().nodename


def read_origin(state: Path) -> Origin | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        fields = json.loads((state / ORIGIN_NAME).read_bytes())
        if all(isinstance(fields[name], kind) for name, kind in Origin.__annotations__.items()):
            return Origin(*(fields[name] for name in Origin._fields))
    return None


def record_origin(state: Path, root: Path) -> bool:
    """False if another host has taken the folder. A disk that is full is for others to report."""
    known = read_origin(state)
    if known and known.is_another_hosts(state):
        return False
    with suppress(OSError):
        device = root.stat().st_dev
        if known is None or (known.host, known.device) != (this_host(), device):
            kinds = platforms.mounts()
            place = next((folder for folder in (root, *root.parents) if folder in kinds), root)
            mount = str(place), kinds.get(place, "")
            _write(state, Origin(str(root), this_host(), _is_on_a_network(state), device, *mount))
            known = read_origin(state)
    return not (known and known.is_another_hosts(state))


def _write(state: Path, origin: Origin) -> None:
    file, draft = state / ORIGIN_NAME, state / f"{ORIGIN_NAME}.{os.urandom(6).hex()}"
    try:
        draft.touch(0o600)
        draft.write_text(json.dumps({"version": _VERSION, **origin._asdict()}))
        try:
            os.link(draft, file)  # of two hosts that come at once, only one succeeds
        except OSError:
            if not ((known := read_origin(state)) and known.is_another_hosts(state)):
                draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _is_on_a_network(state: Path) -> bool:
    return platforms.is_shared(platforms.file_system_of(state.resolve(), platforms.mounts()))
