"""Which tests execute a function, by what traces and recordings have seen."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.bodies import Body
from mouse.impact.languages import language_of
from mouse.model.feed import FunctionTests
from mouse.model.file_recording import Place
from mouse.model.recording import START_UP, Recording, function_of, is_a_file
from mouse.model.records import Record
from mouse.model.sources import Span
from mouse.project.threads import in_thread


@dataclass(kw_only=True)
class Callers:
    """Of one function, in one suite."""

    records: list[Record] = field(default_factory=list)
    is_complete: bool = False  # every test has been observed on the files as they are
    is_by_file: bool = False  # it is only known that their test files execute it
    runs_on_import: bool = False


async def functions_of(workspace: Workspace, path: str) -> list[Span]:
    language, content = language_of(path), workspace.sources.read(path)
    return await in_thread(language.spans, path, content) if language and content else []


async def callers_of(
    workspace: Workspace, runtime: SuiteRuntime, path: str, functions: list[Span]
) -> dict[str, Callers]:
    """By the function's name."""
    if runtime.runner.isolates_files:
        return await _by_test_file(workspace, runtime, path, functions)
    return await _by_test(workspace, runtime, path, functions)


async def tests_by_function(workspace: Workspace, path: str) -> list[FunctionTests]:
    """Over all suites. A function is left out if no caller is known, and some may not be."""
    runtimes = [runtime for runtime in workspace.runtimes if runtime.speaks(path)]
    runtimes = [runtime for runtime in runtimes if runtime.suite.runs_tests]
    is_known = runtimes and path in workspace.files.digests
    functions = await functions_of(workspace, path) if is_known else []
    by_suite = [await callers_of(workspace, runtime, path, functions) for runtime in runtimes]
    found = []
    for function in functions:
        counts = FunctionTests(name=function.name, line=function.first)
        for callers in (each[function.name] for each in by_suite):
            counts.files += len({r.file for r in callers.records}) if callers.is_by_file else 0
            counts.tests += 0 if callers.is_by_file else len(callers.records)
            counts.failing += sum(record.is_blocking for record in callers.records)
            counts.runs_on_import |= callers.runs_on_import
        is_complete = all(each[function.name].is_complete for each in by_suite)
        if is_complete or counts.tests or counts.files or counts.runs_on_import:
            found.append(counts)
    return found


def _is_current(workspace: Workspace, runtime: SuiteRuntime, revision: int | None = None) -> bool:
    store = runtime.store
    is_behind = store.pending or store.state.errors or workspace.enqueued.differences()
    return bool(store.records) and not is_behind and revision in (None, workspace.revisions.latest)


async def _by_test(
    workspace: Workspace, runtime: SuiteRuntime, path: str, functions: list[Span]
) -> dict[str, Callers]:
    recording, names = await runtime.recorded.load(), {f"{path}::{f.name}" for f in functions}
    segments = await in_thread(_segments_using, recording, names) if recording else {}
    records, traces = runtime.store.records, runtime.traces
    by_function: dict[str, list[str]] = defaultdict(list)
    for key in records:
        by_function[function_of(key)].append(key)
    is_recorded = recording and _is_current(workspace, runtime, recording.revision)
    recorded = recording.in_order if recording and is_recorded else {}
    is_complete = _is_current(workspace, runtime) and all(
        (traces.of(key) and key not in runtime.stale_traces) or function_of(key) in recorded
        for key, record in records.items()
        if record.passed or record.failed
    )
    failing = [*runtime.store.failing, *(r for r in runtime.provisional.values() if r.failed)]
    found = {}
    for function in functions:
        name = f"{path}::{function.name}"
        using = segments.get(name, ())
        # A trace is of one test, and a recording of all the parameters of its function together.
        together = (key for each in using for key in by_function.get(each, ()))
        keys = traces.touching(name).union(key for key in together if not traces.of(key))
        keys.update(r.key for r in failing if any(_has(function, n) for n in _lines_in(r, path)))
        known = (runtime.provisional.get(key) or records.get(key) for key in sorted(keys))
        found[function.name] = Callers(
            records=list(filter(None, known)),
            is_complete=is_complete,
            runs_on_import=any(each == START_UP or is_a_file(each) for each in using),
        )
    return found


def _segments_using(recording: Recording, inputs: set[str]) -> dict[str, set[str]]:
    using: dict[str, set[str]] = defaultdict(set)
    for segments in (recording.in_order, recording.alone):
        for name, segment in segments.items():
            for each in inputs.intersection(segment.inputs):
                using[each].add(name)
    return using


def _lines_in(record: Record, path: str) -> Iterator[int]:
    """A failing test has no trace, but its traceback says where it has been."""
    for frame in record.finding.frames if record.finding else ():
        file, _, line = frame.rpartition(":")
        if file == path and line.isdecimal():
            yield int(line)


def _has(function: Span, line: int) -> bool:
    return function.first <= line <= function.last


async def _by_test_file(
    workspace: Workspace, runtime: SuiteRuntime, path: str, functions: list[Span]
) -> dict[str, Callers]:
    recording = await runtime.recorded_files.load()
    if recording is None:
        return {function.name: Callers() for function in functions}
    then = workspace.enqueued.differences() | workspace.revisions.changes_after(recording.revision)
    sources = workspace.sources
    content = sources.version(then[path] or "") if path in then else sources.read(path)
    places = await in_thread(_places, path, content) if content else {}
    is_complete = _is_current(workspace, runtime, recording.revision)
    is_complete &= recording.files.keys() >= runtime.index.test_files
    by_file: dict[str, list[Record]] = defaultdict(list)
    for record in (runtime.store.records | runtime.provisional).values():
        by_file[record.file].append(record)

    def files_executing(place: Place) -> Collection[str]:
        """A file whose functions were not followed may execute all that it loads."""
        return [
            file
            for file, recorded in sorted(recording.files.items())
            if path in recorded.usage.modules
            and not (path in recorded.loads and all(e.ignores(place) for e in recorded.loads[path]))
        ]

    return {
        name: Callers(
            records=[record for file in files_executing(places[name]) for record in by_file[file]],
            is_complete=is_complete,
            is_by_file=True,
        )
        if name in places
        else Callers()
        for name in (function.name for function in functions)
    }


def _places(path: str, content: bytes) -> dict[str, Place]:
    """Of the named functions. A name that several have stands for none of them."""
    language = language_of(path)
    module = language.bodies(path, content) if language else None
    if not (language and module):
        return {}
    bodies = sorted(_bodies(module, ()), key=lambda each: len(each[0]))
    functions = language.spans(path, content)
    names = [function.name for function in functions]
    found = {
        function.name: next((place for place, line in bodies if _has(function, line)), ())
        for function in functions
        if names.count(function.name) == 1
    }
    return {name: place for name, place in found.items() if place}


def _bodies(body: Body, place: Place) -> Iterator[tuple[Place, int]]:
    """Each one within it, with its line."""
    for number, inner in enumerate(body.inner):
        yield (*place, number), inner.line
        yield from _bodies(inner, (*place, number))
