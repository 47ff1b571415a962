"""Where behave's features are, and the folder that it is run from."""

import os
import re
import shlex
from collections import defaultdict
from pathlib import Path

from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of, is_under
from mouse.runners.reading import content_of

SETTINGS_FILES = ("behave.ini", ".behaverc", "setup.cfg", "tox.ini", "pyproject.toml")
_STEP_FILE = re.compile(r"(.*/)?steps/.*\.py")
_STEP = re.compile(rb"\b(from|import) behave\b|^@(given|when|then|step)\(", re.I | re.M)
_OTHER_TOOLS = re.compile(rb"\b(from|import) (pytest_bdd|radish|aloe|lettuce)\b")
_PATHS = re.compile(rb"\[(tool\.)?behave\](?:(?!\n\[).)*?\npaths\s*[=:]", re.DOTALL)


def detect(root: Path, files: Snapshot) -> list[str]:
    return sorted(_suites(root, files))


def usual_command(root: Path, files: Snapshot, directory: str) -> str | None:
    path = _suites(root, files).get(directory)
    return path and shlex.join(["python", "-m", "behave", path if path == "." else f"./{path}"])


def step_files(root: Path, files: Snapshot) -> set[str]:
    """One that is named like `test_steps.py` is no sign of another runner."""
    folders = tuple(f"{base}/steps/".removeprefix("./") for base in _bases(root, files))
    return {path for path in files if path.startswith(folders)} if folders else set()


def _suites(root: Path, files: Snapshot) -> dict[str, str | None]:
    """Each suite's folder, and the path of its features if behave must be told that."""
    projects = defaultdict(list)
    for base in _bases(root, files):
        projects[_project_of(base, files)].append(base)
    suites: dict[str, str | None] = {}
    for project, bases in projects.items():
        paths = [os.path.relpath(base, project) for base in bases]
        settings = (content_of(root / project / name) for name in SETTINGS_FILES)
        if "features" in paths or any(map(_PATHS.search, settings)):
            suites[project] = None
        else:  # one run has one folder of steps
            suites |= {project: paths[0]} if len(paths) == 1 else dict.fromkeys(bases, ".")
    return suites


def _bases(root: Path, files: Snapshot) -> list[str]:
    """The folders that have features, and steps that are behave's."""
    features = [path for path in files if path.endswith(".feature")]
    steps = defaultdict(list)
    for path in files if features else ():
        if "steps/" in path and (match := _STEP_FILE.fullmatch(path)):
            steps[(match[1] or "./")[:-1]].append(path)
    return sorted(
        base
        for base, paths in steps.items()
        if any(is_under(feature, base) for feature in features)
        and any(_is_behaves(content_of(root / path)) for path in paths)
    )


def _is_behaves(content: bytes) -> bool:
    return bool(_STEP.search(content)) and not _OTHER_TOOLS.search(content)


def _project_of(folder: str, files: Snapshot) -> str:
    signs = (*SETTINGS_FILES, "setup.py")
    while folder != "." and not any(f"{folder}/{name}" in files for name in signs):
        folder = folder_of(folder)
    return folder
