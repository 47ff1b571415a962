"""Chooses test files by the functions that they executed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from mouse.impact.bodies import BodyEdit
from mouse.impact.graph import ImportGraph
from mouse.impact.loads import Loads
from mouse.impact.reach import reach, through_subprocesses
from mouse.model.edits import Edit
from mouse.model.file_recording import FileRecording, RecordedFile
from mouse.model.jobs import Selection
from mouse.model.outcomes import SESSION, Usage
from mouse.model.suite_index import SuiteIndex

Compiled = tuple[str, str]  # a module, and the outline of its compiled code


@dataclass(frozen=True, kw_only=True)
class FileChoice:
    reasons: dict[str, str]  # the test files to run
    kept: dict[str, RecordedFile]  # those whose results hold, if `is_confirmed_by` the run
    # The test file that is to show that an edited module still compiles, and to the same outline.
    loaders: dict[Compiled, str]

    @property
    def inspected(self) -> dict[str, tuple[str, ...]]:
        modules: dict[str, tuple[str, ...]] = {}
        for (module, _), file in self.loaders.items():
            modules[file] = (*modules.get(file, ()), module)
        return modules

    def is_confirmed_by(self, loads: Mapping[str, Loads]) -> bool:
        """A compiler may hoist code out of a function, or drop an import that it alone used."""
        return all(
            compiled in _compiled(loads.get(file, {}), [compiled[0]])
            for compiled, file in self.loaders.items()
        )


def reached_since(
    recording: FileRecording,
    edits: Mapping[Edit, BodyEdit | str],
    graph: ImportGraph,
    index: SuiteIndex,
) -> Selection:
    """The test files whose recorded results may not hold. A string says why imports must decide."""
    index = _as_recorded(index, recording)
    selection = through_subprocesses(lambda: graph, index) if edits else Selection()
    by_reason: dict[str, list[Edit]] = {}
    for edit, change in edits.items():
        if isinstance(change, str):
            by_reason.setdefault(change, []).append(edit)
            continue
        by_imports = reach([edit], lambda: graph, index)
        selection.whole = selection.whole or by_imports.whole
        for file, route in by_imports.files.items():
            recorded = recording.files.get(file)
            if reason := _why_it_runs(file, recorded, edit.path, change, route, graph, index):
                selection.files.setdefault(file, reason)
    for why, group in by_reason.items():
        by_imports = reach(group, lambda: graph, index)
        prefix = why and f"{why}; "
        selection.whole = selection.whole or (by_imports.whole and prefix + by_imports.whole)
        for file, route in by_imports.files.items():
            selection.files.setdefault(file, prefix + route)
    return selection


def choose(
    recording: FileRecording,
    reasons: Mapping[str, str],
    due: Collection[str],
    edited: Collection[str],
    links: Iterable[tuple[str, str]],
) -> FileChoice:
    """Of the `due` files, those without a reason to run are kept, unless they have to load a module."""
    running = {file: reasons[file] for file in due if file in reasons}
    for file in set(due) - running.keys() - recording.files.keys():
        running[file] = "its functions are not yet recorded"
    for source, victim in links:
        if victim in running and source in due:
            running.setdefault(source, f"an audit found that it can break {victim}")
    files = {file: recording.files[file] for file in sorted(due) if file in recording.files}
    compiled = {file: _compiled(recorded.loads, edited) for file, recorded in files.items()}
    loaders = {}
    for each in sorted(set().union(*(compiled[file] for file in files.keys() - running.keys()))):
        candidates = (file for file in files if each in compiled[file])
        loaders[each] = min(candidates, key=lambda f: (f not in running, _duration_ms(files[f])))
        running.setdefault(loaders[each], f"it shows that {each[0]} still loads")
    kept = {file: recorded for file, recorded in files.items() if file not in running}
    return FileChoice(reasons=running, kept=kept, loaders=loaders)


def _why_it_runs(
    file: str,
    recorded: RecordedFile | None,
    path: str,
    change: BodyEdit,
    route: str,
    graph: ImportGraph,
    index: SuiteIndex,
) -> str | None:
    """Of a test file that imports reach. Only what is known to be harmless gives None."""
    if recorded is None or file == path or path not in recorded.loads:
        return route
    if file in index.readers.get(path, ()):
        return f"it reads {path}"
    if (path, file) in index.links:
        return f"an audit found that {path} can break it"
    for place, line in sorted(change.lines.items()):
        if not all(load.ignores(place) for load in recorded.loads[path]):
            if all(load.unused for load in recorded.loads[path]):
                return f"it runs the function at {path}:{line}"
            return f"it runs the function at {path}:{line}, or may depend on all of that module"
    if not change.keeps_types and (recorded.checks_types or graph.checks_types(file)):
        return f"types are checked, and an edited function of {path} has no return type; {route}"
    return None


def _as_recorded(index: SuiteIndex, recording: FileRecording) -> SuiteIndex:
    """A later run may have seen a file use less than it did on the recording's tree."""
    usage = dict(index.usage)
    usage[SESSION] = usage.get(SESSION, Usage()) | recording.session
    for file in recording.files.keys() & usage.keys():
        usage[file] |= recording.files[file].usage
    trusted = {file for file, recorded in recording.files.items() if not recorded.doubt}
    return replace(index, usage=usage, outdated=index.test_files - trusted)


def _compiled(loads: Loads, modules: Iterable[str]) -> set[Compiled]:
    return {(module, load.outline) for module in modules for load in loads.get(module, ())}


def _duration_ms(recorded: RecordedFile) -> float:
    return sum(record.duration_ms for record in recorded.records)
