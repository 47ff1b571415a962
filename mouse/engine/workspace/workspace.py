"""A project opened for work: its settings, files, stores and suites."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from blackboard.bridged_paths import BridgedPaths
from blackboard.database import known_version
from blackboard.location import state_dir
from mouse.engine.workspace.chosen import ChosenTests
from mouse.engine.workspace.enqueued import EnqueuedFiles
from mouse.engine.workspace.files import Files, States
from mouse.engine.workspace.health import HealthCheck
from mouse.engine.workspace.neighbours import is_anothers, is_near
from mouse.engine.workspace.overlap import Overlap
from mouse.engine.workspace.routes import Routing
from mouse.engine.workspace.suite import SuiteRuntime
from mouse.impact.graph import ImportGraph
from mouse.impact.languages import language_of
from mouse.impact.source_cache import SourceCache
from mouse.model.errors import MouseError
from mouse.model.sources import is_file
from mouse.model.suite import Suite
from mouse.project.clusters import is_trusted
from mouse.project.digests import digest_of
from mouse.project.inclusions import is_loaded_by_convention
from mouse.project.secrets import Masker
from mouse.project.settings import Settings, load_settings
from mouse.project.threads import in_thread
from mouse.project.tree import EVERYTHING, Tree
from mouse.project.variables import secret_sources, variables_for_tests
from mouse.runners.detection import find_suites
from mouse.runners.protocol import RunnerContext
from mouse.store.cache import Cache
from mouse.store.coverage import CoverageLog
from mouse.store.folders import RunFolders
from mouse.store.history import History
from mouse.store.revisions import RevisionStore, open_state
from mouse.store.runs import Runs
from mouse.store.schema import STATE_MIGRATIONS
from mouse.store.suite import SuiteStore


class Workspace:
    def __init__(
        self,
        root: Path,
        environ: Mapping[str, str],
        flags: Mapping[str, object] | None = None,
        health_checks: Sequence[Callable[[], None]] = (),
    ) -> None:
        """`flags` override settings. Raises MouseError if the settings are invalid."""
        self.root = root
        self.refreshes = 0  # how often another process has been caught up with
        self.opened_at = time.monotonic()
        self._environ = environ
        self._flags = dict(flags or {})
        self.settings = self._read_settings()
        self.state = state_dir(root)
        self._db = open_state(self.state)
        self.revisions = RevisionStore(self._db)
        self.runs = Runs(self._db)
        self.folders = RunFolders(self.state)
        self.routing = Routing(root)
        self.history = History(self._db)
        self.coverage = CoverageLog(self._db)
        self.cache = Cache(self.state)
        self.sources = SourceCache(root, self.cache)
        self.files = Files(self._tree(self.settings), self.sources, self.revisions.files())
        self.enqueued = EnqueuedFiles(self.revisions, self.files)
        self._must_reload = False
        self.runtimes: list[SuiteRuntime] = []
        self.problem: MouseError | None = None  # why no suite can run
        self.overlap = Overlap()
        self.focus = ChosenTests()
        self.health = HealthCheck(root, self.state, health_checks)
        for store in ("state.db", "cache.db"):
            self.health.rely_on(self.state / store)

    def close(self) -> None:
        for runtime in self.runtimes:
            runtime.cool_down()
        self.cache.close()
        self._db.close()
        self.health.close()

    @property
    def on_save(self) -> list[SuiteRuntime]:
        return [runtime for runtime in self.runtimes if runtime.suite.when == "save"]

    @property
    def audited(self) -> list[SuiteRuntime]:
        """The suites of a full run."""
        return [runtime for runtime in self.runtimes if runtime.suite.when != "manual"]

    def runtime_named(self, name: str) -> SuiteRuntime:
        return {runtime.suite.name: runtime for runtime in self.runtimes}[name]

    @cached_property
    def unsynced_graph(self) -> ImportGraph:
        changes = self.files.track()
        return ImportGraph(self.sources, changes.take)

    async def update_graph(self) -> None:
        await self.unsynced_graph.update_in_background(self.files.digests)

    def graph(self) -> ImportGraph:
        """This parses whatever has changed since `update_graph`."""
        with self.cache.batch():
            self.unsynced_graph.update(self.files.digests)
        return self.unsynced_graph

    async def read_routes(self) -> None:
        await self.routing.read(self.files.digests, self.files.generation)

    def take_in(self, found: States) -> list[str]:
        """Accept what is on disk as the present. Returns the files whose content changed."""
        touched = [path for path, state in found.items() if state != self.files.states.get(path)]
        changed = self.files.take_in(found)
        self.enqueued.note(touched)
        self.forget(touched)
        if any(is_loaded_by_convention(path) and not language_of(path) for path in changed):
            for runtime in self.runtimes:  # a warm process has read it once and for all
                runtime.cool_down()
        return changed

    async def rescan(self) -> list[str]:
        return self.take_in(await self.files.look(EVERYTHING))

    async def load(self) -> None:
        """Read the files, and find the suites."""
        await self.rescan()
        await self.configure()

    def forget(self, paths: Iterable[str]) -> None:
        for runtime in self.runtimes:
            runtime.runner.forget(paths)

    async def configure(self) -> None:
        """Read the settings and find the suites again. An error is kept in `problem`."""
        try:
            settings = self._read_settings()
            if settings.bounds != self.settings.bounds:
                self.files.tree = self._tree(settings)
                await self.rescan()
            self.settings = settings
            variables = variables_for_tests(self.root, self._environ)
            digests = self.files.digests
            files = {path: digests[path] for path in self.files.tree.own(digests) if is_file(path)}
            suites = await in_thread(find_suites, self.root, settings, files, variables)
        except MouseError as error:
            self.problem = error
            return
        self.problem = None
        earlier = {runtime.suite.name: runtime for runtime in self.runtimes}
        self.runtimes = []
        for suite in suites:
            context = self._context(suite, variables)
            if suite.name in earlier and earlier[suite.name].context == context:
                self.runtimes.append(earlier.pop(suite.name))
            else:
                self.runtimes.append(self._runtime(context))
        for runtime in earlier.values():
            runtime.cool_down()

    def admit(self, suite: Suite) -> SuiteRuntime:
        """A suite that is not the project's own, for this process alone."""
        if known := [runtime for runtime in self.runtimes if runtime.suite == suite]:
            return known[0]
        variables = variables_for_tests(self.root, self._environ)
        # The settings were read at the start, so only detection can have failed.
        self.problem = None
        self.runtimes.append(self._runtime(self._context(suite, variables)))
        return self.runtimes[-1]

    def is_set_by_user(self, setting: str) -> bool:
        """Rather than by the project's files, which a stranger may have written."""
        return bool(self._environ.get(f"MOUSE_{setting.upper()}", "").strip())

    def trusts_the_cluster(self) -> bool:
        """Raises MouseError if it may not be used at all."""
        assert self.settings.cluster
        return is_trusted(self.settings.cluster, self._environ)

    def secret_sources(self, *requested: Suite) -> list[Mapping[str, str]]:
        """Beside `.env.test`. What is overridden, or another suite's, can still be printed."""
        return secret_sources(self._environ, [*self.settings.suite, *requested])

    def refresh(self) -> None:
        """Catch up with what another Mouse process has stored."""
        if self.revisions.changed_elsewhere() or self._must_reload:
            known_version(self._db, self.state / "state.db", len(STATE_MIGRATIONS))
            self.refreshes += 1
            self.enqueued.reload()
            self.files.tree.include(self.revisions.inputs())
            for runtime in self.runtimes:
                runtime.store = SuiteStore(self._db, runtime.suite.name)
                runtime.invalidate_index()
            self._must_reload = False

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What is read in it is the latest, and no other process writes. Never `await` in it."""
        with self.revisions.atomically():
            self.refresh()
            try:
                yield
            except BaseException:
                self._must_reload = True  # memory holds what the store has rolled back
                raise

    def renew_runtimes(self) -> None:
        """After their scratch folders were emptied."""
        self.runtimes = [self._runtime(runtime.context) for runtime in self.runtimes]

    def _tree(self, settings: Settings) -> Tree:
        tree = Tree(self.root, *settings.bounds, barred=BridgedPaths(self.state).read)
        tree.include(self.revisions.inputs())
        return tree

    def _read_settings(self) -> Settings:
        return load_settings(self.root, self._environ).model_copy(update=self._flags)

    def _runtime(self, context: RunnerContext) -> SuiteRuntime:
        store = SuiteStore(self._db, context.suite.name)
        return SuiteRuntime(
            context, store, self.cache, self.files, self._is_anothers, self._is_near
        )

    def _context(self, suite: Suite, variables: Mapping[str, str]) -> RunnerContext:
        name = re.sub(r"\W", "_", suite.name)[:20]
        scratch = self.state / "suites" / f"{name}-{digest_of(suite.name.encode())[:6]}"
        scratch.mkdir(parents=True, exist_ok=True)
        return RunnerContext(
            root=self.root,
            suite=suite,
            state=self.state,
            scratch=scratch,
            variables={**variables, **suite.env},
            python=self.settings.python,
            mask=Masker(*self.secret_sources(suite), variables),
        )

    def _is_anothers(self, runtime: SuiteRuntime, path: str) -> bool:
        return is_anothers(runtime, path, self.runtimes)

    def _is_near(self, runtime: SuiteRuntime, path: str) -> bool:
        return is_near(runtime, path, self.runtimes)
