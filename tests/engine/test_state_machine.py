"""The state machine under any order of saves, interruptions, restarts and waiters."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from mouse.engine.planning.change_log import Change
from mouse.engine.planning.plan import Step
from mouse.engine.planning.policy import OVERDUE_S
from mouse.engine.planning.running import RunSize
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

    @rule(depth=DEPTHS, fails_fast=st.booleans())
    def wait(self, depth, fails_fast):
        self.world.ask(depth, fails_fast=fails_fast)

    @precondition(lambda self: self.world.run and self.world.run.files is not None)
    @rule()
    def fail_a_test(self):
        self.world.see_a_failure()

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
    for number in range(20):
        world.now += 1
        world.progress()
        world.save("api.py", str(number + 1))
        world.notice()
        if hangs and world.run:
            world.obey(world.machine().test_hung())
    assert waiter in world.answers


def test_steady_saves_get_a_settled_result_once_it_is_overdue():
    world = settle(World())
    for number in range(int(OVERDUE_S) + 12):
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


def save_under_the_run(world: World, *, after_s: float = 2) -> bool:
    """Whether that stops it. If so, goes on to the next cold run."""
    world.machine().testing_began(world.now)
    world.now += after_s
    world.save("api.py", f"version {len(world.history)}")
    world.notice()
    if not world.run.is_cancelled:
        return False
    stopped = world.run
    while world.run is stopped or world.run is None or world.run.files is None:
        world.now += world.run is None and not world.questions  # the quiet second
        world.progress()
    return True


def test_a_save_gets_its_likely_run_although_somebody_waits():
    world = settle(World())
    waiter = start_run_for(world)
    world.now += 1
    world.save("api.py", "second")
    world.notice()
    world.progress()
    world.progress()
    assert world.run.step is Step.LIKELY and waiter not in world.answers
    assert world.machine().deadline > world.now + 1
    world.ask("settled")
    assert world.machine().deadline < world.now + 1


def test_a_run_yields_for_as_long_as_its_waiter_gets_nearer():
    world = settle(World())
    world.size = RunSize(tests_left=100, estimate_s=60, has_safe_points=True)
    waiter = start_run_for(world)
    for left in range(90, 0, -10):
        world.size = world.size._replace(tests_left=left)
        assert save_under_the_run(world)
    assert [save_under_the_run(world) for _ in range(4)] == [True, True, True, False]
    assert world.machine().keeps_a_save_waiting
    world.progress()
    assert waiter in world.answers


def test_a_resumed_run_tests_for_as_long_as_it_took_to_start():
    world = settle(World())
    start_run_for(world)
    assert save_under_the_run(world)
    began_at, world.now = world.now, world.now + 3
    assert not save_under_the_run(world, after_s=1)
    assert world.machine().deadline == began_at + 6
    world.obey(world.machine().time_passed(began_at + 6))
    assert world.run.is_cancelled


def test_a_long_run_that_is_overdue_still_yields():
    world = settle(World())
    world.size = RunSize(tests_left=100, estimate_s=20, has_safe_points=True)
    world.machine().waiter_left(start_run_for(world))
    world.questions.clear()
    assert all(save_under_the_run(world, after_s=4) for _ in range(15))
    assert not all(save_under_the_run(world, after_s=4) for _ in range(10))


def test_a_run_with_no_safe_point_finishes_for_its_waiter():
    world = settle(World())
    world.size = world.size._replace(has_safe_points=False)
    start_run_for(world)
    assert not save_under_the_run(world)


def test_only_a_failure_on_the_present_files_ends_a_wait_early():
    world = settle(World())
    patient = start_run_for(world, "full")
    world.see_a_failure()
    assert world.ask("settled", fails_fast=True) in world.answers
    world.save("api.py", "fixed")
    late = world.ask("settled", fails_fast=True)
    world.see_a_failure()
    assert not {patient, late} & world.answers.keys()


def test_a_run_answers_only_those_who_asked_before_the_next_save():
    world = settle(World())
    early = start_run_for(world, "full")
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


def test_a_file_that_comes_and_goes_under_a_likely_run_does_not_start_another():
    world = settle(World())
    world.save("api.py", "1")
    world.notice()
    world.progress()
    for content in ("for now", world.disk.get("README.md")):
        world.save("README.md", content)
        world.notice()
    world.progress()
    world.progress()
    assert world.machine().verified == "likely"


def test_an_idle_task_finishes_although_its_tests_keep_making_files():
    world, started = World(), 0
    world.save("README.md", None)
    world.notice()
    settle(world).wanted.add("wants_recording")
    for _ in range(40):
        world.now += 1
        world.progress()
        if world.run and world.run.step is Step.RECORD:
            started += 1
            for content in ("for now", None):
                world.save("README.md", content)
                world.notice()
    assert (started, world.wanted) == (4, set())


def test_the_settled_run_follows_a_likely_run_that_raised():
    world = settle(World())
    world.save("api.py", "1")
    world.notice()
    world.progress()
    world.fail()
    world.ask("settled")
    world.progress()
    assert world.run.step is Step.SETTLE
