"""What a package manager's command line asks for."""

from pathlib import Path
from typing import NamedTuple

from mouse.runners.node.manifest import workspace_members

MANAGERS = {"npm", "pnpm", "yarn", "bun", "lerna"}
_FOLDER = {"--prefix", "-C", "--dir", "--cwd"}
_FILTERS = {"--workspace", "--filter", "-F", "--scope", "--ignore", "--include", "--exclude"}
_EVERY = {"-r", "--recursive", "--workspaces", "-ws", "--ws", "workspaces"}
_VALUED = {"--loglevel", "--reporter", "--workspace-concurrency", "--concurrency", "--package"}
_RUN = {"run", "run-script", "foreach", "--run"}
_OWN = {"install", "i", "ci", "add", "audit", "publish", "pack", "link", "rebuild", "dedupe"}


class Call(NamedTuple):
    script: str
    rest: int  # where the words that it passes on begin
    folders: list[str | None]  # None stands for packages that cannot be told
    is_exact: bool  # False if it may run in only some of them
    is_program: bool  # without such a script, an installed program is run
    verb: str = ""  # the manager's own command, unless it is told to run a script


def call_of(manager: str, words: list[str], folder: Path | None) -> Call:
    place: str = "."
    is_spread, is_exact, is_run = manager == "lerna", True, False
    script, rest, index = "", len(words), 0
    filters = _FILTERS | ({"-w"} if manager == "npm" else {"workspace"})
    # npm and Lerna read their own options after the script's name too.
    while index < len(words) and not (script and manager not in ("npm", "lerna")):
        name, has_value, value = words[index].partition("=")
        index += 1
        if name == "--":
            rest = index
            break
        if name in {*_FOLDER, *filters, *_VALUED}:
            value = value if has_value else "".join(words[index : index + 1])
            index += not has_value
            place = value if name in _FOLDER else place
            is_exact &= name not in filters
        elif name in _EVERY or name in ("--since", "--include-workspace-root"):
            is_spread, is_exact = True, is_exact and name in _EVERY
        elif name in _RUN and not script:
            is_run = True
        elif name in ("exec", "x", "dlx") and not (script or is_run):
            elsewhere = is_spread or not is_exact
            return Call("", index, [None if elsewhere else place], is_exact, True, name)
        elif not (script or name.startswith("-")):
            script, rest = name, index
        if script and manager in ("npm", "lerna") and name.startswith("-"):
            rest = index
    verb = "run" if is_run else script
    if not is_run and (script in _OWN or (manager, script) == ("bun", "test")):
        script = ""
    folders: list[str | None] = [place]
    if is_spread or not is_exact:
        members = workspace_members(folder / place) if folder else []
        folders = [f"{place}/{member}" for member in members] or [None]
    script = "test" if script in ("t", "tst") and not is_run else script
    is_program = bool(script) and manager not in ("npm", "lerna")
    return Call(script, rest, folders, is_exact, is_program, verb)
