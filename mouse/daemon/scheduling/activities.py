"""Says of each of the daemon's activities whether it runs tests, and why."""

from mouse.engine.planning.hold import LONGEST_FOR_A_WAITER_S, LONGEST_S
from mouse.engine.planning.plan import HOLDING, Step
from mouse.model.report import DaemonState

_WHY_TESTS_RUN: dict[str, str] = {
    Step.LIKELY: "to find a failure in the latest save",
    Step.SETTLE: "to reach a verdict on the current files",
    Step.FULL: "to check the whole suite",
    Step.REQUESTED: "because they were asked for",
    Step.TRACE: "to learn which functions each one calls",
    Step.BISECT: "to find the one that breaks another",
    Step.RECORD: "to learn what each one depends on",
}
_OTHER_REASONS: dict[str, str] = {
    Step.REWARM: "loading the tests; the settled run is next",
    Step.PREPARE: "loading the tests, which may then run again to be traced and recorded",
    HOLDING: (
        f"no test starts until it ends, for at most {LONGEST_S / 60:g} minutes,"
        f" or {LONGEST_FOR_A_WAITER_S:g} s if somebody waits"
    ),
}


def describe(daemon: DaemonState, activity: str) -> DaemonState:
    """Gives it this activity, and returns it."""
    why = _WHY_TESTS_RUN.get(activity)
    daemon.activity, daemon.is_running_tests = activity, why is not None
    daemon.reason = f"tests are running {why}" if why else _OTHER_REASONS.get(activity)
    return daemon
