"""One run's connection to a Dask scheduler, and through it to the workers.

Dask chooses each job's worker, and queues it there. Mouse asks every worker for news ten times a
second, which brings the results so far, shows that both ends are alive, and stops a job.
"""

import asyncio
import logging
import pickle
import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from distributed import Client, Security

from mouse.cluster import worker
from mouse.cluster.messages import LEASE_S, ClusterError, Event, Finished, Project, version_of_mouse
from mouse.cluster.snapshot import SentFiles
from mouse.model.jobs import Job
from mouse.model.outcomes import Outcome, Target
from mouse.project.threads import in_thread
from mouse.runners.process.stopping import stopping
from mouse.runners.protocol import Listener

Result = TypeVar("Result")

_CONNECT_TIMEOUT_S = 5
_SILENCE_S = LEASE_S * 0.75
_POLL_INTERVAL_S = 0.1
_MEMBERS_INTERVAL_S = 0.5
_BATCH_BYTES = 8 << 20
_TLS_VARIABLES = "DASK_DISTRIBUTED__COMM__TLS__CA_FILE, and its __CLIENT__CERT and __CLIENT__KEY"
_LOST = "it, or its scheduler, was lost"


@dataclass
class _Submitted:
    listener: Listener
    host: str | None = None  # once a worker has begun it
    is_wanted: bool = True


@asynccontextmanager
async def connected(address: str) -> AsyncIterator["Connection"]:
    """TLS is set up by Dask's own configuration. Raises ClusterError."""
    for name in ("distributed", "tornado"):  # what goes wrong is told in Mouse's warnings
        logging.getLogger(name).setLevel(logging.CRITICAL)
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    if address.startswith("tls:") and not Security().get_tls_config_for_role("client")["cert"]:
        raise ClusterError(f"Dask has no certificate for {address}; set {_TLS_VARIABLES}")
    try:
        client = await Client(
            address,
            asynchronous=True,
            set_as_default=False,
            timeout=_CONNECT_TIMEOUT_S,
            direct_to_workers=False,
        )
    except Exception as error:
        raise ClusterError(f"{address} cannot be reached ({_described(error)})") from None
    connection = Connection(client)
    try:
        await connection.find_workers()
        yield connection
    finally:
        await connection.close()


class Connection:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._name = secrets.token_hex(8)
        self._numbers = count()
        self._submitted: dict[int, _Submitted] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self.threads: dict[str, int] = {}  # of the workers that can be used, by address
        self.dropped: dict[str, str] = {}  # why the others cannot

    async def find_workers(self) -> None:
        try:
            async with asyncio.timeout(_SILENCE_S):
                self.threads = await self._client.nthreads()
        except Exception as error:
            raise ClusterError(f"its scheduler does not answer ({_described(error)})") from None
        self._tasks.append(asyncio.create_task(self._follow_members()))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        with suppress(Exception):
            async with asyncio.timeout(_CONNECT_TIMEOUT_S):
                await self._client.close()

    async def prepare(
        self, project: Project, files: SentFiles, unsent: list[str], only: str | None
    ) -> dict[str, str]:
        """Sends what each worker lacks, and drops those that cannot run the project.

        Returns the contents of the `unsent` paths that are the same on all the others.
        """
        found: list[set[tuple[str, str]]] = []

        async def prepare(host: str) -> None:
            task = asyncio.create_task(self._prepare(host, project, files, unsent))
            try:
                await _wait_while(lambda: host in self.threads, task)
                found.append(set(_outcome_of(task).items()))
            except ClusterError as error:
                self._drop(host, str(error))
            finally:
                task.cancel()

        self.threads = {host: n for host, n in self.threads.items() if only in (None, host)}
        await asyncio.gather(*map(prepare, list(self.threads)))
        return dict(set.intersection(*found)) if found else {}

    async def run(self, project: Project, job: Job, listener: Listener) -> Finished | None:
        """None if no worker is left to run it. Cancelling it lets the running test finish."""
        pickled = pickle.dumps((project, job))
        while hosts := list(self.threads):
            number = next(self._numbers)
            submitted = self._submitted[number] = _Submitted(listener)
            try:
                finished = await self._attend(number, pickled, hosts)
            except ClusterError as error:
                for host in [submitted.host] if submitted.host else hosts:
                    self._drop(host, str(error))
                continue
            finally:
                del self._submitted[number]
            # Dask repeats a lost worker's job elsewhere, which can end before the next look.
            await self._drop_the_lost()
            for outcome in finished.result.outcomes:
                outcome.host = submitted.host
            _tell(listener, finished.events)
            return finished
        return None

    async def _attend(self, number: int, pickled: bytes, hosts: list[str]) -> Finished:
        submitted = self._submitted[number]

        async def result() -> Finished:
            key = f"mouse-{self._name}-{number}"
            future = self._client.submit(
                worker.run, self._name, number, pickled, key=key, workers=hosts
            )
            finished: Finished = pickle.loads(await future)
            return finished

        def is_alive() -> bool:
            return any(
                host in self.threads for host in ([submitted.host] if submitted.host else hosts)
            )

        task = asyncio.create_task(result())
        try:
            await _wait_while(is_alive, task)
        except asyncio.CancelledError:
            submitted.is_wanted = False
            await stopping.let_finish(
                lambda: _wait_while(lambda: bool(submitted.host) and is_alive(), task),
                lambda: f"a test on the worker {submitted.host}",
            )
            raise
        finally:
            task.cancel()
        return _outcome_of(task)

    async def _prepare(
        self, host: str, project: Project, files: SentFiles, unsent: list[str]
    ) -> dict[str, str]:
        await self._call(host, worker.greet, await in_thread(version_of_mouse))
        self._tasks.append(asyncio.create_task(self._poll(host)))
        contents: list[bytes] = []
        while lacking := await self._call(host, worker.receive, project.lists, contents):
            contents = await in_thread(_first_batch, files, lacking)
        return await self._call(host, worker.prepare, project, unsent)

    async def _call(
        self, host: str, function: Callable[..., Awaitable[Result]], *arguments: object
    ) -> Result:
        answers: dict[str, Result] = await self._client.run(function, *arguments, workers=[host])
        return answers[host]

    async def _poll(self, host: str) -> None:
        while host in self.threads:
            wanted = {number: each.is_wanted for number, each in self._submitted.items()}
            try:
                async with asyncio.timeout(_SILENCE_S):
                    news = await self._call(host, worker.poll, self._name, wanted)
            except Exception:
                return self._drop(host, _LOST)
            for number in news.keys() & self._submitted.keys():
                self._submitted[number].host = host
                _tell(self._submitted[number].listener, news[number])
            await asyncio.sleep(_POLL_INTERVAL_S)
        return None

    async def _follow_members(self) -> None:
        """The scheduler knows of a worker's death long before a call to it fails."""
        while self.threads:
            await asyncio.sleep(_MEMBERS_INTERVAL_S)
            await self._drop_the_lost()

    async def _drop_the_lost(self) -> None:
        members: Collection[str] = ()
        with suppress(Exception):
            async with asyncio.timeout(_SILENCE_S):
                members = await self._client.nthreads() if self._client.status == "running" else ()
        for host in self.threads.keys() - set(members):
            self._drop(host, _LOST)

    def _drop(self, host: str, why: str) -> None:
        if self.threads.pop(host, None) is not None:
            self.dropped[host] = why


async def _wait_while(is_alive: Callable[[], bool], task: asyncio.Task[Any]) -> None:
    while is_alive() and not task.done():
        await asyncio.wait([task], timeout=_POLL_INTERVAL_S)


def _outcome_of(task: asyncio.Task[Result]) -> Result:
    """Whatever goes wrong on a worker or on the way to it is a ClusterError."""
    if not task.done() or task.cancelled() or isinstance(task.exception(), CancelledError):
        raise ClusterError(_LOST)
    if error := task.exception():
        raise error if isinstance(error, ClusterError) else ClusterError(_described(error))
    return task.result()


def _described(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"{error.name} is not installed there"
    said = re.sub(r"in <[^>]*>: ", "", str(error.__cause__ or error))  # Dask names its object
    return " ".join(f"{type(error).__name__}: {said}".split())[:300]


def _first_batch(files: SentFiles, digests: list[str]) -> list[bytes]:
    contents, size = [], 0
    for digest in digests:
        contents.append(files.content(digest))
        if (size := size + len(contents[-1])) > _BATCH_BYTES:
            break
    return contents


def _tell(listener: Listener, events: list[Event]) -> None:
    for kind, about in events:
        if isinstance(about, Target):
            listener.started(about)
        elif isinstance(about, Outcome):
            (listener.failed if kind == "failed" else listener.finished)(about)
