from types import SimpleNamespace
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.engine.planning.plan import Step
from mouse.engine.planning.policy import OVERDUE_S, QUIET_S, Situation, next_step

_HINTS = (
    "allows_likely_run",
    "has_nothing_to_run",
    "wants_rewarming",
    "wants_preparing",
    "wants_tracing",
    "wants_bisecting",
    "wants_recording",
)
SAVED = {"unsettled_since": 100.0}
LIKELY = SAVED | {"allows_likely_run": True}


def decide(**facts: Any) -> Step | float | None:
    interval_s = facts.pop("full_interval", 60)
    answers = {name: facts.pop(name, False).__bool__ for name in _HINTS}
    calm = {
        "now": 100.0,
        "unsettled_since": None,
        "last_save_at": 100.0,
        "awaited": set(),
        "is_likely_run_due": True,
        "is_full": False,
    }
    hints = SimpleNamespace(full_interval_s=lambda: interval_s, **answers)
    return next_step(Situation(**calm | facts), hints)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        (LIKELY, Step.LIKELY),
        (LIKELY | {"is_likely_run_due": False}, 101.0),
        (LIKELY | {"awaited": {"likely"}}, Step.LIKELY),
        (LIKELY | {"awaited": {"settled"}}, Step.LIKELY),
        (LIKELY | {"awaited": {"settled"}, "is_starved": True}, Step.SETTLE),
        (SAVED | {"awaited": {"full"}}, Step.FULL),
        (LIKELY | {"now": 110.0, "last_save_at": 110.0}, Step.LIKELY),
        (SAVED | {"now": 110.0, "last_save_at": 110.0}, Step.SETTLE),
        (SAVED | {"awaited": {"full", "settled"}}, Step.SETTLE),
        (SAVED | {"awaited": {"likely"}}, Step.SETTLE),
        (SAVED | {"has_nothing_to_run": True}, Step.SETTLE),
        (SAVED | {"wants_rewarming": True}, Step.REWARM),
        (SAVED | {"wants_tracing": True}, 101.0),
        (SAVED | {"now": 101.0}, Step.SETTLE),
        (SAVED | {"now": 109.5, "last_save_at": 109.5}, 110.0),
        ({"awaited": {"full"}, "wants_preparing": True, "full_interval": 0}, Step.FULL),
        ({"wants_preparing": True, "wants_tracing": True}, Step.PREPARE),
        ({"wants_tracing": True, "full_interval": 0}, Step.TRACE),
        ({}, 160.0),
        ({"now": 160.0}, Step.FULL),
        ({"now": 160.0, "is_full": True}, None),
        ({"now": 1e9, "full_interval": 0}, None),
    ],
)
def test_next_step(facts, expected):
    assert decide(**facts) == expected


def test_a_save_waits_for_no_other_hint():
    situation = Situation(
        now=1,
        unsettled_since=1,
        last_save_at=1,
        awaited=set(),
        is_likely_run_due=True,
        is_full=False,
    )
    assert next_step(situation, SimpleNamespace(allows_likely_run=lambda: True)) is Step.LIKELY


@settings(derandomize=True, database=None, deadline=None)
@given(
    age=st.floats(0, 3 * OVERDUE_S),
    quiet=st.floats(0, 2 * QUIET_S),
    awaited=st.sets(st.sampled_from(["likely", "settled", "full"])),
    answers=st.fixed_dictionaries(dict.fromkeys(_HINTS, st.booleans())),
)
def test_no_save_is_put_off_past_its_due(age, quiet, awaited, answers):
    now = 100 + age
    step = decide(**SAVED, **answers, now=now, last_save_at=now - quiet, awaited=awaited)
    if now >= 100 + OVERDUE_S:
        assert step in (Step.LIKELY, Step.SETTLE, Step.FULL)
    elif not isinstance(step, Step):
        assert not awaited
        assert now < step <= 100 + OVERDUE_S


def test_a_focus_defers_the_settled_run_by_a_minute_unless_somebody_waits():
    focused = LIKELY | {"is_likely_run_due": False, "has_run_the_focus": True}

    assert decide(**focused | {"now": 159.0, "unsettled_since": 159.0}) == 160.0
    assert decide(**focused | {"now": 160.0, "unsettled_since": 160.0}) is Step.SETTLE
    assert decide(**focused | {"awaited": {"settled"}}) is Step.SETTLE
