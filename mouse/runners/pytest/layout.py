"""Where pytest's tests and settings are."""

import os
import re
from fnmatch import translate
from functools import lru_cache
from pathlib import Path

from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of, is_under
from mouse.runners.reading import content_of

_DEFAULT_PATTERNS = ("test_*.py", "*_test.py")
_OWN_SETTINGS = {"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}
_SHARED_SETTINGS = {"pyproject.toml", "setup.cfg", "tox.ini"}
SETTINGS_FILES = (*sorted(_OWN_SETTINGS), "pyproject.toml", "tox.ini", "setup.cfg")
_MANIFESTS = _OWN_SETTINGS | _SHARED_SETTINGS | {"setup.py", "requirements.txt", "Pipfile"}
_CONFIG = re.compile(
    r"(\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|(uv|poetry|pdm|Pipfile)\.lock"
    r"|pixi\.(toml|lock)|hatch\.toml|environment\.ya?ml"
    r"|Pipfile|(requirements|constraints).*\.txt|\.python-version|sitecustomize\.py)"
)


class PytestLayout:
    isolates_files = False

    def __init__(self, directory: str) -> None:
        self._directory = directory

    def is_test_file(self, path: str, patterns: list[str]) -> bool:
        matcher = _matcher(tuple(patterns) or _DEFAULT_PATTERNS)
        return path.endswith(".py") and is_under(path, self._directory) and matcher.matches(path)

    def is_config(self, path: str) -> bool:
        related = is_under(path, self._directory) or is_under(self._directory, folder_of(path))
        return related and bool(_CONFIG.fullmatch(path.rpartition("/")[2]))

    def setup_scope(self, path: str) -> str | None:
        return folder_of(path) if path.rpartition("/")[2] == "conftest.py" else None


class _Matcher:
    def __init__(self, patterns: tuple[str, ...]) -> None:
        by_name = "|".join(translate(pattern) for pattern in patterns if "/" not in pattern)
        by_path = "|".join(translate(f"*/{pattern}") for pattern in patterns if "/" in pattern)
        self._by_name = re.compile(by_name or "$^")
        self._by_path = re.compile(by_path or "$^")

    def matches(self, path: str) -> bool:
        return bool(self._by_name.match(path.rpartition("/")[2]) or self._by_path.match(f"/{path}"))


_matcher = lru_cache(maxsize=16)(_Matcher)


def detect(root: Path, files: Snapshot) -> list[str]:
    """One suite at the root, unless every test lies in a sub-project and the root is not pytest's."""
    layout = PytestLayout(".")
    manifests = [path for path in files if path.rpartition("/")[2] in _MANIFESTS]
    configured = {folder_of(path) for path in manifests if _configures_pytest(root, path)}
    if "." in configured:
        return ["."]
    folders = {folder_of(path) for path in files if layout.is_test_file(path, [])}
    projects = sorted({folder_of(path) for path in manifests} - {"."}, key=len)
    # A folder of tests with its own requirements.txt is no project.
    projects = [path for path in projects if not path.rpartition("/")[2].startswith("test")]
    owners = {
        next((project for project in projects if is_under(folder, project)), ".")
        for folder in folders | configured
    }
    return ["."] if "." in owners or (owners and "conftest.py" in files) else sorted(owners)


def is_configured(root: Path, files: Snapshot, directory: str) -> bool:
    """In this folder or one above it."""
    paths = (f"{directory}/{name}".removeprefix("./") for name in _OWN_SETTINGS | _SHARED_SETTINGS)
    return any(path in files and _configures_pytest(root, path) for path in paths) or (
        directory != "." and is_configured(root, files, folder_of(directory))
    )


def settings_in(folder: Path) -> Path | None:
    own = (name for name in SETTINGS_FILES if os.path.isfile(folder / name))
    return next((folder / name for name in own if _configures_pytest(folder, name)), None)


def _configures_pytest(root: Path, path: str) -> bool:
    name = path.rpartition("/")[2]
    if name not in _SHARED_SETTINGS:
        return name in _OWN_SETTINGS
    return bool(re.search(rb"\[(tool[.:])?pytest[.\]]", content_of(root / path)))
