"""A Node runner's conventions, and the packages of a project that use it."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of, is_under
from mouse.runners.node.invocation import Invocation
from mouse.runners.node.manifest import Manifest, workspace_members
from mouse.runners.node.scripts import invocations, steps_of
from mouse.runners.protocol import Runner, RunnerContext, RunnerKind
from mouse.runners.reading import text_of

_NO_SUITE = re.compile(
    r"(^|/)_*(node_modules|(test-?)?fixtures?|examples?|templates?|testdata|vendor)_*/", re.I
)
_LIKE_A_TEST = re.compile(r"(?i:test|spec|e2e).*\.([cm]?[jt]sx?|coffee)$")
_NARROWS = re.compile(r"\b(include|dir|root|roots|rootDir|testMatch|testRegex|testDir)\W*:")
_GATHERS = re.compile(r"\b(projects|workspace|defineWorkspace)\b")


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str  # as in `Invocation.runner`
    package: str | None  # None if it comes with node
    program: str
    config: str  # matches the names of its config files
    patterns: tuple[str, ...]  # its default globs, from the suite's folder; `!` excludes
    manifest_key: str | None = None  # of its settings in package.json
    empty_flags: tuple[str, ...] = ()  # with which a run that finds no test passes
    searches_subfolders: bool = True  # so that it finds the tests of packages below it

    def kind(self, make: Callable[[RunnerContext], Runner]) -> RunnerKind:
        return RunnerKind(
            name=self.name,
            language="javascript",
            detect=self.detect,
            recognises=lambda command: any(
                i.runner == self.name and not i.needs_a_shell for i in invocations(command, {})
            ),
            looks_for=f"{self.name} in package.json",
            make=make,
        )

    def script(self, folder: Path) -> str | None:
        return next((name for name, _ in scripts_with(folder, self.name)), None)

    def detect(self, root: Path, files: Snapshot) -> list[str]:
        paths = [path for path in files if not _NO_SUITE.search(path)]
        packages = {folder_of(p) for p in paths if p.rpartition("/")[2] == "package.json"}
        if not packages:
            return []
        tests = list(filter(_LIKE_A_TEST.search, paths))
        configs = [p for p in paths if re.fullmatch(self.config, p.rpartition("/")[2])]
        declared: dict[str, str] = {}  # with the text of their settings
        implied = []
        for folder in sorted(packages, key=lambda folder: (folder != ".", folder)):
            manifest = Manifest(root / folder)
            own = [root / path for path in configs if folder_of(path) == folder]
            inside = [path for path in tests if is_under(path, folder)]
            # Its suite would vanish unseen. One with nothing installed may be a test's sample.
            if inside and (folder == "." or (root / folder / "node_modules").is_dir()):
                manifest.check(f"{folder}/package.json".removeprefix("./"))
            _, script = next(scripts_with(manifest.folder, self.name), ("", None))
            inline = manifest.fields.get(self.manifest_key or "")
            if not script and (tested := _with_own_script(manifest.folder, folder)):
                # No script uses these settings, so they hide no member that has a script.
                inside = list(filter(matcher(self.patterns_in(folder)), inside))
                inside = [p for p in inside if not any(is_under(p, each) for each in tested)]
            if script and script.needs_a_shell:
                continue  # it is run whole, as a command
            if inside and (script or own or inline):
                said = [*map(text_of, own), str(inline or ""), *(script.words if script else ())]
                if not any(self._covers(*above, folder) for above in declared.items()):
                    declared[folder] = " ".join(said)
            elif self.package in manifest.dependencies and not any(_scripted(manifest.folder)):
                implied.append(folder)
        suites = list(declared)
        for folder in implied:
            matches = matcher(self.patterns_in(folder))
            free = (p for p in tests if not any(is_under(p, suite) for suite in suites))
            if any(map(matches, free)):
                below = [s for s in suites if self.searches_subfolders and is_under(s, folder)]
                suites = [folder, *(suite for suite in suites if suite not in below)]
        return sorted(suites)

    def patterns_in(self, folder: str) -> tuple[str, ...]:
        prefix = "" if folder == "." else re.sub(r"([^\w/. -])", r"\\\1", folder) + "/"
        return tuple(f"!{prefix}{p[1:]}" if p[0] == "!" else prefix + p for p in self.patterns)

    def _covers(self, above: str, settings: str, folder: str) -> bool:
        """Whether the suite above runs this package's tests, as far as its settings' text shows."""
        if not is_under(folder, above):
            return False
        top = re.escape(folder.removeprefix(f"{above}/").partition("/")[0])
        settings = re.sub(r"\b(coverage|\w*[eE]xclude|\w+IgnorePatterns)\W*:[^\]}]*", "", settings)
        if re.search(rf"""(^|[\s'"/])({top}[/'"]|\*\*?/)""", settings.replace("/**/", "/")):
            return True
        is_narrowed = _NARROWS.search(settings) or _GATHERS.search(settings)
        return self.searches_subfolders and not is_narrowed


@lru_cache(maxsize=64)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.DOTGLOB | glob.NEGATE
    return glob.compile(patterns, flags=flags).match


def scripts_with(folder: Path, runner: str) -> Iterator[tuple[str, Invocation]]:
    """The scripts that start this runner: `test` first, and then the plainest."""
    others = []
    for name, each in _scripted(folder):
        if each.runner == runner and name == "test":
            yield name, each
        elif each.runner == runner:
            others.append((name, each))
    yield from sorted(others, key=lambda pair: (len(pair[1].words), pair[0] != pair[1].script))


def _with_own_script(home: Path, folder: str) -> list[str]:
    """The members of a workspace that say how they are tested, from the project's root."""
    members = (each for each in workspace_members(home) if any(_scripted(home / each)))
    return [posixpath.normpath(f"{folder}/{each}") for each in members]


def _scripted(folder: Path) -> Iterator[tuple[str, Invocation]]:
    """The `test` script's come first."""
    names = [n for n in Manifest(folder).table("scripts") if re.match(r"test|e2e|unit", n)]
    for name in sorted(names, key=lambda name: name != "test"):
        for step in steps_of(f"npm run {shlex.quote(name)}", folder):
            if step.invocation and step.folder == ".":
                yield name, step.invocation
