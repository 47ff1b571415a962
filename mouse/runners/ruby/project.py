"""What a Ruby project's files say: its suites, its command and where its gems are."""

import glob
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of
from mouse.runners.reading import text_of

GEMFILES = ("Gemfile", "gems.rb")
RAKEFILES = ("Rakefile", "rakefile", "Rakefile.rb", "rakefile.rb")
_MANIFESTS = (*GEMFILES, *RAKEFILES, ".rspec", ".gemspec")
_INSTALLED = re.compile(r"(^|/)(vendor|\.bundle)/")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*", re.S)
_FOR_A_SHELL = re.compile(r"[;&|<>`$\n]")
_LOCKED = re.compile(r"^ {4}([\w.-]+) \(([^)]+)\)", re.M)


class Command(NamedTuple):
    assignments: dict[str, str]
    words: list[str]

    @classmethod
    def of(cls, line: str) -> "Command":
        """With no words, if only a shell can run it."""
        try:
            words = [] if _FOR_A_SHELL.search(re.sub("'[^']*'", "", line)) else shlex.split(line)
        except ValueError:
            words = []
        assignments = {}
        while words and _ASSIGNMENT.fullmatch(words[0]):
            name, _, assignments[name] = words.pop(0).partition("=")
        return cls(assignments, words)

    @property
    def is_bundled(self) -> bool:
        return [*map(os.path.basename, self.words[:2])] == ["bundle", "exec"]

    @property
    def program(self) -> str:
        words = self.words[2 * self.is_bundled :]
        return os.path.basename(words[0]) if words else ""

    @property
    def arguments(self) -> list[str]:
        return self.words[2 * self.is_bundled + 1 :]

    def typed(self, arguments: list[str]) -> str:
        """With these in place of its own arguments."""
        settings = (f"{name}={shlex.quote(value)}" for name, value in self.assignments.items())
        start = self.words[: 2 * self.is_bundled + 1]
        return " ".join([*settings, shlex.join([*start, *arguments])])


def tests_by_project(
    files: Snapshot, test_folders: tuple[str, ...], is_test: Callable[[str], object]
) -> dict[str, list[str]]:
    """A project is the root, or a folder with a manifest. Its tests are in one of these folders."""
    tests = [p for p in files if p.endswith(".rb") and is_test(p) and not _INSTALLED.search(p)]
    projects = {".", *(folder_of(p) for p in files if p.endswith(_MANIFESTS))} if tests else ()
    found: dict[str, list[str]] = {}
    for path in tests:
        parts = path.split("/")
        homes = ("/".join(parts[:n]) or "." for n, part in enumerate(parts) if part in test_folders)
        if home := next((home for home in homes if home in projects), None):
            found.setdefault(home, []).append(path)
    return found


def gemfile_of(root: Path, folder: Path, variables: Mapping[str, str]) -> Path | None:
    if named := variables.get("BUNDLE_GEMFILE"):
        return folder / named
    homes = (home for home in (folder, *folder.parents) if home.is_relative_to(root))
    return next((home / n for home in homes for n in GEMFILES if (home / n).is_file()), None)


def lock_of(gemfile: Path) -> Path:
    return gemfile.with_name("gems.locked" if gemfile.name == "gems.rb" else f"{gemfile.name}.lock")


def locked_gems(gemfile: Path) -> dict[str, str]:
    return dict(_LOCKED.findall(text_of(lock_of(gemfile))))


def gem_lists(ruby: str, folder: Path, variables: Mapping[str, str]) -> Iterator[str]:
    """The usual folders that installing a gem changes. The probe adds those that Ruby names."""
    prefix, home = Path(os.path.realpath(ruby)).parent.parent, variables.get("HOME", "/")
    named = ":".join(variables.get(name, "") for name in ("GEM_HOME", "GEM_PATH"))
    yield from (f"{each}/specifications" for each in named.split(":") if each)
    for parent in (
        f"{prefix}/lib/ruby/gems",
        f"{prefix}/share/rubygems-integration",
        "/var/lib/gems",
        f"{home}/.gem/ruby",
        f"{home}/.local/share/gem/ruby",
        f"{folder}/vendor/bundle/ruby",
    ):
        yield parent
        yield from sorted(glob.glob(f"{glob.escape(parent)}/*/specifications"))
