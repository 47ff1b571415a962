"""The warm path: paused processes, forked for each likely run."""

import secrets
from dataclasses import dataclass, replace

from mouse.model.edits import Depth, Edit
from mouse.model.jobs import Job, job_for
from mouse.model.outcomes import RunResult
from mouse.model.suite_index import Layout
from mouse.project.paths import folder_of
from mouse.runners.process.child import Child, Message
from mouse.runners.process.supervision import RefusedError, remainder
from mouse.runners.protocol import Changes, Listener, Sources
from mouse.runners.python.launcher import Launcher, request_for
from mouse.runners.python.loading import Loading

_MAX_UNFIT_MODULES = 8
_LEADING_TESTS = 24
_LEADING_FILES = 4


@dataclass(kw_only=True)
class Checkpoint:
    process: Child
    hash_seed: int | None
    changes: Changes
    modules: set[str]  # the project's, loaded
    reads: set[str]  # files opened and folders listed
    next_fork: Child | None = None  # forked ahead, so that a save does not wait for it

    def take_fork(self) -> Child:
        next_fork, self.next_fork = self.next_fork, None
        return next_fork if next_fork and next_fork.is_alive() else self.process.fork()

    def refill(self) -> None:
        self.next_fork = self.next_fork or self.process.fork()

    def close(self) -> None:
        for child in filter(None, (self.next_fork, self.process)):
            child.kill()


class Checkpoints:
    def __init__(self, launcher: Launcher, layout: Layout) -> None:
        self._launcher = launcher
        self._layout = layout
        self._early: Checkpoint | None = None
        self._late: Checkpoint | None = None
        self._early_refusal: str | None = None
        self._late_refusal: str | None = None
        self._prepared_for: Changes | None = None
        self._refused_swap = False
        self._wanted_imports: list[str] = []
        self._preloaded: set[str] = set()
        self._unfit: set[str] = set()

    @property
    def note(self) -> str | None:
        if self._early_refusal:
            return f"likely runs start cold, because {self._early_refusal}"
        return self._late_refusal and f"likely runs collect afresh, because {self._late_refusal}"

    def is_ready(self, sources: Sources, *, exactly: bool) -> bool:
        self._close_if_any_died()
        if self._prepared_for is None:
            return False
        edits = self._prepared_for.edits()
        if self._late is None:
            # Another try has the same side effects, so make one only when it may succeed.
            return not exactly or all(edit.depth is Depth.LAYOUT for edit in edits)
        patches = self._patches()
        return patches is not None and not self._refused_swap and not (exactly and patches)

    async def prepare(self, sources: Sources) -> None:
        changes = sources.track()
        if not self._early_is_valid():
            await self._build_early(changes)
        await self._build_late(changes)
        missing = {name.partition(".")[0] for name in self._wanted_imports}
        if self._early and missing - self._preloaded - self._unfit:
            await self._build_early(changes)
        self._prepared_for, self._refused_swap = changes, False

    async def run(self, job: Job, sources: Sources, listener: Listener) -> RunResult:
        self._close_if_any_died()
        patches = self._patches()
        if self._late and patches is not None:
            try:
                return await self._run_forks(self._late, [job], listener, patches=patches)
            except RefusedError:
                self._refused_swap = True
        if self._early and self._early_is_valid():
            return await self._run_forks(
                self._early, _likeliest_then_the_rest(job), listener, hasty=True
            )
        job = replace(job, hash_seed=await self._launcher.hash_seed())
        return await self._launcher.run(self._launcher.cold, job, listener)

    def close(self) -> None:
        for checkpoint in filter(None, (self._early, self._late)):
            checkpoint.close()
        self._early = self._late = self._prepared_for = None

    async def _run_forks(
        self, checkpoint: Checkpoint, jobs: list[Job], listener: Listener, **extra: object
    ) -> RunResult:
        async def launch(job: Job) -> tuple[Child, Message]:
            return checkpoint.take_fork(), request_for(job) | extra

        try:
            result = await self._launcher.run(launch, jobs[0], listener)
            for job in jobs[1:]:
                if result.complete:
                    job = remainder(job, result.outcomes)
                    result = result.followed_by(await self._launcher.run(launch, job, listener))
            return replace(result, hash_seed=checkpoint.hash_seed)
        finally:
            checkpoint.refill()

    def _patches(self) -> dict[str, Message] | None:
        """What turns the late checkpoint into a cold start's state, if anything does."""
        if self._late is None:
            return None
        patches = {}
        for edit in self._late.changes.edits():
            if self._outdates(edit, self._late):
                return None
            if edit.path in self._late.modules:
                if edit.patch is None:
                    return None
                patches[edit.path] = {
                    "bodies": list(map(vars, edit.patch.bodies)),
                    "moves": edit.patch.moves,
                }
            elif edit.kind != "modified" and edit.depth is not Depth.DATA:
                return None  # it may hold tests, or be what an optional import looked for
        return patches

    def _early_is_valid(self) -> bool:
        early = self._early
        return early is not None and not any(
            self._outdates(edit, early) or edit.path in early.modules
            for edit in early.changes.edits()
        )

    def _outdates(self, edit: Edit, checkpoint: Checkpoint) -> bool:
        listed = edit.kind != "modified" and folder_of(edit.path) in checkpoint.reads
        return listed or edit.path in checkpoint.reads or self._layout.is_config(edit.path)

    def _close_if_any_died(self) -> None:
        if any(c and not c.process.is_alive() for c in (self._early, self._late)):
            self.close()

    async def _build_early(self, changes: Changes) -> None:
        for attempt in range(_MAX_UNFIT_MODULES, -1, -1):
            wanted = self._wanted_imports if attempt else []
            preload = [name for name in wanted if name.partition(".")[0] not in self._unfit]
            checkpoint, answer = await self._build(Job(), changes, pause="early", preload=preload)
            if answer["kind"] != "unfit":
                break
            self._unfit.add(answer["module"].partition(".")[0])
        if self._early:
            self._early.close()
        self._early, self._early_refusal = checkpoint, answer.get("reason")
        self._preloaded = {name.partition(".")[0] for name in self._wanted_imports}

    async def _build_late(self, changes: Changes) -> None:
        checkpoint, answer = None, Message()
        if self._early:
            # Not a fork of the early one: a conftest.py may set variables before it imports.
            checkpoint, answer = await self._build(Job(trace=True), changes, pause="late")
        if self._late:
            self._late.close()
        self._late, self._late_refusal = checkpoint, answer.get("reason")

    async def _build(
        self, job: Job, changes: Changes, **extra: object
    ) -> tuple[Checkpoint | None, Message]:
        launcher = self._launcher
        stop_file = launcher.context.scratch / f"stop-{secrets.token_hex(6)}"
        job = replace(
            job, is_likely=True, hash_seed=await launcher.hash_seed(), stop_file=stop_file
        )
        child, request = await launcher.cold(job)
        loading = Loading(child, stop_file, runs_project_code=extra["pause"] == "late")
        answer = await loading.follow(request | extra | {"is_full": False})
        if loading.imports is not None:
            self._wanted_imports = loading.imports
        if answer["kind"] != "ready":
            return None, answer
        checkpoint = Checkpoint(
            process=child,
            hash_seed=job.hash_seed,
            changes=changes,
            modules=set(answer["modules"]),
            reads=set(answer["reads"]),
        )
        checkpoint.refill()
        return checkpoint, answer


def _likeliest_then_the_rest(job: Job) -> list[Job]:
    """The likeliest tests need not wait for the others to be collected."""
    tests = list(job.tests or ())
    count = 1
    while count < min(len(tests), _LEADING_TESTS) and tests[count].key != tests[count].file:
        if len({test.file for test in tests[: count + 1]}) > _LEADING_FILES:
            break
        count += 1
    if count >= len(tests):
        return [job]
    first, rest = job_for(tests[:count]), job_for(tests[count:])
    return [replace(job, files=part.files, tests=part.tests) for part in (first, rest)]
