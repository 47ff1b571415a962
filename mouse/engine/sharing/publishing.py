"""Offers a suite's recording to other checkouts."""

import secrets
from functools import partial

from mouse.engine.sharing.places import Places, hashed, key_of, toolchain_of, tree_of
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.engine.workspace.workspace import Workspace
from mouse.model.errors import MouseError
from mouse.model.recording import Recording, function_of
from mouse.model.sharing import Manifest, Toolchain
from mouse.model.sources import content_part
from mouse.project import git, outside
from mouse.project.digests import digest_of
from mouse.project.threads import in_thread
from mouse.runners.protocol import Sharer
from mouse.store.shared_entries import pack_entry


def is_unpublished(workspace: Workspace, runtime: SuiteRuntime) -> bool:
    """Also after a later run of the same files, which renews its results or withdraws some."""
    state = runtime.store.state
    is_current = state.recorded_at == workspace.revisions.latest and not runtime.store.pending
    return is_current and isinstance(runtime.runner, Sharer) and state.published != _mark(runtime)


async def publish(workspace: Workspace, places: Places, runtime: SuiteRuntime) -> None:
    mark, revision = _mark(runtime), workspace.revisions.latest
    files = {path: state.digest for path, state in workspace.enqueued.states.items()}
    await runtime.load_environment()
    recording, packed = await runtime.recorded.load(), runtime.store.recordings.packed()
    is_usable = recording and _is_complete(recording, runtime, revision)
    if recording and packed and is_usable and (toolchain := await toolchain_of(runtime)):
        state = runtime.store.state
        passed_at = max(recording.made_at, state.whole_began_at * (state.whole_at == revision))
        salt = secrets.token_hex(16)
        manifest = Manifest(
            passed_at=passed_at,
            root=str(workspace.root),
            files=files,
            ignored_inputs=sorted(workspace.revisions.inputs()),
            salt=salt,
            variables=hashed(toolchain.variables, salt),
            outside=await in_thread(_outside, workspace, recording, toolchain, passed_at),
            outside_sources={p: outside.describe(p, as_of=passed_at) for p in state.outside},
            elsewhere=dict(toolchain.elsewhere),
            to_run=_not_simply_passed(workspace, runtime),
            usage=runtime.store.usage,
            patterns=state.patterns,
            spawning_modules=sorted(state.spawning_modules),
            omissions=state.omissions,
        )
        data = await in_thread(lambda: pack_entry(manifest, packed, _sources(workspace, files)))
        for cache in await places.caches(runtime):
            if cache.is_writable:
                add = partial(cache.add, key_of(runtime, toolchain, cache), tree_of(files), data)
                await places.attempt(runtime, cache, add)
    with workspace.transaction():
        runtime.store.state.published = mark
        runtime.store.save_state()


async def withdraw(workspace: Workspace, places: Places, runtime: SuiteRuntime) -> None:
    """Every entry of the suite, since each lacks the input that made a test fail."""
    if toolchain := await toolchain_of(runtime):
        for cache in await places.caches(runtime):
            if cache.is_writable:
                remove = partial(cache.remove, key_of(runtime, toolchain, cache))
                await places.attempt(runtime, cache, remove)
    with workspace.transaction():
        runtime.store.state.must_withdraw = False
        runtime.store.save_state()


def _mark(runtime: SuiteRuntime) -> str:
    store = runtime.store
    failing = sorted(record.key for record in store.failing)
    return digest_of(
        ascii([store.recordings.stamp(), store.state.whole_began_at, failing]).encode()
    )


def _is_complete(recording: Recording, runtime: SuiteRuntime, revision: int) -> bool:
    is_current = (recording.revision, recording.environment) == (
        revision,
        runtime.environment_digest,
    )
    is_whole = recording.has_run_in_order and not (recording.refusal or recording.not_run_alone)
    return is_current and is_whole and not (recording.adopted or runtime.store.state.errors)


def _not_simply_passed(workspace: Workspace, runtime: SuiteRuntime) -> dict[str, str]:
    suite = runtime.suite.name
    flaky = {test.test_id for test in workspace.history.flaky_tests() if test.suite == suite}
    return {
        function_of(record.key): "it did not pass at its first attempt"
        for record in runtime.store.records.values()
        if record.failed or record.finding or record.test_id in flaky
    }


def _outside(
    workspace: Workspace, recording: Recording, toolchain: Toolchain, as_of: float
) -> dict[str, str]:
    segments = [*recording.in_order.values(), *recording.alone.values()]
    found = {}
    for each in set[str]().union(*(segment.inputs for segment in segments)):
        kind, _, path = each.partition(":")
        if kind in ("read", "list") and path.startswith("/"):
            is_above = kind == "read" and workspace.root.is_relative_to(path)
            is_mouses = path.startswith(str(workspace.state))
            if not (is_above or is_mouses or outside.is_toolchain(path, toolchain.folders)):
                found[each] = outside.describe(path, is_listed=kind == "list", as_of=as_of)
    return found


def _sources(workspace: Workspace, files: dict[str, str]) -> dict[str, bytes]:
    """Edits are compared with them. One that git ignores may hold secrets, and stays here."""
    paths = {path for path in files if path.endswith(".py")}
    try:
        paths -= git.ignored_among(workspace.root, paths)
    except MouseError:
        paths = {path for path in paths if not workspace.files.tree.is_private(path)}
    contents = ((content_part(files[path]), workspace.sources.read(path)) for path in paths)
    return {digest: each for digest, each in contents if each and digest_of(each) == digest}
