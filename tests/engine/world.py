"""A model of all that surrounds the state machine: a disk, a board, a store and a driver."""

from dataclasses import dataclass, field
from itertools import count
from types import SimpleNamespace

from mouse.engine.planning.change_log import Change
from mouse.engine.planning.commands import Answer, Cancel, Command, Publish, PublishError, Start
from mouse.engine.planning.plan import Step
from mouse.engine.planning.running import RunSize
from mouse.engine.planning.state_machine import StateMachine
from mouse.engine.planning.stored import StoredState, StoredSuite
from mouse.model.report import DEPTHS, Verified

Tree = dict[str, str]

FILES = ("api.py", "web.js", "shared.json", "README.md")
SUITES = {
    "api": ("save", {"api.py", "shared.json"}),
    "web": ("save", {"web.js", "shared.json"}),
    "e2e": ("idle", {"api.py", "web.js"}),
    "load": ("manual", {"api.py"}),
}
IDLE_TASKS = (
    "wants_rewarming",
    "wants_preparing",
    "wants_tracing",
    "wants_bisecting",
    "wants_recording",
)


def used_by(suite: str, tree: Tree) -> Tree:
    return {path: content for path, content in tree.items() if path in SUITES[suite][1]}


def suites_for(depth: Verified) -> list[str]:
    whens = ("save", "idle") if depth == "full" else ("save",)
    return [name for name, (when, _) in SUITES.items() if when in whens]


@dataclass
class Suite:
    pending_at: int = 0
    attempted_at: int = -1
    whole_at: int = -1
    tested: Tree | None = None  # the files that its results are for


class Store:
    """It survives a restart, and `mouse run` shares it."""

    def __init__(self) -> None:
        self.revision = 0
        self.files: Tree = {}
        self.suites = {name: Suite() for name in SUITES}
        self.answered_seq = 0

    def enqueue(self, files: Tree, suites: tuple[str, ...] = ()) -> None:
        if files != self.files or suites:
            self.revision += 1
        for name, suite in self.suites.items():
            if name in suites or used_by(name, files) != used_by(name, self.files):
                suite.pending_at = self.revision
        self.files = dict(files)

    def complete(self, name: str, files: Tree, revision: int, *, whole: bool) -> None:
        suite = self.suites[name]
        suite.tested, suite.attempted_at = used_by(name, files), revision
        suite.pending_at = -1 if suite.pending_at <= revision else suite.pending_at
        suite.whole_at = revision if whole else suite.whole_at

    def state(self, seen: Tree) -> StoredState:
        return StoredState(
            has_other_files=self.files != seen,
            suites={
                name: StoredSuite(
                    when=SUITES[name][0],
                    pending_at=suite.pending_at,
                    attempted_at=suite.attempted_at,
                    has_run_whole=suite.whole_at == self.revision,
                )
                for name, suite in self.suites.items()
            },
        )


@dataclass
class Question:
    depth: Verified
    moment: int  # in the disk's history
    revision: int
    fails_fast: bool


@dataclass
class Run:
    step: Step
    is_cancelled: bool = False
    files: Tree | None = None  # once its tests are chosen
    revision: int = 0
    suites: list[str] = field(default_factory=list)


class World:
    def __init__(self) -> None:
        self.now = 0.0
        self.history: list[Tree] = [{}]  # of the disk
        self.posted = 0  # the latest FILE_CHANGED event's `seq`
        self.answered: list[int] = []
        self.answers: dict[int, Verified] = {}  # by waiter
        self.store = Store()
        self.wanted: set[str] = set()  # idle tasks
        self.size = RunSize(tests_left=100, estimate_s=1, has_safe_points=True)  # of each cold run
        self._failed_on: Tree = {}
        self._ids = count()
        self.hints = SimpleNamespace(
            full_interval_s=lambda: 60,
            allows_likely_run=lambda: bool(self._machine.changed_files),
            has_nothing_to_run=lambda: False,
            **{name: lambda name=name: name in self.wanted for name in IDLE_TASKS},
        )
        self.restart()

    @property
    def disk(self) -> Tree:
        return self.history[-1]

    def machine(self) -> StateMachine:
        self._machine.store_changed(self.store.state(self.seen))
        return self._machine

    def restart(self) -> None:
        """As after a kill. Callers of `wait` lose their connection."""
        self.seen, self._taken = dict(self.store.files), self.store.answered_seq
        self._machine = StateMachine(self.store.state(self.seen), self.now)
        self.run: Run | None = None
        self.questions: dict[int, Question] = {}
        self.notice()
        self.store.enqueue(self.seen)

    def save(self, path: str, content: str | None) -> None:
        """The daemon does not know of it yet."""
        others = {other: text for other, text in self.disk.items() if other != path}
        self.history.append(others | {path: content} if content else others)

    def notice(self) -> None:
        """Posts any save, and takes every event in."""
        changed = self._read()
        self.posted += bool(changed)
        if events := {seq: [] for seq in range(self._taken + 1, self.posted + 1)}:
            self._taken, has_inputs = self.posted, bool(changed - {"README.md"})
            self.obey(
                self.machine().changes_posted(
                    events, self.now, has_changes=bool(changed), has_inputs=has_inputs
                )
            )

    def ask(self, depth: Verified, *, fails_fast: bool = False) -> int:
        self.notice()
        waiter = next(self._ids)
        self.questions[waiter] = Question(
            depth, len(self.history) - 1, self.store.revision, fails_fast
        )
        self.obey(self.machine().waiter_joined(waiter, depth, self.now, fails_fast=fails_fast))
        return waiter

    def run_elsewhere(self, suites: list[str]) -> None:
        """`mouse run`, which shares the store."""
        self.store.enqueue(self.disk)
        for name in suites:
            self.store.complete(name, self.disk, self.store.revision, whole=False)

    def progress(self) -> None:
        """The daemon does the next thing that it has to do."""
        run, machine = self.run, self.machine()
        if run is None:
            self.obey(machine.answer_waiters())
            command = machine.advance(self.now, self.hints)
            if isinstance(command, Start):
                self.run = Run(command.plan.step)
            else:
                assert command.until is None or command.until > self.now
            return
        self.obey(machine.time_passed(self.now))
        if run.step.is_cold_run and run.files is None and not run.is_cancelled:
            self._choose_tests(run)
            return
        if not run.is_cancelled:
            self._finish(run)
        self.run = None
        machine.step_ended()

    def see_a_failure(self) -> None:
        """A test fails in the cold run under way."""
        assert self.run and self.run.files is not None
        self._failed_on = self.run.files
        self.machine().failure_seen(is_confirmed=True)
        self.obey(self.machine().time_passed(self.now))

    def fail(self) -> None:
        self.run, self.questions = None, {}
        self.obey(self.machine().step_failed(self.now))

    def obey(self, commands: list[Command]) -> None:
        for command in commands:
            match command:
                case Cancel():
                    assert self.run and not self.run.is_cancelled
                    self.run.is_cancelled = True
                case Publish("settled", answers) if answers:
                    self.answered += answers
                    self.store.answered_seq = answers[-1]
                case PublishError(answers):
                    assert answers and set(answers).isdisjoint(self.answered)
                case Answer(waiter, depth):
                    self._check_answer(self.questions.pop(waiter), depth)
                    self.answers[waiter] = depth

    def has_results_for(self, tree: Tree, depth: Verified) -> bool:
        suites = self.store.suites
        return all(suites[name].tested == used_by(name, tree) for name in suites_for(depth))

    def _check_answer(self, question: Question, depth: Verified) -> None:
        if question.fails_fast and self._machine.has_new_failures and depth in ("none", "likely"):
            assert all(used_by(s, self._failed_on) == used_by(s, self.seen) for s in SUITES)
            return
        assert DEPTHS.index(depth) >= DEPTHS.index(question.depth)
        if depth == "likely":
            return
        trees = self.history[question.moment :]
        assert any(self.has_results_for(tree, depth) for tree in trees), "a verdict for older files"
        for name in suites_for(depth):
            suite = self.store.suites[name]
            is_done = suite.pending_at < 0 or suite.attempted_at >= question.revision
            assert is_done, "a verdict while work from before the question is pending"

    def _read(self) -> set[str]:
        old, self.seen = self.seen, dict(self.disk)
        changed = {path for path, _ in old.items() ^ self.seen.items()}
        if changed:
            self._machine.files_changed({p: Change(old.get(p), self.seen.get(p)) for p in changed})
        return changed

    def _choose_tests(self, run: Run) -> None:
        self._read()
        self.store.enqueue(self.seen)
        machine, stored = self.machine(), self.store.state(self.seen).suites
        machine.tests_chosen(with_current_settings=True)
        machine.run_sized(self.size, self.now)
        run.files, run.revision = dict(self.seen), self.store.revision
        run.suites = (
            suites_for("full")
            if run.step is Step.FULL
            else [name for name in suites_for("settled") if stored[name].is_due]
        )

    def _finish(self, run: Run) -> None:
        if run.step.is_idle_task:
            self.wanted.discard(min(self.wanted, default=""))
        elif run.step is Step.LIKELY:
            self.obey(self.machine().likely_run_finished(had_tests="api.py" in self.seen))
        else:
            assert run.files is not None
            found = self._read()
            for name in run.suites:
                self.store.complete(name, run.files, run.revision, whole=run.step is Step.FULL)
            self.obey(
                self.machine().cold_run_finished(
                    has_news=bool(run.suites), ran_everything=False, found_saves=bool(found)
                )
            )
