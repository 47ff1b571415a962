"""What Cargo.toml and Cargo.lock say."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of, is_under

_TESTS = re.compile(rb"#\[[\w:]*test\b|cfg\(test\)|```|doc *= *include_str")


def table_in(file: Path) -> dict[str, Any]:
    """Empty if it cannot be read: cargo will say why."""
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError):
        return {}


def workspace_of(folder: Path) -> Path:
    for above in (folder, *folder.parents):
        workspace = table_in(above / "Cargo.toml").get("workspace")
        if isinstance(workspace, dict):
            excluded = workspace.get("exclude")
            names = excluded if isinstance(excluded, list) else []
            if not any(folder.is_relative_to(above / str(name)) for name in names):
                return above
    return folder


def detect(root: Path, files: Snapshot) -> Iterator[str]:
    folders = {folder_of(path) for path in files if f"/{path}".endswith("/Cargo.toml")}
    homes = {folder: workspace_of(root / folder) for folder in folders}
    tops = {
        folder
        for folder, home in homes.items()
        if folder == "." or home == root / folder or not home.is_relative_to(root)
    }
    sources = [path for path in files if path.endswith(".rs")] if tops else []
    for top in sorted(tops):
        is_a_fixture = any(is_under(top, f"{each}/tests".removeprefix("./")) for each in folders)
        if not is_a_fixture and any(_has_tests(root, p) for p in sources if is_under(p, top)):
            yield top


def dependencies_in(lock: Path) -> dict[str, set[str]]:
    """All that each local package uses, at any remove. Development dependencies count."""
    packages = table_in(lock).get("package", [])
    direct: dict[str, set[str]] = defaultdict(set)
    for package in packages:
        direct[package["name"]] |= {each.split()[0] for each in package.get("dependencies", ())}
    used: dict[str, set[str]] = {p["name"]: set() for p in packages if "source" not in p}
    for name, found in used.items():
        waiting = {name}
        while waiting:
            new = direct[waiting.pop()] - found
            found |= new
            waiting |= new
    return used


def _has_tests(root: Path, path: str) -> bool:
    with suppress(OSError):
        return "/tests/" in f"/{path}" or bool(_TESTS.search((root / path).read_bytes()))
    return False
