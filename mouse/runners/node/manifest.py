"""What package.json, lock files and node_modules say about a package."""

import glob
import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from mouse.model.errors import MouseError
from mouse.project.text import read_settings_text
from mouse.runners.reading import text_of

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_EXECUTORS = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bunx"}
# Each package manager rewrites its own whenever it installs.
_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
_NO_MEMBER = re.compile(r"node_modules|/dist/")


class Manifest:
    """One that is missing or malformed is empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._problem = ""
        try:
            fields = json.loads(read_settings_text(folder / "package.json", "replace") or "{}")
        except (MouseError, ValueError, RecursionError) as error:
            fields, self._problem = {}, getattr(error, "message", str(error))
        self.fields: dict[str, Any] = fields if isinstance(fields, dict) else {}

    def check(self, name: str) -> None:
        if self._problem:
            raise MouseError(
                f"{name} cannot be read ({self._problem})", hint="fix it, and save it as UTF-8"
            )

    def table(self, name: str) -> dict[str, str]:
        table = self.fields.get(name)
        entries = table.items() if isinstance(table, dict) else ()
        return {key: value for key, value in entries if isinstance(value, str)}

    @property
    def dependencies(self) -> dict[str, str]:
        return self.table("dependencies") | self.table("devDependencies")

    @property
    def version(self) -> str:
        return str(self.fields.get("version", ""))

    def program(self, name: str) -> Path:
        return self.folder / (self.table("bin").get(name) or str(self.fields.get("bin")))


def upwards(folder: Path) -> list[Path]:
    return [folder, *folder.parents]


def installed(folder: Path, package: str) -> Manifest | None:
    """The package that code in this folder would import."""
    places = (home / "node_modules" / package for home in upwards(folder))
    return next((Manifest(p.resolve()) for p in places if (p / "package.json").is_file()), None)


def package_manager(folder: Path) -> str:
    for home in upwards(folder):
        named = str(Manifest(home).fields.get("packageManager")).partition("@")[0]
        locked = (manager for lock, manager in LOCK_FILES.items() if (home / lock).is_file())
        if found := named if named in _EXECUTORS else next(locked, None):
            return found
    return "npm"


def script_command(folder: Path, script: str) -> str:
    return f"{_usable_manager(folder)} run {shlex.quote(script)}"


def _usable_manager(folder: Path) -> str:
    """npm comes with Node, and can run what another manager installed."""
    manager = package_manager(folder)
    return manager if _is_installed(manager) else "npm"


def _is_installed(manager: str) -> bool:
    """Corepack's stand-in would download one that it has not fetched yet."""
    found = shutil.which(manager)
    if not found or "corepack" not in os.path.realpath(found):
        return bool(found)
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    home = os.environ.get("COREPACK_HOME") or f"{cache}/node/corepack"
    return any(os.path.isdir(f"{home}/{layout}{manager}") for layout in ("v1/", ""))


def test_command(folder: Path, script: str = "test") -> str:
    """The same, as short as people type it. `bun test` would be Bun's own runner."""
    command = script_command(folder, script)
    return command.replace(" run ", " ") if script == "test" and command[:3] != "bun" else command


def workspace_members(folder: Path) -> list[str]:
    """Their folders, from this one."""
    listed = Manifest(folder).fields.get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    patterns = (
        [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
    )
    if packages := re.search(
        r"^packages:(.*(?:\n[ \t#-].*|\n$)*)", text_of(folder / "pnpm-workspace.yaml"), re.M
    ):
        patterns = re.findall(r"[!\w.*@][\w.*@/-]*", re.sub(r"#.*", "", packages[1]))
    members: set[str] = set()
    for pattern in patterns:
        # `**` would walk through every installed package.
        places = {pattern.lstrip("!").replace("**", "/".join("*" * depth)) for depth in (1, 2, 3)}
        files = (f for place in places for f in glob.glob(f"{place}/package.json", root_dir=folder))
        found = {str(Path(file).parent) for file in files if not _NO_MEMBER.search(file)}
        members = members - found if pattern.startswith("!") else members | found
    return sorted(members - {"."})


def executor(folder: Path) -> list[str]:
    """What a person types before the name of an installed program."""
    return _EXECUTORS[_usable_manager(folder)].split()


def fingerprint_paths(root: Path, folder: Path) -> list[str]:
    """Not node_modules itself, where tools keep their caches."""
    homes = [h for h in upwards(folder) if h.is_relative_to(root) or (h / "node_modules").is_dir()]
    packages = (f"{name}/package.json" for name in Manifest(folder).dependencies)
    names = [*_INSTALL_RECORDS, *packages]
    return [f"{home}/node_modules/{name}" for home in homes for name in names]


def _is_not_set_up(package: Manifest) -> bool:
    """A runner may come as another package's dependency."""
    is_locked = any((package.folder / name).is_file() for name in LOCK_FILES)
    return is_locked and not (package.folder / "node_modules").is_dir()


def not_installed(folder: Path, name: str) -> MouseError:
    manager = package_manager(folder)
    homes = list(map(Manifest, upwards(folder)))
    if any((home.folder / ".pnp.cjs").is_file() for home in homes):
        advice = "set `nodeLinker: node-modules` in .yarnrc.yml, and run `yarn install`"
    elif any(name in home.dependencies or _is_not_set_up(home) for home in homes):
        advice = f"run `{manager} install`"
    else:
        advice = f"run `{manager} {'install' if manager == 'npm' else 'add'} -D {name}`"
    return MouseError(f"{name} is not installed in {folder}", hint=advice, code="command_not_found")
