"""Takes another checkout's recording as this one's, with what differs between the two."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from mouse.engine.sharing.places import Places, hashed, key_of, toolchain_of, tree_of
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.impact.portability import Differences, Doubts, doubts_about
from mouse.model.outcomes import Usage
from mouse.model.recording import START_UP, Adopted, Recording, file_of
from mouse.model.sharing import FOLDER, MISSING, UNKNOWN, Manifest, Toolchain
from mouse.model.sources import content_part, differences, is_file
from mouse.present.phrases import counted, listed
from mouse.project import outside
from mouse.project.fingerprints import stamps_of
from mouse.project.stat_scan import stat_scan
from mouse.project.threads import in_thread
from mouse.store.results_caches import LIFETIME_S, ResultsCache
from mouse.store.shared_entries import Entry, OlderEntryError, UnusableEntryError

_MOST_TRIED = 4  # in each cache


async def adopt(
    workspace: Workspace,
    places: Places,
    runtime: SuiteRuntime,
    accept: Callable[[list[str]], None],
) -> None:
    """`accept` is told of ignored files that are now tracked."""
    caches = await places.caches(runtime)
    if not (toolchain := await toolchain_of(runtime)):
        return
    files = dict(workspace.files.digests)
    refusal = None
    for cache in caches:
        find = partial(_entries, cache, key_of(runtime, toolchain, cache), files)
        entries, problem = await places.attempt(runtime, cache, find) or ([], None)
        for entry in entries:
            if not _is_recent(entry.manifest, runtime):
                continue
            try:
                recording = await in_thread(entry.recording)
            except UnusableEntryError as error:
                problem = str(error)
                continue
            doubts = await in_thread(_doubts, workspace, entry.manifest, recording, toolchain)
            if not doubts.everything:
                await _take(workspace, runtime, entry, recording, doubts, accept)
                return
            refusal = refusal or doubts.everything
        if problem:
            places.warn(runtime, cache.location, f"an entry {problem}")
    if refusal:
        runtime.notes.append(f"No shared result of {runtime.suite.name} holds here: {refusal}.")


def _entries(
    cache: ResultsCache, key: str, files: dict[str, str]
) -> tuple[list[Entry], str | None]:
    """The nearest first, and what is wrong with any other."""
    tree, entries, problem = tree_of(files), [], None
    for each in sorted(cache.entries(key), key=lambda each: each.tree != tree)[:_MOST_TRIED]:
        try:
            if (data := cache.read(each)) is not None:
                entries.append(Entry(data))
        except OlderEntryError:
            pass
        except UnusableEntryError as error:
            problem = str(error)
    return sorted(entries, key=lambda entry: _distance(entry.manifest, files)), problem


def _distance(manifest: Manifest, files: dict[str, str]) -> int:
    """Ignored files are left out, since a new checkout has not yet looked at its own."""
    paths = filter(is_file, differences(manifest.files, files))
    return len(set(paths).difference(manifest.ignored_inputs))


def _is_recent(manifest: Manifest, runtime: SuiteRuntime) -> bool:
    """Also later than the last time that a test here proved to have inputs that nobody sees."""
    earliest = max(time.time() - LIFETIME_S, runtime.store.state.distrusted_at)
    return earliest < manifest.passed_at < time.time() + LIFETIME_S


def _doubts(
    workspace: Workspace, manifest: Manifest, recording: Recording, toolchain: Toolchain
) -> Doubts:
    root, there, here = (
        workspace.root,
        manifest.variables,
        hashed(toolchain.variables, manifest.salt),
    )
    sources = manifest.outside_sources.items()
    if any(was == UNKNOWN or outside.describe(path) != was for path, was in sources) or (
        sources and manifest.elsewhere != toolchain.elsewhere
    ):
        return Doubts(everything="its tests load code from outside the project, which differs")
    found = Differences(
        variables={name for name in there | here if there.get(name) != here.get(name)},
        names=there.keys() ^ here.keys(),
        packages=toolchain.packages,
        changed_paths=[
            e for e, was in manifest.outside.items() if _differs(e, was, manifest, root)
        ],
        foreign_paths=[
            each
            for each, was in manifest.outside.items()
            if was not in (MISSING, FOLDER) and not outside.is_the_systems(each.partition(":")[2])
        ],
    )
    doubts = doubts_about(recording, found, workspace.settings.stable_dependencies)
    if START_UP in manifest.to_run:
        doubts.everything = "its command was failing"
    doubts.segments |= manifest.to_run
    if any(_has_a_copy(folder, recording) for folder in toolchain.elsewhere.values()):
        doubts.segments |= _first_importers(recording)
    return doubts


def _differs(used: str, was: str, manifest: Manifest, root: Path) -> bool:
    kind, _, path = used.partition(":")
    places = outside.counterparts(path, was, manifest.root, root)
    return was == UNKNOWN or any(
        outside.describe(p, is_listed=kind == "list") != was for p in places
    )


def _has_a_copy(folder: str, recording: Recording) -> bool:
    """Of any of the project's modules. The folder may stand for one below the project's top."""
    paths = (path.split("/") for path in recording.modules.keys() - recording.by_file.keys())
    tails = {"/".join(parts[depth:]) for parts in paths for depth in range(len(parts))}
    return any(Path(folder, tail).is_file() for tail in tails)


def _first_importers(recording: Recording) -> dict[str, str]:
    """An editable install may lead to another checkout, which only importing the project shows."""
    modules, tests = recording.modules.keys(), recording.by_file
    packages = {
        path.removesuffix("__init__.py") for path in modules if path.endswith("/__init__.py")
    }
    tops = [
        f"load:{path}"
        for path in modules - tests.keys()
        if f"{PurePosixPath(path.removesuffix('/__init__.py')).parent}/" not in packages
    ]
    first: dict[str, str] = {}
    for name, segment in recording.in_order.items():
        for each in set(tops).intersection(segment.inputs):
            first.setdefault(each, name)
    with_tests = [file for file, functions in tests.items() if functions]
    smallest = min(with_tests, key=lambda file: len(tests[file]), default=START_UP)
    files = {file_of(name) or smallest for name in (*first.values(), START_UP)}
    reason = "it shows that the environment imports this checkout"
    return {tests[file][0] if tests.get(file) else file: reason for file in files - {START_UP}}


async def _take(
    workspace: Workspace,
    runtime: SuiteRuntime,
    entry: Entry,
    recording: Recording,
    doubts: Doubts,
    accept: Callable[[list[str]], None],
) -> None:
    manifest = entry.manifest
    ignored = await in_thread(_ignored_tests, workspace, runtime, manifest.patterns)
    accept(await _track(workspace, [*manifest.ignored_inputs, *ignored]))
    revision = workspace.revisions.latest
    files = {path: state.digest for path, state in workspace.enqueued.states.items()}
    then = {path: manifest.files.get(path) for path, _ in files.items() ^ manifest.files.items()}
    for digest in map(content_part, filter(None, then.values())):
        if (content := entry.source(digest)) is not None:
            workspace.cache.keep(digest, content)
    with workspace.transaction():
        _seed(runtime, manifest, recording, revision)
    adopted = Adopted(then, doubts.segments, sorted(doubts.unsafe), sorted(doubts.stable_spawners))
    await runtime.recorded.keep(
        replace(
            recording,
            revision=revision,
            environment=runtime.environment_digest,
            made_at=manifest.passed_at,
            adopted=adopted,
        )
    )
    if doubts.unsafe:
        runtime.notes.append(_about_the_unsafe(recording, doubts, runtime.suite.name))


def _ignored_tests(workspace: Workspace, runtime: SuiteRuntime, patterns: list[str]) -> list[str]:
    """A runner collects them all the same, and the other checkout need not have had them."""
    runner, stamps = runtime.runner, stat_scan(workspace.files.tree, threading.Event())
    paths = (p for p in stamps if p.endswith(".py") and p not in workspace.files.digests)
    visible = (path for path in paths if "/." not in f"/{path}")
    return [p for p in visible if runner.is_test_file(p, patterns) or runner.setup_scope(p)]


async def _track(workspace: Workspace, inputs: list[str]) -> list[str]:
    """The ignored files that its tests use, so that those here are compared with them."""
    inside = (p for p in inputs if p and not p.startswith("/") and ".." not in p.split("/"))
    if not (new := set(inside) - workspace.revisions.inputs()):
        return []
    states = await workspace.files.look(new, include=True)
    found = [path for path in states if path in new or (not is_file(path) and states[path])]
    found = workspace.take_in({path: states[path] for path in found})
    with workspace.transaction():
        workspace.revisions.add_inputs(new)
        workspace.enqueued.save(found)
    return found


def _seed(runtime: SuiteRuntime, manifest: Manifest, recording: Recording, revision: int) -> None:
    """As if the suite had run on that tree. All of it is still pending."""
    store, state = runtime.store, runtime.store.state
    usage = {f: used | store.usage.get(f, Usage()) for f, used in manifest.usage.items()}
    store.replace_usage(store.usage | usage, None, manifest.files)
    if not store.records:
        store.replace_records([r for each in recording.results.values() for r in each], ())
    if state.whole_at < 0:
        state.whole_at = revision - 1
    state.patterns = state.patterns or manifest.patterns
    state.omissions = state.omissions or manifest.omissions
    state.spawning_modules |= set(manifest.spawning_modules)
    state.outside |= manifest.outside_sources.keys()
    state.fingerprints |= stamps_of(manifest.outside_sources)
    state.recorded_at = -1
    store.save_state()
    runtime.invalidate_index()


def _about_the_unsafe(recording: Recording, doubts: Doubts, suite: str) -> str:
    unsafe = doubts.unsafe
    count = sum(
        len(records)
        for name, records in recording.results.items()
        if name in unsafe or file_of(name) in unsafe
    )
    return (
        f"Shared results do not stand for {counted(count, 'test')} of {suite}, for depending on"
        f" {listed(sorted(set(unsafe.values())))}; see the setting `stable_dependencies`."
    )
