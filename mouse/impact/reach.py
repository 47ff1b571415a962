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


def reach(edits: list[Edit], graph: Callable[[], ImportGraph], known: SuiteIndex) -> Selection:
    if not edits:
        return Selection()
    relevant = [edit for edit in edits if affects(edit, known)]
    for edit in relevant:
        if reason := _settles_everything(edit, known):
            return Selection(whole=reason)
    for edit in relevant:
        if known.is_named_as_test(edit.path) and _declares_classes(edit, graph):
            return Selection(
                whole=f"{edit.path} has new classes, which a registry may show to any test"
            )
    selection = Selection()
    # Even a comment, if it affects the suite: only the first to read a module's source is seen to.
    sources = [edit for edit in relevant if language_of(edit.path)]
    if relevant and known.layout.isolates_files:
        selection = reach_isolated(relevant, graph(), known)
    elif sources:
        selection = _through_sources(sources, graph(), known)
    for edit in relevant:
        selection.add(_directly(edit, known))
    for file in known.unobserved:
        selection.files.setdefault(file, "it has not yet been observed in a cold run")
    if relevant:
        selection.add(through_subprocesses(graph, known))
    for source, victim in known.links:
        if victim in selection.files and source in known.test_files:
            selection.files.setdefault(source, f"an audit found that it can break {victim}")
    return selection


def affects(edit: Edit, known: SuiteIndex) -> bool:
    """Whether any test of the suite could tell that the edit was made."""
    path = edit.path
    if is_listing(path):
        return folder_of(path) in known.listers
    if path.removesuffix("/") in known.readers or path.removesuffix("/") in known.listers:
        return True
    if any(source == path for source, _ in known.links) or known.may_read(path):
        return True
    if edit.depth is Depth.LAYOUT and not edit.moves_code:
        return False
    if known.is_test_file(path) or _is_config(path, known) or path in known.loaders:
        return True
    if is_prose(path):
        if edit.kind == "added" and known.layout.isolates_files:  # a glob may import it
            return not known.belongs_elsewhere(path)
        # Whether a file exists can be asked without opening it, which no audit event shows.
        return edit.kind == "deleted" or (edit.kind == "added" and bool(known.listers_of(path)))
    return not known.belongs_elsewhere(path)


def _is_config(path: str, known: SuiteIndex) -> bool:
    """Even another package's manifest says how its modules are found and compiled."""
    return known.layout.is_config(path) or any(
        language.is_manifest(path) and _has_tests_in(language, known) for language in LANGUAGES
    )


def _has_tests_in(language: Language, known: SuiteIndex) -> bool:
    return any(file.endswith(language.suffixes) for file in known.test_files)


def _settles_everything(edit: Edit, known: SuiteIndex) -> str | None:
    path = edit.path
    if _is_config(path, known):
        return f"{path} configures the runner or the environment"
    if SESSION in known.readers.get(path, ()):
        return f"{path} is read when the session starts"
    if known.layout.isolates_files:
        return None
    # The graph knows the hooks that a file has now, but not one that was just removed.
    language = language_of(path)
    if language and known.layout.setup_scope(path) and any(map(language.is_hook, edit.functions)):
        return f"a hook in {path} changed, which can affect any test"
    if known.is_named_as_test(path) or (path in known.test_files and edit.kind == "modified"):
        return None
    if edit.kind != "modified":
        return f"{path} was {edit.kind}, which can change what any import or listing finds"
    if edit.depth is Depth.DATA or (path in known.readers and _is_foreign(path, known)):
        return f"{path} is data, which a cache can carry to any test"
    return None


def _is_foreign(path: str, known: SuiteIndex) -> bool:
    """Whether it is in a language that none of the tests is, and so is data to them."""
    return language_of(path) not in map(language_of, known.test_files)


def _declares_classes(edit: Edit, graph: Callable[[], ImportGraph]) -> bool:
    scan = graph().scans.get(edit.path) if edit.kind == "added" else None
    return edit.changes_subclasses or bool(scan and scan.has_subclasses)


def _directly(edit: Edit, known: SuiteIndex) -> Selection:
    path = edit.path
    files = dict.fromkeys(known.readers.get(path, ()), f"it reads {path}")
    for source, victim in known.links:
        if source == path:
            files[victim] = f"an audit found that {path} can break it"
    if edit.kind != "modified":
        files |= dict.fromkeys(known.listers_of(path), f"it lists {path}")
    if edit.kind != "modified" and not known.layout.isolates_files:
        # Outside packages, two test files of one name collide only when both are collected.
        name = "/" + path.rpartition("/")[2]
        twins = (file for file in known.test_files if f"/{file}".endswith(name))
        files |= dict.fromkeys(twins, f"it has the same name as {path}")
    if known.is_test_file(path) and (edit.depth is not Depth.LAYOUT or edit.moves_code):
        files[path] = f"it was {edit.kind}"
    if SESSION in files:
        return Selection(whole=f"the folder of {path} is listed when the session starts")
    return Selection(files=files)


def _through_sources(edits: list[Edit], graph: ImportGraph, known: SuiteIndex) -> Selection:
    for language in LANGUAGES:
        own = language.reach(edits, graph, known) if _has_tests_in(language, known) else None
        if own is not None:
            return own
    return _through_imports([edit.path for edit in edits], graph, known)


def _through_imports(sources: list[str], graph: ImportGraph, known: SuiteIndex) -> Selection:
    modules = [path for path in sources if not known.is_named_as_test(path)]
    weakest = Tie.TYPES if any(map(graph.checks_types, known.test_files)) else Tie.POSSIBLE
    routes = graph.dependents(sources, weakest=weakest)
    if modules:
        routes = graph.dependents(modules, widen=True, weakest=weakest) | routes
    files = dict(_tests_on(routes, graph, known))
    left_out = cache(lambda: _left_out(graph, known))
    for path in routes:
        if power := _power_of_setup_file(path, graph, known, left_out):
            return Selection(files=files, whole=f"{_describe(routes, path)}, which {power}")
    if loaded := _loaded_dynamically(routes, graph, known):
        return Selection(whole=f"{_describe(routes, loaded)}, which is loaded dynamically")
    if modules:
        for file in known.test_files:
            # A feature imports nothing: its steps do, and they are set-up files.
            is_legible = language_of(file) or file.endswith(".feature")
            if not (is_legible and known.is_named_as_test(file)):
                files.setdefault(file, "Mouse cannot see what its tests import")
    return Selection(files=files)


def _left_out(graph: ImportGraph, known: SuiteIndex) -> list[str]:
    """Files that are named as tests, and that the runner does not collect."""
    # Most of a large project's files may be data.
    tests_are_sources = known.test_files and all(map(language_of, known.test_files))
    paths = graph.scans if tests_are_sources else known.files
    return [path for path in paths if path not in known.test_files and known.is_named_as_test(path)]


def _power_of_setup_file(
    path: str, graph: ImportGraph, known: SuiteIndex, left_out: Callable[[], list[str]]
) -> str | None:
    """What a set-up file can do beyond the known tests of its folder."""
    scope = known.layout.setup_scope(path)
    if not scope or (known.usage and path not in known.loaders):
        return None
    if path in graph.scans and graph.scans[path].has_global_hooks:
        return "can affect any test"
    if any(is_under(file, scope) for file in left_out()):
        return "can bring in tests that are now left out"
    return None


def _tests_on(routes: Routes, graph: ImportGraph, known: SuiteIndex) -> Iterator[tuple[str, str]]:
    """A later reason for a file replaces an earlier one."""
    for path in routes:
        if scope := known.layout.setup_scope(path):
            reason = graph.describe(routes, path)
            for file in known.test_files:
                if is_under(file, scope):
                    yield file, f"{file} -> {reason}"
    for path, through in routes.items():
        if path in known.test_files:
            yield path, graph.describe(routes, path) if through else "it was modified"


def _loaded_dynamically(routes: Routes, graph: ImportGraph, known: SuiteIndex) -> str | None:
    """A module on these routes that was seen loaded where no import statement explains it.

    Only its first loader is seen, so it is not enough that this one runs for another reason.
    """
    scopes = {path: scope for path in graph.scans if (scope := known.layout.setup_scope(path))}

    @cache
    def imported_by(owner: str) -> Routes:
        setups = (path for path in scopes if owner == SESSION or is_under(owner, scopes[path]))
        return graph.dependencies([owner, *setups])

    for path in routes:
        for owner in known.loaders.get(path, ()):
            is_current = owner == SESSION or owner in known.test_files
            if is_current and owner != path and path not in imported_by(owner):
                return path
    return None


def through_subprocesses(graph: Callable[[], ImportGraph], known: SuiteIndex) -> Selection:
    """The test files that any change can reach, since what a subprocess reads is not observed."""
    reasons = {}
    if known.spawning_modules:
        routes = graph().dependents(known.spawning_modules)
        reason = "a module that it imports starts a subprocess"
        files = dict(_tests_on(routes, graph(), known))
        everything = _loaded_dynamically(routes, graph(), known)
        reasons = dict.fromkeys(known.test_files if everything else files, reason)
    return Selection(files=reasons | dict.fromkeys(known.spawners, "it starts a subprocess"))


def _describe(routes: Routes, path: str) -> str:
    source = chain(routes, path)[-1]
    return f"the change is to {path}" if source == path else f"{source} is imported by {path}"
