"""What a change reaches where each test file loads its modules afresh.

Such a file runs again whenever something that it was seen to use changes, so what was seen stays
complete. The graph adds what cannot have been seen: new files, types, and what is loaded past the
runner. It stands in for observations that are missing or out of date.
"""

from collections.abc import Iterator
from functools import cache, cached_property

from mouse.impact.chains import Routes
from mouse.impact.graph import ImportGraph
from mouse.impact.language import Tie
from mouse.impact.languages import LANGUAGES, language_of, owner_of_snapshot
from mouse.impact.prose import is_prose
from mouse.model.edits import Depth, Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION
from mouse.model.suite_index import SuiteIndex
from mouse.project.paths import folder_of, is_under


def reach_isolated(edits: list[Edit], graph: ImportGraph, index: SuiteIndex) -> Selection:
    selection = Selection()
    others = []
    for edit in edits:
        if (owner := owner_of_snapshot(edit.path)) and owner in index.test_files:
            selection.files[owner] = f"{edit.path} holds its snapshots"
        elif reason := _reason_to_run_all(edit, graph, index):
            return Selection(whole=reason)
        else:
            others.append(edit)
    for owner, reason in _Search(others, graph, index).reached():
        if owner == SESSION:
            return Selection(whole=f"the runner's settings or set-up files use it: {reason}")
        selection.files.setdefault(owner, reason)
    for file, reason in _unobservable(others, graph, index):
        selection.files.setdefault(file, reason)
    return selection


def _unobservable(
    edits: list[Edit], graph: ImportGraph, index: SuiteIndex
) -> Iterator[tuple[str, str]]:
    """What neither an import nor an observation shows. Runners skip what they would not collect."""
    # A runner may choose its files by a rule that no glob expresses.
    names_tell = index.patterns and all(map(index.is_named_as_test, index.test_files))
    for edit in edits:
        path, scan = edit.path, graph.scans.get(edit.path)
        if edit.depth is Depth.DATA:
            for file in index.test_files.intersection(index.outdated):
                yield file, f"it may read {path} by now"
        language = language_of(path)
        is_new = edit.kind == "added" and language and language.runs_isolated
        if (is_new and not names_tell) or (scan and scan.tests_itself):
            yield path, f"it was {edit.kind}, and may hold tests"


def _reason_to_run_all(edit: Edit, graph: ImportGraph, index: SuiteIndex) -> str | None:
    path = edit.path
    if edit.kind != "modified" and any(language.is_mock(path) for language in LANGUAGES):
        return f"{path} was {edit.kind}, and may stand in for a module that any package imports"
    if language_of(path) or index.is_test_file(path):
        return None
    if edit.kind != "modified":
        if edit.kind == "added" and is_prose(path):
            return None
        return f"{path} was {edit.kind}, which can change what any import or listing finds"
    is_used = path in index.loaders or path in index.readers or len(graph.dependents([path])) > 1
    if not is_used or path.rpartition("/")[2].startswith("."):
        return f"{path} is data that the runner or a compiler may read"
    return None


class _Search:
    def __init__(self, edits: list[Edit], graph: ImportGraph, index: SuiteIndex) -> None:
        self._graph = graph
        self._index = index
        self._paths = [edit.path for edit in edits]
        self._modules = [path for path in self._paths if not index.is_named_as_test(path)]
        self._come_or_gone = [edit.path for edit in edits if edit.kind != "modified"]
        self._retyped = [edit.path for edit in edits if not edit.keeps_types]
        self._routes = graph.dependents(self._paths)
        self._widened = graph.dependents(self._modules, widen=True) | self._routes
        self._certain = cache(graph.certain_imports)

    def reached(self) -> Iterator[tuple[str, str]]:
        for owner in (SESSION, *sorted(self._index.test_files)):
            if reason := self._reason(owner):
                yield owner, reason

    def _reason(self, owner: str) -> str | None:
        graph, index = self._graph, self._index
        seen = index.usage[owner].modules if owner in index.usage else set()
        if owner == SESSION:
            loaded = seen | set(filter(self._configures_tests, self._widened))
        else:
            loaded = seen | {owner}
        if not loaded.isdisjoint(self._paths):
            return self._explain(owner, loaded, self._routes)
        if not loaded.isdisjoint(self._by_presence):
            return self._explain(owner, loaded, self._by_presence)
        # Set-up files are loaded by every test file, and so are seen in any run.
        routes = self._routes if owner == SESSION else self._widened
        is_current = owner == SESSION or (owner in index.usage and owner not in index.outdated)
        is_linked = not loaded.isdisjoint(routes)
        if is_linked and (not is_current or self._leads_unseen(loaded, routes)):
            return self._explain(owner, loaded, routes)
        checked = loaded if owner == SESSION else [owner]
        if any(map(graph.checks_types, checked)) and not loaded.isdisjoint(self._by_types):
            return f"{self._explain(owner, loaded, self._by_types)}, and types are checked"
        return None

    def _configures_tests(self, path: str) -> bool:
        """Not the settings of a demo or a site beside the tests, unless the runner loads them."""
        index = self._index
        return index.layout.is_config(path) and (
            SESSION not in index.usage
            or any(is_under(file, folder_of(path)) for file in index.test_files)
        )

    def _leads_unseen(self, loaded: set[str], routes: Routes) -> bool:
        """Whether an import that must have run leads towards the change, and was not seen."""
        if not loaded.isdisjoint(self._importers_of_data):
            return True
        imported = {file for path in routes.keys() & loaded for file in self._certain(path)}
        unseen = (routes.keys() & imported) - loaded
        session = self._index.usage[SESSION].modules if SESSION in self._index.usage else set()
        return bool(unseen and unseen - self._graph.replaced_by(loaded | session))

    @cached_property
    def _importers_of_data(self) -> set[str]:
        """Data is no node of the graph, so no edge leads to it."""
        absent = [path for path in self._paths if path not in self._graph.scans]
        routes = self._graph.dependents(absent, weakest=Tie.CERTAIN)
        return {path for path, through in routes.items() if through in absent}

    @cached_property
    def _by_presence(self) -> Routes:
        """A glob, a mock or an import that never runs can still tell whether a file is there."""
        paths = self._come_or_gone
        modules = [path for path in paths if path in self._modules]
        return self._graph.dependents(modules, widen=True) | self._graph.dependents(paths)

    @cached_property
    def _by_types(self) -> Routes:
        return self._graph.dependents(self._retyped, weakest=Tie.TYPES)

    def _explain(self, owner: str, loaded: set[str], routes: Routes) -> str:
        if owner in routes:
            return self._graph.describe(routes, owner) if routes[owner] else "it was modified"
        route = self._graph.describe(routes, next(path for path in routes if path in loaded))
        return route if owner == SESSION else f"it was seen to load {route}"
