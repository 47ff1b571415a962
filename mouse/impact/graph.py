"""The import graph, kept up to date file by file."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from mouse.impact.language import Language, Links, Resolver, Tie
from mouse.impact.languages import language_of
from mouse.impact.source_cache import SourceCache
from mouse.model.sources import Scan, Snapshot, content_part, differences

Routes = dict[str, str | None]  # each file reached, and the one through which it was


class ImportGraph:
    """An edge runs from a file to one that it imports."""

    def __init__(self, sources: SourceCache) -> None:
        import networkx  # a tenth of a second that a whole run never needs

        self._sources = sources
        self._graph: networkx.DiGraph[str] = networkx.DiGraph()
        self._cached = sources.cache.scans()
        self._files: dict[str, str] = {}
        self._names: dict[str, tuple[str, ...]] = {}
        self._providers: defaultdict[str, list[str]] = defaultdict(list)
        self._importers: defaultdict[str, set[str]] = defaultdict(set)
        self._is_renaming = False  # an update that changes names has not run to its end
        self._resolvers: dict[Language, Resolver] = {}
        self._unlinked: set[str] = set()  # files whose imports may lead elsewhere by now
        self.scans: dict[str, Scan] = {}
        self.links: dict[str, Links] = {}

    def update(self, files: Snapshot) -> None:
        for _ in self.updating(files):
            pass

    def updating(self, files: Snapshot) -> Iterator[None]:
        """Pauses after each file, so that a first scan need not hold up anything else."""
        changed = differences(self._files, files)
        come_or_gone = [path for path in changed if (path in files) != (path in self._files)]
        if any((found := language_of(p)) and found.renames_others(p) for p in come_or_gone):
            self._is_renaming = True
        if self._is_renaming:
            for path in self._names:
                self._provide(path, files)
        self._follow(files)
        for path in changed:
            digest = files.get(path)
            if self._files.get(path) == digest:  # another update has overtaken this one
                continue
            self._unlink(path)
            self.scans.pop(path, None)
            scanned = self._scan(path, digest) if digest else None
            if scanned:
                digest = scanned[0]
                self._add(path, scanned[1], files)
            elif path in self._names:
                self._withdraw(path)
                del self._names[path]
                self._graph.remove_node(path)
            if digest:
                self._files[path] = digest
            else:
                self._files.pop(path, None)
            yield
        while self._unlinked:
            self._link(self._unlinked.pop(), files)
            yield
        self._cached = {}
        self._is_renaming = False

    def dependents(
        self, paths: Iterable[str], *, widen: bool = False, weakest: Tie = Tie.POSSIBLE
    ) -> Routes:
        """These files and all that import them, nearest first.

        `widen` adds the files that could import anything.
        """
        routes: Routes = dict.fromkeys(paths)
        waiting = deque(routes)
        if widen and routes:
            first = {language_of(path): path for path in reversed(routes)}
            for path, links in self.links.items():
                if not links.imports_anything or path in routes:
                    continue
                if source := first.get(language_of(path)) or first.get(None):
                    routes[path] = source
                    waiting.append(path)
        while waiting:
            path = waiting.popleft()
            for importer in self._importers_of(path):
                if importer not in routes and self._is_tied(importer, path, weakest):
                    routes[importer] = path
                    waiting.append(importer)
        return routes

    def dependencies(self, paths: Iterable[str]) -> Routes:
        """These files and all that they import, nearest first."""
        routes: Routes = dict.fromkeys(path for path in paths if path in self._graph)
        waiting = deque(routes)
        while waiting:
            path = waiting.popleft()
            for imported in self._graph.successors(path):
                if imported not in routes and self._is_tied(path, imported, Tie.POSSIBLE):
                    routes[imported] = path
                    waiting.append(imported)
        return routes

    def certain_imports(self, path: str) -> list[str]:
        imported = self._graph.successors(path) if path in self._graph else ()
        return [file for file in imported if self._is_tied(path, file, Tie.CERTAIN)]

    def replaced_by(self, paths: Iterable[str]) -> set[str]:
        """The files for which these put mocks of their own."""
        names = (name for path in paths if path in self.links for name in self.links[path].replaced)
        return {file for name in names for file in self._providers.get(name, ())}

    def checks_types(self, path: str) -> bool:
        language = language_of(path)
        resolver = language and self._resolvers.get(language)
        return bool(resolver and resolver.checks_types(path))

    def describe(self, routes: Routes, path: str) -> str:
        """The chain of imports from a file that was reached, and any step that is a guess."""
        files = chain(routes, path)
        route = " -> ".join(files)
        unresolved = self.links[files[-2]].unresolved if len(files) > 1 else ""
        if unresolved and files[-2] not in self._importers_of(files[-1]):
            return f"{route} (perhaps: Mouse cannot resolve {unresolved} in {files[-2]})"
        return route

    def _is_tied(self, importer: str, path: str, weakest: Tie) -> bool:
        links = self.links[importer]
        return not links.weak or any(
            name in links.names and links.weak.get(name, Tie.CERTAIN) >= weakest
            for name in self._names.get(path) or self._names_of_absent(path)
        )

    def _names_of_absent(self, path: str) -> list[str]:
        """Data, or a deleted file, is still reached by its names."""
        return [name for each in self._resolvers for name in each.provides(path, self._files)]

    def _importers_of(self, path: str) -> Iterable[str]:
        if path in self._graph:
            return self._graph.predecessors(path)
        names = self._names_of_absent(path)
        return sorted({file for name in names for file in self._importers.get(name, ())})

    def _scan(self, path: str, digest: str) -> tuple[str, Scan] | None:
        cached = self._cached.get(path)
        if cached and cached[0] == digest:
            return cached
        language = language_of(path)
        if language is None:
            return None
        kept = self._sources.keep(path, outlined=True)
        if kept is None:  # too large to parse
            return digest, Scan(imports=[], imports_anything=True)
        scan = language.scan(path, kept[1])
        digest = digest if content_part(digest) == kept[0] else kept[0]
        self._sources.cache.keep_scan(path, digest, scan)
        return digest, scan

    def _add(self, path: str, scan: Scan, files: Snapshot) -> None:
        self.scans[path] = scan
        if path not in self._names:
            self._graph.add_node(path)
            self._provide(path, files)
        self._link(path, files)

    def _follow(self, files: Snapshot) -> None:
        for language, resolver in self._resolvers.items():
            names = resolver.follow(files)
            if names is None:
                self._unlinked.update(p for p in self.links if language_of(p) is language)
            else:
                self._unlinked.update(p for name in names for p in self._importers.get(name, ()))

    def _link(self, path: str, files: Snapshot) -> None:
        self._unlink(path)
        if language := language_of(path):
            if language not in self._resolvers:
                self._resolvers[language] = language.resolver(self._sources.root, files)
            links = self.links[path] = self._resolvers[language].links(path, self.scans[path])
            for name in links.names:
                self._importers[name].add(path)
            self._graph.add_edges_from(
                (path, file) for name in links.names for file in self._providers.get(name, ())
            )

    def _provide(self, path: str, files: Snapshot) -> None:
        language = language_of(path)
        names = tuple(set(language.provides(path, files))) if language else ()
        if set(names) == set(self._names.get(path, ())):
            return
        self._withdraw(path)
        self._names[path] = names
        for name in names:
            self._providers[name].append(path)
        self._graph.add_edges_from(
            (importer, path) for name in names for importer in self._importers.get(name, ())
        )

    def _withdraw(self, path: str) -> None:
        if path in self._names:
            for name in self._names[path]:
                self._providers[name].remove(path)
            self._graph.remove_edges_from(list(self._graph.in_edges(path)))

    def _unlink(self, path: str) -> None:
        self._unlinked.discard(path)
        if links := self.links.pop(path, None):
            for name in links.names:
                self._importers[name].discard(path)
            self._graph.remove_edges_from(list(self._graph.out_edges(path)))


def chain(routes: Routes, path: str) -> list[str]:
    """From a file that was reached back to where the search began."""
    files = [path]
    while (through := routes[files[-1]]) is not None:
        files.append(through)
    return files
