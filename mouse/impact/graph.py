"""The import graph, kept up to date file by file."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator

from mouse.impact.chains import Routes, chain
from mouse.impact.language import Language, Links, Resolver, Tie
from mouse.impact.languages import language_of
from mouse.impact.source_cache import SLICE_S, Scanned, SourceCache
from mouse.model.sources import Scan, Snapshot


class ImportGraph:
    """An edge runs from a file to one that it imports."""

    def __init__(
        self, sources: SourceCache, touched: Callable[[], Iterable[str]] | None = None
    ) -> None:
        """`touched` gives every path that may have changed since it was last called.

        Without it, each update compares all of the files.
        """
        import networkx  # a tenth of a second that a whole run never needs

        self._sources = sources
        self._touched = touched
        self._graph: networkx.DiGraph[str] = networkx.DiGraph()
        self._cached = sources.cache.scans()
        self._files: dict[str, str] = {}  # what the graph describes once the queues are empty
        self._digests: dict[str, str] = {}  # of the version of each source that was scanned
        self._names: dict[str, tuple[str, ...]] = {}
        self._providers: defaultdict[str, list[str]] = defaultdict(list)
        self._importers: defaultdict[str, set[str]] = defaultdict(set)
        self._resolvers: dict[Language, Resolver] = {}
        # Work is queued here and not in an update, so any update can finish an abandoned one.
        self._unnamed: list[str] = []  # files that may be imported by other names by now
        self._unscanned: list[str] = []  # the next one is last
        self._unlinked: set[str] = set()  # files whose imports may lead elsewhere by now
        self._mismatched: set[str] = set()  # on disk, they were not as `_files` says
        self.scans: dict[str, Scan] = {}
        self.links: dict[str, Links] = {}

    def update(self, files: Snapshot) -> None:
        for _ in self.updating(files):
            pass

    def updating(self, files: Snapshot) -> Iterator[None]:
        """Pauses after each file."""
        self._enqueue(files, self._saved_again())
        while self._has_work:
            self._step()
            yield

    async def update_in_background(self, files: Snapshot) -> None:
        """Like `update`, but other tasks go on, and may change `files` in place meanwhile."""
        self._enqueue(files, self._saved_again())
        while self._has_work:
            if large := self._work_until(time.monotonic() + SLICE_S):
                digest = self._files[large]
                scanned = await self._sources.scan_in_thread(large, digest)
                if self._files.get(large) == digest and large in self._unscanned:
                    self._unscanned.remove(large)
                    self._replace(large, scanned)
            elif self._has_work:
                await asyncio.sleep(0)
            else:
                return
            self._enqueue(files)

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

    @property
    def _has_work(self) -> bool:
        return bool(self._unnamed or self._unscanned or self._unlinked)

    def _saved_again(self) -> list[str]:
        """A save that is undone at once changes no snapshot, though a scan may have seen it."""
        on_disk = self._sources.digest_on_disk
        return [path for path in self._mismatched if on_disk(path) != self._digests[path]]

    def _enqueue(self, files: Snapshot, again: Collection[str] = ()) -> None:
        known = self._files
        touched = self._touched() if self._touched else None
        if touched is None or not known:
            touched = dict(known.items() ^ files.items()) if known else files
        changed = {path for path in touched if known.get(path) != files.get(path)}
        come_or_gone = {path for path in changed if (path in files) != (path in known)}
        self._mismatched -= changed
        for path in changed:
            if path in files:
                known[path] = files[path]
            else:
                del known[path]
        sources = {path: language for path in changed if (language := language_of(path))}
        if any(sources[path].renames_others(path) for path in sources.keys() & come_or_gone):
            self._unnamed = list(reversed(self._names))
        if sources or again:
            self._unscanned = sorted({*self._unscanned, *sources, *again}, reverse=True)
        for language, resolver in self._resolvers.items():
            names = resolver.follow(changed, come_or_gone)
            if names is None:
                self._unlinked.update(p for p in self.links if language_of(p) is language)
            else:
                self._unlinked.update(p for name in names for p in self._importers.get(name, ()))

    def _work_until(self, deadline: float) -> str | None:
        """Stops early at a file that is too large to parse here, and returns it."""
        with self._sources.cache.batch():
            while self._has_work and time.monotonic() < deadline:
                path = self._unscanned[-1] if self._unscanned and not self._unnamed else None
                if path and self._needs_parsing(path) and self._sources.is_large(path):
                    return path
                self._step()
        return None

    def _step(self) -> None:
        if self._unnamed:
            if (path := self._unnamed.pop()) in self._names:
                self._provide(path)
        elif self._unscanned:
            path = self._unscanned[-1]
            if self._needs_parsing(path):
                self._replace(path, self._sources.scan(path, self._files[path]))
            elif self._files.get(path) != self._digests.get(path):
                self._replace(path, self._cached[path] if path in self._files else None)
            self._unscanned.pop()  # only now, so that an error leaves the file queued
        else:
            self._link(self._unlinked.pop())

    def _needs_parsing(self, path: str) -> bool:
        cached = self._cached.get(path)
        return self._files.get(path) not in (None, self._digests.get(path), cached and cached[0])

    def _replace(self, path: str, scanned: Scanned | None) -> None:
        self._unlink(path)
        self.scans.pop(path, None)
        self._cached.pop(path, None)
        self._mismatched.discard(path)
        if scanned:
            self._digests[path], self.scans[path] = scanned
            if self._digests[path] != self._files[path]:
                self._mismatched.add(path)
            if path not in self._names:
                self._graph.add_node(path)
                self._provide(path)
            self._link(path)
        elif path in self._names:
            self._withdraw(path)
            del self._names[path], self._digests[path]
            self._graph.remove_node(path)

    def _link(self, path: str) -> None:
        self._unlink(path)
        if language := language_of(path):
            if language not in self._resolvers:
                self._resolvers[language] = language.resolver(self._sources.root, self._files)
            links = self.links[path] = self._resolvers[language].links(path, self.scans[path])
            for name in links.names:
                self._importers[name].add(path)
            self._graph.add_edges_from(
                (path, file) for name in links.names for file in self._providers.get(name, ())
            )

    def _provide(self, path: str) -> None:
        language = language_of(path)
        names = tuple(set(language.provides(path, self._files))) if language else ()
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
