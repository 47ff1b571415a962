"""The state machine under any order of saves, interruptions, restarts and waiters."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from mouse.engine.planning.change_log import Change
from mouse.engine.planning.plan import Step
from mouse.engine.planning.policy import OVERDUE_S
from tests.engine.world import FILES, IDLE_TASKS, SUITES, World

DEPTHS = st.sampled_from(["likely", "settled", "full"])
SOME_SUITES = st.lists(st.sampled_from(sorted(SUITES)), min_size=1, unique=True)


def settle(world: World) -> World:
    for _ in range(30):
        world.now += 1
        world.progress()
    return world


def start_run_for(world: World, depth: str = "settled") -> int:
    """A save, a waiter, and a run that has chosen its tests."""
    world.save("api.py", "first")
    waiter = world.ask(depth)
    while not (world.run and world.run.files is not None):
        world.progress()
    return waiter


class Daemon(RuleBasedStateMachine):
    def __init__(self) -> None:
        super().__init__()
        self.world = World()

    @initialize(is_new=st.booleans())
    def start(self, is_new):
        if not is_new:
            settle(self.world)

    @rule(
        path=st.sampled_from(FILES), content=st.sampled_from(["1", "2", None]), seen=st.booleans()
    )
    def save(self, path, content, seen):
        self.world.save(path, content)
        if seen:
            self.world.notice()

    @rule()
    def post_an_event(self):
        self.world.posted += 1
        self.world.notice()

    @rule(depth=DEPTHS)
    def wait(self, depth):
        self.world.ask(depth)

    @rule(path=st.sampled_from(FILES), depth=DEPTHS, steps=st.integers(0, 3))
    def save_and_wait(self, path, depth, steps):
        """As an agent does."""
        self.world.save(path, f"version {len(self.world.history)}")
        self.world.ask(depth)
        self.progress(steps, seconds=0)

    @precondition(lambda self: self.world.questions)
    @rule()
    def stop_waiting(self):
        self.world.machine().waiter_left(self.world.questions.popitem()[0])

    @rule(steps=st.integers(1, 4), seconds=st.sampled_from([0, 0.3, 1, OVERDUE_S, 60]))
    def progress(self, steps, seconds):
        self.world.now += seconds
        for _ in range(steps):
            self.world.progress()

    @rule(task=st.sampled_from(IDLE_TASKS))
    def want_an_idle_task(self, task):
        self.world.wanted.add(task)

    @rule(suites=SOME_SUITES, by_key=st.booleans())
    def install_packages_or_ask_for_a_rerun(self, suites, by_key):
        world = self.world
        world.store.enqueue(world.store.files, tuple(suites))
        machine = world.machine()
        world.obey(machine.rerun_asked("settled") if by_key else machine.work_outdated())

    @rule(suites=SOME_SUITES)
    def mouse_run(self, suites):
        run = self.world.run
        is_locked = run and run.files is not None
        self.world.run_elsewhere([] if is_locked else suites)

    @rule()
    def pause_or_resume(self):
        machine = self.world.machine()
        self.world.obey((machine.resumed() or []) if machine.is_paused else machine.paused())

    @precondition(lambda self: self.world.run)
    @rule(is_a_hang=st.booleans())
    def hang_or_fail(self, is_a_hang):
        self.world.obey(self.world.machine().test_hung()) if is_a_hang else self.world.fail()

    @rule()
    def restart(self):
        self.world.restart()

    @invariant()
    def a_current_verdict_is_for_the_files_as_last_seen(self):
        verified = self.world.machine().verified
        assert verified in ("none", "likely") or self.world.has_results_for(
            self.world.seen, verified
        )

    @invariant()
    def events_are_answered_once_and_in_order(self):
        assert self.world.answered == list(range(1, len(self.world.answered) + 1))

    def teardown(self):
        """Once it is left alone, every change and every waiter is answered."""
        world = self.world
        world.machine().resumed()
        world.notice()
        settle(world)
        assert not world.questions
        assert len(world.answered) == world.posted
        assert world.has_results_for(world.disk, "settled")


TestDaemon = Daemon.TestCase
TestDaemon.settings = settings(
    derandomize=True, database=None, deadline=None, max_examples=300, stateful_step_count=40
)


@pytest.mark.parametrize("depth", ["likely", "settled", "full"])
@pytest.mark.parametrize("hangs", [False, True])
def test_steady_saves_do_not_starve_a_waiter(depth, hangs):
    world = settle(World())
    world.save("api.py", "0")
    waiter = world.ask(depth)
    for number in range(12):
        world.progress()
        world.save("api.py", str(number + 1))
        world.notice()
        if hangs and world.run:
            world.obey(world.machine().test_hung())
    assert waiter in world.answers


def test_steady_saves_get_a_settled_result_once_it_is_overdue():
    world = settle(World())
    for number in range(int(OVERDUE_S) + 6):
        world.save("api.py", str(number))
        world.notice()
        world.now += 1
        world.progress()
    assert world.answered


def test_a_save_cancels_a_run_that_nobody_waits_for():
    world = settle(World())
    world.machine().waiter_left(start_run_for(world))
    world.save("README.md", "no test reads it")
    world.notice()
    assert not world.run.is_cancelled
    world.save("api.py", "second")
    world.notice()
    assert world.run.is_cancelled


def test_a_run_answers_only_those_who_asked_before_the_next_save():
    world = settle(World())
    early = start_run_for(world)
    world.save("api.py", "second")
    late = world.ask("settled")
    world.progress()
    assert (early in world.answers, late in world.answers) == (True, False)


def test_a_save_that_only_the_end_of_the_run_finds_keeps_a_latecomer_waiting():
    world = settle(World())
    early, late = start_run_for(world), world.ask("settled")
    world.save("api.py", "taken for output until now")
    world.progress()
    assert (early in world.answers, late in world.answers) == (True, False)


def test_a_run_with_outdated_settings_is_followed_by_another():
    world = settle(World())
    world.machine().check_needed()
    world.ask("settled")
    world.progress()
    machine = world.machine()
    machine.tests_chosen(with_current_settings=False)
    machine.cold_run_finished(has_news=True, ran_everything=False, found_saves=False)
    assert machine.verified == "none"


def test_an_undo_before_the_next_run_restores_the_verdict():
    world = settle(World())
    world.save("api.py", "typo")
    world.notice()
    assert world.machine().verified == "none"
    world.save("api.py", None)
    world.notice()
    assert (world.machine().verified, world.machine().changed_files) == ("settled", {})


def test_an_undo_does_not_restore_a_verdict_that_mouse_run_has_replaced():
    world = settle(World())
    world.obey(world.machine().paused())
    world.save("api.py", "fixed")
    world.notice()
    world.run_elsewhere(["api"])
    world.save("api.py", None)
    world.notice()
    assert world.machine().verified == "none"


def test_what_a_likely_run_writes_does_not_start_another():
    world = settle(World())
    world.save("api.py", "1")
    world.notice()
    world.progress()
    assert world.run.step is Step.LIKELY
    world.machine().outputs_accepted({"report.xml": Change("written", "written")})
    world.progress()
    world.progress()
    assert (world.machine().verified, world.run) == ("likely", None)
