"""What `package.json`, `tsconfig.json` and `jsconfig.json` say about specifiers."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mouse.impact.javascript.names import joined
from mouse.impact.javascript.syntax import settings_in
from mouse.model.sources import Snapshot
from mouse.project.paths import folder_of

PACKAGE = "package.json"

_COMPILER_SETTINGS = re.compile(r"[jt]sconfig.*\.json")
_LOCKS = ("package-lock.json", "yarn.lock", "pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_TYPE_CHECKING_SCRIPT = re.compile(r"ts-node|ts-mocha|--typecheck")
_LARGEST_BYTES = 1024 * 1024


class Aliases(NamedTuple):
    base_url: str | None = None
    paths: dict[str, Any] | None = None
    home: str = "."  # of the file that set `paths`


class Manifests:
    """Each file is read when it is first needed, and never again."""

    def __init__(self, root: Path, files: Snapshot) -> None:
        self._root = root
        self._read: dict[str, dict[str, Any]] = {}
        self._aliases: defaultdict[str, list[Aliases]] = defaultdict(list)
        self.homes: defaultdict[str, list[str]] = defaultdict(list)  # folders, by package name
        manifests = [path for path in files if path.endswith(".json") and is_manifest(path)]
        self._packages = {folder_of(p) for p in manifests if p.rpartition("/")[2] == PACKAGE}
        for folder in sorted(self._packages):
            self.homes[str(self.package(folder).get("name"))].append(folder)
        for path in sorted(manifests):
            if not path.endswith(PACKAGE):
                for file in (path, *self._referenced(path)):
                    self._aliases[folder_of(path)].append(self._aliases_in(file, set()))

    def depend_on(self, path: str) -> bool:
        return path in self._read or is_manifest(path) or path.endswith(_LOCKS)

    def package(self, folder: str) -> dict[str, Any]:
        return self._settings(joined(folder, PACKAGE)) if folder in self._packages else {}

    def packages_above(self, folder: str) -> list[str]:
        return [each for each in upwards(folder) if each in self._packages]

    def aliased(self, folder: str, specifier: str) -> Iterator[str]:
        """What the compiler's settings in this very folder make of a specifier."""
        for base_url, paths, home in self._aliases.get(folder, ()):
            for target in mapped(paths, specifier):
                yield _placed(target, base_url or home, folder)
            if base_url:
                yield _placed(specifier, base_url, folder)

    def version_wanted(self, folder: str, name: str) -> tuple[str, str] | None:
        """As the nearest package that depends on `name` gives it, after that package's folder."""
        for home in self.packages_above(folder):
            for kind in _DEPENDENCIES:
                if name in (wanted := _table(self.package(home).get(kind))):
                    return home, str(wanted[name])
        return None

    def installed(self, folder: str, name: str) -> Path | None:
        start = self._root / folder
        places = (each / "node_modules" / name for each in (start, *start.parents))
        return next(filter(os.path.exists, places), None)

    def checks_types(self, folder: str) -> bool:
        """Whether the tests of this folder may fail on a type error."""
        wanted = [self.version_wanted(folder, name) for name in ("ts-node", "mocha")]
        if all(wanted) or self.version_wanted(folder, "ts-jest"):
            return True
        scripts = (
            _table(self.package(home).get("scripts")) for home in self.packages_above(folder)
        )
        return any(_TYPE_CHECKING_SCRIPT.search(str(each.get("test"))) for each in scripts)

    def _aliases_in(self, path: str, visited: set[str]) -> Aliases:
        found, folder = Aliases(), folder_of(path)
        if path in visited:
            return found
        settings = self._settings(path)
        for extended in strings_in(settings.get("extends")):
            for file in self._extended(folder, extended):
                inherited = self._aliases_in(file, visited | {path})
                if inherited.paths is not None:
                    found = found._replace(paths=inherited.paths, home=inherited.home)
                found = found._replace(base_url=inherited.base_url or found.base_url)
        options = _table(settings.get("compilerOptions"))
        if isinstance(base_url := options.get("baseUrl"), str):
            is_placed_later = base_url.startswith("${")
            found = found._replace(
                base_url=base_url if is_placed_later else joined(folder, base_url)
            )
        if "paths" in options:
            found = found._replace(paths=_table(options["paths"]), home=folder)
        return found

    def _referenced(self, path: str) -> Iterator[str]:
        """Settings for parts of the same package. Another package's aliases are its own."""
        folder, references = folder_of(path), self._settings(path).get("references")
        for reference in strings_in(references):
            base = joined(folder, reference)
            file = base if base.endswith(".json") else joined(base, "tsconfig.json")
            if self.packages_above(folder_of(file)) == self.packages_above(folder):
                yield file

    def _extended(self, folder: str, specifier: str) -> Iterator[str]:
        name, subpath = split_package(specifier)
        homes = self.homes.get(name, [])
        bases = []
        if specifier.startswith("."):
            bases, homes = [joined(folder, specifier)], []
        elif not homes and (place := self.installed(folder, name)):
            homes = [os.path.relpath(place, self._root)]
        for home in homes:
            package = self._settings(joined(home, PACKAGE))
            named = strings_in(package.get("tsconfig")) if subpath == "." else ()
            targets = [subpath, *named, *exported(package, subpath)]
            bases += [joined(home, target) for target in dict.fromkeys(targets)]
        for base in bases:
            is_file = base.endswith(".json")
            yield from [base] if is_file else (base, f"{base}.json", joined(base, "tsconfig.json"))

    def _settings(self, path: str) -> dict[str, Any]:
        if path not in self._read:
            try:
                with (self._root / path).open("rb") as stream:
                    self._read[path] = settings_in(stream.read(_LARGEST_BYTES))
            except (OSError, ValueError):
                self._read[path] = {}
        return self._read[path]


def upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != ".":
        folder = folder_of(folder)
        yield folder


def split_package(specifier: str) -> tuple[str, str]:
    """The package's name, and the subpath as `exports` writes it."""
    steps = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(steps[:length]), "/".join([".", *steps[length:]])


def exported(package: dict[str, Any], subpath: str) -> Iterator[str]:
    exports = package.get("exports")
    has_subpaths = any(key.startswith(".") for key in _table(exports))
    return mapped(exports if has_subpaths else {".": exports}, subpath)


def mapped(table: object, key: str) -> Iterator[str]:
    """Every target of every pattern that matches, under whichever condition."""
    for pattern, targets in _table(table).items():
        before, star, after = pattern.partition("*")
        if pattern == key:
            yield from strings_in(targets)
        elif star and key.startswith(before) and key[len(before) :].endswith(after):
            middle = key[len(before) : len(key) - len(after)]
            yield from (target.replace("*", middle) for target in strings_in(targets))


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _placed(target: str, base: str, settings_folder: str) -> str:
    path = target if target.startswith("${") else f"{base}/{target}"
    return joined(path.replace("${configDir}", settings_folder))


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def is_manifest(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name == PACKAGE or bool(_COMPILER_SETTINGS.fullmatch(name))
