from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mouse.engine.planning.policy import OVERDUE_S, QUIET_S, Situation, Step, next_step

_QUESTIONS = (
    "is_full",
    "has_nothing_to_run",
    "is_cold",
    "wants_preparing",
    "wants_tracing",
    "wants_bisecting",
)
SAVED = {"unsettled_since": 100.0}


def situation(**facts: Any) -> Situation:
    questions = {name: facts.pop(name, False).__bool__ for name in _QUESTIONS}
    calm = {
        "now": 100.0,
        "unsettled_since": None,
        "last_save_at": 100.0,
        "awaited": set(),
        "full_interval": 60,
        "wants_likely": False,
    }
    return Situation(**calm | questions | facts)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        (SAVED | {"wants_likely": True}, Step.LIKELY),
        (SAVED | {"wants_likely": True, "awaited": {"likely"}}, Step.LIKELY),
        (SAVED | {"wants_likely": True, "awaited": {"settled"}}, Step.SETTLE),
        (SAVED | {"wants_likely": True, "awaited": {"full"}}, Step.FULL),
        (SAVED | {"wants_likely": True, "now": 110.0, "last_save_at": 110.0}, Step.SETTLE),
        (SAVED | {"awaited": {"full", "settled"}}, Step.SETTLE),
        (SAVED | {"awaited": {"likely"}}, Step.SETTLE),
        (SAVED | {"has_nothing_to_run": True}, Step.SETTLE),
        (SAVED | {"is_cold": True}, Step.REWARM),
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
    assert next_step(situation(**facts)) == expected


def test_a_save_waits_for_no_costly_question():
    def costly() -> bool:
        raise AssertionError("asked on the way to a likely run")

    facts = vars(situation(**SAVED, wants_likely=True)) | dict.fromkeys(_QUESTIONS, costly)
    assert next_step(Situation(**facts)) is Step.LIKELY


@settings(derandomize=True, database=None, deadline=None)
@given(
    age=st.floats(0, 3 * OVERDUE_S),
    quiet=st.floats(0, 2 * QUIET_S),
    awaited=st.sets(st.sampled_from(["likely", "settled", "full"])),
    answers=st.fixed_dictionaries(dict.fromkeys([*_QUESTIONS, "wants_likely"], st.booleans())),
)
def test_no_save_is_put_off_past_its_due(age, quiet, awaited, answers):
    now = 100 + age
    step = next_step(
        situation(**SAVED, **answers, now=now, last_save_at=now - quiet, awaited=awaited)
    )
    if now >= 100 + OVERDUE_S:
        assert step in (Step.SETTLE, Step.FULL)
    elif not isinstance(step, Step):
        assert not awaited
        assert now < step <= 100 + OVERDUE_S
