"""What Dask calls on a worker. `run` is a task, and the others are called beside the tasks."""

import asyncio
import pickle
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from distributed import get_worker

from mouse.cluster.environment import moved_to
from mouse.cluster.messages import LEASE_S, ClusterError, Event, Finished, Project, version_of_mouse
from mouse.cluster.preparing import prepared
from mouse.cluster.store import Store
from mouse.cluster.used_files import contents_of, paths_in
from mouse.model.errors import MouseError
from mouse.model.jobs import Job
from mouse.model.outcomes import Outcome, RunResult
from mouse.project.fingerprints import is_older
from mouse.project.threads import in_thread
from mouse.runners.protocol import Listener, RunnerContext
from mouse.runners.registry import KINDS

_LOOK_INTERVAL_S = 0.02
_MOST_ARTIFACT_BYTES = 64 << 20


@dataclass
class _Lease:
    """Dask cannot stop a task, so a job goes on only while its Mouse keeps asking for it."""

    is_closing: Callable[[], bool]
    ends_at: float
    is_confirmed: bool = False
    events: deque[Event] = field(default_factory=deque)

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self.ends_at or self.is_closing()

    def take_events(self) -> list[Event]:
        taken = []
        with suppress(IndexError):  # two threads may empty it at once
            while True:
                taken.append(self.events.popleft())
        return taken


_leases: dict[tuple[str, int], _Lease] = {}  # by connection, and the job's number in that


async def greet(version: str) -> None:
    if version != await in_thread(version_of_mouse):
        raise ClusterError("it has another version of Mouse")


async def receive(lists: tuple[str, ...], contents: list[bytes]) -> list[str]:
    """Keeps the contents, and returns the digests of those that it still lacks."""

    def work() -> list[str]:
        store = Store()
        store.keep(contents)
        return store.lacking(lists)

    return await in_thread(work)


async def prepare(project: Project, unsent: list[str]) -> dict[str, str]:
    """Returns the contents of those `unsent` paths that its set-up has made."""

    def work() -> dict[str, str]:
        with prepared(project) as context:
            Store().prune_if_due()
            return contents_of(unsent, context.root)

    return await in_thread(work)


async def poll(connection: str, wanted: Mapping[int, bool]) -> dict[int, list[Event]]:
    """Renews the jobs that are wanted and stops the others. Returns each one's new events."""
    events = {}
    for (owner, number), lease in list(_leases.items()):
        if owner == connection:
            lease.ends_at = time.monotonic() + (LEASE_S if wanted.get(number) else 0)
            lease.is_confirmed = True
            events[number] = lease.take_events()
    return events


def run(connection: str, number: int, pickled: bytes) -> bytes:
    """Pickled, since Dask would search the objects for its own and rebuild them."""
    project, job = pickle.loads(pickled)
    worker = get_worker()
    lease = _Lease(lambda: worker.status.name.startswith("clos"), time.monotonic() + LEASE_S)
    _leases[connection, number] = lease
    try:
        with prepared(project) as context, tempfile.TemporaryDirectory(dir=context.scratch) as own:
            artifacts, began_at = Path(own, "artifacts"), time.time()
            here = replace(job, artifacts=job.artifacts and artifacts, low_priority=False)
            result = asyncio.run(_run_while_wanted(context, here, lease))
            for outcome in result.outcomes:
                _translate(outcome, context, project)
                outcome.artifacts = [
                    moved_to(job.artifacts, each, str(artifacts)) for each in outcome.artifacts
                ]
            seen, root = result.observations, context.root
            outside = contents_of((path for path in seen.outside if is_older(path, began_at)), root)
            used = {path for each in seen.usage.values() for path in paths_in(each, root)}
            own_files = contents_of(used - Store().entries(project.lists).keys(), root)
            events = lease.take_events()
            return pickle.dumps(Finished(result, events, outside, own_files, _files_in(artifacts)))
    except MouseError as error:
        raise ClusterError(error.message) from None
    finally:
        del _leases[connection, number]


async def _run_while_wanted(context: RunnerContext, job: Job, lease: _Lease) -> RunResult:
    while not (lease.is_confirmed or lease.is_over):  # so that Mouse knows where each job is
        await asyncio.sleep(_LOOK_INTERVAL_S)
    listener = Listener(
        started=lambda test: lease.events.append(Event("started", test)),
        failed=lambda outcome: lease.events.append(Event("failed", outcome)),
        finished=lambda outcome: lease.events.append(Event("finished", outcome)),
    )
    task = asyncio.create_task(KINDS[context.suite.runner].make(context).run(job, listener))
    while not (task.done() or lease.is_over):
        await asyncio.wait([task], timeout=_LOOK_INTERVAL_S * 5)
    task.cancel()  # which lets the running test finish and clean up
    await asyncio.wait([task])
    if task.cancelled():
        raise ClusterError("its job was stopped")
    return task.result()


def _translate(outcome: Outcome, context: RunnerContext, project: Project) -> None:
    """Each copy has another path, and one failure must read the same from all."""
    for error in filter(None, (outcome.error_info, outcome.hidden_error_info)):
        for name in ("message", "stack_trace", "diff", "output"):
            setattr(error, name, moved_to(project.root, getattr(error, name), str(context.root)))


def _files_in(folder: Path) -> dict[str, bytes]:
    files, room = {}, _MOST_ARTIFACT_BYTES
    for file in sorted(filter(Path.is_file, folder.rglob("*")), key=lambda f: f.stat().st_size):
        if (room := room - file.stat().st_size) >= 0:
            files[str(file.relative_to(folder))] = file.read_bytes()
    return files
