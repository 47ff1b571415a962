"""The test files that edits to Ruby can reach.

All test files share one process and one namespace, so `require` edges are not enough: a file
also depends on every loaded file that defines a constant which it mentions.
"""

from collections import defaultdict, deque
from collections.abc import Collection

from mouse.impact.chains import Routes, chain
from mouse.impact.language import Graph
from mouse.impact.ruby import requires
from mouse.impact.ruby.requires import AUTOLOADS, DEFINES, MENTIONS, REFLECTS, REQUIRES, entries_of
from mouse.model.edits import Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION
from mouse.model.suite_index import SuiteIndex


def reach_ruby(edits: list[Edit], graph: Graph, index: SuiteIndex) -> Selection:
    new_tests = [edit.path for edit in edits if index.is_test_file(edit.path)]
    tests = index.test_files.union(new_tests)
    required = graph.dependencies([*tests, *_loaded_by_the_session(index)])
    live = {path for path in (*required, *index.loaders, *tests) if path in graph.scans}
    if sources := [edit.path for edit in edits if edit.path not in tests]:
        for path in sorted(live):
            if how := _unseen_loading(path, graph, required):
                return Selection(whole=f"{path} {how}, so any test may use {sources[0]}")
    edits = [edit for edit in edits if edit.path in live or edit.path in tests]
    for edit in edits:
        if not (edit.is_contained or _only_adds_tests(edit, graph, index)):
            return Selection(whole=f"{edit.path} may have changed what all test files share")
    routes = _users([edit.path for edit in edits], graph, live)
    for path in routes:
        if effect := _wider_effect(path, graph, index):
            source = chain(routes, path)[-1]
            subject = path if source == path else f"{source} is used by {path}, which"
            return Selection(whole=f"{subject} {effect}")
    return Selection(
        files={
            path: " -> ".join(chain(routes, path)) if through else "it was modified"
            for path, through in routes.items()
            if path in tests
        }
    )


def _loaded_by_the_session(index: SuiteIndex) -> Collection[str]:
    return index.usage[SESSION].modules if SESSION in index.usage else ()


def _unseen_loading(path: str, graph: Graph, required: Routes) -> str | None:
    if AUTOLOADS in graph.scans[path].imports:
        return "autoloads code"
    if graph.scans[path].imports_anything:
        return "requires files by names that Mouse cannot read"
    return None if path in required else "is loaded where no `require` explains it"


def _wider_effect(path: str, graph: Graph, index: SuiteIndex) -> str | None:
    if SESSION in index.loaders.get(path, ()):
        return "is loaded before the tests, or reopens a class that is not the project's"
    scan = graph.scans[path]
    if scan.has_global_hooks or scan.imports_anything:
        return "can affect any test by being loaded"
    return None


def _only_adds_tests(edit: Edit, graph: Graph, index: SuiteIndex) -> bool:
    """A new test file that requires nothing which the others did not."""
    scan = graph.scans.get(edit.path)
    if edit.kind != "added" or not scan or not requires.defines_only_tests(scan):
        return False
    observed = index.usage.keys() & index.test_files & graph.scans.keys() - {edit.path}
    usual = (entries_of(graph.scans[path], REQUIRES) for path in observed)
    return entries_of(scan, REQUIRES) <= set[str]().union(*usual)


def _users(paths: list[str], graph: Graph, live: set[str]) -> Routes:
    """These files and all that require them or mention their constants, nearest first."""
    users: defaultdict[str, list[str]] = defaultdict(list)
    for path in sorted(live):
        for entry in graph.scans[path].imports:
            users[entry].append(path)
    routes: Routes = dict.fromkeys(paths)
    waiting = deque(routes)
    while waiting:
        path = waiting.popleft()
        defined = sorted(entries_of(graph.scans[path], DEFINES))
        entries = [*requires.names_of(path), *(MENTIONS + requires.plain(name) for name in defined)]
        if not requires.defines_only_tests(graph.scans[path]):
            entries.append(REFLECTS)
        for user in (user for entry in entries for user in users.pop(entry, ())):
            if user not in routes:
                routes[user] = path
                waiting.append(user)
    return routes
