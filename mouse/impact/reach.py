"""Every test file that a change can reach: the selection of a settled run."""

from collections.abc import Callable, Iterator
from functools import cache

from mouse.impact.chains import Routes, chain
from mouse.impact.graph import ImportGraph
from mouse.impact.isolated import reach_isolated
from mouse.impact.language import Language, Tie
from mouse.impact.languages import LANGUAGES, language_of
from mouse.impact.prose import is_prose
from mouse.model.edits import Depth, Edit
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION
from mouse.model.sources import is_listing
from mouse.model.suite_index import SuiteIndex
from mouse.project.paths import folder_of, is_under

STARTS_A_SUBPROCESS = "it starts a subprocess"


def reach(edits: list[Edit], graph: Callable[[], ImportGraph], index: SuiteIndex) -> Selection:
    if not edits:
        return Selection()
    relevant = [edit for edit in edits if affects(edit, index)]
    for edit in relevant:
        if reason := _reason_to_run_all(edit, index):
            return Selection(whole=reason)
    for edit in relevant:
        if index.is_named_as_test(edit.path) and _declares_classes(edit, graph):
            return Selection(
                whole=f"{edit.path} has new classes, which a registry may show to any test"
            )
    selection = Selection()
    # Even a comment counts: a module's source is cached, so only its first reader is observed.
    sources = [edit for edit in relevant if language_of(edit.path)]
    if relevant and index.layout.isolates_files:
        selection = reach_isolated(relevant, graph(), index)
    elif sources:
        selection = _through_sources(sources, graph(), index)
    for edit in relevant:
        selection.add(_directly(edit, index))
    for file in index.unobserved:
        selection.files.setdefault(file, "it has not yet been observed in a cold run")
    if relevant:
        selection.add(through_subprocesses(graph, index))
    add_known_victims(selection, {edit.path for edit in relevant}, index)
    return selection


def add_known_victims(selection: Selection, changed: set[str], index: SuiteIndex) -> None:
    """The files that audits have shown these to break, and the test files that break any."""
    for source, victim in index.links:
        if source in changed:
            selection.files.setdefault(victim, f"an audit found that {source} can break it")
    for source, victim in index.links:
        if victim in selection.files and source in index.test_files:
            selection.files.setdefault(source, f"an audit found that it can break {victim}")


def affects(edit: Edit, index: SuiteIndex) -> bool:
    """Whether any test of the suite could tell that the edit was made."""
    path = edit.path
    if is_listing(path):
        return folder_of(path) in index.listers
    if path.removesuffix("/") in index.readers or path.removesuffix("/") in index.listers:
        return True
    if any(source == path for source, _ in index.links) or index.may_read(path):
        return True
    if edit.depth is Depth.LAYOUT and not edit.moves_code:
        return False
    if index.is_test_file(path) or _is_config(path, index) or path in index.loaders:
        return True
    if is_prose(path):
        if edit.kind == "added" and index.layout.isolates_files:  # a glob may import it
            return not index.belongs_elsewhere(path)
        # Whether a file exists can be asked without opening it, which no audit event shows.
        return edit.kind == "deleted" or (edit.kind == "added" and bool(index.listers_of(path)))
    return not index.belongs_elsewhere(path)


def _is_config(path: str, index: SuiteIndex) -> bool:
    """Even another package's manifest says how its modules are found and compiled."""
    return index.layout.is_config(path) or any(
        language.is_manifest(path) and _has_tests_in(language, index) for language in LANGUAGES
    )


def _has_tests_in(language: Language, index: SuiteIndex) -> bool:
    return any(file.endswith(language.suffixes) for file in index.test_files)


def _reason_to_run_all(edit: Edit, index: SuiteIndex) -> str | None:
    path = edit.path
    if _is_config(path, index):
        return f"{path} configures the runner or the environment"
    if SESSION in index.readers.get(path, ()):
        return f"{path} is read when the session starts"
    if index.layout.isolates_files:
        return None
    # The graph knows the hooks that a file has now, but not one that was just removed.
    language = language_of(path)
    if language and index.layout.setup_scope(path) and any(map(language.is_hook, edit.functions)):
        return f"a hook in {path} changed, which can affect any test"
    if index.is_named_as_test(path) or (path in index.test_files and edit.kind == "modified"):
        return None
    if edit.kind != "modified":
        return f"{path} was {edit.kind}, which can change what any import or listing finds"
    if edit.depth is Depth.DATA or (path in index.readers and _is_foreign(path, index)):
        return f"{path} is data, which a cache can carry to any test"
    return None


def _is_foreign(path: str, index: SuiteIndex) -> bool:
    """Whether it is in a language that none of the tests is, and so is data to them."""
    return language_of(path) not in map(language_of, index.test_files)


def _declares_classes(edit: Edit, graph: Callable[[], ImportGraph]) -> bool:
    scan = graph().scans.get(edit.path) if edit.kind == "added" else None
    return edit.changes_subclasses or bool(scan and scan.has_subclasses)


def _directly(edit: Edit, index: SuiteIndex) -> Selection:
    path = edit.path
    files = dict.fromkeys(index.readers.get(path, ()), f"it reads {path}")
    if edit.kind != "modified":
        files |= dict.fromkeys(index.listers_of(path), f"it lists {path}")
    if edit.kind != "modified" and not index.layout.isolates_files:
        # Outside packages, two test files of one name collide only when both are collected.
        name = "/" + path.rpartition("/")[2]
        twins = (file for file in index.test_files if f"/{file}".endswith(name))
        files |= dict.fromkeys(twins, f"it has the same name as {path}")
    if index.is_test_file(path) and (edit.depth is not Depth.LAYOUT or edit.moves_code):
        files[path] = f"it was {edit.kind}"
    if SESSION in files:
        return Selection(whole=f"the folder of {path} is listed when the session starts")
    return Selection(files=files)


def _through_sources(edits: list[Edit], graph: ImportGraph, index: SuiteIndex) -> Selection:
    for language in LANGUAGES:
        own = language.reach(edits, graph, index) if _has_tests_in(language, index) else None
        if own is not None:
            return own
    return _through_imports([edit.path for edit in edits], graph, index)


def _through_imports(sources: list[str], graph: ImportGraph, index: SuiteIndex) -> Selection:
    modules = [path for path in sources if not index.is_named_as_test(path)]
    weakest = Tie.TYPES if any(map(graph.checks_types, index.test_files)) else Tie.POSSIBLE
    routes = graph.dependents(sources, weakest=weakest)
    if modules:
        routes = graph.dependents(modules, widen=True, weakest=weakest) | routes
    files = dict(_tests_on(routes, graph, index))
    left_out = cache(lambda: _left_out(graph, index))
    for path in routes:
        if effect := _wider_effect(path, graph, index, left_out):
            return Selection(files=files, whole=f"{_describe(routes, path)}, which {effect}")
    if loaded := _loaded_dynamically(routes, graph, index):
        return Selection(whole=f"{_describe(routes, loaded)}, which is loaded dynamically")
    if modules:
        import_nothing = getattr(index.layout, "tests_import_nothing", False)
        for file in index.test_files:
            if not ((import_nothing or language_of(file)) and index.is_named_as_test(file)):
                files.setdefault(file, "Mouse cannot see what its tests import")
    return Selection(files=files)


def _left_out(graph: ImportGraph, index: SuiteIndex) -> list[str]:
    """Files that are named as tests, and that the runner does not collect."""
    # Most of a large project's files may be data.
    tests_are_sources = index.test_files and all(map(language_of, index.test_files))
    paths = graph.scans if tests_are_sources else index.files
    return [path for path in paths if path not in index.test_files and index.is_named_as_test(path)]


def _wider_effect(
    path: str, graph: ImportGraph, index: SuiteIndex, left_out: Callable[[], list[str]]
) -> str | None:
    """What a set-up file can do beyond the known tests of its folder."""
    scope = index.layout.setup_scope(path)
    if not scope or (index.usage and path not in index.loaders):
        return None
    if path in graph.scans and graph.scans[path].has_global_hooks:
        return "can affect any test"
    if any(is_under(file, scope) for file in left_out()):
        return "can bring in tests that are now left out"
    return None


def _tests_on(routes: Routes, graph: ImportGraph, index: SuiteIndex) -> Iterator[tuple[str, str]]:
    """A later reason for a file replaces an earlier one."""
    for path in routes:
        if scope := index.layout.setup_scope(path):
            reason = graph.describe(routes, path)
            for file in index.test_files:
                if is_under(file, scope):
                    yield file, f"{file} -> {reason}"
    for path, through in routes.items():
        if path in index.test_files:
            yield path, graph.describe(routes, path) if through else "it was modified"


def _loaded_dynamically(routes: Routes, graph: ImportGraph, index: SuiteIndex) -> str | None:
    """A module on these routes that was seen loaded where no import statement explains it.

    Only its first loader is seen, so it is not enough that this one runs for another reason.
    """
    scopes = {path: scope for path in graph.scans if (scope := index.layout.setup_scope(path))}

    @cache
    def imported_by(owner: str) -> Routes:
        setups = (path for path in scopes if owner == SESSION or is_under(owner, scopes[path]))
        return graph.dependencies([owner, *setups])

    for path in routes:
        for owner in index.loaders.get(path, ()):
            is_current = owner == SESSION or owner in index.test_files
            if is_current and owner != path and path not in imported_by(owner):
                return path
    return None


def through_subprocesses(graph: Callable[[], ImportGraph], index: SuiteIndex) -> Selection:
    """The test files that any change can reach, since what a subprocess reads is not observed."""
    reasons = {}
    if index.spawning_modules:
        routes = graph().dependents(index.spawning_modules)
        reason = "a module that it imports starts a subprocess"
        files = dict(_tests_on(routes, graph(), index))
        everything = _loaded_dynamically(routes, graph(), index)
        reasons = dict.fromkeys(index.test_files if everything else files, reason)
    return Selection(files=reasons | dict.fromkeys(index.spawners, STARTS_A_SUBPROCESS))


def _describe(routes: Routes, path: str) -> str:
    source = chain(routes, path)[-1]
    return f"the change is to {path}" if source == path else f"{source} is imported by {path}"
