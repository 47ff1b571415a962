"""`mouse daemons`: every project's daemon and state folder."""

import json
from typing import TYPE_CHECKING

import click

from mouse.model.errors import MouseError

if TYPE_CHECKING:
    from mouse.daemon.state_folders import StateFolder

_NOTES = {
    "present": "",
    "missing": " (no longer exists)",
    "unreachable": " (its drive is not mounted, or cannot be read)",
    "other_host": " (on {host})",
    "unknown": "(unknown)",
}


@click.command()
@click.option("--prune", is_flag=True, help="Remove the state of projects that no longer exist.")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def daemons(prune: bool, as_json: bool) -> int:
    """List your daemons and state folders, for all projects."""
    from mouse.daemon.state_folders import state_folders
    from mouse.present.phrases import printable
    from mouse.project.names import storable

    folders, removed, exit_code = state_folders(), [], 0
    for folder in (each for each in folders if prune and each.is_prunable):
        try:
            removed += [folder] if _prune(folder) else []
        except MouseError as error:
            click.echo(f"mouse: {error}", err=True)
            exit_code = 2
    if as_json:
        listed = [_as_json(folder, is_removed=folder in removed) for folder in folders]
        click.echo(json.dumps({"schema": 1, "daemons": listed}, indent=2))
    else:
        click.echo(printable(storable(_as_text(folders, removed, has_pruned=prune))))
    return exit_code


def _prune(folder: "StateFolder") -> bool:
    from mouse.daemon.state_folders import remove_state_folder
    from mouse.service.installation import Service

    assert folder.root
    service = Service(folder.root)  # whose name comes from the state folder
    is_removed = remove_state_folder(folder.state)
    if is_removed and service.environment_file.parent == folder.state:
        service.remove()  # or it would fail at every login
    return is_removed


def _as_json(folder: "StateFolder", *, is_removed: bool) -> dict[str, object]:
    return {
        "root": folder.root and str(folder.root),
        "project": folder.project,
        "host": folder.host,
        "running": folder.is_running,
        "pid": folder.pid,
        "state": str(folder.state),
        "size_bytes": folder.size_bytes,
        "removed": is_removed,
    }


def _as_text(
    folders: "list[StateFolder]", removed: "list[StateFolder]", *, has_pruned: bool
) -> str:
    from blackboard.location import state_home
    from mouse.present.phrases import counted

    if not folders:
        return f"There is no state folder in {state_home()}."
    rows = [("DAEMON", "SIZE", "STATE FOLDER", "PROJECT")]
    for folder in folders:
        daemon = f"pid {folder.pid}" if folder.pid else "running" if folder.is_running else "-"
        project = f"{folder.root or ''}{_NOTES[folder.project].format(host=folder.host)}"
        shown = "removed" if folder in removed else daemon
        rows.append((shown, _size(folder.size_bytes), folder.state.name, project))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        f"{daemon:{widths[0]}}  {size:>{widths[1]}}  {name:{widths[2]}}  {project}"
        for daemon, size, name, project in rows
    ]
    lines += ["", f"State folders are in {state_home()}."]
    stale = removed if has_pruned else [folder for folder in folders if folder.is_prunable]
    amount = f"{counted(len(stale), 'folder')}, {_size(sum(each.size_bytes for each in stale))}"
    if has_pruned:
        lines.append(f"Removed {amount}." if stale else "Nothing was removed.")
    elif stale:
        lines.append(f"`mouse daemons --prune` would remove {amount}.")
    return "\n".join(lines)


def _size(count: int) -> str:
    return f"{count / 2**20:,.1f} MiB"


COMMANDS = (daemons,)
