"""Shared code knows languages and runners only through their registries."""

import ast
from collections.abc import Iterator
from pathlib import Path

import mouse

ROOT = Path(mouse.__file__).parent
SHARED_FOLDERS = ("runners/formats", "runners/process")
REGISTRIES = {"impact": "impact/languages.py", "runners": "runners/registry.py"}
OWN_FOLDERS = {
    folder
    for package in REGISTRIES
    for marker in ROOT.glob(f"{package}/*/__init__.py")
    if (folder := f"{package}/{marker.parent.name}") not in SHARED_FOLDERS
}


def nodes_in(*patterns: str) -> Iterator[tuple[str, ast.AST]]:
    for file in sorted(file for pattern in patterns for file in ROOT.glob(pattern)):
        path = file.relative_to(ROOT).as_posix()
        yield from ((path, node) for node in ast.walk(ast.parse(file.read_bytes())))


def folder_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


def folders_imported_by(node: ast.AST) -> set[str]:
    prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
    aliases = node.names if isinstance(node, ast.Import | ast.ImportFrom) else []
    modules = (f"{prefix}{alias.name}".removeprefix("mouse.") for alias in aliases)
    return {folder_of(module.replace(".", "/")) for module in modules} & OWN_FOLDERS


def test_only_the_registries_import_the_folder_of_a_language_or_runner() -> None:
    imports = {
        (path, folder)
        for path, node in nodes_in("**/*.py")
        for folder in folders_imported_by(node)
        if folder != folder_of(path)
    }
    registered = {(REGISTRIES[folder.partition("/")[0]], folder) for folder in OWN_FOLDERS}
    # One runner may build on another, as unittest does on pytest's layout.
    among_runners = {
        (path, folder)
        for path, folder in imports
        if folder_of(path) in OWN_FOLDERS and path.startswith("runners/")
    }
    # The doctor's advice is about particular tools, and no run depends on it.
    advising = {each for each in imports if each[0].startswith("doctor/") and "runners/" in each[1]}
    assert imports - among_runners - advising == registered
