"""From specifiers to the names of files. Where tools would differ, a specifier means them all."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from mouse.impact.javascript import names
from mouse.impact.javascript.imports import Way, imports_in
from mouse.impact.javascript.manifests import (
    Manifests,
    exported,
    mapped,
    split_package,
    strings_in,
    upwards,
)
from mouse.impact.javascript.names import joined
from mouse.impact.javascript.syntax import TYPED_SUFFIXES
from mouse.impact.language import Links, Resolver, Tie
from mouse.model.sources import Scan, Snapshot
from mouse.project.paths import folder_of

_BUILT_IN = re.compile(
    r"(node|bun|data|https?):.*|(assert|async_hooks|buffer|child_process|cluster|console|constants"
    r"|crypto|dgram|diagnostics_channel|dns|domain|events|fs|http|http2|https|inspector|module|net"
    r"|os|path|perf_hooks|process|punycode|querystring|readline|repl|stream|string_decoder|sys"
    r"|timers|tls|trace_events|tty|url|util|v8|vm|wasi|worker_threads|zlib)"
    r"(/(promises|strict|posix|win32|web|consumers|types))?"
)
_QUERY = re.compile(r"(?<=.)[?#].*")
_TYPE_TEST = re.compile(r"\.(test|spec)-d\.[cm]?tsx?$")
_BUILT = re.compile(
    r"(?:dist|build|lib|out|esm?|cjs)/(?:(?:esm?|cjs|types|src)/)?(.*?)(?:\.d)?(?:\.\w+)?"
)
_BY_PATH = ("file", "link", "portal", "workspace")
_ENTRY_FIELDS = ("main", "module", "source", "browser", "types")
_TIES = {Way.TYPES: Tie.TYPES, Way.MAY_LOAD: Tie.POSSIBLE, Way.REPLACES: Tie.POSSIBLE}


class JavaScriptResolver(Resolver):
    def __init__(self, root: Path, files: Snapshot) -> None:
        self._root = root
        self._files = files
        self._manifests = Manifests(root, files)
        self._resolved = cache(self._resolve)
        self._checks_types = cache(lambda folder: self._manifests.checks_types(folder))

    def follow(self, changed: Collection[str], come_or_gone: Collection[str]) -> set[str] | None:
        if any(map(self._manifests.depend_on, changed)):
            self._manifests = Manifests(self._root, self._files)
            self._resolved.cache_clear()
            self._checks_types.cache_clear()
            return None
        if come_or_gone:
            self._resolved.cache_clear()
        return {name for path in come_or_gone for name in names.names_of(path)}

    def checks_types(self, path: str) -> bool:
        return bool(_TYPE_TEST.search(path)) or self._checks_types(folder_of(path))

    def links(self, path: str, scan: Scan) -> Links:
        folder = folder_of(path)
        ties = {names.AMBIENT_TYPES: Tie.TYPES} if path.endswith(TYPED_SUFFIXES) else {}
        replaced: set[str] = set()
        unresolved: list[str] = []
        for way, specifier in imports_in(scan):
            if way is Way.COMPUTES:
                unresolved.append(specifier)
            elif way is Way.LOCATES:
                ties.setdefault(names.exactly(joined(folder, unquote(specifier))), Tie.POSSIBLE)
            else:
                modules, manual_mocks, is_found = self._resolved(folder, _QUERY.sub("", specifier))
                tie = _TIES.get(way, Tie.CERTAIN)
                mocked = tie if way is Way.MOCKS else min(tie, Tie.POSSIBLE)
                for group, strength in ((modules, tie), (manual_mocks, mocked)):
                    ties.update({name: max(strength, ties.get(name, strength)) for name in group})
                if way in (Way.MOCKS, Way.REPLACES):  # one that is mocked by its shape is seen
                    replaced.update(modules)
                if not is_found and way not in (Way.TYPES, Way.REPLACES):
                    unresolved.append(repr(specifier))
        return Links(
            names=ties.keys(),
            weak={name: tie for name, tie in ties.items() if tie is not Tie.CERTAIN},
            replaced=replaced,
            imports_anything=scan.imports_anything or bool(unresolved),
            unresolved=", ".join(unresolved[:3]),
        )

    def _resolve(self, folder: str, specifier: str) -> tuple[list[str], list[str], bool]:
        """The names of the module and of its manual mocks, and whether it is known what it is."""
        bases: list[str] = []
        sources: list[str] = []
        if specifier.partition("/")[0] in (".", ".."):
            bases = list(self._at(joined(folder, specifier)))
            is_found = self._any_exists(bases)
        else:
            is_found = self._look_up(folder, specifier, bases, sources)
        manual_mocks = map(names.manual_mock, [*bases, specifier.removeprefix("node:")])
        return [*map(names.module, bases), *sources], list(manual_mocks), is_found

    def _look_up(self, folder: str, specifier: str, bases: list[str], sources: list[str]) -> bool:
        """A bare specifier. Every place that is tried is noted, since a file may appear there."""
        manifests = self._manifests
        for above in upwards(folder):
            bases += [base for to in manifests.aliased(above, specifier) for base in self._at(to)]
            if self._any_exists(bases):
                break
        if specifier.startswith(("#", "/")):
            packages = []
            for home in manifests.packages_above(folder)[:1]:
                for to in mapped(manifests.package(home).get("imports"), specifier):
                    if to.startswith((".", "#", "/")):
                        bases += _with_sources(home, to)
                    else:
                        packages.append(self._look_up(home, to, bases, sources))
                bases.append(joined(home, specifier.lstrip("/")))  # as Vite reads `/src/cart`
            return any(packages) or self._any_exists(bases)
        if _BUILT_IN.fullmatch(specifier):
            return True
        name, subpath = split_package(specifier)
        declarer, version = manifests.version_wanted(folder, name) or (".", None)
        homes = list(manifests.homes.get(name, ()))
        protocol, _, place = (version or "").partition(":")
        if protocol in _BY_PATH and place and manifests.package(joined(declarer, place)):
            homes.append(joined(declarer, place))
        elif protocol in ("workspace", "npm"):  # under another name, as in `workspace:cart@*`
            homes += manifests.homes.get(place.rpartition("@")[0], ())
        for home in homes:
            entries = list(self._entries(home, subpath))
            bases += entries
            if not self._any_exists(entries):  # built from sources that are named otherwise
                sources.append(names.sources_in(joined(home, "src")))
        if self._any_exists(bases):
            return True
        if homes or protocol == "workspace":
            inside = tuple(f"{joined(home, 'src')}/" for home in homes)
            return any(path.startswith(inside) for path in self._files)
        return version is not None or manifests.installed(folder, name) is not None

    def _at(self, base: str) -> Iterator[str]:
        yield base
        if self._manifests.package(base):
            yield from self._entries(base, ".")

    def _entries(self, home: str, subpath: str) -> Iterator[str]:
        package = self._manifests.package(home)
        targets = [*exported(package, subpath), subpath]
        if subpath == ".":
            targets += strings_in([package.get(field) for field in _ENTRY_FIELDS])
        for target in targets:
            yield from _with_sources(home, target)

    def _any_exists(self, bases: list[str]) -> bool:
        return any(names.exists(base, self._files) for base in bases)


def _with_sources(home: str, target: str) -> Iterator[str]:
    """A package's file, and what it was likely built from."""
    yield joined(home, target)
    if built := _BUILT.fullmatch(joined(target)):
        yield joined(home, "src", built[1])
