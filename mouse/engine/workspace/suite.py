"""One suite, with its runner and all that is known about it."""

import asyncio
import fcntl
import json
import os
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import cached_property

from mouse.engine.workspace.builds import SuiteBuilds
from mouse.engine.workspace.environment import find_environment, identity_of
from mouse.engine.workspace.files import Changes, Files
from mouse.engine.workspace.likely_failures import LikelyFailures
from mouse.engine.workspace.recorded import RecordedInputs
from mouse.engine.workspace.recorded_files import RecordedFiles
from mouse.engine.workspace.time_limits import early_limits
from mouse.impact.languages import language_of
from mouse.impact.recent_tests import RecentTests
from mouse.impact.traces import Traces
from mouse.model.errors import MouseError
from mouse.model.ids import is_within
from mouse.model.installer import PIP, Installer
from mouse.model.jobs import TimeLimits
from mouse.model.outcomes import SESSION, WHOLE_COMMAND, Target
from mouse.model.recording import function_of
from mouse.model.records import Record
from mouse.model.report import RunError
from mouse.model.suite_index import SuiteIndex
from mouse.model.units import Compiler, Unit
from mouse.project.digests import digest_of
from mouse.project.fingerprints import stamps_of
from mouse.project.threads import in_thread
from mouse.runners.protocol import Environment, RunnerContext
from mouse.runners.registry import KINDS
from mouse.runners.secret_keys import askable
from mouse.store.cache import Cache
from mouse.store.suite import SuiteStore

_LOCK_RETRY_S = 0.02


class SuiteRuntime:
    def __init__(
        self,
        context: RunnerContext,
        store: SuiteStore,
        cache: Cache,
        files: Files,
        is_anothers: Callable[["SuiteRuntime", str], bool],
        is_near: Callable[["SuiteRuntime", str], bool],
    ) -> None:
        self.context = context
        self.suite = context.suite
        self.kind = KINDS[self.suite.runner]
        self.runner = self.kind.make(context)
        self.store = store
        self.recorded = RecordedInputs(store.recordings)
        self.recorded_files = RecordedFiles(store.file_recordings)
        self.provisional: dict[str, Record] = {}  # the latest likely run's results
        self.provisional_build_errors: list[RunError] = []
        self.removed_tests: set[str] = set()  # the keys that it asked for, and did not find
        self.recent_tests = RecentTests()
        self.likely_failures: LikelyFailures | None = None  # until a cold run has checked them
        self.notes: list[str] = []  # warnings for its next report
        self.stale_traces: set[str] = set()
        self.must_examine = False  # its environment, when changes are next enqueued
        self._cache = cache
        self._files = files
        self._is_anothers = is_anothers
        self._is_near = is_near
        self._environment: Environment | None = None
        self._units: tuple[Sequence[Unit], Changes] | None = None
        self._is_running = False
        self._has_outdated_warm_path = False

    @cached_property
    def traces(self) -> Traces:
        return Traces(self._cache.traces(self.suite.name))

    def invalidate_index(self) -> None:
        """After changes are enqueued, or a cold run is recorded."""
        for name in ("index", "builds", "early_limits", "environment_digest", "setup_files"):
            vars(self).pop(name, None)

    @cached_property
    def early_limits(self) -> TimeLimits:
        store, is_safe = self.store, self.kind.interrupts_safely
        return early_limits(store.records, store.state, interrupts_safely=is_safe)

    def keep_traces(self, traces: dict[str, list[str]]) -> None:
        for key, names in traces.items():
            self.traces.put(key, names)
        self.stale_traces -= traces.keys()
        self._cache.keep_traces(self.suite.name, traces)

    @property
    def environment(self) -> Environment:
        """This process's own, which beside a daemon may not be that of the stored results."""
        assert self._environment, "`load_environment` comes first"
        return self._environment

    @property
    def installer(self) -> Installer:
        return self._environment.installer if self._environment else PIP

    async def load_environment(self, *, afresh: bool = False) -> None:
        if afresh or self._environment is None:
            earlier = list(self.store.state.fingerprints)
            self._environment = await in_thread(
                find_environment, self.runner, self.context, earlier
            )
            vars(self).pop("environment_digest", None)

    @property
    def identity(self) -> str:
        return identity_of(self.environment, self.context)

    async def load_units(self) -> None:
        """Asks the suite's build tool, if it has one, what depends on what."""
        if isinstance(self.runner, Compiler):
            changes = self._files.track()
            try:
                self._units = await in_thread(self.runner.units), changes
            except MouseError:
                self._units = None  # the run will say why

    @property
    def units(self) -> Sequence[Unit] | None:
        """None unless they were loaded after the last change that could alter them."""
        if self._units is None:
            return None
        units, changes = self._units
        is_outdated = any(
            kind != "modified" or self.speaks(path) or self.runner.is_config(path)
            for path, kind in changes.kinds().items()
        )
        return None if is_outdated else units

    @cached_property
    def environment_digest(self) -> str:
        stamps = stamps_of([*self.environment.fingerprint_paths, *self.store.state.outside])
        described = [self.identity, stamps, self.store.untracked_changes]
        return digest_of(json.dumps(described, sort_keys=True).encode())

    def note_untracked_change(self) -> None:
        """Earlier runs then no longer count as runs on the same inputs."""
        self.store.count_untracked_change()
        self.store.state.distrusted_at = time.time()
        self.store.save_state()
        vars(self).pop("environment_digest", None)

    def take_notes(self) -> list[str]:
        notes, self.notes = self.notes, []
        return notes

    def rerun_command(self, tests: Iterable[Target]) -> str:
        asked = list(map(askable, tests))
        if any(test.key == WHOLE_COMMAND for test in asked):
            return self.context.mask(self.context.from_the_root(self.runner.reference().command))
        return self.context.mask(self.runner.rerun_command(asked))

    @property
    def runs_whole(self) -> str | None:
        """Why any change must run the whole reference command, if it must."""
        command = self.store.records.get(WHOLE_COMMAND)
        is_failing = command and command.failed and not self.kind.runs_whole
        return "its command is failing" if is_failing else self.runner.reference().runs_whole

    @property
    def has_steps(self) -> bool:
        """Whether its command may build or generate files before the tests."""
        reference = self.runner.reference()
        builds = self.builds_on_save or bool(self.builds.packages)
        return bool(reference.runs_whole) or not reference.has_likely_runs or builds

    @property
    def starts_other_programs(self) -> bool:
        spawns = any(used.spawns for used in self.store.usage.values())
        return spawns or self.has_steps or bool(self.builds.configured)

    @property
    def is_deferred(self) -> bool:
        """Whether it does not run on saves, and has no current results."""
        store = self.store
        return self.suite.when != "save" and (store.is_due or store.state.attempted_at < 0)

    def ran_whole_at(self, revision: int) -> bool:
        state = self.store.state
        return state.whole_at == revision or (state.attempted_at == revision and state.ran is None)

    @cached_property
    def setup_files(self) -> tuple[str, ...]:
        return tuple(filter(self.runner.setup_scope, self._files.digests))

    def cool_down(self) -> None:
        """During a run this is put off, since it would kill the running test."""
        self._has_outdated_warm_path = self._is_running
        if self.runner.warm and not self._is_running:
            self.runner.warm.close()

    def estimate(
        self, files: Iterable[str] | None, reused: Collection[str] = ()
    ) -> tuple[int, float]:
        """How many tests these files (None for all) held last time, and their milliseconds."""
        wanted = None if files is None else set(files)
        records = [r for r in self.store.records.values() if wanted is None or r.file in wanted]
        records = [r for r in records if function_of(r.key) not in reused] if reused else records
        return len(records), sum(record.duration_ms for record in records)

    def records_of(self, tests: Collection[Target]) -> list[Record]:
        """Of these tests, which may be groups or whole files."""
        records, files = self.store.records, {test.file for test in tests}
        groups = [test for test in tests if test.key not in records]
        keys = {test.key for test in tests}
        return [
            record
            for record in records.values()
            if record.file in files
            and (record.key in keys or any(is_within(record.key, test.key) for test in groups))
        ]

    def overhead_ms(self, test_count: int) -> float:
        """What a cold run of so many tests takes beside them: to start, compile and collect."""
        state = self.store.state
        is_narrow = test_count < len(self.store.records) and state.narrow_overhead_ms
        return state.narrow_overhead_ms if is_narrow else state.whole_overhead_ms

    @asynccontextmanager
    async def alone(self, on_wait: Callable[[], None] = lambda: None) -> AsyncIterator[None]:
        """Tests share databases and ports, so a suite has one run at a time, in any process."""
        descriptor = os.open(self.context.scratch / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            if not _try_lock(descriptor):
                on_wait()
                while not _try_lock(descriptor):
                    await asyncio.sleep(_LOCK_RETRY_S)
            self._is_running = True
            yield
        finally:
            self._is_running = False
            os.close(descriptor)
            if self._has_outdated_warm_path:
                self.cool_down()

    @cached_property
    def index(self) -> SuiteIndex:
        store, digests = self.store, self._files.digests
        observed = (store.usage.keys() - {SESSION}) & digests.keys()
        test_files = set(observed)
        if store.state.whole_at < 0:  # the runner has not yet said what it collects
            patterns = store.state.patterns
            test_files |= {path for path in digests if self.runner.is_test_file(path, patterns)}
        pending, observes_reads = store.pending, getattr(self.runner, "observes_reads", True)
        test_files |= pending.files.keys() & digests.keys()
        return SuiteIndex(
            layout=self.runner,
            directory=self.suite.directory,
            patterns=store.state.patterns,
            test_files=test_files,
            unobserved=test_files - observed,
            usage=store.usage,
            spawning_modules=store.state.spawning_modules,
            links=store.links,
            belongs_elsewhere=lambda path: self._is_anothers(self, path),
            may_read=lambda path: not observes_reads and self._is_near(self, path),
            files=digests,
            outdated=test_files if pending.whole else pending.files.keys() | store.state.cut_short,
        )

    def speaks(self, path: str) -> bool:
        """Whether it is a source file in the suite's language."""
        language = language_of(path)
        return (
            language.name == self.kind.language if language else path.endswith(self.kind.suffixes)
        )

    @cached_property
    def builds(self) -> SuiteBuilds:
        index, store = self.index, self.store
        has_seen_all = store.usage and not (store.failing or store.state.errors or index.spawners)
        return SuiteBuilds(
            suite=self.suite,
            files=self._files,
            index=index,
            loaded=frozenset(index.loaders),
            read=frozenset([*index.readers, *store.state.outside]),
            may_load_more=not has_seen_all,
        )

    @property
    def builds_on_save(self) -> bool:
        """Whether its `build_command` goes before every cold run."""
        suite = self.suite
        is_wanted = suite.build_command and (suite.always_builds or self.store.state.needs_build)
        return bool(is_wanted) and not self.builds.configured


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
