"""Which names are left out of a project: git's ignore files, and clutter that nobody tests."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

IGNORE_FILE = ".gitignore"
# A folder that holds one is installed or built: the last two mark Cargo's `target`.
ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".rustc_info.json"})
# Out even when a test reads from them.
NEVER_TRACKED = frozenset({".git", ".hg", ".svn", "node_modules", "site-packages", "__pycache__"})

_CLUTTER_FOLDER = re.compile(
    r"\.(venv|tox|nox|eggs|hypothesis|pytype|pyre|ipynb_checkpoints)"
    r"|\.(pytest|mypy|ruff|import_linter|grimp)_cache|.*\.egg-info"
)
_CLUTTER_FILE = re.compile(
    r"""
    .*~ | \..*\.sw[a-px] | 4913 | 5036 | 5159           # Vim: backup, swap, trial writes
    | \.\#.* | \#.*\#                                   # Emacs: lock, autosave
    | sed(?![a-z]{6})[A-Za-z0-9]{6}                     # sed -i, but not words like "sediments"
    | .*\.tmp\.\d[\d.a-f]* | .*___jb_(tmp|old|bak)___   # Saves by rename
    | .*\.(kate-swp|crswap) | \.goutputstream-.* | \.~lock\..*\#
    | \.DS_Store | \.coverage(\..+\.(pid)?\d+\..+)? | \.testmondata.* | \.dmypy\.json
    """,
    re.VERBOSE,
)
_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
# Folders that a build tool fills, by what lies beside them.
_BUILD_OUTPUT = {
    "target": ("pom.xml",),
    # A module may have no build file of its own.
    "build": (*_GRADLE_FILES, "../settings.gradle", "../settings.gradle.kts"),
    ".gradle": _GRADLE_FILES,
    ".kotlin": _GRADLE_FILES,
}
_RAILS_CACHE = "/tmp/cache"
# In pathspec's regular expression: a star, and the letters, escapes and classes up to another.
_BETWEEN_STARS = re.compile(
    r"(?<!\\)\[\^/\]\*((?>(?:[^\\/()\[\]*+?|$]|\\[^/]|\[\^/\](?![*+])|\[\^?[\w.-]+\])*))(?=\[\^/\]\*)"
)
_MOST_REMEMBERED = 500_000


class _Pattern(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    folders_only: bool


class Patterns:
    """The lines of one ignore file.

    pathspec lets a pattern match everything below a folder, so that `!src` would bring back
    `src/a.log`. Git judges each entry by itself, and so does this. It is the only code that relies
    on the form of pathspec's regular expressions.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._last_first = list(_compile(lines))[::-1]

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True to ignore, False to keep, None if no line speaks of the path."""
        for regex, ignores, folders_only in self._last_first:
            if (is_folder or not folders_only) and regex.fullmatch(path):
                return ignores
        return None


def _compile(lines: Iterable[str]) -> Iterator[_Pattern]:
    for line in lines:
        line = line if line.endswith("\\ ") else line.rstrip()
        glob = line.removesuffix("/")
        if glob.endswith("/**"):
            glob += "/*"
        try:
            regex, ignores = GitIgnoreSpecPattern.pattern_to_regex(glob)
            if regex is None or ignores is None:
                continue
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                # A lone dot is pathspec's way to say "anything".
                compiled = re.compile(".+" if regex == "." else _atomic(regex), re.DOTALL)
        except (ValueError, re.error):
            continue  # Git, too, passes over a pattern that it cannot read.
        yield _Pattern(compiled, ignores, folders_only=line.endswith("/"))


def _atomic(regex: str) -> str:
    """Between two stars of a name, the first match is as good as any. Trying all is exponential."""
    return _BETWEEN_STARS.sub(r"(?>[^/]*?\1)", regex)


class Rules:
    """One ignore file on top of those above it. Never changed, so threads can share it."""

    def __init__(self, text: bytes, folder: str, outer: "Rules | None", setting: Patterns) -> None:
        self.text = text
        self.outer = outer
        self._folder = folder
        self._setting = setting
        self._patterns = Patterns(text.decode("utf-8-sig", "surrogateescape").split("\n"))
        self._decided: tuple[dict[str, bool], dict[str, bool]] = ({}, {})

    def ignores(self, root: str, path: str, is_folder: bool) -> bool:
        """Whether an entry is left out, given that its folder is not."""
        decided = self._decided[is_folder]
        ignored = decided.get(path)
        if ignored is None:
            if len(decided) > _MOST_REMEMBERED:
                decided.clear()
            ignored = decided[path] = self._decide(path, root + path, is_folder)
        return ignored

    def git_ignores(self, absolute: str, is_folder: bool) -> bool:
        verdict = self._patterns.verdict(absolute.removeprefix(self._folder), is_folder)
        if verdict is None and self.outer:
            return self.outer.git_ignores(absolute, is_folder)
        return bool(verdict)

    def _decide(self, path: str, absolute: str, is_folder: bool) -> bool:
        if is_tools_own(absolute, is_folder):
            return True
        verdict = self._setting.verdict(path, is_folder)
        return self.git_ignores(absolute, is_folder) if verdict is None else verdict


class IgnoreFiles:
    """Reads ignore files afresh each time, and keeps the rules of those that did not change."""

    def __init__(self, root: Path, setting: Iterable[str]) -> None:
        self._base = os.path.join(root, "")
        self._setting = Patterns(setting)
        self.revision = 0  # rises when an ignore file is found to have changed
        self._rules: dict[str, Rules] = {}
        self._none = Rules(b"", "", None, self._setting)
        top = next((f for f in (root, *root.parents) if os.path.exists(f / ".git")), root)
        self.repository = top  # the project's root, if it is in none
        self._top = os.path.join(top, "")
        self._exclude_file = str(_git_folder(top) / "info/exclude")
        self.index_file = str(_own_git_folder(top) / "index")
        self._way_down = [
            (os.path.join(folder.parent, ""), str(folder))
            for folder in (*reversed(root.parents), root)
            if folder != top and folder.is_relative_to(top)
        ]

    def excludes(self, path: str, is_folder: bool) -> bool:
        """Whether an entry is left out for a reason other than git's, given that its folder is not."""
        return is_tools_own(self._base + path, is_folder) or bool(
            self._setting.verdict(path, is_folder)
        )

    def is_brought_back(self, folder: str) -> bool:
        """Whether the setting names it with a `!`."""
        return self._setting.verdict(folder, True) is False

    def excludes_path(self, path: str) -> bool:
        """The same for a file, with the folders above it."""
        parts = path.split("/")
        return any(
            self.excludes("/".join(parts[: n + 1]), n + 1 < len(parts)) for n in range(len(parts))
        )

    def above_root(self) -> Rules:
        rules = self._layer(self._exclude_file, self._top, self._none)
        for parent, folder in self._way_down:
            rules = self.inside(parent, rules)
            if rules.git_ignores(folder, is_folder=True):
                return self._none  # The repository ignores the project, so its rules do not apply.
        return rules

    def inside(self, folder: str, outer: Rules) -> Rules:
        """The rules within `folder`, an absolute path with a trailing slash."""
        return self._layer(folder + IGNORE_FILE, folder, outer)

    def _layer(self, file: str, folder: str, outer: Rules) -> Rules:
        text = read_if_present(file)
        if not text:
            return outer
        rules = self._rules.get(file)
        if rules is None or rules.text != text or rules.outer is not outer:
            self.revision += 1
            rules = self._rules[file] = Rules(text, folder, outer, self._setting)
        return rules


def is_tools_own(absolute: str, is_folder: bool) -> bool:
    """Whether it is installed, a tool's cache or an editor's temporary file."""
    name = absolute.rpartition("/")[2]
    if name in NEVER_TRACKED or (_CLUTTER_FOLDER if is_folder else _CLUTTER_FILE).fullmatch(name):
        return True
    if is_folder and absolute.endswith(_RAILS_CACHE):
        return os.path.isfile(f"{absolute.removesuffix(_RAILS_CACHE)}/config/application.rb")
    return is_folder and name in _BUILD_OUTPUT and _is_build_output(absolute, name)


def _is_build_output(folder: str, name: str) -> bool:
    parent = os.path.dirname(folder)
    has_manifest = any(os.path.isfile(f"{parent}/{file}") for file in _BUILD_OUTPUT[name])
    return has_manifest and not os.path.isdir(f"{folder}/src")  # or it is a module of that name


def _own_git_folder(top: Path) -> Path:
    """In a linked work tree or a submodule, `.git` is a file that points at the real folder."""
    pointer = os.fsdecode(read_if_present(str(top / ".git"))).removeprefix("gitdir:").strip()
    return top / (pointer or ".git")


def _git_folder(top: Path) -> Path:
    """The one that all work trees share."""
    folder = _own_git_folder(top)
    return folder / os.fsdecode(read_if_present(str(folder / "commondir"))).strip()


def read_if_present(file: str) -> bytes:
    if not os.access(file, os.R_OK) or not os.path.isfile(file):
        return b""
    try:
        with open(file, "rb", buffering=0) as stream:
            return stream.readall()
    except OSError:
        return b""


def is_clutter(name: str) -> bool:
    """Whether it is an editor's or a tool's, whatever the project ignores."""
    return bool(_CLUTTER_FOLDER.fullmatch(name) or _CLUTTER_FILE.fullmatch(name))
