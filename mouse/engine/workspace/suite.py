"""One suite, with its runner and all that is known about it."""

import asyncio
import fcntl
import json
import os
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import cached_property

from mouse.engine.workspace.files import Files
from mouse.engine.workspace.time_limits import early_limits
from mouse.impact.languages import language_of
from mouse.impact.traces import Traces
from mouse.model.errors import MouseError
from mouse.model.jobs import Selection, TimeLimits
from mouse.model.outcomes import SESSION, WHOLE_COMMAND, Target
from mouse.model.records import Record
from mouse.model.suite_index import SuiteIndex
from mouse.project.digests import digest_of
from mouse.project.fingerprints import is_older, stamps_of
from mouse.project.interpreter import usual_places
from mouse.project.variables import steady_variables
from mouse.runners.protocol import Environment, RunnerContext
from mouse.runners.registry import KINDS
from mouse.runners.secret_keys import askable
from mouse.store.cache import Cache
from mouse.store.suite import SuiteStore

_LOCK_RETRY_S = 0.02
# Raise it when probes observe more: what was stored before then costs one whole run.
_OBSERVATIONS_VERSION = 2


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
        self.provisional: dict[str, Record] = {}  # the latest likely run's results
        self.stale_traces: set[str] = set()
        self._cache = cache
        self._files = files
        self._is_anothers = is_anothers
        self._is_near = is_near
        self._index: SuiteIndex | None = None
        self._is_running = False
        self._has_outdated_warm_path = False

    @cached_property
    def traces(self) -> Traces:
        return Traces(self._cache.traces(self.suite.name))

    @property
    def index(self) -> SuiteIndex:
        """As of the last booking or cold run."""
        if self._index is None:
            self._index = self._gather()
        return self._index

    def invalidate_index(self) -> None:
        self._index = None
        vars(self).pop("early_limits", None)
        vars(self).pop("environment_digest", None)

    @cached_property
    def early_limits(self) -> TimeLimits:
        return early_limits(self.store.records, interrupts_safely=self.kind.interrupts_safely)

    def keep_traces(self, traces: dict[str, list[str]]) -> None:
        for key, names in traces.items():
            self.traces.put(key, names)
        self.stale_traces -= traces.keys()
        self._cache.keep_traces(self.suite.name, traces)

    @cached_property
    def environment(self) -> Environment:
        """This process's own, which beside a daemon may not be that of the standing results."""
        try:
            found = self.runner.environment()
        except MouseError:
            # Where it was before is where it is likeliest to come back.
            fingerprints = [*self.store.state.fingerprints, *self._places_for_programs()]
            found = Environment(self.suite.command or self.suite.runner, fingerprints, {})
        if in_ci := self.context.variables.get("CI"):
            found.facts["CI"] = in_ci
        return found

    @property
    def identity(self) -> str:
        variables = steady_variables(self.context.variables)
        described = [
            self.environment.command,
            self.suite.directory,
            variables,
            _OBSERVATIONS_VERSION,
        ]
        return digest_of(json.dumps(described, sort_keys=True).encode())

    @cached_property
    def environment_digest(self) -> str:
        stamps = stamps_of([*self.environment.fingerprint_paths, *self.store.state.outside])
        described = [self.identity, stamps, self.store.untracked_changes]
        return digest_of(json.dumps(described, sort_keys=True).encode())

    def note_untracked_change(self) -> None:
        """Earlier runs then no longer count as runs on the same inputs."""
        self.store.count_untracked_change()
        vars(self).pop("environment_digest", None)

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
        return bool(reference.runs_whole) or not reference.has_likely_runs or self.builds_on_save

    @property
    def starts_other_programs(self) -> bool:
        spawns = any(used.spawns for used in self.store.usage.values())
        return spawns or self.has_steps

    def ran_whole_at(self, revision: int) -> bool:
        state = self.store.state
        return state.whole_at == revision or (state.attempted_at == revision and state.ran is None)

    def setup_files(self) -> tuple[str, ...]:
        return tuple(filter(self.runner.setup_scope, self._files.digests))

    def environment_moved(self) -> bool:
        fingerprints = self.store.state.fingerprints
        return stamps_of(fingerprints) != fingerprints

    def examine_environment(self) -> Selection:
        """Note what the suite would now run in, and say what is owed if that is something new."""
        state = self.store.state
        before = state.identity, state.fingerprints
        vars(self).pop("environment", None)
        self.invalidate_index()
        state.command = self.context.mask(self.environment.command)
        state.fingerprints = stamps_of([*self.environment.fingerprint_paths, *state.outside])
        state.identity = self.identity
        if not before[0]:
            return Selection(whole="it has never run")
        if before == (state.identity, state.fingerprints):
            return Selection()
        self.cool_down()
        if before[0] != state.identity:
            return Selection(whole="its interpreter, command or environment variables changed")
        return Selection(whole="installed packages, or sources outside the project, changed")

    def note_surroundings(self, loaded: set[str], *, since: float) -> None:
        """After a run that began at `since` and loaded these sources from outside the project."""
        state = self.store.state
        # One that is younger than the run is the tests' own, as in a temporary folder.
        new = {path for path in loaded - state.outside if is_older(path, since)}
        now = stamps_of([*state.fingerprints, *new])
        moved = {path for path, stamp in state.fingerprints.items() if now[path] != stamp}
        # So is whatever changes under two runs in a row: running again for it would never end.
        state.fingerprints |= {path: now[path] for path in new | (moved & state.unsteady)}
        state.outside |= new
        state.unsteady = moved

    def cool_down(self) -> None:
        """During a run this is put off, since it would kill the running test."""
        self._has_outdated_warm_path = self._is_running
        if self.runner.warm and not self._is_running:
            self.runner.warm.close()

    def estimate(self, files: Iterable[str] | None) -> tuple[int, float]:
        """How many tests these files (None for all) held last time, and their milliseconds."""
        wanted = None if files is None else set(files)
        records = [r for r in self.store.records.values() if wanted is None or r.file in wanted]
        return len(records), sum(record.duration_ms for record in records)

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

    def _places_for_programs(self) -> list[str]:
        context = self.context
        folders = filter(os.path.isabs, os.get_exec_path(context.variables))
        pythons = usual_places(context.root, self.suite.directory, context.python)
        return [*folders, *map(str, pythons)]

    def _gather(self) -> SuiteIndex:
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

    @property
    def builds_on_save(self) -> bool:
        suite = self.suite
        return bool(suite.build_command) and (suite.always_builds or self.store.state.needs_build)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
