"""File systems on which a change made from another machine raises no event."""

from pathlib import Path

from blackboard import platforms


def silent_file_system(root: Path) -> str | None:
    """The type of such a file system, if the project is on one or holds one."""
    kinds = platforms.mounts()
    held = [kind for place, kind in kinds.items() if place.is_relative_to(root)]
    return next(filter(platforms.is_shared, [platforms.file_system_of(root, kinds), *held]), None)
